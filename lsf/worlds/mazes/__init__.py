"""Mazes as geometry: their files, and the shortest route through one."""
