"""A MuJoCo robot seen from above with no OpenGL: each geom's outline, the lowest first."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from lsf.arrays import Floats
from lsf.worlds.drawing.rendered import LAST_VISIBLE_GROUP, Puppet

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_BALL = np.array(
    [(*(np.cos(up) * out), np.sin(up)) for up in np.radians(range(-90, 91, 15)) for out in _RING]
)
_CAN = np.array([(*out, end) for end in (-1, 1) for out in _RING])
_CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


class Sketch:
    def __init__(self, model: mujoco.MjModel) -> None:
        self.puppet = Puppet(model)
        model = self.puppet.model
        colours = model.geom_rgba.copy()
        painted = model.geom_matid >= 0
        colours[painted] = model.mat_rgba[model.geom_matid[painted]]
        moves = model.body_weldid[model.geom_bodyid] > 0
        shown = moves & (model.geom_group <= LAST_VISIBLE_GROUP) & (colours[:, 3] > 0)
        self.colours = (255 * colours[:, :3]).astype(int).tolist()
        self.surfaces = {geom: _surface(model, geom) for geom in np.flatnonzero(shown).tolist()}

    def outlines(self, row: Floats) -> Iterator[tuple[Floats, tuple[int, ...]]]:
        """Convex polygons on the floor, and their colours."""
        self.puppet.pose(row)
        data = self.puppet.data
        placed = {
            geom: points @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
            for geom, points in self.surfaces.items()
        }
        for geom in sorted(placed, key=lambda geom: placed[geom][:, 2].max()):
            flat = placed[geom][:, :2]
            yield flat[(flat @ _RING.T).argmax(axis=0)], tuple(self.colours[geom])


def _surface(model: mujoco.MjModel, geom: int) -> Floats:
    """Points on the geom, in its own frame."""
    size, kinds = model.geom_size[geom], mujoco.mjtGeom
    match kinds(model.geom_type[geom]):
        case kinds.mjGEOM_SPHERE:
            return _BALL * size[0]
        case kinds.mjGEOM_ELLIPSOID:
            return _BALL * size
        case kinds.mjGEOM_CAPSULE:
            return _BALL * size[0] + np.sign(_BALL) * (0, 0, size[1])
        case kinds.mjGEOM_CYLINDER:
            return _CAN * size[[0, 0, 1]]
        case kinds.mjGEOM_MESH:
            mesh = model.mesh(model.geom_dataid[geom])
            return model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        case _:
            return _CUBE * size
