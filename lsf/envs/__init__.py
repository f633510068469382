"""The worlds as Gymnasium and dm_control environments."""
