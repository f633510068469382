"""Pictures of the worlds, with OpenGL or without."""
