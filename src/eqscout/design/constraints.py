"""Conditions that settings must meet, such as `a + b <= 1`. Their text is parsed, and never run."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Node, call
from eqscout.formula.parser import MAX_LENGTH
from eqscout.formula.syntax import QUOTED_NAME

MAX_CONSTRAINTS = 100

_RELATION = re.compile(rf"{QUOTED_NAME}|(?P<relation>[<>=!≤≥≠]+)")
_SPELLINGS = {"≤": "<=", "=<": "<=", "≥": ">=", "=>": ">=", "==": "="}
_RELATIONS = ("<=", ">=", "<", ">", "=")


@dataclass(frozen=True)
class Comparison:
    """A sum of terms that must be zero (`=`), at most zero (`<=`) or below zero (`<`)."""

    terms: tuple[Formula, ...]
    relation: str

    def gap(self, columns: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The sum, and the size of its terms, against which rounding is judged."""
        terms = np.array([term.predict(columns) for term in self.terms])
        with np.errstate(all="ignore"):
            return terms.sum(axis=0), np.abs(terms).sum(axis=0)


@dataclass(frozen=True)
class Constraint:
    text: str
    comparisons: tuple[Comparison, ...]
    """More than one in a chain such as `0.2 <= a + b <= 0.8`."""

    @classmethod
    def parse(cls, text: object, settable: Sequence[str], recorded: Sequence[str]) -> "Constraint":
        if not isinstance(text, str):
            raise InputError(f"A constraint must be text, such as 'a + b <= 1', not {text!r}.")
        if len(text) > MAX_LENGTH:
            raise InputError(f"A constraint has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
        try:
            sides, relations = _sides(text, [*settable, *recorded])
            used = {name for side in sides for name in side.variables}
            if unsettable := [name for name in recorded if name in used]:
                raise InputError(
                    f"{unsettable[0]!r} is only recorded, so no choice of settings can keep to it."
                )
            if not used:
                raise InputError("It names no variable.")
        except InputError as error:
            raise type(error)(f"The constraint {text!r} cannot be used. {error}") from None
        return cls(text.strip(), tuple(map(_comparison, pairwise(sides), relations)))


def read_constraints(
    texts: object, settable: Sequence[str], recorded: Sequence[str]
) -> tuple[Constraint, ...]:
    """From a list of texts, one text, or None."""
    if texts is None:
        return ()
    constraints, comparisons = [], 0
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        constraints.append(Constraint.parse(text, settable, recorded))
        if (comparisons := comparisons + len(constraints[-1].comparisons)) > MAX_CONSTRAINTS:
            raise InputError(
                f"Too many constraints: the limit is {MAX_CONSTRAINTS}, and a < b < c counts as two."
            )
    return tuple(constraints)


def _sides(text: str, names: Sequence[str]) -> tuple[list[Formula], list[str]]:
    signs = [match for match in _RELATION.finditer(text) if match["relation"]]
    relations = [_SPELLINGS.get(sign[0], sign[0]) for sign in signs]
    if not relations or not set(relations) <= set(_RELATIONS):
        raise InputError("It must compare two formulas with <=, >=, <, > or =, as in a + b <= 1.")
    spans = list(zip([0, *(s.end() for s in signs)], [*(s.start() for s in signs), len(text)], strict=True))
    if not all(text[start:end].strip() for start, end in spans):
        raise InputError("One side of it is empty.")
    # The padding makes the parser count characters from the start of the whole constraint.
    return [Formula.parse(" " * start + text[start:end], names) for start, end in spans], relations


def _comparison(sides: tuple[Formula, Formula], relation: str) -> Comparison:
    smaller, larger = sides[::-1] if ">" in relation else sides
    terms = _terms(call("sub", smaller.root, larger.root), negated=False)
    return Comparison(tuple(map(Formula, terms)), relation.replace(">", "<"))


def _terms(node: Node, negated: bool) -> Iterator[Node]:
    if isinstance(node, Call) and node.operator in ("add", "sub"):
        yield from _terms(node.arguments[0], negated)
        yield from _terms(node.arguments[1], negated != (node.operator == "sub"))
    else:
        yield call("neg", node) if negated else node
