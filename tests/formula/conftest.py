import numpy as np
import pytest

from eqscout.formula import Formula
from eqscout.formula.nodes import Call, Integer, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS

NAMES = ["x", "e", "pi", "flow rate", "exp"]


def random_node(generator, depth):
    if depth > 0 and generator.random() < 0.85:
        common = [name for name, operator in OPERATORS.items() if operator.cost <= 2]
        name = str(generator.choice(common if generator.random() < 0.6 else list(OPERATORS)))
        return Call(name, tuple(random_node(generator, depth - 1) for _ in range(OPERATORS[name].arity)))
    leaves = [Real(generator.normal()), Integer(int(generator.integers(-3, 4))), Pi()]
    return [*leaves, *map(Variable, NAMES)][generator.integers(len(leaves) + len(NAMES))]


@pytest.fixture(scope="session")
def random_formulas():
    generator = np.random.default_rng(0)
    return [Formula(random_node(generator, depth=4)) for _ in range(1500)]


@pytest.fixture(scope="session")
def random_columns():
    generator = np.random.default_rng(1)
    return {name: generator.uniform(-0.5, 2, size=8) for name in NAMES}
