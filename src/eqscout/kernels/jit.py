"""The compiler flags and the disk cache, in one place.

Compiled code allocates nothing: it works in its caller's arrays. That spares it numba's reference
counting, which costs more than the arithmetic on a table of 24 rows.
"""

import hashlib
import logging
import pickle
import re
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# No `fastmath`: it deletes the checks for NaN, and even "contract" makes cached code round unlike fresh code.
_FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_PATIENCE_SECONDS = 60
_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (eqscout[\w.]*) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    dispatcher = _compiled(function)
    try:
        dispatcher._cache = _Cache(dispatcher)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _NoCache()
    load_or_compile = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock, dispatcher._cache.turn:
            return load_or_compile(signature)

    dispatcher.compile = in_turn
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only compiled code may call. It is cached as a part of its callers."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True))


def _compiled(function: Callable[..., Any], **flags: bool) -> Any:
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_FLAGS, **flags)(function)
    # Left alone, numba compiles a function again for each literal and each width of integer passed to it.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, keywords: template(tuple(map(_general, kinds)), keywords)
    return dispatcher


def _general(kind: Any) -> Any:
    """Every integer is passed as int64, so a uint64 has to travel in an array."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """In `NUMBA_CACHE_DIR`, or else beside the source, or else in the user's cache folder."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, function = dispatcher, dispatcher.py_func
        super().__init__(function)
        # numba stamps only a kernel's own file, and would keep an outdated callee from another one.
        self._cache_file._source_stamp = _digest_with_imports(function.__module__)
        self._lock_file = Path(self.cache_path, f"{function.__module__}.{function.__name__}.lock")
        self.turn = ExitStack()
        """Held from a miss until the kernel is saved, so that other processes wait and then load it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        if found := self._loaded(signature, context):
            return found
        from filelock import FileLock

        _announce("Later runs will reuse the result.")
        about = {"dispatcher": self._dispatcher, "args": signature, "return_type": None}
        # The event stops the search's clock. After a time-out, as if the holder is suspended, both compile.
        with event.trigger_event("numba:compile", data=about), suppress(OSError):
            self.turn.enter_context(FileLock(self._lock_file, _PATIENCE_SECONDS))
        return self._loaded(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk is no reason to lose a search.
            super().save_overload(signature, compiled)

    def _loaded(self, signature: Any, context: Any) -> Any:
        """numba's own way first imports all that it needs to compile, which takes a quarter of a second."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except (EOFError, OSError, pickle.UnpicklingError):  # cut short, as by a power failure
            with suppress(OSError):
                self.flush()
            return None


class _NoCache(caching.NullCache):  # type: ignore[misc]
    turn = nullcontext()

    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("To keep the result for later runs, set NUMBA_CACHE_DIR to a folder that you can write to.")


@cache
def _announce(outlook: str) -> None:
    logging.getLogger("eqscout").warning("Compiling eqscout's search for this machine. %s", outlook)


@cache
def _digest_with_imports(module: str) -> str:
    modules = [module]
    for name in modules:
        modules.extend(found for found in _IMPORT.findall(_source(name)) if found not in modules)
    return hashlib.sha256("".join(map(_source, modules)).encode()).hexdigest()


@cache
def _source(module: str) -> str:
    path = _SOURCES.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
