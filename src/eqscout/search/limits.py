"""The user's limits on the size of a formula and on the nesting of its functions."""

from eqscout.formula.definitions import by_name, names_in
from eqscout.formula.nodes import Call, Node, walk
from eqscout.formula.operators import FUNCTIONS, OPERATORS
from eqscout.search.knowledge import Knowledge


class Limits:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._own_operators = knowledge, knowledge.operator_keys
        self._never_inside = dict(knowledge.never_inside)
        self._on_nesting = knowledge.max_nesting is not None or bool(self._never_inside)

    def __bool__(self) -> bool:
        return self._on_nesting or self._knowledge.max_size is not None

    def hold_for(self, root: Node, spare_size: int = 0) -> bool:
        most = self._knowledge.max_size
        if most is not None and sum(1 for _ in walk(root)) > most + spare_size:
            return False
        return not self._on_nesting or self._nests_well(by_name(root, self._own_operators), ())

    def _nests_well(self, node: Node, around: tuple[str, ...]) -> bool:
        if not (isinstance(node, Call) and names_in(node)):
            return True
        if node.operator in FUNCTIONS or node.operator not in OPERATORS:
            if len(around) == self._knowledge.max_nesting:
                return False
            if any(node.operator in self._never_inside.get(outer, ()) for outer in around):
                return False
            around = (*around, node.operator)
        return all(self._nests_well(argument, around) for argument in node.arguments)
