"""Evolve the trees of a read-out, in an archive of niches. Their coefficients are solved for, never evolved.

A read-out fits `target = fixed columns + one column for each tree` by least squares. One tree of a parent is
varied many times while the others, already orthonormal, stay put: a candidate then costs one small tree and
a few dot products.
"""

import math
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Record, Records
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.least_squares import back_substitute, orthonormalise, project_out
from eqscout.kernels.loops import assign, dot, multiply, multiply_add, rowwise, summed
from eqscout.kernels.operands import Operand, new_operands, operand
from eqscout.kernels.program import FREE, HASHED, VARIABLE
from eqscout.kernels.random import Generator, below, uniform
from eqscout.search.auto.trees import (
    MAX_COLUMNS,
    MAX_TOKENS,
    TREE,
    balance,
    copy_tree,
    decode,
    mutate,
    push_random,
)

MAX_TREES = 6
MAX_UNKNOWNS = 1 + MAX_COLUMNS + MAX_TREES
BROOD = 16
_SIZE_CLASSES, _NICHES_PER_SIZE = 16, 48
NICHES = _SIZE_CLASSES * _NICHES_PER_SIZE
_REMEMBERED = 1 << 14
_TREE_BITS = 5.0
_FATIGUE = 2.0
_FLOOR = 1e-26
_DEPENDENT = 1e-20

MEMBER = np.dtype(
    [("count", np.int64), ("error", np.float64), ("coefficients", np.float64, MAX_UNKNOWNS)],
    align=True,
)

ARCHIVE = np.dtype(
    [
        ("logarithmic", np.int64),  # a special tree g gives the column log|g|; otherwise g times its partner
        ("quadratic", np.int64),  # the second fixed column is the partner
        ("fixed", np.int64),
        ("measured", np.int64),
        ("most_trees", np.int64),
        ("thrift", np.float64),  # the weight of a formula's bits beside its error
        ("special", np.float64),  # the share of new trees that are special
        ("filled", np.int64),
        ("occupied", np.int64, NICHES),
        ("score", np.float64, NICHES),  # infinite for an empty niche
        ("fatigue", np.float64, NICHES),  # rises each time a member is a parent
        ("unread", np.uint8, NICHES),
        ("seen_error", np.float64, _REMEMBERED),
        ("seen_bits", np.float64, _REMEMBERED),
        ("triangle", np.float64, (MAX_UNKNOWNS, MAX_UNKNOWNS)),
        ("shares", np.float64, MAX_UNKNOWNS),
    ],
    align=True,
)

# PARTNER is the weighted function of y that a special tree multiplies. PARTNER_SLOPE is the slope of that
# function against the read-out's target.
WEIGHTS, WEIGHTED_TARGET, PARTNER, PARTNER_SLOPE, RESIDUAL, FINAL_RESIDUAL, DENOMINATOR, FIRST_TREE = range(8)
VECTORS = FIRST_TREE + MAX_TREES


class Habitat(NamedTuple):
    """The arrays of one read-out."""

    columns: Floats  # (variables, rows)
    vectors: Floats  # (VECTORS, rows), named above; from FIRST_TREE on, each special tree times PARTNER_SLOPE
    basis: Floats  # (MAX_UNKNOWNS, rows)
    values: Floats  # (MAX_LENGTH, rows)
    members: Records  # (NICHES + 1,), the last being the candidate
    trees: Records  # (NICHES + 2, MAX_TREES): each member's, then the candidate's, then spares


def new_trees() -> Records:
    return np.zeros((NICHES + 2, MAX_TREES), TREE)


_CANDIDATE, _SPARES = NICHES, NICHES + 1
_log_size = rowwise(lambda value, weight: np.log(abs(value)) * weight)
_squared_ratio = summed(lambda residual, denominator: (residual / denominator) * (residual / denominator))


@kernel
def set_fixed_columns(archive: Record, basis: Floats) -> None:
    for k in range(archive.fixed):
        orthonormalise(basis, k, archive.triangle, _DEPENDENT)


