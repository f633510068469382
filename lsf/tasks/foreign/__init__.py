"""Mazes of other projects, met only through a Gymnasium environment's `reset` and `step`."""
