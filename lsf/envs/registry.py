"""The environments' names. Importing Gymnasium would double the time of `lsf --help`, so they wait for it."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ENVIRONMENTS: dict[str, tuple[str, dict[str, str]]] = {
    "lsf/PointMaze-v0": ("MazeEnv", {"robot": "point"}),
    "lsf/OmniwheelMaze-v0": ("MazeEnv", {"robot": "omniwheel"}),
    "lsf/HumanoidMaze-v0": ("MazeEnv", {"robot": "humanoid"}),
    "lsf/HumanoidCrawl-v0": ("MotionEnv", {"recipe": "crawl"}),
    "lsf/HumanoidTurn-v0": ("MotionEnv", {"recipe": "turn-left"}),
    "lsf/Push-v0": ("PushEnv", {}),
}


def register() -> None:
    """Now if Gymnasium has been imported, or else as soon as it is."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register_with(gymnasium)
    else:
        sys.meta_path.insert(0, _AwaitGymnasium())


def _register_with(gymnasium: ModuleType) -> None:
    for name, (kind, keywords) in ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, f"lsf.envs.views:{kind}", kwargs=keywords)


class _AwaitGymnasium:
    """Leaves finding and loading it to the usual machinery, and registers straight after."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                _register_with(module)
                sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]

            spec.loader.exec_module = load_and_register
        return spec
