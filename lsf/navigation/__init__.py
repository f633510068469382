"""The map that a robot learns by acting, and the planner over it. It knows no particular world or robot."""
