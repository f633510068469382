"""The compile cache, and with it every private part of numba that lsf/numba_internals.py uses."""

import importlib
import multiprocessing
import pkgutil
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import numba
import pytest
from numba.extending import is_jitted, overload

import lsf
from lsf import compile_cache, versions
from lsf.compiling import compiled, kernel
from lsf.fingerprint import fingerprint

SOURCES = {
    "toy_constants": "import enum\nSCALE = 2\nclass Level(enum.IntEnum):\n    LOW = 1\nUNUSED = 0\n",
    "toy_helpers": """
import toy_constants
from lsf.compiling import helper
@helper
def scaled(x, offset=0):
    "Scales."
    return toy_constants.SCALE * x + offset
""",
    "toy_parts": """
from typing import NamedTuple
from lsf.compiling import compiled, kernel
from toy_constants import Level
from toy_helpers import scaled
@compiled
class Inner(NamedTuple):
    a: int
    b: int
    @kernel
    def toy_value(self):
        return scaled(self.a) + Level.LOW.value
class Outer(NamedTuple):
    inner: Inner
""",
    "toy_loop": """
from lsf.compiling import kernel
@kernel
def run(outer):
    return outer.inner.toy_value()
""",
}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LSF_CACHE", str(tmp_path / "cache"))


def _run_toy(folder, answers):
    sys.path.insert(0, str(folder))
    parts, loop = importlib.import_module("toy_parts"), importlib.import_module("toy_loop")
    answers.put((loop.run(parts.Outer(parts.Inner(10, 20))), bool(loop.run.stats.cache_hits)))


def run_toy(folder, old="", new=""):
    """Returns the toy kernel's answer in a forked process, and whether it came from the cache."""
    folder.mkdir()
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source.replace(old, new))
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    process = context.Process(target=_run_toy, args=(folder, answers))
    process.start()
    process.join()
    assert process.exitcode == 0, "numba has changed a part that lsf/numba_internals.py uses"
    return answers.get()


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kernel_is_compiled_again_exactly_when_something_that_it_reaches_changes(tmp_path):
    kernel(lambda: 0)()  # Warms numba up once, for all the children.
    assert run_toy(tmp_path / "first") == (21, False)
    for index, (old, new, expected) in enumerate(
        [
            ("", "", (21, True)),
            ("UNUSED = 0", "UNUSED = 1", (21, True)),
            ('"Scales."', '"Multiplies."\n    # A comment.', (21, True)),
            ("SCALE = 2", "SCALE = 3", (31, False)),
            ("LOW = 1", "LOW = 5", (25, False)),
            ("offset=0", "offset=7", (28, False)),
            ("* x", "+ x", (13, False)),
            ("a: int\n    b: int", "b: int\n    a: int", (41, False)),
        ]
    ):
        assert run_toy(tmp_path / str(index), old, new) == expected, new
    for path in compile_cache.cache_folder().glob("*.kernel"):
        path.write_bytes(path.read_bytes()[:-100])
    assert run_toy(tmp_path / "damaged") == (21, False)


def test_code_that_cannot_be_vouched_for_is_not_cached():
    def stub(): ...

    overload(stub)(lambda: lambda: 1)
    namespace = {"stub": stub, "LIMIT": 1}
    assert kernel(eval("lambda: stub()", namespace))() == 1 and compile_cache.is_cold()
    reads_a_constant = kernel(eval("lambda: LIMIT", namespace))
    assert fingerprint(reads_a_constant)
    namespace["LIMIT"] = 2
    assert fingerprint(reads_a_constant) is None


def test_every_kernel_of_the_package_can_be_cached():
    names = [module.name for module in pkgutil.walk_packages(lsf.__path__, "lsf.")]
    sources = {name: Path(importlib.util.find_spec(name).origin).read_text() for name in names}
    modules = [importlib.import_module(name) for name in names if "@kernel" in sources[name]]
    owners = [*modules, *(each for module in modules for each in vars(module).values() if type(each) is type)]
    kernels = {each for owner in owners for each in vars(owner).values() if is_jitted(each)}
    assert len(kernels) > 100 and [each for each in kernels if not fingerprint(each)] == []
    classes = [each for each in owners if type(each) is type and any(map(is_jitted, vars(each).values()))]
    assert [each for each in classes if not fingerprint(each)] == []


def test_the_bounds_check_has_code_of_its_own(monkeypatch):
    def increment(x):
        return x + 1

    kernel(increment)(1)
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    kernel(increment)(1)
    assert len(list(compile_cache.cache_folder().glob("*.kernel"))) == 2


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert kernel(lambda x: x + 1)(1) == 2
    assert compile_cache.is_cold() and not compile_cache.is_writable()


def test_a_method_hides_no_field_of_another_tuple():
    @compiled
    class Ours(NamedTuple):
        value: int

        @kernel
        def toy_size(self):
            return self.value

    class Theirs(NamedTuple):
        toy_size: int

    assert numba.njit(lambda ours, theirs: ours.toy_size() + theirs.toy_size)(Ours(1), Theirs(2)) == 3


@pytest.mark.parametrize("package", versions.SUPPORTED)
def test_an_unsupported_release_is_named_with_the_cure(package, monkeypatch):
    release = versions.SUPPORTED[package]
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert any(each.startswith(f"{package}>={release}") for each in project["dependencies"])
    installed = versions.version
    monkeypatch.setattr(versions, "version", lambda name: "9.1.0" if name == package else installed(name))
    with pytest.raises(lsf.LsfError, match=f"works with {package} {release}, and 9.1.0 is installed"):
        versions.require_supported.__wrapped__()
