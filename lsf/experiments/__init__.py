"""Settings, running many seeds, run folders and statistics."""
