"""The coding of an individual (section 2.1), and the program that it expresses.

A chromosome is one string of numbers:

    main gene (head, tail) | a gene for each ADF (head, tail) | constant domain | pool of constants

A gene is in Karva notation: its expression tree read level by level, followed by unused symbols. The nth
constant terminal of the main gene takes the constant that the nth place of the domain points to.
"""

import math

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.kernels.hashing import MIXER, mix
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.program import ARITY, FIXED, FREE, MAX_LENGTH, VARIABLE, append
from eqscout.search.gep.settings import LONGEST_CHROMOSOME

ARGUMENTS = 2
"""Of an ADF. They are the first symbols."""
LARGEST_TREE = 255
"""Nested ADFs can make a short program whose formula has billions of nodes when it is written out."""

# A number below REALS in the pool stands for a real from -5 to 5, and any other for an exact constant.
REALS = 1 << 15
_EXACT_CONSTANTS = np.array([1.0, 2.0, 3.0, math.pi])

SCORE = [
    ("fingerprint", np.int64),  # equal for individuals that express the same formula
    ("fitness", np.float64),  # the RMSE; infinite for an unusable formula
    ("scale", np.float64),
    ("offset", np.float64),
    ("size", np.int64),  # the nodes of the formula
]
INDIVIDUAL = np.dtype([*SCORE, ("chromosome", np.uint16, LONGEST_CHROMOSOME)], align=True)

_SHARED = 1024
_WORKSPACE = np.dtype(
    [
        ("links", np.int64, LONGEST_CHROMOSOME),  # by position: its first argument, or its constant
        ("needed", np.uint8, LONGEST_CHROMOSOME),
        ("results", np.int64, LONGEST_CHROMOSOME),  # by position: the instruction that computes it
        ("keys", np.int64, MAX_LENGTH),  # by instruction
        ("sizes", np.int64, MAX_LENGTH),
        ("shared", np.uint8, _SHARED),  # by the hash of a key: the instruction that last had it
    ],
    align=True,
)


def new_individuals(count: int) -> Records:
    """Empty places, which any usable individual beats."""
    individuals = np.zeros(count, INDIVIDUAL)
    individuals["fitness"] = math.inf
    return individuals


def new_workspace() -> Records:
    return np.zeros(1, _WORKSPACE)


@subroutine
def fingerprint(individual: Record, rules: Record) -> int:
    """A hash of the expressed symbols alone, which is much cheaper than the program."""
    chromosome, result = individual.chromosome, MIXER
    position, end, constants, called = 0, 1, 0, 0
    while position < end:
        symbol = chromosome[position]
        result = mix(result, symbol)
        position, end = position + 1, end + rules.arities[min(symbol, rules.first_variable)]
        # Without branches, which the processor could not predict.
        constants += (symbol >= rules.first_terminal) & (symbol < rules.first_variable)
        called |= 1 << min(symbol, rules.first_variable)
    for index in range(constants):
        result = mix(result, _constant(individual, index, rules))
    for symbol in range(rules.first_adf, rules.first_terminal):
        position = _adf_gene(symbol, rules)
        end = position + (called >> symbol & 1)
        while position < end:
            result = mix(result, chromosome[position])
            position, end = position + 1, end + rules.arities[chromosome[position]]
    return result


@kernel
def express(individual: Record, rules: Record, program: Record, work: Record) -> int:
    """Write an individual as a program that computes nothing twice, and return the size of its formula."""
    chromosome, links, results = individual.chromosome, work.links, work.results
    program.length = 0
    # From the last level of the tree to the first, so that arguments come before their function.
    for position in range(_link_main_gene(individual, rules, work) - 1, -1, -1):
        symbol, link = chromosome[position], links[position]
        if not work.needed[position]:
            continue
        if symbol >= rules.first_variable:
            results[position] = _emit(program, VARIABLE, symbol - rules.first_variable, 0, work)
        elif symbol >= rules.first_terminal:
            results[position] = _emit(program, FREE if link < REALS else FIXED, link, 0, work)
        elif symbol < rules.first_adf:
            last = link + rules.arities[symbol] - 1
            results[position] = _emit(program, rules.codes[symbol], results[link], results[last], work)
        else:
            results[position] = _call_adf(individual, symbol, link, rules, program, work)
    size: int = work.sizes[program.length - 1]
    return size


