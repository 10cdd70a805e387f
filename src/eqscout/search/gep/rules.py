"""The settings, the symbol set and the layout of a chromosome, as one record for compiled code.

Symbols are numbered so that each part of a chromosome draws from one range of them:

    the two arguments of an ADF | operators | ADFs | the constant terminal | variables
"""

import math

import numpy as np

from eqscout.arrays import Records
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.program import ARITY, CODES
from eqscout.kernels.scoring import ROUNDING
from eqscout.search.gep.chromosome import ARGUMENTS, REALS
from eqscout.search.gep.settings import GEP, LONGEST_CHROMOSOME, MOST_ADFS
from eqscout.search.noise import root_mean_square
from eqscout.search.problem import Problem

_ELITES = 0.05
_BY_CHANCE = 0.10
_SYMBOLS = ARGUMENTS + len(OPERATORS) + MOST_ADFS + 2  # all variables share the last place

_SWITCHES = ("space_partition", "linear_scaling", "roulette", "transposes")
_REAL_SETTINGS = ("mutation_rate", "recombination_rate", "exploration", "switch_threshold", "epsilon")
_RULES = np.dtype(
    [
        *((name, np.bool_) for name in _SWITCHES),
        *((name, np.float64) for name in _REAL_SETTINGS),
        ("exact", np.float64),  # a fitness this low is rounding error
        ("elites", np.int64),
        ("by_chance", np.int64),  # survivors that are drawn at random
        ("first_adf", np.int64),  # this and the next two are symbols
        ("first_terminal", np.int64),
        ("first_variable", np.int64),
        ("codes", np.uint8, _SYMBOLS),
        ("arities", np.uint8, _SYMBOLS),
        ("adf_genes", np.int64),  # this and the next three are positions
        ("constant_domain", np.int64),
        ("constant_pool", np.int64),
        ("length", np.int64),
        ("head_length", np.int64),
        ("adf_length", np.int64),
        (
            "lowest",
            np.int64,
            LONGEST_CHROMOSOME,
        ),  # each position holds one of `choices` numbers from `lowest`
        ("choices", np.int64, LONGEST_CHROMOSOME),
    ],
    align=True,
)


def new_rules(settings: GEP, problem: Problem) -> Records:
    """An array of one record, which numba takes from Python much faster than the record itself."""
    rules = np.zeros(1, _RULES)
    for name in _SWITCHES + _REAL_SETTINGS:
        rules[name] = getattr(settings, name)
    rules["exact"] = math.sqrt(ROUNDING) * (
        1 if settings.linear_scaling else root_mean_square(problem.target)
    )
    rules["elites"] = math.ceil(_ELITES * settings.population_size)
    rules["by_chance"] = math.floor(_BY_CHANCE * settings.population_size)

    adfs = settings.adf_count if settings.adf else 0
    codes = [CODES[name] for name in problem.operators]
    first_adf = rules["first_adf"] = ARGUMENTS + len(codes)
    first_terminal = rules["first_terminal"] = first_adf + adfs
    first_variable = rules["first_variable"] = first_terminal + bool(settings.constants)
    rules["codes"][0, ARGUMENTS:first_adf] = codes
    rules["arities"][0, ARGUMENTS:first_terminal] = [*ARITY[codes], *[ARGUMENTS] * adfs]

    end, head, adf_head = first_variable + len(problem.names), settings.head_length, settings.adf_head_length
    positions = [range(ARGUMENTS, end)] * head + [range(first_terminal, end)] * (head + 1)
    adf_gene = [range(first_adf)] * adf_head + [range(ARGUMENTS)] * (adf_head + 1)
    rules["adf_genes"], rules["adf_length"], rules["head_length"] = len(positions), len(adf_gene), head
    positions += adf_gene * adfs
    rules["constant_domain"] = len(positions)
    positions += [range(settings.constants)] * (head + 1 if settings.constants else 0)
    rules["constant_pool"] = len(positions)
    positions += [range(2 * REALS if settings.exact_constants else REALS)] * settings.constants
    rules["length"] = len(positions)
    rules["lowest"][0, : len(positions)] = [allowed.start for allowed in positions]
    rules["choices"][0, : len(positions)] = [len(allowed) for allowed in positions]
    return rules
