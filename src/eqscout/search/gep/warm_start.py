"""The chromosomes that seed the next search, as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqscout.arrays import Record, Records
from eqscout.search.engine import State
from eqscout.search.gep.chromosome import new_individuals

VERSION = 1


def state_of(individuals: Records, rules: Record) -> State:
    return {**_heading(rules), "chromosomes": individuals["chromosome"][:, : rules["length"]].copy()}


def seeds_of(state: State | None, rules: Record) -> Records:
    """The individuals of a state, or none if it was made for other symbols or another layout."""
    heading = _heading(rules)
    if state is None or not all(np.array_equal(state.get(key, ()), value) for key, value in heading.items()):
        return new_individuals(0)
    chromosomes = np.asarray(state.get("chromosomes", ()))
    if chromosomes.shape[1:] != (rules["length"],):
        return new_individuals(0)
    # Compiled code checks no bounds, so a damaged chromosome must not reach it.
    choice = chromosomes - heading["lowest"]
    chromosomes = chromosomes[((choice >= 0) & (choice < heading["choices"])).all(axis=1)]
    seeds = new_individuals(len(chromosomes))
    seeds["chromosome"][:, : rules["length"]] = chromosomes
    return seeds


def _heading(rules: Record) -> dict[str, NDArray[Any]]:
    return {
        "version": np.array(VERSION),
        "operator_codes": rules["codes"][: rules["first_adf"]].copy(),
        "lowest": rules["lowest"][: rules["length"]].copy(),
        "choices": rules["choices"][: rules["length"]].copy(),
    }
