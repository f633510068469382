"""MJCF as self-contained text. MuJoCo's own writer rounds numbers, so edits are made to the text."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from lsf.errors import InputError
from lsf.schema import read_text

Assets = dict[str, bytes]
"""The files that a model names, by flat and safe file names."""

_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]")
_WARNINGS_LOCK = threading.RLock()
"""MuJoCo's handler and Python's filters belong to the whole process."""


def read(path: Path) -> tuple[str, Assets]:
    """The model at `path` with no includes or folders. A file that has none keeps its exact text."""
    text = read_text(path)
    if (files := _files_if_flat(text, path.parent)) is not None:
        return text, {name: (path.parent / name).read_bytes() for name in files}
    with mujoco_errors():
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compile()
        spec.assets = _flatten_files(spec, path.parent)
        return spec.to_xml(), dict(spec.assets)


def _files_if_flat(text: str, folder: Path) -> list[str] | None:
    try:
        root = parse(text)
    except ElementTree.ParseError:
        return None  # MuJoCo's parser is more lenient, and says where the fault is
    files = [name for element in root.iter() for key, name in element.items() if key.startswith("file")]
    is_flat = (
        root.tag == "mujoco"
        and not any(element.tag in ("include", "model") for element in root.iter())
        and not any(key.endswith("dir") for element in root.iter("compiler") for key in element.attrib)
        and all(not _UNSAFE.search(name) and (folder / name).is_file() for name in files)
    )
    return files if is_flat else None


def _flatten_files(spec: mujoco.MjSpec, folder: Path) -> Assets:
    assets: Assets = {}

    def take(directory: str, file: str) -> str:
        if not file:
            return file
        source = folder / directory / file.replace("\\", "/")
        name = f"{len(assets)}_{_UNSAFE.sub('_', source.name)}"
        try:
            assets[name] = source.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the asset {source}: {error.strerror}") from None
        return name

    for mesh in (*spec.meshes, *spec.hfields, *spec.skins):
        mesh.file = take(getattr(mesh, "compiler", spec.compiler).meshdir, mesh.file)
    for texture in spec.textures:
        texture.file = take(texture.compiler.texturedir, texture.file)
        texture.cubefiles = [take(texture.compiler.texturedir, file) for file in texture.cubefiles]
    spec.meshdir = spec.texturedir = spec.modelfiledir = ""
    return assets


@contextmanager
def mujoco_errors() -> Iterator[None]:
    """Turns what MuJoCo's parser and compiler object to into one line of InputError."""
    notes: list[str] = []
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(notes.append)
        try:
            yield
        except (ValueError, mujoco.FatalError) as error:
            raise InputError(" ".join(str(error).removeprefix("Error: ").split())) from None
        finally:
            mujoco.set_mju_user_warning(handler)
    if any("NaN" in note for note in notes):  # MuJoCo would go on with a default in its place
        raise InputError("an attribute is NaN; search the model for 'nan' and put a number there")


def compile_model(xml: str, assets: Assets) -> mujoco.MjModel:
    with mujoco_errors():
        return mujoco.MjSpec.from_string(xml, assets=assets).compile()


def parse(xml: str) -> Element:
    return ElementTree.fromstring(xml)


def last(root: Element, path: str) -> Element:
    return root.findall(path)[-1]


def write(root: Element) -> str:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)


def add(parent: Element, tag: str, /, **attributes: str | float | Iterable[float]) -> Element:
    """Appends an element. `class_` stands for `class`."""
    element = ElementTree.SubElement(parent, tag)
    for key, value in attributes.items():
        text = (
            value if isinstance(value, str) else numbers(value) if isinstance(value, Iterable) else str(value)
        )
        element.set(key.rstrip("_"), text)
    return element


def replace_section(root: Element, tag: str) -> Element:
    """An empty section in place of all those with this tag."""
    remove_sections(root, tag)
    return add(root, tag)


def remove_sections(root: Element, *tags: str) -> None:
    root[:] = [section for section in root if section.tag not in tags]


def set_options(root: Element, **options: str | float) -> None:
    sections = root.findall("option") or [add(root, "option")]
    sections[-1].attrib.update({key: str(value) for key, value in options.items()})
