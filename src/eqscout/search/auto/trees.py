"""The small trees that read-outs evolve: their genome, and how it varies."""

import math

import numpy as np

from eqscout.arrays import Record
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.operands import value_at
from eqscout.kernels.program import ADD, ARITY, CODES, DIV, FIXED, FREE, LOG, MUL, SUB, VARIABLE, append
from eqscout.kernels.random import Generator, below, normal, uniform

MAX_TOKENS = 24
MAX_COLUMNS = 12
_DRAWS = 64
_SQUARE, _SQRT, _INV = CODES["square"], CODES["sqrt"], CODES["inv"]
_SIN, _COS = CODES["sin"], CODES["cos"]

TREE = np.dtype(
    [
        ("length", np.int64),
        ("special", np.int64),  # 1 if it enters the read-out in that read-out's second way
        ("code", np.uint8, MAX_TOKENS),  # in postfix order
        ("value", np.float64, MAX_TOKENS),  # of a number, or the column of a variable
    ],
    align=True,
)

GRAMMAR = np.dtype(
    [
        ("columns", np.int64, _DRAWS),  # each of these three is drawn from evenly
        ("unary", np.int64, _DRAWS),
        ("binary", np.int64, _DRAWS),
        ("bits", np.float64, FREE + 1),  # by code
    ],
    align=True,
)

# How often each operator is drawn.
_UNARY = {
    "square": 16,
    "sqrt": 6,
    "inv": 4,
    "exp": 8,
    "log": 4,
    "sin": 8,
    "cos": 8,
    "tanh": 3,
    "abs": 6,
    "erf": 4,
}
_BINARY = {"add": 14, "sub": 14, "mul": 20, "div": 15, "pow": 1, "max": 4, "min": 4}


