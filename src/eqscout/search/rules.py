"""The one test of which formulas are allowed."""

from eqscout.formula.algebra import Sum, as_template, columns_in, sums_within
from eqscout.formula.calls import is_packed
from eqscout.formula.nodes import Node, Variable, substituted
from eqscout.formula.presentation import present
from eqscout.formula.readability import reading_effort
from eqscout.search.columns import Columns
from eqscout.search.description import Structure, expressible
from eqscout.search.knowledge import Knowledge
from eqscout.search.limits import Limits

_SPARE_PARTS = 6
_SAVED_BY_SPELLING = 4


class Rules:
    """A search works with the formulas that it `admits`, and reports only those that it also `allows`.

    The two differ because a law is often reached through a longer formula, which tidying then shortens.
    """

    def __init__(self, operators: tuple[str, ...], knowledge: Knowledge, columns: Columns) -> None:
        self.operators = expressible(operators)
        self._written_with, self._knowledge, self._columns = operators, knowledge, columns
        self._limits, self._template = Limits(knowledge), columns.template
        unknowns = self._template.unknowns if self._template else ()
        self._own_columns = [set(columns.of_unknown(name)) for name in unknowns]
        self._expressions: dict[Node, Node] = {
            Variable(name): node for name, node in columns.expressions.items()
        }

    @property
    def has_limits(self) -> bool:
        return bool(self._limits)

    def admits(self, formula: Sum, structure: Structure, also: frozenset[str] = frozenset()) -> bool:
        """Quick enough to ask of every formula. `also` holds operators to put up with."""
        if not (structure.operators <= self.operators or structure.operators - also <= self.operators):
            return False
        if self._template and not self._keeps_to_the_template(formula):
            return False
        most = self._knowledge.max_size
        return most is None or _parts(formula) <= most + _SPARE_PARTS

    def allows(self, formula: Sum) -> bool:
        """Whether a formula that is admitted may be shown to the user."""
        if not self._limits or self.obeys_limits(plain := self._spelled(formula, plain=True)):
            return True
        return self._limits.hold_for(plain, _SAVED_BY_SPELLING) and self.obeys_limits(self._spelled(formula))

    def written(self, formula: Sum) -> Node:
        """The formula as the user would see it."""
        root = self._spelled(formula)
        return root if not self._limits or self.obeys_limits(root) else self._spelled(formula, plain=True)

    def _spelled(self, formula: Sum, plain: bool = False) -> Node:
        root = present(formula, self._columns.spellings, self._written_with, plain)
        return substituted(root, self._expressions) if self._expressions else root

    def effort(self, formula: Sum) -> float:
        """That of reading it. Of a template, only the unknown functions have more than one spelling."""
        root = self.written(formula)
        return sum(map(reading_effort, (self._template and self._template.match(root)) or [root]))

    def obeys_limits(self, root: Node) -> bool:
        return self._limits.hold_for(root)

    def _keeps_to_the_template(self, formula: Sum) -> bool:
        if not (filled := as_template(formula)):
            return False
        unknowns = filled[1][len(filled[1]) - len(self._own_columns) :]
        return all(columns_in(part) <= own for part, own in zip(unknowns, self._own_columns, strict=True))


def _parts(formula: Sum) -> int:
    """Its terms and factors. Each takes about a symbol to write, or more."""
    return sum(
        len(product) + 1 for inner in sums_within(formula) if not is_packed(inner) for product, _ in inner
    )
