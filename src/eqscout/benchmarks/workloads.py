"""Formulas on which the evaluator and the constant fitter are timed."""

from collections.abc import Sequence

import numpy as np

from eqscout.arrays import Floats, Records
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Integer, Node, Real, Variable, call, walk
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.program import Instruction, new_programs, write_program
from eqscout.search.translation import instructions_of

ARITHMETIC = ("add", "sub", "mul", "div", "neg", "square", "sqrt")
TRANSCENDENTAL = ("exp", "log", "sin", "cos", "pow")
COLUMNS = 10

_NAMES = [f"x{column}" for column in range(COLUMNS)]
_LARGEST_PART = 1e3  # pyoperon's sine slows down beyond some thousands


def random_inputs(rows: int, rng: np.random.Generator) -> Floats:
    return rng.uniform(1, 5, (rows, COLUMNS))


def is_arithmetic(formula: Formula) -> bool:
    return all(node.operator in ARITHMETIC for node in walk(_squared(formula.root)) if isinstance(node, Call))


def instructions(formula: Formula, names: Sequence[str] = _NAMES) -> list[Instruction]:
    return instructions_of(_squared(formula.root), {name: column for column, name in enumerate(names)})


def as_programs(formulas: Sequence[list[Instruction]]) -> Records:
    programs = new_programs(len(formulas))
    for program, formula in zip(programs, formulas, strict=True):
        write_program(program, formula)
    return programs


def random_formula(operators: int, transcendental: bool, rng: np.random.Generator) -> Formula:
    """Like a tree of pyoperon's search: each leaf is a constant or a constant times a variable."""
    names = [name for name in ARITHMETIC if name != "neg"] + [*TRANSCENDENTAL] * transcendental
    probes = dict(zip(_NAMES, random_inputs(200, rng).T, strict=True))

    def grown(count: int) -> Node:
        if count == 0:
            constant = Real(rng.uniform(0.2, 2))
            return call("mul", constant, Variable(rng.choice(_NAMES))) if rng.random() < 0.75 else constant
        while True:
            name, first = rng.choice(names), int(rng.integers(count))
            counts = (first, count - 1 - first) if OPERATORS[name].arity == 2 else (count - 1,)
            part = Formula(call(str(name), *map(grown, counts)))
            if part.variables and (np.abs(part.predict(probes)) < _LARGEST_PART).all():
                return part.root

    return Formula(grown(operators))


def _squared(node: Node) -> Node:
    """Both tools have an operator for a square, which is far cheaper than a power."""
    if not isinstance(node, Call):
        return node
    if node.operator == "pow" and node.arguments[1] == Integer(2):
        return call("square", _squared(node.arguments[0]))
    return Call(node.operator, tuple(map(_squared, node.arguments)))
