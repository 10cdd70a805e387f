"""The one test of which formulas are allowed."""

from eqscout.formula.algebra import Sum, sums_within
from eqscout.formula.nodes import Call, Node, walk
from eqscout.formula.operators import FUNCTIONS
from eqscout.formula.presentation import present
from eqscout.search.columns import Columns
from eqscout.search.description import Structure, expressible
from eqscout.search.knowledge import Knowledge

_SPARE_PARTS = 6


class Rules:
    """A search works with the formulas that it `admits`, and reports only those that it also `allows`.

    The two differ because a law is often reached through a longer formula, which tidying then shortens.
    """

    def __init__(self, operators: tuple[str, ...], knowledge: Knowledge, columns: Columns) -> None:
        self.operators = expressible(operators)
        self._written_with, self._knowledge, self._columns = operators, knowledge, columns
        self._never_inside = dict(knowledge.never_inside)
        self._limits_nesting = knowledge.max_nesting is not None or bool(self._never_inside)
        self._is_limited = self._limits_nesting or knowledge.max_size is not None

    def admits(self, formula: Sum, structure: Structure, also: frozenset[str] = frozenset()) -> bool:
        """Quick enough to ask of every formula. `also` holds operators to put up with."""
        if not (structure.operators <= self.operators or structure.operators - also <= self.operators):
            return False
        most = self._knowledge.max_size
        return most is None or _parts(formula) <= most + _SPARE_PARTS

    def allows(self, formula: Sum) -> bool:
        """Whether a formula that is admitted may be shown to the user."""
        return not self._is_limited or self.obeys_limits(self.written(formula))

    def written(self, formula: Sum) -> Node:
        """The formula as the user would see it."""
        return present(formula, self._columns.spellings, self._written_with)

    def obeys_limits(self, root: Node) -> bool:
        most = self._knowledge.max_size
        if most is not None and sum(1 for _ in walk(root)) > most:
            return False
        return not self._limits_nesting or self._nests_well(root, ())

    def _nests_well(self, node: Node, around: tuple[str, ...]) -> bool:
        if not isinstance(node, Call):
            return True
        if node.operator in FUNCTIONS:
            if len(around) == self._knowledge.max_nesting:
                return False
            if any(node.operator in self._never_inside.get(outer, ()) for outer in around):
                return False
            around = (*around, node.operator)
        return all(self._nests_well(argument, around) for argument in node.arguments)


def _parts(formula: Sum) -> int:
    """Its terms and factors. Each takes at least one symbol to write."""
    return sum(len(product) + 1 for inner in sums_within(formula) for product, _ in inner)
