"""Hides a law's variable names and their order from the search."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from eqscout.formula import Formula, nodes
from eqscout.formula.nodes import Node, Variable

Value = TypeVar("Value")


def substituted(formula: Formula, replacements: Mapping[str, Node]) -> Formula:
    """The formula with the named variables replaced, all at once."""
    return Formula(
        nodes.substituted(formula.root, {Variable(name): new for name, new in replacements.items()})
    )


class Disguise:
    """Calls the variables x1, x2 and so on, in a random order."""

    def __init__(self, names: Iterable[str], rng: np.random.Generator) -> None:
        shuffled = list(names)
        rng.shuffle(shuffled)
        self._names = {f"x{place}": name for place, name in enumerate(shuffled, start=1)}

    def hide(self, by_name: Mapping[str, Value]) -> dict[str, Value]:
        return {alias: by_name[name] for alias, name in self._names.items()}

    def hide_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.hide({name: table[name] for name in table.columns}))

    def reveal(self, by_alias: Mapping[str, Value]) -> dict[str, Value]:
        return {name: by_alias[alias] for alias, name in self._names.items()}

    def reveal_formula(self, formula: Formula) -> Formula:
        return substituted(formula, {alias: Variable(name) for alias, name in self._names.items()})
