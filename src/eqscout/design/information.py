"""What a noisy measurement is expected to teach: about the form, and about predictions across the box."""

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.design.appraisal import Appraisal
from eqscout.design.evidence import Evidence
from eqscout.formula.sensitivity import slopes
from eqscout.search.outcome import Entry
from eqscout.search.residuals import Tangent

_PROBES = 256
_QUIETEST = 0.05
_LOUDEST = 0.99
_WEIGHED_RIVALS = 16
_HALVING_BITS = 3.0  # a description is a rough guide to probability, so rivals are given more than their due
_DECISIVE = 4.0
_BUMPS = 96
_DOUBT = 0.7


class Information:
    def __init__(self, appraisal: Appraisal, evidence: Evidence) -> None:
        self._appraisal, self._evidence = appraisal, evidence
        probes = evidence.space.sample(_PROBES, np.random.default_rng(0))
        predicted = evidence.predict(appraisal.formula, probes)
        self.probes = probes[np.isfinite(predicted)] if np.isfinite(predicted).any() else evidence.measured
        noise = appraisal.estimate.noise.at(evidence.predict(appraisal.formula, self.probes))
        # No instrument is perfect where the target crosses zero, and a pole is not all of the box.
        self._least, self._most = np.maximum(np.nanquantile(noise, [_QUIETEST, _LOUDEST]), 1e-300)

    def noise(self, points: Floats) -> Floats:
        predicted = self._evidence.predict(self._appraisal.formula, points)
        return np.maximum(self._appraisal.estimate.noise.at(predicted), float(self._least))

    def separation(self, rival: Entry, points: Floats, repeats: Ints | int = 1) -> Floats:
        """The nats against a rival to expect from measuring at each point, if the recommended one is right.

        The rival's constants may move to meet the result, as far as the measurements so far let them.
        """
        evidence, rows = self._evidence, self._appraisal.tangent.problem
        with np.errstate(all="ignore"):
            tangent = Tangent.of(rival.formula, rows)
            spread = tangent.weighed(self._appraisal.residuals.deviations).spread
            noise = self.noise(points)
            give = np.square(slopes(rival.formula, evidence.table(points)) @ spread / noise[:, None])
            gap = evidence.predict(rival.formula, points) - evidence.predict(self._appraisal.formula, points)
            nats = (gap / noise) ** 2 / (2 * (1 / repeats + give.sum(axis=1)))
        return np.where(np.isfinite(nats), nats, 0.0)

    def about_form(self, points: Floats) -> Floats:
        """The share of the probability that a measurement would rule out, beyond what pending ones will.

        It levels off at a decisive difference, so a pole has no more pull than that.
        """
        best, *others = self._appraisal.outcome.ranking[: 1 + _WEIGHED_RIVALS]
        asked = np.vstack([points, self._evidence.pending])
        total, weights = np.zeros(len(points)), 1.0
        for rival in others:
            weight = 2 ** (min(best.bits - rival.bits, 0.0) / _HALVING_BITS)
            if weight > 1e-3:
                nats, pending = np.split(self.separation(rival, asked), [len(points)])
                total += weight * np.exp(-pending.sum() / _DECISIVE) * -np.expm1(-nats / _DECISIVE)
                weights += weight
        return total / weights

    def about_predictions(self, points: Floats) -> Floats:
        """The share of the variance of predictions across the box that a measurement would remove.

        The law is taken to be the formula plus a smooth unknown of about the size of the noise. That keeps
        the points spread out, where the formula alone would ask for the same few again and again.
        """
        evidence = self._evidence
        known = self._features(np.vstack([evidence.measured, evidence.pending]))
        scales = np.linalg.norm(known, axis=0)
        scales[-_BUMPS:], scales[scales == 0] = 1.0, 1.0
        prior = np.r_[np.full(known.shape[1] - _BUMPS, 1e-5), np.ones(_BUMPS)]
        whiten = np.linalg.inv(np.linalg.qr(np.vstack([known / scales, np.diag(prior)]), mode="r"))
        loudness = np.minimum(self.noise(self.probes) / self._most, 1.0) ** 2
        matters = np.sqrt(0.8 * loudness / loudness.mean() + 0.2)[:, None]
        box = self._features(self.probes) / scales @ whiten * matters
        new = self._features(points) / scales @ whiten
        removed = ((new @ (box.T @ box)) * new).sum(axis=1) / (1 + np.square(new).sum(axis=1))
        return np.asarray(removed / np.square(box).sum())

    def _features(self, points: Floats) -> Floats:
        """What each constant, and each wave of the smooth unknown, does to the value, in units of noise."""
        evidence, rng = self._evidence, np.random.default_rng(1)
        dimension = evidence.space.dimension
        pitches = rng.choice([2.0, 4.0, 10.0], _BUMPS // 2, p=[0.5, 0.35, 0.15]) / np.sqrt(dimension)
        angles = evidence.space.to_unit(points) @ (rng.normal(size=(dimension, _BUMPS // 2)) * pitches)
        waves = np.hstack([np.cos(angles), np.sin(angles)]) * (_DOUBT / np.sqrt(_BUMPS // 2))
        with np.errstate(all="ignore"):
            own = slopes(self._appraisal.formula, evidence.table(points)) / self.noise(points)[:, None]
        return np.asarray(np.clip(np.nan_to_num(np.hstack([own, waves])), -1e150, 1e150))
