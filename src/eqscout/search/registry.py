"""The engines, by name."""

from collections.abc import Callable
from functools import partial

from eqscout.errors import InputError, UnknownNameError
from eqscout.search.auto import Auto
from eqscout.search.engine import Engine
from eqscout.search.gep import GEP
from eqscout.search.stackgp import StackGP

ENGINES: dict[str, Callable[[], Engine]] = {
    "auto": Auto,
    "stackgp": StackGP,
    "gep": GEP,
    "sp-gep": partial(GEP, space_partition=True),
    "gep-adf": partial(GEP, adf=True),
    "sp-gep-adf": partial(GEP, space_partition=True, adf=True),
}


def resolve_engine(engine: str | Engine) -> Engine:
    if isinstance(engine, str):
        if engine not in ENGINES:
            raise UnknownNameError.among("engine", engine, ENGINES)
        return ENGINES[engine]()
    if isinstance(engine, type) or not isinstance(engine, Engine):
        raise InputError(f"engine must be a name, or settings such as eqscout.StackGP(), not {engine!r}.")
    return engine
