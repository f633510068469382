"""Joins a robot's MJCF to models/arena.xml."""

from xml.etree.ElementTree import Element

from lsf.bundled import data_root
from lsf.robots import mjcf
from lsf.schema import read_text

_CONTACT_TIME = 0.01  # s, the humanoid's
_ROBOT_CLASS = "lsf_robot"


def on_floor(xml: str, time_scale: float, timestep: float) -> Element:
    """The robot in the empty arena, whose softness suits its `time_scale` and its own `timestep`."""
    root = mjcf.parse(xml)
    mjcf.remove_sections(root, "sensor", "visual", "statistic")
    _confine_defaults(root)
    root.extend(mjcf.parse(read_text(data_root() / "models" / "arena.xml")))
    contact_time = max(_CONTACT_TIME * time_scale, 2 * timestep)
    mjcf.last(root, ".//default[@class='arena']/geom").set("solref", mjcf.numbers([contact_time, 1]))
    return root


def _confine_defaults(root: Element) -> None:
    """Moves the robot's top-level defaults into a class, where they do not reach the floor and walls."""
    defaults = root.findall("default/*")
    if all(child.tag == "default" for child in defaults):
        return
    mjcf.add(mjcf.replace_section(root, "default"), "default", class_=_ROBOT_CLASS).extend(defaults)
    for path in ("asset/mesh", "asset/material", "contact/pair", "equality/*", "tendon/*", "actuator/*"):
        for element in root.findall(path):
            element.attrib.setdefault("class", "main")
    for element in root.findall("worldbody/*"):
        element.attrib.setdefault("childclass" if len(element) else "class", "main")
    for element in root.iter():
        for key in ("class", "childclass"):
            if element.get(key) == "main":
                element.set(key, _ROBOT_CLASS)
