"""The kinds of task: what is learned, by which robot, and how the result is measured."""
