"""The compiler flags and the disk cache, in one place.

Compiled code allocates nothing: it works in its caller's arrays. That spares it numba's reference
counting, which costs more than the arithmetic on a table of 24 rows.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, types

Function = TypeVar("Function", bound=Callable[..., Any])

# Full `fastmath` would delete the checks for NaN.
_FLAGS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (eqscout[\w.]*) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk."""
    dispatcher = _compiled(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _Cache(function)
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


@contextmanager
def on_first_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back once if numba starts to compile, rather than load from its cache."""
    with event.install_listener("numba:compile", _FirstCompile(callback)):
        yield


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = cache(callback)

    def on_start(self, _: object) -> None:
        self._callback()

    def on_end(self, _: object) -> None:
        pass


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba stamps only a kernel's own file, and would keep an outdated callee from another one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_with_imports(function.__module__)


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
