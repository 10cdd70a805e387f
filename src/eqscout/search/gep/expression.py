"""From an expression tree to the program that every engine shares. An ADF is written out at each call."""

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.kernels.hashing import MIXER, mix
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.program import ARITY, FIXED, FREE, HASHED, MAX_LENGTH, VARIABLE, append, new_programs
from eqscout.search.gep.chromosome import ARGUMENTS, EXACT_CONSTANTS, LARGEST_TREE, REALS, TREE, read_karva
from eqscout.search.gep.settings import LONGEST_CHROMOSOME

_SLOTS = 1024
NOTES = np.dtype(
    [
        ("results", np.int64, LONGEST_CHROMOSOME),  # by position: the instruction that computes it
        ("fingerprints", np.int64, MAX_LENGTH),  # by instruction, of its whole subexpression
        ("sizes", np.int64, MAX_LENGTH),
        ("latest", np.uint8, _SLOTS),  # by fingerprint: the instruction that last had it
    ],
    align=True,
)


def programs_of(individuals: Records, rules: Record) -> Records:
    programs, tree, notes = new_programs(len(individuals)), np.zeros(1, TREE)[0], np.zeros(1, NOTES)[0]
    for individual, program in zip(individuals, programs, strict=True):
        read_karva(individual, rules, tree)
        express(individual, tree, rules, program, notes)
    return programs


@kernel
def express(individual: Record, tree: Record, rules: Record, program: Record, notes: Record) -> int:
    """Write a program that computes nothing twice, and return the size of its formula."""
    chromosome, results = individual.chromosome, notes.results
    program.length = 0
    # From the last level of the tree to the first, so that arguments come before their function.
    for position in range(tree.end - 1, -1, -1):
        symbol, link = chromosome[position], tree.links[position]
        if not tree.needed[position]:
            continue
        if symbol < rules.first_adf:
            results[position] = _operation(program, rules.codes[symbol], link, notes)
        elif symbol >= rules.first_variable:
            results[position] = _terminal(program, VARIABLE, symbol - rules.first_variable, notes)
        elif symbol >= rules.first_terminal:
            results[position] = _terminal(program, FREE if link < REALS else FIXED, link, notes)
        else:
            adf = symbol - rules.first_adf
            root = rules.adf_genes + adf * rules.adf_length
            for inner in range(tree.adf_ends[adf] - 1, root - 1, -1):
                if chromosome[inner] < ARGUMENTS:
                    results[inner] = results[link + chromosome[inner]]
                else:
                    results[inner] = _operation(
                        program, rules.codes[chromosome[inner]], tree.links[inner], notes
                    )
            results[position] = results[root]
    size: int = notes.sizes[program.length - 1]
    return size


@subroutine
def _operation(program: Record, code: int, arguments: int, notes: Record) -> int:
    """`arguments` is the position of the first one."""
    second = ARITY[code] - 1
    left, right = notes.results[arguments], notes.results[arguments + second]
    fingerprint = mix(mix(notes.fingerprints[left], code), notes.fingerprints[right])
    size = min(1 + notes.sizes[left] + second * notes.sizes[right], LARGEST_TREE + 1)
    return _last_or_earlier(program, append(program, code, left, right, 0.0), fingerprint, size, notes)


@subroutine
def _terminal(program: Record, code: int, number: int, notes: Record) -> int:
    """`number` is a variable's column, or a constant as the pool holds it."""
    real = (number + 0.5) * (10.0 / REALS) - 5.0
    value = EXACT_CONSTANTS[number % len(EXACT_CONSTANTS)] if code == FIXED else real
    index = append(program, code, number * (code == VARIABLE), 0, value * (code != VARIABLE))
    return _last_or_earlier(program, index, mix(mix(MIXER, HASHED[code]), number), 1, notes)


@subroutine
def _last_or_earlier(program: Record, last: int, fingerprint: int, size: int, notes: Record) -> int:
    """Keep the last instruction, unless an earlier one computes the same. Returns the one that stays."""
    slot = fingerprint & _SLOTS - 1
    earlier = notes.latest[slot]
    repeats = (earlier < last) & (notes.fingerprints[earlier] == fingerprint)
    index: int = earlier if repeats else last
    notes.latest[slot], notes.fingerprints[last], notes.sizes[last] = index, fingerprint, size
    program.length -= repeats
    return index
