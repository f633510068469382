"""Joins a robot's MJCF to models/arena.xml."""

import re
from xml.etree.ElementTree import Element

from lsf.bundled import data_root
from lsf.robots import mjcf
from lsf.schema import read_text

_CONTACT_TIME = 0.01  # s, the humanoid's
_ROBOT_CLASS = "lsf_robot"
_RESERVED = re.compile(r"floor|arena(_[a-z]+)?|maze_(start|goal)|(wall|forbidden)_\d+")
_REFERENCES = {
    ("worldbody//geom", "name"): ("geom", "geom1", "geom2"),
    ("default//default", "class"): ("class", "childclass"),
    ("asset/material", "name"): ("material",),
    ("asset/texture", "name"): ("texture",),
}


def on_floor(xml: str, time_scale: float, timestep: float) -> Element:
    """The robot in the empty arena, whose softness suits its `time_scale` and its own `timestep`.

    If the robot comes with a floor, the arena's takes on its contact parameters.
    """
    root, arena = mjcf.parse(xml), mjcf.parse(read_text(data_root() / "models" / "arena.xml"))
    mjcf.remove_sections(root, "sensor", "visual", "statistic")
    for world in root.iterfind("worldbody"):
        for floor in world.findall("geom[@name='floor']"):
            world.remove(floor)
            mjcf.last(arena, ".//geom[@name='floor']").attrib |= floor.attrib
    confine_defaults(root)
    root.extend(arena)
    contact_time = max(_CONTACT_TIME * time_scale, 2 * timestep)
    mjcf.last(root, ".//default[@class='arena']/geom").set("solref", mjcf.numbers([contact_time, 1]))
    return root


def rename_clashes(root: Element) -> bool:
    """Adds `_` to each name in the robot that the arena or a maze uses. Returns whether there was one."""
    clashed = False
    for (path, key), references in _REFERENCES.items():
        taken = {element.get(key) for element in root.iterfind(path)}
        for element in root.iterfind(path):
            if _RESERVED.fullmatch(old := element.get(key, "")):
                new, clashed = mjcf.unused_name(old, taken), True
                element.set(key, new)
                for other in root.iter():
                    other.attrib |= {each: new for each in references if other.get(each) == old}
    return clashed


def confine_defaults(root: Element) -> None:
    """Moves the robot's top-level defaults into a class, where they do not reach the floor and walls."""
    defaults = root.findall("default/*")
    if all(child.tag == "default" for child in defaults):
        return
    mjcf.add(mjcf.replace_section(root, "default"), "default", class_=_ROBOT_CLASS).extend(defaults)
    for path in (
        "asset/mesh",
        "asset/material",
        "asset/texture",
        "contact/pair",
        "equality/*",
        "tendon/*",
        "actuator/*",
    ):
        for element in root.findall(path):
            element.attrib.setdefault("class", "main")
    for element in root.findall("worldbody/*"):
        element.attrib.setdefault(
            "childclass" if element.tag in ("body", "frame") or len(element) else "class", "main"
        )
    for element in root.iter():
        for key in ("class", "childclass"):
            if element.get(key) == "main":
                element.set(key, _ROBOT_CLASS)
