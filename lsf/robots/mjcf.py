"""Compiles and edits MJCF that is held as self-contained text."""

import threading
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from lsf.errors import InputError

Assets = dict[str, bytes]
"""The files that a model names, by flat and safe file names."""

type Value = str | float | Iterable[float]

_WARNINGS_LOCK = threading.RLock()
"""MuJoCo's handler and Python's filters belong to the whole process."""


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


def compile_model(xml: str, assets: Assets, *, looks: bool = True) -> mujoco.MjModel:
    """Without `looks`, what is only drawn is left out, which saves reading its meshes."""
    with mujoco_errors():
        spec = mujoco.MjSpec.from_string(xml, assets=assets)
        spec.compiler.discardvisual |= not looks
        return spec.compile()


def as_written(spec: mujoco.MjSpec) -> str:
    """The spec's text in its own notation. By default MuJoCo would round it to six digits."""
    spec.compiler.savecompiled = spec.compiler.savecanonical = False
    with mujoco_errors():
        return spec.to_xml()


def parse(xml: str) -> Element:
    return ElementTree.fromstring(xml)


def last(root: Element, path: str) -> Element:
    return root.findall(path)[-1]


def write(root: Element) -> str:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)


def add(parent: Element, tag: str, /, **attributes: Value) -> Element:
    """Appends an element. `class_` stands for `class`."""
    element = ElementTree.SubElement(parent, tag)
    for key, value in attributes.items():
        text = (
            value if isinstance(value, str) else numbers(value) if isinstance(value, Iterable) else str(value)
        )
        element.set(key.rstrip("_"), text)
    return element


def unused_name(name: str, taken: Container[str | None]) -> str:
    while name in taken:
        name += "_"
    return name


def texts(model: mujoco.MjModel) -> dict[str, str]:
    """The model's custom <text> elements, by name."""
    starts = zip(model.name_textadr, model.text_adr, strict=True)
    return {
        model.names[name:].partition(b"\0")[0].decode(): model.text_data[data:].partition(b"\0")[0].decode()
        for name, data in starts
    }


def set_text(root: Element, name: str, data: str) -> None:
    section = next(root.iterfind("custom"), None)
    section = add(root, "custom") if section is None else section
    section[:] = [element for element in section if element.get("name") != name]
    add(section, "text", name=name, data=data)


def replace_section(root: Element, tag: str) -> Element:
    """An empty section in place of all those with this tag."""
    remove_sections(root, tag)
    return add(root, tag)


def remove_sections(root: Element, *tags: str) -> None:
    root[:] = [section for section in root if section.tag not in tags]


def set_options(root: Element, **options: str | float) -> None:
    sections = root.findall("option") or [add(root, "option")]
    sections[-1].attrib.update({key: str(value) for key, value in options.items()})
