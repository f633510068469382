"""Finds the meshes and textures that a model names, and does without the visual ones that are missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import mujoco

from lsf.errors import InputError
from lsf.robots.checks import ElementError, listed
from lsf.robots.mjcf import Assets

_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]")
_STL_HEADER, _STL_FACE, _MOST_STL_FACES = 84, 50, 200_000


@dataclass(frozen=True)
class Finder:
    folders: list[Path]
    """Of the main file, then of those that it includes."""
    setting: str | dict[str, str] | None
    """The robot setting `meshes`."""

    def __post_init__(self) -> None:
        given = self.setting.values() if isinstance(self.setting, dict) else filter(None, [self.setting])
        for path in map(self._from_setting, given):
            if not path.exists():
                raise InputError(f"the setting `meshes` names {path}, which does not exist")

    def find(self, directory: str, file: str) -> Path | None:
        return next((path for path in self._candidates(directory, file) if path.is_file()), None)

    def _from_setting(self, path: str) -> Path:
        return self.folders[0] / Path(path).expanduser()

    def _candidates(self, directory: str, file: str) -> Iterator[Path]:
        scheme, _, path = file.replace("\\", "/").rpartition("://")
        parts = PurePosixPath(path.lstrip("/")).parts
        if isinstance(self.setting, dict) and parts[-1] in self.setting:
            yield self._from_setting(self.setting[parts[-1]])
        if scheme == "package":
            # The package is a folder above the file, or beside one. A download may have renamed its own.
            above = [self.folders[0], *self.folders[0].resolve().parents]
            yield from (folder.joinpath(*parts) for folder in above)
            yield from (each.joinpath(*parts[1:]) for each in above if (each / "package.xml").is_file())
            yield from (folder.joinpath(*parts[1:]) for folder in above[:2])
        else:
            yield from (folder / directory / path for folder in self.folders)
        if isinstance(self.setting, str):
            yield from (self._from_setting(self.setting).joinpath(*parts[at:]) for at in range(len(parts)))


def gather_assets(spec: mujoco.MjSpec, finder: Finder) -> tuple[Assets, list[str]]:
    """Gives the spec its files under flat and safe names. Returns them, and notes on what was skipped."""
    assets: Assets = {}
    names: dict[Path, str] = {}

    def found(directory: str, file: str) -> Path | None:
        return finder.find(directory, _base_name(file) if spec.strippath and "://" not in file else file)

    def take(path: Path) -> str:
        if path not in names:
            name = _UNSAFE.sub("_", path.name)
            while name.lower() in map(str.lower, assets):
                name = f"{len(assets)}_{name}"
            try:
                names[path], assets[name] = name, path.read_bytes()
            except OSError as error:
                raise InputError(f"cannot read the asset {path}: {error.strerror}") from None
        return names[path]

    skipped: list[str] = []
    for mesh in [mesh for mesh in (*spec.meshes, *spec.skins) if mesh.file]:
        is_mesh = isinstance(mesh, mujoco.MjsMesh)
        mesh.name = mesh.name or Path(_base_name(mesh.file)).stem * is_mesh
        path = found((mesh if is_mesh else spec).compiler.meshdir, mesh.file)
        if path and (not is_mesh or mesh.content_type or _is_readable(path)):
            mesh.file = take(path)
        else:
            skipped.append(_base_name(mesh.file))
            if is_mesh:
                _drop_uses(spec, mesh, finder, is_missing=path is None)
            spec.delete(mesh)
    for texture in spec.textures:
        files = [texture.file, *texture.cubefiles]
        texture.name = texture.name or Path(_base_name(texture.file)).stem
        paths = [found(texture.compiler.texturedir, file) if file else None for file in files]
        if missing := [file for file, path in zip(files, paths, strict=True) if file and not path]:
            skipped += map(_base_name, missing)
            for material in spec.materials:
                material.textures = [name * (name != texture.name) for name in material.textures]
            spec.delete(texture)
        else:
            texture.file, *cube = [take(path) if path else "" for path in paths]
            texture.cubefiles = cube
    spec.meshdir = spec.texturedir = spec.modelfiledir = ""
    spec.strippath, spec.assets = False, assets
    note = (
        f"Skipped visual files that are missing or that MuJoCo cannot read: {listed(skipped)}. "
        "The robot setting `meshes` names a folder to look in."
    )
    return assets, [note] if skipped else []


def _is_readable(mesh: Path) -> bool:
    """MuJoCo reads OBJ, MSH and binary STL files, which hold a header and then faces of one size."""
    if mesh.suffix.lower() != ".stl":
        return mesh.suffix.lower() in (".obj", ".msh")
    faces, rest = divmod(mesh.stat().st_size - _STL_HEADER, _STL_FACE)
    return not rest and 0 < faces <= _MOST_STL_FACES


def _base_name(file: str) -> str:
    return file.replace("\\", "/").rpartition("/")[2]


def _drop_uses(spec: mujoco.MjSpec, mesh: mujoco.MjsMesh, finder: Finder, is_missing: bool) -> None:
    """Deletes the geoms of a mesh, unless the physics would change."""
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    for geom in [geom for geom in spec.geoms if geom.meshname == mesh.name]:
        collides = geom.contype or geom.conaffinity or geom.name in paired
        if _moves(geom.parent) and (collides or _has_mass(geom)):
            role = "collides" if collides else f"gives the body {geom.parent.name!r} its mass"
            fault = "is missing" if is_missing else "is in a format that MuJoCo does not read"
            advice = _advice(_base_name(mesh.file), finder.folders[0], is_missing)
            raise ElementError(
                f"the mesh {mesh.file!r} {role}, but {fault}; {advice}", "mesh", mesh.file, mesh.info
            )
        spec.delete(geom)


def _moves(body: mujoco.MjsBody) -> bool:
    return body.name != "world" and (bool(body.joints) or _moves(body.parent))


def _has_mass(geom: mujoco.MjsGeom) -> bool:
    rule, (first, last) = geom.parent.compiler.inertiafromgeom, geom.parent.compiler.inertiagrouprange
    is_inferred = rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE or (
        rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO and not geom.parent.explicitinertial
    )
    return (
        is_inferred
        and first <= geom.group <= last
        and (geom.mass > 0 or (geom.mass != 0 and geom.density > 0))
    )


def _advice(name: str, folder: Path, is_missing: bool) -> str:
    nearby = [path for depth in range(3) for path in folder.glob("*/" * depth + "*") if path.name == name]
    if is_missing and nearby:
        return f'give the robot setting meshes = "{nearby[0].parent.relative_to(folder).as_posix()}"'
    table = f'name a binary STL or OBJ file for it with the robot setting meshes = {{ "{name}" = "PATH" }}'
    return f'name its folder with the robot setting meshes = "FOLDER", or {table}' if is_missing else table
