"""A robot of your own: it learns its primitives from its MJCF alone, and then crosses a grid maze.

Usage: python examples/own_robot.py examples/dog.xml [EPISODES]
"""

import sys
from pathlib import Path

import lsf

robot = sys.argv[1]
episodes = int(sys.argv[2]) if len(sys.argv) > 2 else None

primitives = lsf.pretrain(robot=robot, episodes=episodes)
run = lsf.maze(Path(__file__).with_name("grid.txt"), robot=robot, library=[primitives], episodes=20)
print(lsf.evaluate(run))
