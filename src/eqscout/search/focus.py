"""Which rows of a long table to search next, given the formulas found so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula import Formula
from eqscout.formula.algebra import Sum
from eqscout.search.local_shapes import local_guesses
from eqscout.search.noise import root_mean_square
from eqscout.search.patches import Patch
from eqscout.search.patterns import find_pattern, misfit_share
from eqscout.search.problem import MOST_RARE, Problem
from eqscout.search.rare_rows import Misses
from eqscout.search.residuals import Tangent
from eqscout.search.scatter import learn_noise
from eqscout.search.smoothing import smoothed
from eqscout.search.translation import sums_of

_RIVALS = 8
_FAINT = 1e-3  # noise below this share of the target's spread does not hinder a search
_QUIET_ROWS = 48
_QUIET_ROWS_FOR_A_CONSTANT = 10


class Subset:
    """The rows of a table that a search works on. `revision` rises whenever they change."""

    trusted: Problem
    """Every row but the suspects."""
    sample: Problem
    """Those that formulas are fitted on: all, unless the table is long."""
    _quiet: Problem | None
    """A few rows with smoothed values, on which a search is both quicker and less blinded by noise."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.revision = 0
        self.suspects: tuple[int, ...] = ()
        self.rare: tuple[int, ...] = ()
        self.patch: Patch | None = None
        """Where the first rare rows were found."""
        self.guesses: list[Sum] = []
        """At what explains the rare rows."""
        self.is_missed = False
        """The last formula that was checked misses rare rows."""
        self._choose(problem.focus.misfit)

    def for_engine(self, is_last: bool) -> Problem:
        """The last stage sees real rows, in case the smoothing has hidden something."""
        rows = self._quiet if self._quiet and not is_last else self.sample
        return replace(rows, starts=(*rows.starts, *self.guesses)) if self.guesses else rows

    def set_aside(self, suspects: tuple[int, ...]) -> None:
        if suspects != self.suspects:
            self.suspects = suspects
            self._choose(self.sample.focus.misfit)

    def gather_rare(self, leader: Formula) -> bool:
        """Take in the few rows of the whole table that the leader misses. True if most of them are new."""
        misses = Misses.of(leader, self.trusted)
        found = misses.rare_rows(patch := misses.patch())
        self.is_missed = bool(len(found))
        if not self.is_missed:
            return False
        found = np.delete(np.arange(self._problem.rows), self.suspects)[found] if self.suspects else found
        if np.isin(found, self.rare).mean() > 0.5:
            return False
        self.patch = self.patch or patch
        if patch and not self._problem.columns.template:
            guesses = local_guesses(misses.formula, patch.box, self.trusted.table, misses.gaps)
            self.guesses = [*self.guesses, *sums_of(guesses, self._problem.columns)]
        # Old and new take turns, so that a feature which the leader has learned is not forgotten.
        turns = np.argsort(np.r_[: len(found), : len(self.rare)], kind="stable")
        self.rare = tuple(dict.fromkeys(np.array([*found, *self.rare])[turns].tolist()))[:MOST_RARE]
        self._choose(self.sample.focus.misfit)
        return True

    @np.errstate(all="ignore")
    def refocus(self, formulas: Sequence[Formula]) -> bool:
        """Favour the rows that tell the best formulas apart. True if the first of them leaves only noise."""
        had_order, plain = self.sample.focus.order is not None, replace(self.sample.focus, order=None)
        tangent = Tangent.of(formulas[0], self.sample.focused(plain))
        noise, residuals = learn_noise(tangent)
        is_exact = noise.kind == "none" or not np.isfinite(residuals.gaps).all()
        focus = replace(plain, misfit=1.0 if is_exact else misfit_share(tangent, residuals))
        self.sample, self._quiet = self.sample.focused(focus), None
        self.revision += had_order or focus.is_noisy
        if not focus.is_noisy:
            return False
        predictions = np.array([formula.predict(self.sample.table) for formula in formulas[: 1 + _RIVALS]])
        telling = _by_interest(predictions / residuals.deviations)
        signal = (tangent.predicted - np.median(tangent.predicted)) / residuals.deviations
        if not self.rare and residuals.scale >= _FAINT * root_mean_square(signal):
            half = max(_QUIET_ROWS, _QUIET_ROWS_FOR_A_CONSTANT * tangent.slopes.shape[1]) // 2
            smooth = replace(self.sample, target=smoothed(tangent, residuals), error_bars=None)
            self._quiet = smooth.take(np.union1d(smooth.sampled_rows(half), telling[:half]))
        self.sample = self.sample.focused(replace(focus, order=telling))
        return not self.is_missed and find_pattern(tangent, residuals) is None

    def _choose(self, misfit: float) -> None:
        self.trusted = self._problem.with_rare(self.rare).without(self.suspects)
        sample = self.trusted.sample(self.trusted.fitted_rows)
        self.sample, self._quiet = sample.focused(replace(sample.focus, misfit=misfit)), None
        self.revision += 1


def _by_interest(signals: Floats) -> Ints:
    """A random order that favours rows where the signal is strong, or where the formulas disagree.

    `signals` has a row for each formula, in units of the noise. The measured values have no say, so the
    noise on the chosen rows is like that on the others.
    """
    leader, *rivals = np.clip(np.nan_to_num(signals), -1e100, 1e100)
    strength = _shares(leader - np.median(leader))
    disagreement = np.mean([_shares(rival - leader) for rival in rivals] or [strength], axis=0)
    interest = (0.2 + 0.4 * strength + 0.4 * disagreement) ** 2
    return np.argsort(np.random.default_rng(0).exponential(size=len(leader)) / interest)


def _shares(values: Floats) -> Floats:
    squares = np.square(values)
    return np.asarray(squares / (squares.mean() or 1.0))