@kernel
def evolve(
    archive: Record, habitat: Habitat, grammar: Record, program: Record, generator: Generator, broods: int
) -> int:
    """Breed `broods` broods, and return how many candidates were scored."""
    candidate, spares, scored = habitat.trees[_CANDIDATE], habitat.trees[_SPARES], 0
    residual, operands = habitat.vectors[RESIDUAL], new_operands()
    for _ in range(broods):
        last, is_new = _choose_parent(archive, habitat.members, habitat.trees, generator)
        slot, bits, traits, constants, squares = archive.fixed + last, 0.0, 0, 0, 0.0
        for k in range(-last, BROOD):
            # The first passes put the trees that stay into the basis, and the others each try one new tree.
            index = last + min(k, 0)
            tree = candidate[index]
            if k == 0:
                assign(residual, habitat.vectors[WEIGHTED_TARGET])
                squares = project_out(habitat.basis, 0, slot, residual, archive.shares)
            if k >= 0 and not _vary(archive, habitat.trees, last, is_new, grammar, generator):
                continue
            for attempt in range(2):
                decode(tree, program)
                evaluate(program, habitat.columns, 0, habitat.values, operands, EVERY)
                row = below(generator, archive.measured)
                if k < 0 or attempt or not balance(tree, program, operands, row, spares[1], generator):
                    break
            _set_column(
                archive, tree, operand(operands, tree.length - 1), habitat.vectors, habitat.basis, index
            )
            more_bits, more_traits, more_constants = _describe(tree, grammar)
            if k < 0:
                orthonormalise(habitat.basis, archive.fixed + index, archive.triangle, _DEPENDENT)
                bits, traits, constants = bits + more_bits, traits | more_traits, constants + more_constants
                continue
            scored += 1
            niche, unknowns = (
                _niche(bits + more_bits, traits | more_traits, last),
                slot + 1 + constants + more_constants,
            )
            if (
                _score(archive, _estimate(habitat.basis, slot, residual, squares), bits + more_bits, unknowns)
                < archive.score[niche]
            ):
                _offer(archive, habitat, last, niche, bits + more_bits, unknowns)
    return scored


@subroutine
def _choose_parent(
    archive: Record, members: Records, trees: Records, generator: Generator
) -> tuple[int, bool]:
    """Copy a parent into the candidate. Returns the place of the tree to vary (last), and if it is new."""
    if archive.filled == 0 or uniform(generator) < 0.03:
        return 0, True
    parent = _tournament(archive, 2 << below(generator, 6), generator)
    archive.fatigue[parent] += _FATIGUE
    count, draw = members[parent].count, uniform(generator)
    varied = -1 if draw < 0.25 and count < archive.most_trees else below(generator, count)
    dropped = below(generator, count) if draw > 0.85 else -1
    last = 0
    for k in range(count):
        if k != varied and k != dropped:
            copy_tree(trees[parent, k], trees[_CANDIDATE, last])
            last += 1
    copy_tree(trees[parent, max(varied, 0)], trees[_SPARES, 0])
    copy_tree(trees[parent, dropped if dropped >= 0 else below(generator, count)], trees[_SPARES, 2])
    return last, varied < 0


@subroutine
def _tournament(archive: Record, size: int, generator: Generator) -> int:
    winner, best = 0, math.inf
    for _ in range(size):
        niche = archive.occupied[below(generator, archive.filled)]
        score = archive.score[niche] + archive.fatigue[niche]
        if score < best:
            winner, best = niche, score
    return winner


@subroutine
def _vary(
    archive: Record, trees: Records, last: int, is_new: bool, grammar: Record, generator: Generator
) -> bool:
    """Make the candidate's last tree, from the first spare or anew. False if it came out too long."""
    tree, source, between, donor = (
        trees[_CANDIDATE, last],
        trees[_SPARES, 0],
        trees[_SPARES, 1],
        trees[_SPARES, 2],
    )
    draw = uniform(generator)
    if (is_new and last == 0) or draw < (0.55 if is_new else 0.05):
        tree.length, tree.special = 0, uniform(generator) < archive.special
        push_random(tree, grammar, generator, 0.72)
        return bool(tree.length <= MAX_TOKENS)
    if uniform(generator) < 0.4:
        donor = trees[_tournament(archive, 2, generator), 0]
    if is_new:
        source = donor
    mutate(source, donor, tree, grammar, generator)
    while tree.length <= MAX_TOKENS and uniform(generator) < 0.4:
        copy_tree(tree, between)
        mutate(between, donor, tree, grammar, generator)
    if uniform(generator) < (0.8 if is_new else 0.16):
        tree.special = uniform(generator) < archive.special
    return bool(tree.length <= MAX_TOKENS)


@subroutine
def _set_column(
    archive: Record, tree: Record, value: Operand, vectors: Floats, basis: Floats, index: int
) -> None:
    column = basis[archive.fixed + index]
    if tree.special and archive.logarithmic:
        _log_size(column, value, vectors[WEIGHTS])
    elif tree.special:
        multiply(column, value, vectors[PARTNER])
        multiply(vectors[FIRST_TREE + index], value, vectors[PARTNER_SLOPE])
    else:
        multiply(column, value, vectors[WEIGHTS])


