"""One recorded episode, with what is needed to draw it or to replay it in plain MuJoCo."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lsf.arrays import Floats
from lsf.errors import InputError
from lsf.files import replacing, write_file
from lsf.robots.robot import Robot
from lsf.worlds.mazes.maze import Maze
from lsf.worlds.outcome import Outcome
from lsf.worlds.scene import Scene
from lsf.worlds.simulation import QPOS


@dataclass(frozen=True)
class Trajectory:
    rows: Floats
    """A Recorder's: time, x, y, the running action, and whatever else the world records."""
    actions: tuple[str, ...]
    """The actions' names, or none if they have none worth showing."""
    outcome: Outcome
    maze: Maze | None = None
    scale: float = 1.0
    """The rows' unit of length, per unit of the maze."""
    robot: Robot | None = None
    scene: Scene | None = None
    picture: Callable[[int], np.ndarray] | None = None
    """For a world that draws itself: how it looks at the row of that index."""

    def save_trajectory(self, path: Path) -> None:
        """The scene's meshes and textures go beside the file, under the names that its `xml` uses."""
        if self.scene is None or self.robot is None:
            raise InputError("only a MuJoCo robot has a trajectory to save")
        for name, content in self.scene.assets.items():
            beside = path.with_name(name)
            if beside.exists() and beside.read_bytes() != content:
                raise InputError(f"the trajectory needs its own {beside}; save it in another folder")
        model = self.scene.model
        qpos, qvel, ctrl = np.split(self.rows[:, QPOS:], [model.nq, model.nq + model.nv], axis=1)
        robot, arrays = self.robot, {"time": self.rows[:, 0], "qpos": qpos, "qvel": qvel, "ctrl": ctrl}
        if robot.servos:
            arrays |= {"kp": robot.kp, "kd": robot.kd, "torque_range": robot.torque_range}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, xml=self.scene.xml, joints=robot.joints, **arrays)
        for name, content in self.scene.assets.items():
            write_file(path.with_name(name), content)


def check_trajectory_path(path: Path) -> None:
    """Packs and users' own arrays are .npz files too, so only an earlier trajectory may be replaced."""
    if path.suffix != ".npz":
        raise InputError(f"a trajectory is an .npz file; name it {path.stem or 'motion'}.npz")
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, "xml.npy").exists()):
        raise InputError(f"{path} exists and is not a trajectory; name another file")
