"""All that it takes to repeat a run, beside its measurements."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from importlib import metadata
from typing import Any, Literal

from eqscout.campaign.plan import Plan, plain_number
from eqscout.campaign.settings import Settings

FOR_EACH_ROW = "one for each row"
"""Stands for error bars or weights that were given as an array."""


@dataclass(frozen=True)
class Recipe:
    """Plain values, named as the arguments of `fit` and `discover` are. None where one does not apply."""

    call: Literal["fit", "discover", "campaign"]
    version: str
    """Of the eqscout that ran."""
    engine: str
    engine_settings: dict[str, Any]
    """Every one, defaults included."""
    operators: tuple[str, ...]
    seed: int
    error_bars: str | float | None = None
    """The column that held them, or the one number that was given."""
    weights: str | None = None
    """The column that held them."""
    time_limit: float | None = None
    resumed: bool = False
    """The search went on from an earlier result, which it therefore takes to repeat it."""
    source: str | None = None
    """What a command read or ran: a table's file, a function, a program or a simulated formula."""
    sheet: str | None = None
    space: dict[str, Any] | None = field(default=None, repr=False)
    """The variables, constraints and pool, as `Space.to_dict` gives them."""
    strategy: str | None = None
    goal: str | None = None
    max_points: int | None = None
    stop_when_confirmed: bool | None = None
    parallel: int | None = None
    knowledge: dict[str, Any] | None = None
    """As `Knowledge.to_dict` gives it."""

    @classmethod
    def of(cls, call: Literal["fit", "campaign"], settings: Settings, **details: Any) -> "Recipe":
        engine: Any = settings.engine
        values = (
            {each.name: getattr(engine, each.name) for each in fields(engine)} if is_dataclass(engine) else {}
        )
        plain = {name: _plain(value) for name, value in values.items()}
        name, known = settings.engine.name, settings.knowledge.to_dict() or None
        return cls(
            call, release(), name, plain, settings.operators, settings.seed, knowledge=known, **details
        )

    @classmethod
    def of_campaign(cls, plan: Plan, strategy: str) -> "Recipe":
        return cls.of(
            "campaign",
            plan.settings,
            error_bars=plan.error_bars,
            space=plan.space.to_dict(),
            strategy=strategy,
            goal=plan.goal and plan.goal.to_text(),
        )


@cache
def release() -> str:
    return metadata.version("eqscout")


def _plain(value: object) -> object:
    """A user's own engine may have settings of any kind."""
    value = plain_number(value)
    return value if isinstance(value, str | int | float | None) else repr(value)
