"""Tests over whole catalogues count the faulty laws, so that a failure shows no held-out law."""

import numpy as np
import pandas as pd
import pytest

from eqscout.benchmarks.disguise import Disguise
from eqscout.benchmarks.judge import relative_error
from eqscout.benchmarks.laws import Law, Range, catalogue
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Real, call

OURS = {"textbook": 40, "textbook-held-out": 20, "hard": 30, "hard-held-out": 15}
PUBLISHED = {"feynman": 100, "feynman-bonus": 20, "strogatz": 14, "livermore": 23, "jin": 6, "constant": 8}
SIZES = {**OURS, **PUBLISHED, "srsd": 120}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def unfiltered_points(law, rng):
    return pd.DataFrame({name: span.draw(2000, rng) for name, span in law.box.items()})


def damaged(node):
    """Every tree that lacks one term of a sum, or has one constant 10% off."""
    if isinstance(node, Real):
        yield Real(1.1 * node.value)
    if isinstance(node, Call):
        if node.operator in ("add", "sub"):
            yield node.arguments[0]
            yield node.arguments[1] if node.operator == "add" else call("neg", node.arguments[1])
        for place, argument in enumerate(node.arguments):
            for changed in damaged(argument):
                yield call(node.operator, *node.arguments[:place], changed, *node.arguments[place + 1 :])


@pytest.mark.parametrize("name", SIZES)
def test_a_catalogue_is_complete_and_its_laws_use_their_variables(name):
    laws = catalogue(name)
    complete = sum(set(law.formula.variables) == set(law.box) for law in laws)
    held_out = {law.held_out for law in laws}
    assert complete == SIZES[name]
    assert held_out == {name.endswith("held-out")}


@pytest.mark.parametrize("name", [*OURS, *PUBLISHED])
def test_laws_are_finite_on_their_boxes(name, rng):
    faulty = sum(
        not np.isfinite(law.formula.predict(unfiltered_points(law, rng))).all() for law in catalogue(name)
    )
    assert faulty == 0


@pytest.mark.parametrize("name", OURS)
def test_every_term_and_constant_of_our_laws_matters(name, rng):
    idle_parts = 0
    for law in catalogue(name):
        points, values = law.sample(2000, rng)
        errors = [relative_error(Formula(root).predict(points), values) for root in damaged(law.formula.root)]
        idle_parts += sum(error < 1e-4 for error in errors)
    assert idle_parts == 0


def test_the_feynman_catalogue_adds_up_to_the_papers_totals():
    points = [law.paper_points for law in catalogue("feynman") if law.paper_points is not None]
    assert (len(points), sum(points)) == (72, 1045)
    assert [law.number for law in catalogue("feynman")] == list(range(1, 101))


def test_srsd_samples_keep_to_what_float32_can_hold(rng):
    limits = np.finfo(np.float32)
    for law in catalogue("srsd"):
        points, values = law.sample(200, rng)
        assert len(points) == 200
        assert (np.abs(values) >= limits.tiny).all(), law.name
        assert (np.abs(values) <= limits.max).all(), law.name
        np.testing.assert_array_equal(values, law.formula.predict(points))


def test_ranges_draw_logarithms_integers_and_signs(rng):
    assert np.median(Range(1e-4, 1, log=True).draw(4000, rng)) == pytest.approx(0.01, rel=0.3)
    assert set(Range(1, 2, integer=True, either_sign=True).draw(200, rng)) == {-2, -1, 1, 2}


def test_a_law_without_values_is_refused(rng):
    with pytest.raises(InputError, match="almost nowhere"):
        Law("root", Formula.parse("sqrt(x)"), {"x": Range(-2, -1)}).sample(5, rng)


def test_a_disguise_renames_and_shuffles_and_can_be_undone():
    table = pd.DataFrame({"x2": [2.0], "x1": [3.0], "mass": [5.0]})
    formula = Formula.parse("x1**x2 - x3")
    orders = set()
    for seed in range(20):
        disguise = Disguise(table.columns, np.random.default_rng(seed))
        hidden = disguise.hide_table(table)
        assert list(hidden.columns) == ["x1", "x2", "x3"]
        assert disguise.reveal_formula(formula).predict(table) == formula.predict(hidden)
        orders.add(tuple(hidden.iloc[0]))
    assert len(orders) > 3
