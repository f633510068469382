"""Films and snapshots of stored behaviours."""
