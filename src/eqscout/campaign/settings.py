"""The choices that every search needs, checked before anything is measured."""

from collections.abc import Iterable
from dataclasses import dataclass

from eqscout.design.values import whole_number
from eqscout.errors import InputError
from eqscout.formula.operators import checked_operators
from eqscout.search.auto import Auto
from eqscout.search.engine import Engine
from eqscout.search.guesses import check_against
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.knowledge import Knowledge
from eqscout.search.registry import resolve_engine
from eqscout.search.units.declared import Units
from eqscout.search.units.templates import check_template


@dataclass(frozen=True)
class Settings:
    engine: Engine
    operators: tuple[str, ...]
    seed: int
    jobs: int | None
    knowledge: Knowledge
    cluster: Cluster | None = None

    @classmethod
    def checked(
        cls,
        engine: str | Engine,
        operators: Iterable[str] | None,
        seed: int,
        jobs: int | None,
        knowledge: Knowledge | None = None,
    ) -> "Settings":
        resolved, knowledge = resolve_engine(engine), Knowledge.checked(knowledge)
        for kind in "own_operators", "template":
            if getattr(knowledge, kind) and not isinstance(resolved, Auto):
                raise InputError(
                    f"The engine {resolved.name!r} cannot use {kind}: it breeds whole formulas from "
                    "built-in operators, as its paper does. Use the engine 'auto'."
                )
        return cls(
            resolved,
            resolved.default_operators
            if operators is None
            else checked_operators(operators, resolved.default_operators),
            whole_number("seed", seed, at_least=0),
            None if jobs is None else whole_number("jobs", jobs, at_least=1),
            knowledge,
        )

    def check_variables(self, names: tuple[str, ...], target: str, unused: Iterable[str] = ()) -> None:
        check_against(self.knowledge, names, [target, *unused], self.operators)
        check_template(self.knowledge, Units.of(self.knowledge.units, names, target))
