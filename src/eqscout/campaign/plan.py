"""A campaign's settings, to and from the plain values that its log holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import chain, count
from numbers import Integral, Real
from typing import Any

from eqscout.campaign.log import Log, damaged_setting
from eqscout.campaign.settings import Settings
from eqscout.campaign.telling import optional_error_bar, space_of
from eqscout.design.goal import Goal
from eqscout.design.space import Space
from eqscout.design.strategies import Strategy, resolve_strategy
from eqscout.errors import InputError
from eqscout.formula.operators import checked_operators
from eqscout.search.engine import Engine
from eqscout.search.knowledge import Knowledge
from eqscout.search.registry import ENGINES, resolve_engine
from eqscout.search.units.declared import Units

DEFAULTS: Mapping[str, Any] = {
    "variables": None,
    "space": None,
    "target": None,
    "engine": {"name": "auto", "settings": {}},
    "strategy": "auto",
    "operators": None,
    "seed": 0,
    "error_bars": None,
    "goal": None,
    "knowledge": None,
}
"""Every setting that this version knows. Store a new one only where it is used: older versions refuse it."""


@dataclass(frozen=True)
class Plan:
    space: Space
    settings: Settings
    strategy: Strategy
    error_bars: float | None
    goal: Goal | None
    units: Units | None

    @classmethod
    def of(cls, log: Log, jobs: int | None, engine: Engine | None = None) -> "Plan":
        """`engine` is the object that the campaign was made with, if it was made in this process."""
        if engine is None:
            stored = log.setting("engine")
            engine = replace(resolve_engine(stored["name"]), **stored["settings"])  # type: ignore[type-var]
        if space_of(log).names != log.names:
            raise damaged_setting("space")
        goal, knowledge = log.setting("goal"), Knowledge.from_dict(log.setting("knowledge"))
        return cls(
            space_of(log),
            Settings.checked(engine, log.setting("operators"), log.setting("seed"), jobs, knowledge),
            resolve_strategy(log.setting("strategy")),
            optional_error_bar(log.setting("error_bars"), "The campaign's usual error bar"),
            None if goal is None else Goal.read(goal),
            Units.of(knowledge.units, log.names, log.target),
        )


def plain_settings(
    engine: str | Engine,
    strategy: str,
    operators: Iterable[str] | None,
    seed: int,
    error_bars: object,
    goal: Any,
    knowledge: Knowledge | None = None,
) -> dict[str, Any]:
    """All but those of the space and the target."""
    checked = Settings.checked(engine, None, seed, None, knowledge)
    known = checked.knowledge.to_dict()
    resolve_strategy(strategy)
    return {
        "engine": {"name": checked.engine.name, "settings": _changed_fields(checked.engine)},
        "strategy": strategy,
        "operators": None if operators is None else list(checked_operators(operators)),
        "seed": checked.seed,
        "error_bars": optional_error_bar(error_bars, "The error bar"),
        "goal": None if goal is None else Goal.read(goal).to_text(),
    } | ({"knowledge": known} if known else {})


def check_storable(engine: Engine) -> None:
    if not _is_ours(engine):
        raise InputError(f"A campaign file can hold only eqscout's own engines, not {engine!r}.")


def target_name(target: object, variables: tuple[str, ...]) -> str:
    """The name given, or else `y`, or else another that no variable has."""
    if target is None:
        defaults = chain(["y", "result"], (f"result{number}" for number in count(2)))
        return next(name for name in defaults if name not in variables)
    if not isinstance(target, str) or not target.strip():
        raise InputError(f"The target's name must be text that is not empty, not {target!r}.")
    if target in variables:
        raise InputError(f"The target {target!r} has the name of a variable. Give it a name of its own.")
    return target


def _is_ours(engine: Engine) -> bool:
    return engine.name in ENGINES and type(engine) is type(resolve_engine(engine.name))


def _changed_fields(engine: Any) -> dict[str, Any]:
    """Only what the user set, so that the rest follows the defaults of later versions."""
    if not (_is_ours(engine) and is_dataclass(engine)):
        return {}
    default = resolve_engine(engine.name)  # type: ignore[union-attr]
    values = {field.name: getattr(engine, field.name) for field in fields(engine)}
    return {name: plain_number(value) for name, value in values.items() if value != getattr(default, name)}


def plain_number(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)
