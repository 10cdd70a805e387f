"""The record of what was asked and told. With the settings, it decides all that a campaign does."""

import math
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass

from eqscout.design.values import real_number, whole_number
from eqscout.errors import InputError


@dataclass(frozen=True)
class Proposal:
    id: int
    point: dict[str, float]


@dataclass(frozen=True)
class Asked:
    point: tuple[float, ...]
    told_before: int
    """How many results had been told. The searches that a campaign builds on were made at these counts."""


class Log:
    """It only grows, and each change is one step, so that Ctrl-C cannot leave it half written."""

    def __init__(self) -> None:
        self.asked: list[Asked] = []
        """A proposal's id is its place here, counted from 1."""
        self.told: dict[int, float] = {}
        """The value for each id, in the order told. NaN stands for a failed run."""

    @property
    def pending(self) -> list[int]:
        return [id for id in range(1, len(self.asked) + 1) if id not in self.told]

    def point(self, id: int) -> tuple[float, ...]:
        return self.asked[id - 1].point

    def ask(self, points: Iterable[tuple[float, ...]]) -> None:
        self.asked += [Asked(point, len(self.told)) for point in points]

    def tell(self, id: int, value: object, failed: bool) -> None:
        id = whole_number("The id of a proposal", id, at_least=1)
        if id > len(self.asked):
            raise InputError(
                f"No proposal has the id {id}. The pending ids are {reprlib.repr(self.pending)}."
            )
        if id in self.told:
            earlier = "failed" if math.isnan(self.told[id]) else repr(self.told[id])
            raise InputError(f"Proposal {id} has already been told, as {earlier}.")
        if failed and value is not None:
            raise InputError(f"Give either a value or failed=True for proposal {id}, not both.")
        number = math.nan if failed else real_number(value)
        if number is None or not (failed or math.isfinite(number)):
            raise InputError(
                f"The value of proposal {id} must be a finite number, not {reprlib.repr(value)}. "
                "For a run that gave none, use failed=True."
            )
        self.told[id] = number