def new_grammar(columns: list[int], operators: frozenset[str]) -> Record:
    grammar = np.zeros(1, GRAMMAR)[0]
    usable = {*operators, *(["sub"] if "add" in operators else []), *(["inv"] if "div" in operators else [])}
    for field, arity, weights, spare in ("unary", 1, _UNARY, "neg"), ("binary", 2, _BINARY, "add"):
        names = [name for name in OPERATORS if name in usable - {"neg"} and OPERATORS[name].arity == arity]
        draws = [CODES[name] for name in names or [spare] for _ in range(weights.get(name, 1))]
        grammar[field] = [draws[k * len(draws) // _DRAWS] for k in range(_DRAWS)]
    grammar["columns"] = np.resize(columns, _DRAWS)
    costs = [operator.cost for operator in OPERATORS.values()]
    grammar["bits"] = [*costs, 0.0, 1 + math.log2(len(columns)), 2.0, 7.0]
    return grammar


@kernel
def decode(tree: Record, program: Record) -> None:
    """Token i becomes instruction i."""
    program.length = 0
    for i in range(tree.length):
        code = tree.code[i]
        if code < VARIABLE:
            append(program, code, _start(tree, i - 1) - 1 if ARITY[code] == 2 else i - 1, i - 1, 0.0)
        else:
            append(program, code, int(tree.value[i]) if code == VARIABLE else 0, 0, tree.value[i])


@subroutine
def _start(tree: Record, end: int) -> int:
    """The first token of the subtree that ends at `end`."""
    missing = ARITY[tree.code[end]]
    while missing:
        end -= 1
        missing += ARITY[tree.code[end]] - 1
    return end


@subroutine
def _push(tree: Record, code: int, value: float) -> None:
    """A tree that runs out of room only counts on, and is thrown away for its length."""
    if tree.length < MAX_TOKENS:
        tree.code[tree.length], tree.value[tree.length] = code, value
    tree.length += 1


@subroutine
def _push_range(tree: Record, source: Record, start: int, stop: int) -> None:
    for i in range(start, stop):
        _push(tree, source.code[i], source.value[i])


@subroutine
def copy_tree(source: Record, tree: Record) -> None:
    tree.length, tree.special = 0, source.special
    _push_range(tree, source, 0, source.length)


@subroutine
def _push_variable(tree: Record, grammar: Record, generator: Generator) -> None:
    _push(tree, VARIABLE, float(grammar.columns[below(generator, _DRAWS)]))


@subroutine
def _push_leaf(tree: Record, grammar: Record, generator: Generator) -> None:
    draw = uniform(generator)
    if draw < 0.2:
        _push(tree, FIXED, 1.0 if draw < 0.15 else 2.0)
    else:
        _push_variable(tree, grammar, generator)


@subroutine
def push_random(tree: Record, grammar: Record, generator: Generator, growth: float) -> None:
    """A variable, then more leaves and functions for as long as draws fall below `growth`."""
    _push_variable(tree, grammar, generator)
    while uniform(generator) < growth:
        draw = uniform(generator)
        if draw < 0.25:
            _push(tree, grammar.unary[below(generator, _DRAWS)], 0.0)
        elif draw < 0.55:
            _push_variable(tree, grammar, generator)
            _push(tree, MUL if draw < 0.42 else DIV, 0.0)
        else:
            _push_leaf(tree, grammar, generator)
            _push(tree, grammar.binary[below(generator, _DRAWS)], 0.0)


@subroutine
def _push_renamed(tree: Record, source: Record, end: int, grammar: Record, generator: Generator) -> None:
    """A subtree again with other variables, since laws repeat a pattern for each axis, body or state."""
    for i in range(_start(source, end), end + 1):
        if source.code[i] == VARIABLE and uniform(generator) < 0.7:
            _push_variable(tree, grammar, generator)
        else:
            _push(tree, source.code[i], source.value[i])


@subroutine
def mutate(parent: Record, donor: Record, child: Record, grammar: Record, generator: Generator) -> None:
    """Change one subtree of `parent`. The child may come out too long."""
    end = parent.length - 1 if uniform(generator) < 0.15 else below(generator, parent.length)
    start, code, draw = _start(parent, end), parent.code[end], uniform(generator)
    child.length, child.special = 0, parent.special
    _push_range(child, parent, 0, start)
    if code == FREE and draw < 0.8:
        _push(child, FREE, parent.value[end] * math.exp(normal(generator) * 0.1 ** (3 * draw)))
    elif draw < 0.1:
        push_random(child, grammar, generator, 0.55)
    elif draw < 0.14:
        graft = below(generator, donor.length)
        _push_range(child, donor, _start(donor, graft), graft + 1)
    elif draw < 0.3:
        _change_or_remove(parent, start, end, child, grammar, generator)
    else:
        _push_range(child, parent, start, end + 1)
        _extend(parent, end, donor, child, grammar, generator)
    _push_range(child, parent, end + 1, parent.length)


@subroutine
def _change_or_remove(
    parent: Record, start: int, end: int, child: Record, grammar: Record, generator: Generator
) -> None:
    arity, draw = ARITY[parent.code[end]], uniform(generator)
    if arity == 0:
        _push_leaf(child, grammar, generator)
    elif draw < 0.45:
        _push_range(child, parent, start, end)
        choices = grammar.unary if arity == 1 else grammar.binary
        _push(child, choices[below(generator, _DRAWS)], 0.0)
    elif arity == 1 or draw < 0.7:
        _push_range(child, parent, _start(parent, end - 1), end)
    else:
        _push_range(child, parent, start, _start(parent, end - 1))


@subroutine
def _extend(
    parent: Record, end: int, donor: Record, child: Record, grammar: Record, generator: Generator
) -> None:
    """Apply a function to the subtree just pushed, or combine it with another."""
    draw, code = uniform(generator), grammar.binary[below(generator, _DRAWS)]
    if draw < 0.16:
        _push(child, grammar.unary[below(generator, _DRAWS)], 0.0)
        return
    if draw < 0.4:
        _push_variable(child, grammar, generator)
        code = MUL if draw < 0.29 else DIV
    elif draw < 0.48:
        _push(child, FIXED, 1.0)
        code = ADD if draw < 0.44 else SUB
    elif draw < 0.52:
        _push(child, FIXED, 2.0)
        code = MUL if draw < 0.5 else DIV
    elif draw < 0.78:
        push_random(child, grammar, generator, 0.5)
    elif draw < 0.88:
        _push_renamed(child, parent, end, grammar, generator)
    else:
        graft = donor.length - 1 if draw < 0.92 else below(generator, donor.length)
        _push_range(child, donor, _start(donor, graft), graft + 1)
    _push(child, code, 0.0)


@subroutine
def balance(
    tree: Record, program: Record, values: Record, row: int, spare: Record, generator: Generator
) -> bool:
    """Give a constant to one term of a sum, or to an argument, that is out of scale; now and then, to any.

    The constant comes from the tree's own values on one row, so it follows the units of the data.
    """
    for i in range(1, min(tree.length, MAX_TOKENS - 2)):
        code = tree.code[i]
        if code in (ADD, SUB):
            ratio = abs(value_at(values, program.left[i], row) / value_at(values, i - 1, row))
        elif ARITY[code] == 1 and code != _SQUARE and code != _SQRT and code != _INV and code != LOG:
            ratio = 1.0 / abs(value_at(values, i - 1, row))
        else:
            continue
        scaled = tree.code[i - 1] == MUL and tree.code[i - 2] == FREE
        chance = (
            0.03
            if 0.02 < ratio < 50 or (scaled and 1e-7 < ratio < 1e7)
            else 0.5
            if 1e-4 < ratio < 1e4
            else 0.9
        )
        wave = code in (_SIN, _COS)  # its frequency has no slope to climb, so it must be drawn often
        chance = max(chance, 0.15 if scaled else 0.35) if wave else chance
        if tree.length <= MAX_TOKENS - 2 and 0 < ratio < math.inf and uniform(generator) < chance:
            factor = ratio * math.exp(normal(generator) + 1.5 if wave else 1.5 * normal(generator))
            if scaled or tree.code[i - 1] == FREE:
                tree.value[i - 1 - scaled] *= factor
            elif tree.code[i - 1] == FIXED:
                tree.code[i - 1], tree.value[i - 1] = FREE, factor * tree.value[i - 1]
            else:
                copy_tree(tree, spare)
                tree.length = i
                _push(tree, FREE, factor)
                _push(tree, MUL, 0.0)
                _push_range(tree, spare, i, spare.length)
            return True
    return False
