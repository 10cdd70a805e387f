"""Between canonical formulas, expression trees and programs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from eqscout.arrays import Records
from eqscout.formula import Formula
from eqscout.formula.algebra import (
    EXTREMES,
    GROUP,
    SCALE_FREE,
    VARIABLES,
    Base,
    Product,
    Sum,
    applied,
    as_template,
    atom,
    constant,
    constant_part,
    operation,
)
from eqscout.formula.calls import scale_partners, unpacked
from eqscout.formula.definitions import definition_of, is_defined
from eqscout.formula.nodes import Call, Integer, Node, Real, Variable
from eqscout.formula.numbers import exact
from eqscout.kernels.program import (
    ADD,
    CODES,
    DIV,
    EXP,
    FIXED,
    FREE,
    LOG,
    MARK,
    MAX_LENGTH,
    MUL,
    NEG,
    SCALE,
    VARIABLE,
    Instruction,
    new_programs,
    write_program,
)
from eqscout.search.columns import Columns
from eqscout.search.marks import called, emit_call, outside_definitions

_OPERATIONS = [operation(name) for name in CODES]


def sum_of(
    instructions: list[Instruction], bases: tuple[Base, ...], definitions: tuple[str, ...] = ()
) -> Sum | None:
    """The canonical form of a program, or None if a constant part of it is not a real number."""
    results: list[Sum] = []
    try:
        for code, left, right, value in outside_definitions(instructions) if definitions else instructions:
            if code == MARK:
                key, arguments = called(instructions, len(results), definitions)
                results.append(applied(key, [results[argument] for argument in arguments]))
            elif code < VARIABLE:
                results.append(_OPERATIONS[code](results[left], results[right]))
            else:
                results.append(atom(bases[left]) if code == VARIABLE else constant(value))
        return results[-1]
    except (ArithmeticError, ValueError, LookupError):
        return None


def sums_of(formulas: Iterable[Formula], columns: Columns) -> list[Sum]:
    """The canonical forms of those that have one. A fitted constant that was rounded to 2.0 stays fitted."""
    places, sums = {name: index for index, name in enumerate(columns.names)}, []
    for formula in formulas:
        listing = [
            (code, left, right, value * (1 + 1e-13) if code == FREE else value)
            for code, left, right, value in instructions_of(columns.folded(formula.root), places)
        ]
        sums.append(sum_of(listing, columns.bases, columns.definitions))
    return [found for found in sums if found is not None]


class Freedom(IntEnum):
    """Which coefficients the fitter may move, besides those that are fitted already."""

    NONE = 0
    OUTER = 1
    ALL = 2


class Sharing(IntEnum):
    """What is computed once where it occurs twice, and so is fitted and edited as one."""

    NOTHING = 0
    CONSTANTS = 1
    SUBEXPRESSIONS = 2
    VARIABLES = 3


class SumSite(NamedTuple):
    node: int
    terms: int
    is_group: bool


class TermSite(NamedTuple):
    node: int
    alone: bool
    product: Product
    coefficient: float


class FactorSite(NamedTuple):
    node: int
    """Holds the base to the power `exponent`. A term divides by it if its own exponent is negative."""
    base: int
    exponent: float
    kind: str
    argument: int
    """The argument of a function, or else the base again."""
    inner_terms: tuple[int, ...]
    first: int
    """Its first instruction."""


class NumberSite(NamedTuple):
    node: int
    value: float
    is_exponent: bool
    within: str | None
    """The kind of the innermost base around it."""


@dataclass
class Layout:
    """A formula as a program, and where its parts lie."""

    freedom: Freedom
    sharing: Sharing
    focus: int | None = None
    """The one unknown function of a template whose parts are listed, if not all."""
    constants: int = 0
    """How many are fitted. Those that a template names are not among `numbers`."""
    instructions: list[Instruction] = field(default_factory=list)
    sums: list[SumSite] = field(default_factory=list)
    terms: list[TermSite] = field(default_factory=list)
    factors: list[FactorSite] = field(default_factory=list)
    numbers: list[NumberSite] = field(default_factory=list)
    _within: str | None = None
    _constants: dict[float, tuple[int, float]] = field(default_factory=dict)
    _bases: dict[Base, tuple[int, int, tuple[int, ...]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        a: Sum,
        freedom: Freedom = Freedom.NONE,
        sharing: Sharing = Sharing.SUBEXPRESSIONS,
        focus: int | None = None,
    ) -> "Layout":
        layout = cls(freedom, sharing, focus)
        if filled := as_template(a):
            layout._template(*filled)
        else:
            layout._sum(a, None)
        return layout

    def _template(self, key: str, arguments: list[Sum]) -> None:
        """Only the unknown functions have parts that an edit may touch."""
        self.constants = count = len(definition_of(key).constants)
        nodes = [self._emit(FREE, 0, 0, constant_part(argument)) for argument in arguments[:count]]
        for place, argument in enumerate(arguments[count:], count):
            sites: list[list[Any]] = [self.sums, self.terms, self.factors, self.numbers]
            before = list(map(len, sites))
            self._bases.clear()
            nodes.append(self._sum(argument, None, 0 if place in scale_partners(key) else None)[0])
            if self.focus not in (None, place - count):
                for listed, length in zip(sites, before, strict=True):
                    del listed[length:]
        emit_call(self.instructions, key, nodes)

    def _emit(self, code: int, left: int, right: int, value: float = 0.0) -> int:
        self.instructions.append((code, left, right, value))
        return len(self.instructions) - 1

    def _sum(self, a: Sum, kind: str | None, lead: int | None = None) -> tuple[int, tuple[int, ...]]:
        """The coefficient of the term `lead` stays as it is."""
        a = a or (((), 0.0),)
        loose = self.freedom >= (Freedom.ALL if kind else Freedom.OUTER)
        # What multiplies a whole group, or a product inside a logarithm, is said elsewhere in the formula.
        if kind == GROUP or (kind == "log" and len(a) == 1):
            lead = 0
        elif kind in SCALE_FREE:
            lead = len(a) - 1
        total, varying = -1, []
        outer, self._within = self._within, kind
        for index, (product, coefficient) in enumerate(a):
            term = self._term(product, coefficient, loose and index != lead, kind is not None)
            self.terms.append(TermSite(term, len(a) == 1, product, coefficient))
            if product:
                varying.append(term)
            total = self._emit(ADD, total, term) if index else term
        self._within = outer
        self.sums.append(SumSite(total, len(a), kind == GROUP))
        return total, tuple(varying)

    def _term(self, product: Product, coefficient: float, loose: bool, inner: bool) -> int:
        node = -1
        if loose or coefficient != 1 or not product or product[0][1] < 0:
            steep = inner and any(base[0] == "exp" or not exact(exponent) for base, exponent in product)
            node = self._number(coefficient, SCALE if steep else FREE, loose, is_exponent=False)
        for base, exponent in product:
            divides = exponent < 0 and exact(exponent) is not None
            factor = self._factor(base, -exponent if divides else exponent)
            node = factor if node < 0 else self._emit(DIV if divides else MUL, node, factor)
        return node

    def _number(self, value: float, code: int, loose: bool, is_exponent: bool) -> int:
        if not value or exact(value):
            if not loose:
                return self._emit(FIXED, 0, 0, value)
        elif self.sharing and abs(value) in self._constants:
            node, first = self._constants[abs(value)]
            return node if first == value else self._emit(NEG, node, node)
        node = self._emit(code, 0, 0, value)
        self._constants[abs(value)] = node, value
        self.constants += 1
        self.numbers.append(NumberSite(node, value, is_exponent, self._within))
        return node

    def _factor(self, base: Base, exponent: float) -> int:
        kind, inside = base
        first = len(self.instructions)
        shared = self.sharing >= (Sharing.VARIABLES if kind in VARIABLES else Sharing.SUBEXPRESSIONS)
        if not (shared and base in self._bases):
            if kind in VARIABLES:
                node = self._emit(VARIABLE, inside, 0)
                self._bases[base] = node, node, ()
            elif kind in EXTREMES or is_defined(kind):
                self._bases[base] = self._call(kind, unpacked(inside))
            else:
                argument, terms = self._sum(inside, kind)
                node = argument if kind == GROUP else self._emit(CODES[kind], argument, argument)
                self._bases[base] = node, argument, terms
        node, argument, terms = self._bases[base]
        raised = self._power(node, exponent)
        self.factors.append(FactorSite(raised, node, exponent, kind, argument, terms, first))
        return raised

    def _call(self, kind: str, arguments: list[Sum]) -> tuple[int, int, tuple[int, ...]]:
        leads = [len(arguments[0]) - 1, None] if kind in EXTREMES else [None] * len(arguments)
        sums = [self._sum(argument, kind, lead) for argument, lead in zip(arguments, leads, strict=True)]
        nodes, terms = [node for node, _ in sums], tuple(term for _, varying in sums for term in varying)
        if kind in EXTREMES:
            return self._emit(CODES[kind], nodes[0], nodes[1]), nodes[0], terms
        return emit_call(self.instructions, kind, nodes), nodes[0], terms

    def _power(self, base: int, exponent: float) -> int:
        if exponent == 1:
            return base
        if exponent % 0.5 or not exact(exponent):
            number = self._number(exponent, FREE, loose=False, is_exponent=True)
            product = self._emit(MUL, number, self._emit(LOG, base, base))
            return self._emit(EXP, product, product)
        if exponent % 1:
            return self._power(self._emit(CODES["sqrt"], base, base), 2 * exponent)
        if exponent % 2:
            return self._emit(MUL, self._power(base, exponent - 1), base)
        half = self._power(base, exponent / 2)
        return self._emit(CODES["square"], half, half)


def programs_of(formulas: list[Sum]) -> Records:
    """The programs of those formulas that are not too long to have one."""
    listings = [code for formula in formulas if len(code := Layout.of(formula).instructions) <= MAX_LENGTH]
    programs = new_programs(len(listings))
    for program, instructions in zip(programs, listings, strict=True):
        write_program(program, instructions)
    return programs


def instructions_of(root: Node, columns: Mapping[str, int]) -> list[Instruction]:
    """A tree as a program, with its fitted constants free and whatever occurs twice shared."""
    instructions: list[Instruction] = []
    known: dict[Node, int] = {}

    def emit(node: Node) -> int:
        if node not in known:
            match node:
                case Variable(name):
                    instructions.append((VARIABLE, columns[name], 0, 0.0))
                case Real(value, True):
                    instructions.append((FIXED, 0, 0, value))
                case Real(value) if value < 0:
                    size = emit(Real(-value))
                    instructions.append((NEG, size, size, 0.0))
                case Real(value):
                    instructions.append((FREE, 0, 0, value))
                case Call(key, arguments) if is_defined(key):
                    emit_call(instructions, key, [emit(argument) for argument in arguments])
                case Call(operator, arguments):
                    indices = [emit(argument) for argument in arguments]
                    instructions.append((CODES[operator], indices[0], indices[-1], 0.0))
                case _:
                    instructions.append(
                        (FIXED, 0, 0, float(node.value) if isinstance(node, Integer) else math.pi)
                    )
            known[node] = len(instructions) - 1
        return known[node]

    emit(root)
    return instructions
