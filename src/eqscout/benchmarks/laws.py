"""Known laws with the boxes they hold in, and the catalogues that list them."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula import Formula

_MOST_DRAWS = 1000
_TAKEN = "taken"
_PLAIN_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "abs": np.abs,
    "ramp": lambda x: np.maximum(x, 0),
    "step": lambda x: np.heaviside(x, 0),
}


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    integer: bool = False
    """Whole numbers, both ends included."""
    either_sign: bool = False
    """The range is that of the magnitude, and the sign is random."""

    @property
    def declaration(self) -> tuple[Any, ...]:
        """The range as `discover` takes it."""
        return (self.low, self.high, *(["int"] if self.integer else ["log"] if self.log else []))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.integer:
            values = rng.integers(int(self.low), int(self.high), count, endpoint=True).astype(np.float64)
        elif self.log:
            values = np.exp(rng.uniform(np.log(self.low), np.log(self.high), count))
        else:
            values = rng.uniform(self.low, self.high, count)
        return values * rng.choice([-1.0, 1.0], count) if self.either_sign else values


@dataclass(frozen=True)
class Law:
    name: str
    formula: Formula
    box: Mapping[str, Range]
    magnitudes: tuple[float, float] = (0.0, float(np.finfo(np.float64).max))
    """A point is part of the problem only if the magnitude of the law's value is in this range."""
    held_out: bool = False
    number: int | None = None
    """Its number in the StackGP paper."""
    paper_points: float | None = None
    """The points that the StackGP paper needed, if it solved this law."""
    kind: str | None = None
    """The kind of trap that it is."""
    hidden: Mapping[str, tuple[str, Formula]] = field(default_factory=dict)
    """Names in the formula that stand for a function outside the operator table, with its argument."""
    scatter: tuple[str, float] | None = None
    """The shape and standard deviation of noise that the experiment always has."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of each variable."""
    unit: str | None = None
    """Of the law's value."""

    @property
    def drifts(self) -> bool:
        return _TAKEN in self.formula.variables and _TAKEN not in self.box

    def values(self, points: pd.DataFrame, taken: Floats | int = 0) -> Floats:
        """The clean values, after `taken` measurements if the law drifts."""
        columns = {_TAKEN: taken, **{name: points[name].to_numpy() for name in self.box}}
        for name, (function, argument) in self.hidden.items():
            apply = _PLAIN_FUNCTIONS.get(function) or getattr(special, function)
            columns[name] = apply(argument.predict(columns))
        return self.formula.predict(columns)

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
        """Random points of the box and the law's values there. A rejected point is drawn again."""
        smallest, largest = self.magnitudes
        kept = []
        for _ in range(_MOST_DRAWS):
            points = pd.DataFrame({name: span.draw(rows, rng) for name, span in self.box.items()})
            magnitude = np.abs(self.values(points))
            kept.append(points[(magnitude >= smallest) & (magnitude <= largest)])
            if sum(map(len, kept)) >= rows:
                points = pd.concat(kept, ignore_index=True).head(rows)
                return points, self.values(points)
        raise InputError(f"The law {self.name!r} has a usable value almost nowhere in its box.")


@cache
def catalogue(name: str) -> tuple[Law, ...]:
    """The laws of `catalogues/<name>.toml`. A key at the top of the file holds for each of its laws."""
    shared = packaged_toml(f"catalogues/{name}.toml")
    entries = shared.pop("laws")
    return tuple(law_from(law_name, **shared, **entry) for law_name, entry in entries.items())


def packaged_toml(path: str) -> dict[str, Any]:
    return tomllib.loads(files("eqscout.benchmarks").joinpath(path).read_text(encoding="utf-8"))


def law_from(name: str, formula: str, box: Mapping[str, list[Any]], **facts: Any) -> Law:
    ranges = {
        variable: Range(low, high, **{flag.replace("-", "_"): True for flag in flags})
        for variable, (low, high, *flags) in box.items()
    }
    hidden = {
        part: (function, Formula.parse(argument, variables=list(box)))
        for part, (function, argument) in facts.pop("hidden", {}).items()
    }
    truth = Formula.parse(formula, variables=[*box, *hidden, _TAKEN])
    return Law(name, truth, ranges, hidden=hidden, **facts)
