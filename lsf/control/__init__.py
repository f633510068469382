"""Action spaces that turn a choice into servo targets."""
