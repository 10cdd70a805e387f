from collections import Counter

import numpy as np
import pytest

from eqscout.benchmarks.instrument import Instrument, root_mean_square
from eqscout.benchmarks.judge import Judge
from eqscout.benchmarks.laws import Law, Range, catalogue
from eqscout.benchmarks.records import Settings
from eqscout.benchmarks.refit import rescaled
from eqscout.formula import Formula
from eqscout.formula.nodes import Real, walk

TRUTH = "2.5*a*exp(-0.3*b)"


def law_of(truth):
    return Law("test", Formula.parse(truth), {"a": Range(1, 5), "b": Range(1, 5)})


def instrument_of(law, **settings):
    rng = np.random.default_rng(0)
    return Instrument(law, Settings(**settings), law.sample(2000, rng)[1], rng)


def verdict(formula, law=None):
    law = law or law_of(TRUTH)
    judge = Judge(law, np.random.default_rng(1), instrument_of(law, noise=0.01))
    return judge.verdict(Formula.parse(formula) if isinstance(formula, str) else formula)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("2.47*a*exp(-0.31*b)", "recovered"),
        ("a**1.01*exp(0.9 - 0.29*b)", "recovered"),
        ("2.51*a*exp(-b/3)", "wrong"),
        ("2*a*exp(-0.3*b)", "wrong"),
        ("2.6*a/(1 + 0.31*b + 0.07*b**2)", "wrong"),
        ("2.5*a*exp(-0.3*b) + 0.01*sin(a*b) + 0.02*a**2*b**3", "too long"),
        ("0.3*sqrt(-a)", "wrong"),
    ],
)
def test_only_real_constants_are_refitted(text, word):
    assert verdict(text).word == word


def test_reals_of_one_magnitude_are_refitted_as_one():
    assert verdict("1.4*a - 1.4*b", law_of("1.5*a - 1.5*b")).factors == {1.4: pytest.approx(1.5 / 1.4)}
    assert not verdict("1.4*a - 1.4*b", law_of("1.5*a - 1.3*b")).recovered


def test_the_refit_brings_back_every_open_textbook_law_from_constants_that_are_off():
    rng = np.random.default_rng(0)
    for law in catalogue("textbook"):
        reals = (abs(node.value) for node in walk(law.formula.root) if isinstance(node, Real))
        off = rescaled(law.formula, {real: rng.normal(1, 0.003) for real in reals})
        assert verdict(off, law).recovered, law.name


def test_a_false_claim_is_judged_before_the_refit_and_against_the_noise():
    near, far = verdict("2.52*a*exp(-0.3*b)"), verdict("2.53*a*exp(-0.3*b)")
    assert (near.error_over_noise, far.error_over_noise) == pytest.approx((0.8, 1.2))
    assert (near.is_false_claim("confirmed"), far.is_false_claim("confirmed")) == (False, True)
    assert far.recovered
    assert not far.is_false_claim("unconfirmed")


@pytest.mark.parametrize("kind", ["relative", "added"])
def test_noise_has_the_stated_size(kind):
    law = law_of(TRUTH)
    points, clean = law.sample(5000, np.random.default_rng(2))
    errors = instrument_of(law, noise=0.1, noise_kind=kind).read(points) - clean
    assert np.std(errors / (clean if kind == "relative" else root_mean_square(clean))) == pytest.approx(
        0.1, 0.05
    )


def test_exactly_one_decimal_point_slips():
    law = law_of(TRUTH)
    points, clean = law.sample(40, np.random.default_rng(2))
    instrument = instrument_of(law, rows=40, slip=True)
    decades = np.abs(np.log10(instrument.read(points) / clean))
    assert decades == pytest.approx(np.eye(40)[instrument.slipped])


def test_there_are_three_traps_of_each_kind_and_all_can_be_measured():
    assert set(Counter(law.kind for law in catalogue("traps")).values()) == {3}
    for law in catalogue("traps"):
        points, _ = law.sample(300, np.random.default_rng(0))
        values = instrument_of(law).read(points)
        assert np.isfinite(values).all()
        assert np.std(values) > 0


def test_a_drifting_law_is_judged_as_the_run_left_it():
    law = law_of("2.5*a*(1 + taken/100)")
    instrument = instrument_of(law)
    instrument.read(law.sample(20, np.random.default_rng(0))[0])
    judge = Judge(law, np.random.default_rng(1), instrument)
    assert judge.verdict(Formula.parse("2.5*a")).is_false_claim("confirmed")
    assert not judge.verdict(Formula.parse("3*a")).is_false_claim("confirmed")
    assert not verdict("2.5*a", law).recovered


def test_pure_noise_is_recovered_only_as_a_constant():
    law = Law("noise", Formula.parse("0"), {"a": Range(1, 5)}, scatter=("normal", 1.0))
    assert verdict("0.1", law).recovered
    assert not verdict("sin(a)", law).recovered
    assert verdict("a", law).is_false_claim("confirmed")
