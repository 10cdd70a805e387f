"""The things that `eqscout discover` can measure: a simulated law, or the user's own function."""

import math
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

import numpy as np

from eqscout.design.space import Space
from eqscout.errors import InputError, UnknownNameError
from eqscout.formula import Formula

Instrument: TypeAlias = Callable[..., float]


def simulated_instrument(text: str, space: Space, noise: float, seed: int, taken: int) -> Instrument:
    """Measures a formula, with Gaussian noise whose standard deviation is `noise` times the value.

    A resumed run has `taken` measurements already, and its noise goes on from there.
    """
    if not 0 <= noise < math.inf:
        raise InputError(f"--noise must be 0 or more, such as 0.01 for 1%, not {noise}.")
    if space.recorded:
        raise InputError(f"--formula cannot simulate {space.recorded[0]!r}, which is recorded and not set.")
    law = Formula.parse(text, space.names)
    # A stream of its own, so that the noise is unrelated to the points that the same seed chooses.
    generator = np.random.default_rng([seed, *b"noise"])
    generator.standard_normal(taken)

    def measure(**point: float) -> float:
        return float(law.predict(point)[0]) * (1 + noise * generator.standard_normal())

    return measure


def imported_instrument(reference: str, option: str = "--function") -> Instrument:
    """The function that `MODULE:NAME` or `FILE.py:NAME` names."""
    location, _, name = reference.rpartition(":")
    if not location or not name:
        raise InputError(f"{option} {reference!r} must be MODULE:NAME, as in lab:measure.")
    module = _import(location)
    found: object = module
    for part in name.split("."):
        if not hasattr(found, part):
            known = [key for key in dir(found) if key[0] != "_" and callable(getattr(found, key, None))]
            if not known:
                raise InputError(f"{getattr(module, '__file__', location)!r} has no function {name!r}.")
            raise UnknownNameError.among("function", part, known)
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{reference!r} is not a function: its type is {type(found).__name__}.")
    return found


def _import(location: str) -> ModuleType:
    folder, name = Path(), location
    if location.endswith(".py"):
        folder, name = Path(location).parent, Path(location).stem
        if not Path(location).is_file():
            raise InputError(f"There is no file {location!r}.")
    sys.path.insert(0, str(folder.resolve()))
    try:
        return import_module(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {location!r}: {type(error).__name__}: {error}") from error
