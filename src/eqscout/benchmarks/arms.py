"""The settings that a plan compares: a suite's own, changed by a user's options."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from eqscout.benchmarks.instrument import NOISE_KINDS
from eqscout.benchmarks.records import Settings
from eqscout.benchmarks.suites import Suite
from eqscout.design.strategies import resolve_strategy
from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.operators import checked_operators
from eqscout.search.registry import resolve_engine

_UNUSED: dict[str | None, dict[str, Any]] = {
    "fit": {"strategy": None, "max_points": None, "stop": None},
    "discover": {"rows": None, "seconds": None},
}


def _one_of(kind: str, names: Sequence[Any]) -> Callable[[str], None]:
    def check(name: str) -> None:
        if name not in names:
            raise UnknownNameError.among(kind, name, names)

    return check


def _number(option: str, wanted: str, is_valid: Callable[[float], bool]) -> Callable[[float], None]:
    def check(number: float) -> None:
        if not is_valid(number):
            raise InputError(f"{option} must be {wanted}, not {number:g}.")

    return check


_OPTIONS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "task": ("--task", _one_of("task", list(_UNUSED))),
    "engine": ("--engine", resolve_engine),
    "strategy": ("--strategy", resolve_strategy),
    "rows": ("--rows", _number("--rows", "from 2 to 1,000,000", lambda n: 2 <= n <= 10**6)),
    "seconds": ("--time", _number("--time", "a number of seconds above 0", lambda n: 0 < n < math.inf)),
    "max_points": ("--max-points", _number("--max-points", "3 or more", lambda n: n >= 3)),
    "generations": ("--generations", _number("--generations", "1 or more", lambda n: n >= 1)),
    "selection": ("--selection", _one_of("selection", ("own", "rank", "roulette"))),
    "operators": ("--operators", checked_operators),
    "noise": ("--noise", _number("--noise", "a share from 0 to 1, such as 0.01", lambda n: 0 <= n <= 1)),
    "noise_kind": ("--noise-kind", _one_of("kind of noise", NOISE_KINDS)),
}


def arms_of(name: str, suite: Suite, choices: Mapping[str, Sequence[Any] | None]) -> list[Settings]:
    """Every combination of the values chosen for each setting."""
    chosen = {setting: values for setting, values in choices.items() if values is not None}
    for setting, values in chosen.items():
        for value in values:
            _OPTIONS[setting][1](value)
    compared = {**suite.compared, **chosen}
    combinations = (dict(zip(compared, values, strict=True)) for values in product(*compared.values()))
    changed = (replace(suite.settings, **changes) for changes in combinations)
    arms = list(dict.fromkeys(suite.relevant(_normalised(settings)) for settings in changed))
    for setting in chosen:
        if not _is_offered(setting, suite) or all(getattr(arm, setting) is None for arm in arms):
            raise InputError(f"The suite {name!r}, as it is run here, takes no {_OPTIONS[setting][0]}.")
    return arms


def _is_offered(setting: str, suite: Suite) -> bool:
    if setting == "task":
        return "task" in suite.compared
    return getattr(suite.settings, "task" if setting == "operators" else setting) is not None


def _normalised(settings: Settings) -> Settings:
    """Settings that give the same runs are equal, and are written alike."""
    reals: dict[str, Any] = {
        name: float(value) for name in ("seconds", "noise") if (value := getattr(settings, name)) is not None
    }
    return replace(settings, **(reals | _UNUSED.get(settings.task, {})))
