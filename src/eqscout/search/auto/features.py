"""Features: the small formulas that growth adds, with inner constants taken from the data's own scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, product
from random import Random
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.formula.algebra import GROUP, POSITIVE, VARIABLES, Product, add, atom, scale
from eqscout.formula.parser import parse
from eqscout.kernels.evaluate import predict
from eqscout.kernels.lanes import WIDTH
from eqscout.kernels.program import FIXED, FREE, PROGRAM, VARIABLE, new_programs, write_program
from eqscout.kernels.rows import aligned_zeros, padded
from eqscout.search.description import structure_of
from eqscout.search.fitter import Fitter
from eqscout.search.translation import instructions_of, programs_of

_POWERS = (1.0, -1.0, 2.0, 0.5, -2.0, 3.0, -0.5, 4.0)
_RANDOM_MONOMIALS = 64


class Family(NamedTuple):
    """Features that differ only in their constants."""

    programs: Records
    constants: int
    bits: float
    may_be_angle: bool = False


@dataclass(frozen=True)
class Features:
    programs: Records
    table: Floats
    """Their values, each divided by its `scale`, with shape (rows, features padded to whole vectors)."""
    scale: list[float]
    family: Ints
    constants: list[int]
    bits: Floats
    arguments: list[int]
    """The features that are simple enough to be the argument of a wave."""

    def __len__(self) -> int:
        return len(self.programs)

    def most_like_the_target(self, fitter: Fitter) -> Records:
        """The best of each family by its correlation, the best first."""
        weights = fitter.rows.weights[:, None]
        both = np.column_stack([self.table[:, : len(self)], fitter.rows.target]) * weights
        level = weights / np.abs(weights).max()
        both -= level * (level.T @ both) / (level.T @ level)
        likeness = np.abs(both[:, -1] @ both[:, :-1]) / (np.linalg.norm(both[:, :-1], axis=0) + 1e-300)
        order = np.argsort(-likeness, kind="stable")
        return self.programs[order[np.sort(np.unique(self.family[order], return_index=True)[1])]]


def new_table(fitter: Fitter, features: int) -> Floats:
    return aligned_zeros(len(fitter.rows.target), WIDTH * math.ceil(features / WIDTH))


def joined(parts: list[Records]) -> Records:
    """As bytes, because `np.concatenate` compares the fields of every part, in Python."""
    return np.frombuffer(bytearray().join([part.view(np.uint8).data for part in parts]), PROGRAM)


def collect(families: list[Family], fitter: Fitter) -> Features:
    programs = joined([family.programs for family in families])
    number = np.repeat(np.arange(len(families)), [len(family.programs) for family in families])
    values = predict(programs, fitter.inputs)
    sizes = np.abs(values).max(axis=1)
    usable = np.flatnonzero((sizes > 1e-150) & (sizes < 1e150))
    table = new_table(fitter, len(usable))
    table[:, : len(usable)] = padded(values[usable] / sizes[usable, None]).T
    kept = [families[index] for index in number[usable]]
    bits = np.array([family.bits for family in kept])
    constants = [family.constants for family in kept]
    arguments = [index for index, family in enumerate(kept) if family.may_be_angle]
    return Features(
        programs[usable], table, sizes[usable].tolist(), number[usable], constants, bits, arguments
    )


def plain_features(fitter: Fitter, active: list[int], operators: frozenset[str], random: Random) -> Features:
    """Features with no constant: 1, powers and logarithms of each column, and products of the active ones."""
    bases = fitter.columns.bases
    products: list[Product] = [()]
    for column in active if fitter.columns.template else fitter.columns.varying:
        base = bases[column]
        itself = ((((base, 1.0),), 1.0),)
        powers = _POWERS if column in active else _POWERS[:2]
        products += [((base, exponent),) for exponent in powers if base[0] == POSITIVE or exponent % 1 == 0]
        functions = [("log", 1.0), ("log", 2.0), ("sin", 1.0), ("cos", 1.0)] if column in active else []
        products += [(((name, itself), exponent),) for name, exponent in functions]
    for pair in combinations(active, 2):
        products += [
            tuple(zip((bases[c] for c in pair), signs, strict=True))
            for signs in product((1.0, -1.0), repeat=2)
        ]
    for _ in range(_RANDOM_MONOMIALS if len(active) > 1 else 0):
        chosen = sorted(random.sample(active, random.randint(2, min(len(active), 4))))
        products.append(
            tuple((bases[column], random.choice((1.0, 1.0, -1.0, -1.0, 2.0, -2.0))) for column in chosen)
        )
    for trio in combinations(active, 3) if len(active) <= 4 else []:
        products += [
            tuple(zip((bases[c] for c in trio), signs, strict=True))
            for signs in product((1.0, -1.0), repeat=3)
        ]
    for first, second in combinations(active, 2):
        # Only two columns of like size can be in the same unit.
        if 0.2 < np.abs(fitter.inputs[:, first]).mean() / np.abs(fitter.inputs[:, second]).mean() < 5:
            difference = add(atom(bases[first]), scale(atom(bases[second]), -1.0))
            products += [(((GROUP, difference), exponent),) for exponent in (1.0, 2.0)]
    column_bits = tuple(fitter.columns.bits)
    families = (_plain_family(factors, column_bits) for factors in dict.fromkeys(products))
    return collect([family for family, needs in families if needs <= operators], fitter)


@lru_cache(maxsize=4096)  # Every island asks for much the same at every restart.
def _plain_family(factors: Product, column_bits: tuple[float, ...]) -> tuple[Family, frozenset[str]]:
    """And the operators that it needs."""
    formula = ((factors, 1.0),)
    structure = structure_of(formula, list(column_bits))
    angle = bool(factors) and all(
        abs(times) == 1 and base[0] in (GROUP, *VARIABLES) for base, times in factors
    )
    return Family(programs_of([formula]), 0, structure.bits, angle), structure.operators


def shaped_features(fitter: Fitter, column: int, operators: frozenset[str]) -> Features:
    """Decays, powers, saturations, peaks, steps and waves in one column."""
    families = [
        _family(text, column, settings, bits + fitter.columns.bits[column])
        for text, needs, bits, settings in _shapes(fitter.inputs[:, column])
        if set(needs.split()) <= operators
    ]
    return collect(families, fitter)


def _shapes(x: Floats) -> Iterator[tuple[str, str, float, Sequence[tuple[float, float, float]]]]:
    """Each shape's text in x, fitted p and q, and fixed r; then its operators, bits and settings."""
    low, span = float(x.min()), float(np.ptp(x))
    marks = np.quantile(x, [0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95]).tolist()
    middle, positive = marks[3], low >= 0 and marks[0] > 0
    # Centring on the fixed `r` keeps a feature's size steady while its rate or exponent is fitted.
    decays = [-k / span for k in (1, 3, 8)] + [-1 / (mark - low) for mark in marks[1:3] if mark > low]
    yield "exp(p*(x - r))", "exp", 5, [(rate, 0, low) for rate in decays]
    yield "exp(p*(x - r))", "exp", 5, [(k / span, 0, low + span) for k in (1, 3, 8)]
    if positive:
        yield "exp(p*log(x/r))", "pow", 4, [(exponent, 0, middle) for exponent in (-2.5, -1.5, -0.7, -0.3)]
        yield "exp(p*log(x/r))", "pow", 4, [(exponent, 0, middle) for exponent in (0.3, 0.7, 1.4, 2.5, 5)]
        yield "1/(p + x)", "add div", 7, [(mark, 0, 0) for mark in marks[::2]]
        yield "exp(p*(1/x - r))", "exp div", 7, [(k * middle, 0, 1 / middle) for k in (-20, -5, -1, 5)]
    for side, edge in (1, low), (-1, low + span):
        onsets = [
            (exponent, edge - side * k * span, side / span)
            for exponent in (-0.6, 0.4, 1.6)
            for k in (0.03, 0.4)
        ]
        yield "exp(p*log((x - q)*r))", "add pow", 10, onsets
        yield (
            "log((x - q)*r)",
            "add log",
            9,
            [(0, edge - side * k * span, side / span) for k in (0.02, 0.15, 1)],
        )
    yield "1/(p + x)", "add div", 7, [(k * span - low, 0, 0) for k in (0.1, -1.1, -1.5)]
    places = [(k / span, mark, 0.0) for mark in marks for k in (5, 14)]
    yield "exp(-(p*(x - q))**2)", "add exp square", 13, places
    yield "1/(1 + (p*(x - q))**2)", "add div square", 15, places
    yield "1/(1 + exp(p*(x - q)))", "add div exp", 13, [(2 * rate, mark, 0) for rate, mark, _ in places]
    waves = [(turn / span, phase, middle) for turn in np.arange(3, 60, 2.0) for phase in (0.0, 1.05, 2.1)]
    yield "sin(p*(x - r) + q)", "sin", 12, waves


def _family(text: str, column: int, settings: Sequence[tuple[float, float, float]], bits: float) -> Family:
    programs, constants = np.repeat(_shape_program(text), len(settings)), 0
    model = _shape_program(text)[0]
    for i in np.flatnonzero(model["code"][: model["length"]] == VARIABLE):
        placeholder = "xpqr"[model["left"][i]]
        if placeholder == "x":
            programs["left"][:, i] = column
        else:
            programs["code"][:, i] = FIXED if placeholder == "r" else FREE
            programs["value"][:, i] = [setting["pqr".index(placeholder)] for setting in settings]
            constants += placeholder != "r"
    return Family(programs, constants, bits)


@cache
def _shape_program(text: str) -> Records:
    programs = new_programs(1)
    write_program(programs[0], instructions_of(parse(text, None), {name: i for i, name in enumerate("xpqr")}))
    return programs
