import numpy as np
import pytest

from eqscout.benchmarks import workloads
from eqscout.benchmarks.constants import race_fitters
from eqscout.benchmarks.evaluator import race_evaluators
from eqscout.benchmarks.operon_trees import OperonTable
from eqscout.benchmarks.peak import flops_a_row
from eqscout.benchmarks.records import Settings
from eqscout.formula import Formula


def test_arithmetic_is_counted_as_it_is_traced():
    def flops(text):
        return flops_a_row(workloads.instructions(Formula.parse(text)))

    assert flops("sqrt(2.5*x0 - x1**2)/x0") == 5
    assert 20 < flops("exp(x0)") < flops("x0**x1") < 100


def test_pyoperon_is_given_the_same_formula_and_constants():
    pytest.importorskip("pyoperon")
    formula = Formula.parse("(1.5*x0 - x1)/(0.7 + x2**2) + 2*exp(-x1)*x0**0.3")
    inputs = workloads.random_inputs(20, np.random.default_rng(0))
    table = OperonTable(inputs, np.zeros(20))
    tree = table.tree(workloads.instructions(formula))
    expected = formula.predict({f"x{column}": inputs[:, column] for column in range(3)})
    assert table.values(tree) == pytest.approx(expected, rel=1e-4, abs=1e-5)
    assert sorted(tree.GetCoefficients()) == pytest.approx([0.3, 0.7, 1.5])


def test_the_races_compare_like_with_like():
    pytest.importorskip("pyoperon")
    assert race_evaluators("random", True, Settings(rows=300), 0).verdict != "differs"
    fits = race_fitters("random", Settings(rows=50), 0).figures
    assert min(fits["fitted"], fits["pyoperon_fitted"]) > 0.7 * fits["formulas"]
