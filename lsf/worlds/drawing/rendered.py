"""MuJoCo's own picture of a robot in its scene."""

import copy
import itertools
import math
from typing import Any, NamedTuple

import mujoco
import numpy as np
import shapely
from PIL import Image

from lsf.arrays import Floats
from lsf.worlds.drawing.view import TRAIL, Size, View
from lsf.worlds.simulation import QPOS

LAST_VISIBLE_GROUP = 2

_WALL_SHARE = 0.25
"""Walls are drawn at this share of their height, so that they do not hide the robot."""
_FIELD_OF_VIEW = 30.0
_SPARE_GEOMS = 4000
SHADOW, _FLATNESS = (80, 88, 98), 1e-3
_GLOW = 1000.0
"""A shadow is nearly black and emits its colour, so that the lights do not speckle it."""
_SHADOW_HEIGHT = 0.007
"""In body lengths: just above a maze's marks."""
_MESH_PIXELS, _SHADOW_PIXELS, _FEW_FACES = 1.5, 4.0, 500


class Aim(NamedTuple):
    """The camera's angles in degrees, and the height that it looks at in body lengths."""

    elevation: float
    azimuth: float = 90.0
    height: float = 0.2


class Puppet:
    """A copy of a scene's model, to be posed and looked at but never simulated."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model = copy.copy(model)
        walls = model.geom_matid == model.material("arena_wall").id
        model.geom_size[walls, 2] *= _WALL_SHARE
        model.geom_pos[walls, 2] *= _WALL_SHARE
        # A link that has only collision shapes, which are usually hidden, is drawn by those.
        links, hidden = model.body_weldid[model.geom_bodyid], model.geom_group > LAST_VISIBLE_GROUP
        model.geom_group[~np.isin(links, links[~hidden & (model.geom_rgba[:, 3] > 0)])] = 0
        self.data = mujoco.MjData(model)

    def pose(self, row: Floats) -> None:
        self.data.qpos[:] = row[QPOS : QPOS + self.model.nq]
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_tendon):
            stage(self.model, self.data)


class Shadows:
    """Dark copies of the geoms, pressed onto the floor along the sun's rays.

    With no GPU, MuJoCo's shadow map costs more than all the rest of a frame, and has ragged edges.
    """

    def __init__(self, model: mujoco.MjModel, length: float, cell: float) -> None:
        """Needs a current OpenGL context. A shadow is only an outline, so its meshes are coarser."""
        self.model = model = copy.copy(model)
        for mesh in range(model.nmesh):
            _coarsen(model, mesh, cell)
        model.vis.global_.offwidth = model.vis.global_.offheight = 1
        self.meshes = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        painted = model.geom_matid >= 0
        opacity = np.where(painted, model.mat_rgba[model.geom_matid, 3], 1.0) * model.geom_rgba[:, 3]
        casts = model.geom_bodyid > 0  # The world's own are the floor and its marks.
        model.geom_group[~casts | (opacity == 0)] = LAST_VISIBLE_GROUP + 1
        paint = model.material("arena_start")
        paint.emission, paint.rgba = _GLOW, (*np.divide(SHADOW, 255 * _GLOW), 1.0)
        model.geom_matid[:], model.geom_rgba[:] = paint.id, paint.rgba
        self.data, self.option = mujoco.MjData(model), mujoco.MjvOption()
        for others in ("sitegroup", "tendongroup", "flexgroup", "skingroup"):
            getattr(self.option, others)[:] = 0
        ray = model.light("arena_sun").dir
        self.press = np.eye(3) - (1 - _FLATNESS) * np.outer(ray / ray[2], [0, 0, 1])
        self.lift = np.array([0, 0, _SHADOW_HEIGHT * length])

    def add(self, scene: mujoco.MjvScene, posed: mujoco.MjData, context: mujoco.MjrContext) -> None:
        """`context` is the one that will render the scene."""
        self.data.geom_xpos = posed.geom_xpos @ self.press.T + self.lift
        self.data.geom_xmat = (self.press @ posed.geom_xmat.reshape(-1, 3, 3)).reshape(-1, 9)
        everything, first = mujoco.mjtCatBit.mjCAT_ALL, scene.ngeom
        mujoco.mjv_addGeoms(self.model, self.data, self.option, mujoco.MjvPerturb(), everything, scene)
        for geom in scene.geoms[first : scene.ngeom] if self.model.nmesh else ():
            if geom.type == mujoco.mjtGeom.mjGEOM_MESH:  # Its dataid counts display lists from the context's.
                geom.dataid += self.meshes.baseMesh - context.baseMesh


class Studio:
    """In place of `mujoco.Renderer`, which can use only the backend that MuJoCo was imported with."""

    def __init__(
        self, model: mujoco.MjModel, length: float, size: Size, gl_context: Any, zoom: float
    ) -> None:
        """`zoom` is in pixels per metre, and sets the detail of meshes."""
        self.puppet, self.length, self.size = Puppet(model), length, size
        model = self.puppet.model
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        model.vis.global_.fovy = _FIELD_OF_VIEW
        model.vis.quality.shadowsize, model.light_castshadow[:] = 0, False
        # With no GPU, MuJoCo's fine spheres would double a frame's cost.
        model.vis.quality.numslices, model.vis.quality.numstacks, model.vis.quality.numquads = 16, 8, 1
        for mesh in range(model.nmesh):
            _coarsen(model, mesh, _MESH_PIXELS / zoom)
        self.gl = gl_context(*size)
        self.gl.make_current()
        self.context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self.shadows = Shadows(model, length, _SHADOW_PIXELS / zoom)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
        self.scene = mujoco.MjvScene(model, 2 * model.ngeom + _SPARE_GEOMS)
        self.option, self.camera = mujoco.MjvOption(), mujoco.MjvCamera()

    def draw(self, view: View, aim: Aim, path: Floats, row: Floats) -> Image.Image:
        model, data, camera = self.puppet.model, self.puppet.data, self.camera
        self.puppet.pose(row)
        camera.lookat[:] = view.x, view.y, aim.height * self.length
        camera.azimuth, camera.elevation = aim.azimuth, aim.elevation
        camera.distance = self.size[1] / view.zoom / 2 / math.tan(math.radians(_FIELD_OF_VIEW / 2))
        model.vis.map.znear = 0.3 * camera.distance / model.stat.extent
        model.vis.map.zfar = 5 * camera.distance / model.stat.extent
        mujoco.mjv_updateScene(model, data, self.option, None, camera, mujoco.mjtCatBit.mjCAT_ALL, self.scene)
        self.shadows.add(self.scene, data, self.context)
        for sky in (mujoco.mjtRndFlag.mjRND_SKYBOX, mujoco.mjtRndFlag.mjRND_HAZE):
            self.scene.flags[sky] = aim.elevation > -_FIELD_OF_VIEW
        path = shapely.get_coordinates(
            shapely.LineString(path).simplify(0.2 / view.zoom, preserve_topology=False)
        )
        add_trail(self.scene, path, self.length, max(1.5, self.size[1] / 200))

        self.gl.make_current()
        pixels, viewport = np.empty((*self.size[::-1], 3), np.uint8), mujoco.MjrRect(0, 0, *self.size)
        mujoco.mjr_render(viewport, self.scene, self.context)
        mujoco.mjr_readPixels(pixels, None, viewport, self.context)
        return Image.fromarray(pixels[::-1])

    def close(self) -> None:
        self.gl.make_current()
        self.shadows.meshes.free()
        self.context.free()
        self.gl.free()


def _coarsen(model: mujoco.MjModel, mesh: int, cell: float) -> None:
    """Merges the vertices within each cube of side `cell`. A CAD mesh has many triangles to a pixel."""
    first, count = model.mesh_faceadr[mesh], model.mesh_facenum[mesh]
    if count < _FEW_FACES:
        return
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    cubes = ((vertices - vertices.min(axis=0)) // cell).astype(np.int64)
    _, cube = np.unique(np.ravel_multi_index(cubes.T, cubes.max(axis=0) + 1), return_inverse=True)
    vertices[:] = np.column_stack([np.bincount(cube, each) / np.bincount(cube) for each in vertices.T])[cube]
    corners = cube[model.mesh_face[first : first + count]]
    kept = first + np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
    if len(kept):
        for table in (model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord):
            table[first : first + len(kept)] = table[kept]
        model.mesh_facenum[mesh] = len(kept)


def add_trail(scene: mujoco.MjvScene, path: Floats, length: float, pixels: float, shade: float = 1.0) -> None:
    """Lays the path just above the floor."""
    points = np.column_stack([path, np.full(len(path), 0.02 * length)])
    colour, line = np.append(shade * np.array(TRAIL) / 255, 1).astype(np.float32), mujoco.mjtGeom.mjGEOM_LINE
    zeros, upright = np.zeros(3), np.eye(3).ravel()
    for start, end in itertools.islice(itertools.pairwise(points), scene.maxgeom - scene.ngeom):
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, line, zeros, zeros, upright, colour)
        mujoco.mjv_connector(geom, line, pixels, start, end)
        geom.category = mujoco.mjtCatBit.mjCAT_DECOR
        scene.ngeom += 1
