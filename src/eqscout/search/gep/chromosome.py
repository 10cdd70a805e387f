"""The coding of an individual (section 2.1).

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
from eqscout.search.gep.settings import LONGEST_CHROMOSOME, MOST_ADFS

ARGUMENTS = 2
"""Of an ADF. They are the first symbols."""
LARGEST_TREE = 255
"""Nested ADFs can make a short program whose formula has billions of nodes when it is written out."""

# A number below REALS in the pool stands for a real from -5 to 5, and any other for an exact constant.
REALS = 1 << 15
EXACT_CONSTANTS = np.array([1.0, 2.0, 3.0, math.pi])

SCORE = [
    ("fingerprint", np.int64),  # equal for individuals that express the same symbols
    ("fitness", np.float64),  # the RMSE; infinite for an unusable formula
    ("scale", np.float64),
    ("offset", np.float64),
    ("size", np.int64),  # the nodes of the formula
]
INDIVIDUAL = np.dtype([*SCORE, ("chromosome", np.uint16, LONGEST_CHROMOSOME)], align=True)

TREE = np.dtype(
    [
        ("links", np.int64, LONGEST_CHROMOSOME),  # by position: where its arguments begin, or its constant
        ("needed", np.uint8, LONGEST_CHROMOSOME),  # by position: false inside an argument that an ADF ignores
        ("end", np.int64),  # of the main gene's expressed symbols
        ("adf_ends", np.int64, MOST_ADFS),
        ("adf_symbols", np.int64, MOST_ADFS),  # a bit for each symbol that it expresses
        ("adf_fingerprints", np.int64, MOST_ADFS),
    ],
    align=True,
)


def new_individuals(count: int) -> Records:
    """Empty places, which any usable individual beats."""
    individuals = np.zeros(count, INDIVIDUAL)
    individuals["fitness"] = math.inf
    return individuals


@kernel
def read_karva(individual: Record, rules: Record, tree: Record) -> None:
    """Work out an individual's expression tree, and note its fingerprint."""
    for adf in range(rules.first_terminal - rules.first_adf):
        _read_adf(individual, adf, rules, tree)
    chromosome, fingerprint = individual.chromosome, MIXER
    position, end, constants = 0, 1, 0
    tree.needed[0] = 1
    while position < end:
        symbol, needed = chromosome[position], tree.needed[position]
        meaning, link, used = np.int64(symbol), end, 0b11
        if rules.first_terminal <= symbol < rules.first_variable:
            link = _constant(individual, constants, rules)
            meaning, constants = np.int64(~link), constants + 1
        elif rules.first_adf <= symbol < rules.first_terminal:
            adf = symbol - rules.first_adf
            meaning, used = tree.adf_fingerprints[adf], tree.adf_symbols[adf]
        if needed:
            fingerprint = mix(fingerprint, int(meaning))
        tree.links[position] = link
        # A symbol with fewer arguments marks places that a later one marks again.
        tree.needed[end], tree.needed[end + 1] = needed & used, needed & used >> 1
        position, end = position + 1, end + rules.arities[min(symbol, rules.first_variable)]
    tree.end, individual.fingerprint = end, fingerprint


@subroutine
def _read_adf(individual: Record, adf: int, rules: Record, tree: Record) -> None:
    position = rules.adf_genes + adf * rules.adf_length
    end, symbols, fingerprint = position + 1, 0, ~MIXER
    while position < end:
        symbol = individual.chromosome[position]
        tree.links[position], symbols, fingerprint = end, symbols | 1 << symbol, mix(fingerprint, symbol)
        position, end = position + 1, end + rules.arities[symbol]
    tree.adf_ends[adf], tree.adf_symbols[adf], tree.adf_fingerprints[adf] = end, symbols, fingerprint


@subroutine
def _constant(individual: Record, index: int, rules: Record) -> int:
    """The pool's number for the gene's `index`th constant. Equal constants have one number."""
    place = rules.constant_pool + individual.chromosome[rules.constant_domain + index]
    number: int = individual.chromosome[place]
    return number if number < REALS else REALS + number % len(EXACT_CONSTANTS)
