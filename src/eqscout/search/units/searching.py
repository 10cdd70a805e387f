"""A search with units: convert the table, search it in groups, and restate what is found."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.search.clock import running_clock
from eqscout.search.engine import Engine
from eqscout.search.islands import SearchProgress
from eqscout.search.outcome import Entry, Outcome, pareto_front
from eqscout.search.problem import TIDIED_ROWS, Problem
from eqscout.search.units.comparing import bits_on
from eqscout.search.units.powers import with_powers_of_groups
from eqscout.search.units.sharing import InGroups
from eqscout.search.units.system import System
from eqscout.search.units.templates import check_template

_ABSOLUTE_SHARE = 0.65
"""Of the budget, for temperatures counted from absolute zero. The rest is for the user's own scale."""
_ABSOLUTE_BITS = 5.0  # a straight line is as good on either scale, and then reads better on the user's
_RESTATING_SECONDS = 0.15


def search_with_units(
    search: Callable[..., Outcome],
    problem: Problem,
    engine: Engine,
    known: Sequence[Formula],
    time_limit: float | None,
    effort: float,
    progress: Callable[[SearchProgress], None] | None,
) -> Outcome:
    """The arguments are those of `search`, which takes a table's numbers as they are."""
    assert problem.units is not None
    check_template(problem.knowledge, problem.units)
    factors, zeros = problem.units.factors, problem.units.zeros
    if problem.columns.template:  # it is written for the user's own numbers
        factors, zeros = np.ones_like(factors), np.zeros_like(zeros)
    if problem.knowledge.loss == "relative":  # to the target as it was given
        zeros = np.r_[zeros[:-1], 0.0]

    def search_in(system: System, start: float, end: float, known: Sequence[Formula]) -> Outcome:
        def report(done: SearchProgress) -> None:
            if progress:
                leader = done.leader and system.in_given_numbers(done.leader)
                progress(replace(done, fraction=start + (end - start) * done.fraction, leader=leader))

        seconds = time_limit and time_limit * (end - start or 1 - start)
        with running_clock() as clock:
            found = search(
                system.problem,
                InGroups(engine),
                known=[system.converted(formula) for formula in known],
                time_limit=seconds and seconds - min(_RESTATING_SECONDS, 0.1 * seconds),
                effort=effort * (end - start),
                progress=report,
            )
            if not found.interrupted:
                with suppress(KeyboardInterrupt):
                    return _restated(found, system, lambda: clock.seconds() - (seconds or math.inf))
            stopped = clock.seconds()
            return _restated(replace(found, interrupted=True), system, lambda: clock.seconds() - stopped)

    if not zeros.any():
        return search_in(System(problem, factors, zeros), 0.0, 1.0, known)
    from_zero, as_given = System(problem, factors, zeros), System(problem, factors, np.zeros_like(zeros))
    absolute = search_in(from_zero, 0.0, _ABSOLUTE_SHARE, known)
    if absolute.interrupted:
        return absolute
    found = [*(entry.formula for entry in absolute.ranking), *known]
    # With an exact formula in hand, the other scale may still spell it more shortly.
    end = _ABSOLUTE_SHARE if absolute.best.exact else 1.0
    own = search_in(as_given, _ABSOLUTE_SHARE, end, found)
    rows = np.setdiff1d(problem.sampled_rows(TIDIED_ROWS), [*absolute.suspects, *own.suspects])
    absolute_bits, own_bits = (
        bits_on(rows, system.converted(outcome.best.formula), system.problem)
        for system, outcome in [(from_zero, absolute), (as_given, own)]
    )
    return replace(
        absolute if absolute_bits < own_bits - _ABSOLUTE_BITS else own,
        state=absolute.state,
        pool=absolute.pool,
        candidates=absolute.candidates + own.candidates,
        interrupted=own.interrupted,
    )


def _restated(found: Outcome, system: System, overdue: Callable[[], float]) -> Outcome:
    ranking = with_powers_of_groups(found, found.trusted(system.problem), overdue)
    distinct: dict[Formula, Entry] = {}
    for entry in system.restated(ranking, found, overdue):
        # Conversions and constants that carry a unit lengthen a formula.
        if entry.error < math.inf and system.given.rules.obeys_limits(entry.formula.root):
            distinct.setdefault(entry.formula, entry)
    if not distinct:
        raise InputError("No formula keeps within max_size once its units are converted. Raise the limit.")
    best, *others = distinct.values()
    pool = system.restated_pool(found.pool, found.suspects)
    patch, front = found.patch and system.restated_patch(found.patch), pareto_front(best, others)
    return replace(found, best=best, front=front, ranking=(best, *others), pool=pool, patch=patch)
