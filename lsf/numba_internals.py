"""All that lsf takes from outside numba's public API. tests/test_compiling.py checks each part."""

import contextlib
import gc
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
import numba

from lsf import compile_cache
from lsf.fingerprint import fingerprint
from lsf.versions import require_supported

try:
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler, CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.serialize import dumps
    from numba.core.sigutils import normalize_signature
    from numba.core.typing.templates import make_overload_method_template
    from numba.extending import infer_getattr
finally:
    require_supported()

_FLAGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


@contextlib.contextmanager
def _no_collecting() -> Iterator[None]:
    """Compiling makes millions of objects, and looking among them for garbage is a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class ContentCache:
    """Takes the place of a dispatcher's own cache, and keys its code by `fingerprint`."""

    cache_path = None

    def __init__(self, dispatcher: Any, salt: str) -> None:
        self.dispatcher, self.salt, self.compile_unlocked = dispatcher, salt, dispatcher.compile
        self.keys: dict[Any, str | None] = {}
        dispatcher._cache, dispatcher.compile = self, self.compile

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            arguments, result = normalize_signature(signature)
            if tuple(arguments) in self.dispatcher.overloads or signature in self.keys:
                return self.compile_unlocked(signature)
            flags = str([getattr(numba.config, flag) for flag in _FLAGS])
            processor = self.dispatcher.targetctx.codegen().magic_tuple()
            key = fingerprint(self.dispatcher, *arguments, result, flags, processor, self.salt)
            self.keys[signature] = key
            try:
                with compile_cache.turn(key) if key else contextlib.nullcontext(), _no_collecting():
                    return self.compile_unlocked(signature)
            finally:
                del self.keys[signature]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = (key := self.keys.get(signature)) and compile_cache.read(key)
        return CompileResult._rebuild(context, *pickle.loads(stored)) if stored else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if (key := self.keys.get(signature)) and not result.library.has_dynamic_globals:
            compile_cache.write(key, dumps(result._reduce()))


class _EntryLibrary(JITCodeLibrary):
    """Is optimised once. numba's own does so thrice, to prune reference counts, which kernels do not have."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _InnerLibrary(_EntryLibrary):
    """Code that only kernels call. Each optimises a copy, so it needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()
        # numba stores the address of the function's Python globals in one of these.
        slots = [str(each) for each in self._final_module.global_variables if "NumbaEnv" in each.name]
        self._final_module = llvm.parse_assembly("\n".join(slots))
        super()._finalize_final_module()


class EntryPipeline(Compiler):
    """For `njit`. It compiles as numba does, into a library that spends less time in LLVM."""

    library_class: type = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class InnerPipeline(EntryPipeline):
    library_class = _InnerLibrary


def overload_method_where(applies: Callable[[type], bool], name: str, implementation: Any) -> None:
    """numba's `overload_method` for some NamedTuple classes. Its own hides fields of that name."""
    template: Any = make_overload_method_template(
        numba.types.BaseNamedTuple, name, implementation, inline="never"
    )

    @infer_getattr
    class Method(template):
        def _resolve(self, tuple_type: Any, attribute: str) -> Any:
            is_ours = attribute == name and applies(tuple_type.instance_class)
            return super()._resolve(tuple_type, attribute) if is_ours else None


def wrapper_address(dispatcher: Any, signature: Any) -> int:
    """The address of a compiled function's C entry point. `cfunc` gives one too, but takes no other cache."""
    dispatcher.compile(signature)
    return numba.types.CompileResultWAP(dispatcher.overloads[signature.args]).__wrapper_address__()