@subroutine
def _link_main_gene(individual: Record, rules: Record, work: Record) -> int:
    """Fill in the links, mark all but the arguments that an ADF ignores, and count the expressed symbols."""
    position, end, constants = 0, 1, 0
    work.needed[0] = True
    while position < end:
        symbol, used = individual.chromosome[position], 0b11
        work.links[position] = end
        if rules.first_terminal <= symbol < rules.first_variable:
            work.links[position] = _constant(individual, constants, rules)
            constants += 1
        elif rules.first_adf <= symbol < rules.first_terminal:
            used = _link_adf(individual, symbol, rules, work)[1]
        work.needed[end] = work.needed[position] & (used & 1 != 0)
        work.needed[end + 1] = work.needed[position] & (used & 2 != 0)
        position, end = position + 1, end + rules.arities[min(symbol, rules.first_variable)]
    return end


@subroutine
def _link_adf(individual: Record, adf: int, rules: Record, work: Record) -> tuple[int, int]:
    """Fill in the links. Return where the expressed symbols end, and a bit for each symbol among them."""
    position = _adf_gene(adf, rules)
    end, used = position + 1, 0
    while position < end:
        symbol = individual.chromosome[position]
        work.links[position], used = end, used | 1 << symbol
        position, end = position + 1, end + rules.arities[symbol]
    return end, used


@subroutine
def _call_adf(
    individual: Record, adf: int, arguments: int, rules: Record, program: Record, work: Record
) -> int:
    """Write an ADF's body on the results at the position `arguments`, and return its own result."""
    first, results = _adf_gene(adf, rules), work.results
    for position in range(_link_adf(individual, adf, rules, work)[0] - 1, first - 1, -1):
        symbol, link = individual.chromosome[position], work.links[position]
        if symbol < ARGUMENTS:
            results[position] = results[arguments + symbol]
        else:
            last = link + rules.arities[symbol] - 1
            results[position] = _emit(program, rules.codes[symbol], results[link], results[last], work)
    result: int = results[first]
    return result


@subroutine
def _emit(program: Record, code: int, left: int, right: int, work: Record) -> int:
    """Add an instruction unless the program has it already, and return its index."""
    key = code | left << 8 | right << 24
    slot = mix(MIXER, key) >> 32 & _SHARED - 1
    known = int(work.shared[slot])
    if known < program.length and work.keys[known] == key:
        return known
    size, value = 1, 0.0
    if code < VARIABLE:
        size += work.sizes[left] + work.sizes[right] * (ARITY[code] - 1)
    elif code == FIXED:
        left, value = 0, _EXACT_CONSTANTS[left % len(_EXACT_CONSTANTS)]
    elif code == FREE:
        left, value = 0, (left + 0.5) * (10.0 / REALS) - 5.0
    index = work.shared[slot] = append(program, code, left, right, value)
    work.keys[index], work.sizes[index] = key, min(size, LARGEST_TREE + 1)
    return index


@subroutine
def _constant(individual: Record, index: int, rules: Record) -> int:
    """The pool's number for the gene's `index`th constant. Equal constants have one number."""
    number = int(
        individual.chromosome[rules.constant_pool + individual.chromosome[rules.constant_domain + index]]
    )
    return number if number < REALS else REALS + number % len(_EXACT_CONSTANTS)


@subroutine
def _adf_gene(adf: int, rules: Record) -> int:
    position: int = rules.adf_genes + (adf - rules.first_adf) * rules.adf_length
    return position