@subroutine
def _describe(tree: Record, grammar: Record) -> tuple[float, int, int]:
    """Its bits, a mask of the variables and operators in it, and the number of its tuned constants."""
    bits, traits, constants = _TREE_BITS, tree.special << 30, 0
    for i in range(tree.length):
        code = tree.code[i]
        bits += grammar.bits[code]
        traits |= 1 << (32 + int(tree.value[i]) % 30 if code == VARIABLE else HASHED[code])
        constants += code == FREE
    return bits, traits, constants


@subroutine
def _niche(bits: float, traits: int, last: int) -> int:
    size = min(int(2.2 * math.sqrt(bits)) - 6, _SIZE_CLASSES - 1)
    return max(size, 0) * _NICHES_PER_SIZE + ((traits % 1000003) * 7 + last * 11) % _NICHES_PER_SIZE


@subroutine
def _estimate(basis: Floats, slot: int, residual: Floats, before: float) -> float:
    """The squared error that the column in `slot` would leave, from dot products alone."""
    column = basis[slot]
    whole = rest = dot(column, column)
    for k in range(slot):
        rest -= dot(basis[k], column) ** 2
    if not rest > 1e-14 * whole:
        return math.inf
    return before * (1.0 - 1e-15 * whole / rest) - dot(column, residual) ** 2 / rest


@subroutine
def _score(archive: Record, squares: float, bits: float, unknowns: int) -> float:
    """Description length, scaled to 24 rows so that error and size balance alike on any table."""
    if unknowns >= archive.measured or not squares < math.inf:
        return math.inf
    spare = archive.measured - unknowns
    score: float = (
        12.0 * spare / archive.measured * math.log2(max(squares / spare, _FLOOR)) + archive.thrift * bits
    )
    return score


@subroutine
def _offer(archive: Record, habitat: Habitat, last: int, niche: int, bits: float, unknowns: int) -> None:
    """Score the candidate from its residuals, and let it take its niche if it is better and new."""
    slot, vectors, candidate = archive.fixed + last, habitat.vectors, habitat.trees[_CANDIDATE]
    if not orthonormalise(habitat.basis, slot, archive.triangle, _DEPENDENT):
        return
    coefficients = habitat.members[_CANDIDATE].coefficients
    for k in range(slot):
        coefficients[k] = archive.shares[k]
    assign(vectors[FINAL_RESIDUAL], vectors[RESIDUAL])
    project_out(habitat.basis, slot, slot + 1, vectors[FINAL_RESIDUAL], coefficients)
    back_substitute(archive.triangle, 0, slot + 1, coefficients)
    # The slope of the fitted equation by the target turns its residuals into the target's.
    multiply_add(
        vectors[DENOMINATOR], vectors[PARTNER_SLOPE], -coefficients[1] if archive.quadratic else 0.0, 1.0
    )
    for k in range(last + 1):
        if candidate[k].special and not archive.logarithmic:
            multiply_add(
                vectors[DENOMINATOR],
                vectors[FIRST_TREE + k],
                -coefficients[archive.fixed + k],
                vectors[DENOMINATOR],
            )
    squares = _squared_ratio(vectors[FINAL_RESIDUAL], vectors[DENOMINATOR])
    score = _score(archive, squares, bits, unknowns)
    # A denominator of zero solves P - Q*t = 0 and says nothing.
    vanishes = dot(vectors[DENOMINATOR], vectors[DENOMINATOR]) < 1e-8
    if vanishes or not score < archive.score[niche] or _is_repeat(archive, squares, bits):
        return
    if archive.score[niche] == math.inf:
        archive.occupied[archive.filled] = niche
        archive.filled += 1
    # A small gain is the same formula with a constant tuned, which has had its turns as a parent.
    if score < archive.score[niche] - 0.5:
        archive.fatigue[niche], archive.unread[niche] = 0.0, True
    archive.score[niche] = score
    member = habitat.members[niche]
    member.count, member.error = last + 1, math.sqrt(squares / archive.measured)
    for k in range(slot + 1):
        member.coefficients[k] = coefficients[k]
    for k in range(last + 1):
        copy_tree(candidate[k], habitat.trees[niche, k])


@subroutine
def _is_repeat(archive: Record, squares: float, bits: float) -> bool:
    """Two candidates with the same error are one function, and only the shorter is of use."""
    mark = float(math.floor(1e7 * math.log(max(squares, _FLOOR))))
    place = int(mark) % _REMEMBERED
    if archive.seen_error[place] == mark and archive.seen_bits[place] <= bits:
        return True
    archive.seen_error[place], archive.seen_bits[place] = mark, bits
    return False
