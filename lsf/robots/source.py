"""Reads a user's MJCF or URDF file, and says where in it an element is."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from lsf.errors import InputError
from lsf.robots import mjcf
from lsf.robots.assets import Finder, gather_assets
from lsf.robots.checks import ElementError
from lsf.schema import read_text

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_NAMED_FILE = re.compile(r"""<(?:include|model)\s[^>]*?\bfile\s*=\s*["']([^"']+)""")
_FLOOR_NAMES = ("floor", "ground", "terrain")


@dataclass(frozen=True)
class Source:
    """Equal for files of equal content."""

    texts: tuple[tuple[str, str], ...]
    """The main file's name and text, then those of the files that it includes."""
    assets: tuple[tuple[str, bytes], ...]
    spec: mujoco.MjSpec = field(compare=False)
    """Not yet compiled. Its files are `assets`."""
    is_urdf: bool = field(compare=False)
    is_flat: bool = field(compare=False)
    """The main text needs only `assets`, and under those names."""
    notes: list[str] = field(compare=False)

    @classmethod
    def read(cls, path: Path, meshes: str | dict[str, str] | None) -> Source:
        # MuJoCo finds an included file's meshes only by an absolute path.
        path, text = path.absolute(), read_text(path)
        if not text.strip():
            raise InputError("the file is empty")
        texts = {path: text}
        _read_included(path, path.parent, texts)
        named = tuple(
            (str(file.relative_to(path.parent, walk_up=True)), each) for file, each in texts.items()
        )
        is_urdf = bool(re.search(r"<robot[\s>]", _uncommented(text)))
        try:
            with mjcf.mujoco_errors():
                if is_urdf:
                    spec = _parse_urdf(text)
                elif _NAMED_FILE.search(_uncommented(text)):
                    spec = mujoco.MjSpec.from_file(str(path))
                else:
                    spec = mujoco.MjSpec.from_string(text)
            names = _file_names(spec)
            notes = _mend_floor(spec)
            assets, skipped = gather_assets(spec, Finder([file.parent for file in texts], meshes))
        except InputError as error:
            raise _located(error, named, None) from None
        is_flat = not (is_urdf or notes or skipped) and names == _file_names(spec) and _is_plain(text)
        return cls(named, tuple(assets.items()), spec, is_urdf, is_flat, notes + skipped)

    @property
    def xml(self) -> str:
        """The model with no includes or folders. A file that has none keeps its exact text."""
        return self.texts[0][1] if self.is_flat else mjcf.as_written(self.spec)

    def located(self, error: InputError) -> InputError:
        """The same error, with the file and line of the element that it is about."""
        return _located(error, self.texts, self.spec)


def _uncommented(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def _read_included(file: Path, main_folder: Path, texts: dict[Path, str]) -> None:
    for name in _NAMED_FILE.findall(_uncommented(texts[file])):
        found = next((each for each in (main_folder / name, file.parent / name) if each.is_file()), None)
        if found and not any(found.samefile(known) for known in texts):
            texts[found] = found.read_text(encoding="utf-8", errors="replace")
            _read_included(found, main_folder, texts)


def _file_names(spec: mujoco.MjSpec) -> list[str]:
    files = [element.file for element in (*spec.meshes, *spec.textures, *spec.skins)]
    return files + [file for texture in spec.textures for file in texture.cubefiles]


def _is_plain(text: str) -> bool:
    try:
        root = mjcf.parse(text)
    except ElementTree.ParseError:
        return False  # MuJoCo's parser is more lenient
    return not any(element.tag in ("include", "model") for element in root.iter()) and not any(
        key.endswith("dir") for element in root.iter("compiler") for key in element.attrib
    )


def _parse_urdf(text: str) -> mujoco.MjSpec:
    """The robot with its visual shapes, on a floating base."""
    text = _uncommented(text)
    if re.search(r"<xacro:|\$\{", text):
        raise InputError("it is a xacro template; expand it first, with `xacro FILE -o robot.urdf`")
    # MuJoCo's parser drops the visual shapes unless the file itself asks for them. Lines stay as they are.
    text, keep = re.sub(r"""\bdiscardvisual\s*=\s*["']\w+["']""", "", text), 'compiler discardvisual="false"'
    for pattern, edit in (
        (r"<compiler\b", f"<{keep}"),
        (r"<mujoco\s*>", rf"\g<0><{keep}/>"),
        (r"<robot\b[^>]*>", rf"\g<0><mujoco><{keep}/></mujoco>"),
    ):
        text, count = re.subn(pattern, edit, text, count=1)
        if count:
            break
    spec = mujoco.MjSpec.from_string(text)
    for geom in spec.geoms:
        if geom.contype:
            geom.group, geom.conaffinity = 3, 1
    base = spec.worldbody.first_body()
    if base and not base.joints and all(joint.type != mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints):
        base.add_freejoint()
    return spec


def _mend_floor(spec: mujoco.MjSpec) -> list[str]:
    """Levels rough ground, and adds the floor that a robot's pairs name but its scene file would hold."""
    notes = []
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_HFIELD:
            geom.type, geom.hfieldname, geom.size = mujoco.mjtGeom.mjGEOM_PLANE, "", [0, 0, 1]
            notes.append("Replaced the height field by a level floor.")
    for hfield in spec.hfields:
        spec.delete(hfield)
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    for name in paired.intersection(_FLOOR_NAMES) - {geom.name for geom in spec.geoms}:
        spec.worldbody.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
        notes.append(f"Added the geom {name!r}, which its contact pairs name.")
    return notes


def _located(error: InputError, texts: tuple[tuple[str, str], ...], spec: mujoco.MjSpec | None) -> InputError:
    message, tag, name, line = str(error), "", "", 0
    if isinstance(error, ElementError):
        name, element = error.name, spec and getattr(spec, error.kind)(error.name)
        info = error.info or (element.info if element else "")
        line = int(match[1]) if (match := re.search(r"line (\d+)", info)) else 0
    elif match := re.search(r"Element (?:name '(.*?)', id -?\d+|'(\w+)')(?:, line (\d+))?", message):
        name, tag, line = match[1] or "", match[2] or "", int(match[3] or 0)
        message = message.replace(match[0], f"({name or tag})" if name or tag else "").strip()
    # MuJoCo gives no line for an element of a URDF or of an included file, so it is found by its words.
    sign = rf"""(name|file|filename)\s*=\s*["']{re.escape(name)}["']""" if name else "(?!)"
    if tag and (word := re.search(r"'(.+?)'", message)):
        sign = rf"""[\s"']{re.escape(word[1])}(\s*=|["'])"""
    elif "unrecognized element" in message:
        sign = rf"<{tag}\b"
    places = [
        ((number == line, is_signed, f"<{tag}" in row), file, number)
        for file, text in texts
        for number, row in enumerate(_uncommented(text).split("\n"), 1)
        if (is_signed := bool(re.search(sign, row))) or (number == line and "<" in row)
    ]
    if not places:
        return InputError(str(error))
    _, file, line = max(places, key=lambda place: place[0])
    return InputError(f"{'' if file == texts[0][0] else f'{file}, '}line {line}: {message}")
