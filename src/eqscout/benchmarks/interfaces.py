"""What the ways in and out cost, each beside the plainest way to do the same work."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from eqscout.api import fit
from eqscout.benchmarks.records import Case, Figures, Score, Settings
from eqscout.formula import Formula
from eqscout.search.auto import Auto
from eqscout.tables import read_table

ESTIMATOR_LIMIT, READING_LIMIT, PREDICTING_LIMIT = 1.05, 1.5, 1.5
ROWS, COLUMNS = 1_000_000, 10
_REPEATS = 5

_BY_HAND: dict[str, tuple[str, Callable[..., Any]]] = {
    "product": ("0.5*a*b**2", lambda a, b, c: 0.5 * a * b**2),
    "rational": ("(2.5*a + b)/(1.3 + a*c) - 0.7*c", lambda a, b, c: (2.5 * a + b) / (1.3 + a * c) - 0.7 * c),
    "functions": (
        "3.1*c**0.64*exp(-6.2/a)*sin(2.2*b)",
        lambda a, b, c: 3.1 * c**0.64 * np.exp(-6.2 / a) * np.sin(2.2 * b),
    ),
}


def interface_cases() -> list[Case]:
    return [
        *(Case(f"estimator-{rows}", partial(estimator, rows), "estimator") for rows in (100, 10_000)),
        *(Case(f"read-{digits}-digits", partial(reading, digits), "reading") for digits in (6, 17)),
        *(Case(f"predict-{name}", partial(predicting, name), "predict") for name in _BY_HAND),
    ]


def estimator(rows: int, settings: Settings, seed: int) -> Score:
    """Noise makes both spend the whole budget. They must also agree on the formula."""
    from eqscout.estimator import SymbolicRegressor

    inputs, engine, found = _table(rows, seed), Auto(work=1), set()
    target = inputs.prod(axis=1) * np.random.default_rng(seed).normal(1, 0.05, rows)
    table, model = inputs.assign(y=target), SymbolicRegressor(engine, random_state=seed)
    figures = _side_by_side(
        lambda: found.add(model.fit(inputs, target).formula_),
        lambda: found.add(fit(table, engine=engine, seed=seed, jobs=1).formula),
    )
    return _score(figures, ESTIMATOR_LIMIT, len(found) == 1)


def reading(digits: int, settings: Settings, seed: int) -> Score:
    """The file repeats a block of rows, since writing a million takes far longer than reading them."""
    block = pd.DataFrame(np.random.default_rng(seed).normal(size=(ROWS // 100, COLUMNS))).add_prefix("x")
    header, rows = block.to_csv(index=False, float_format=f"%.{digits}g").split("\n", 1)
    with TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        path.write_text(f"{header}\n{rows * 100}", encoding="utf-8", newline="")
        figures = _side_by_side(lambda: read_table(path), lambda: pd.read_csv(path))
        return _score(figures, READING_LIMIT, np.array_equal(read_table(path), pd.read_csv(path)))


def predicting(name: str, settings: Settings, seed: int) -> Score:
    text, by_hand = _BY_HAND[name]
    formula, table = Formula.parse(text), _table(ROWS, seed)
    arrays = [np.ascontiguousarray(table[column]) for column in table]
    figures = _side_by_side(lambda: formula.predict(table), lambda: by_hand(*arrays))
    return _score(figures, PREDICTING_LIMIT, np.allclose(formula.predict(table), by_hand(*arrays)))


def _table(rows: int, seed: int) -> pd.DataFrame:
    return pd.DataFrame(dict(zip("abc", np.random.default_rng(seed).uniform(1, 5, (3, rows)), strict=True)))


def _side_by_side(ours: Callable[[], object], plain: Callable[[], object]) -> Figures:
    """The least CPU time of each. They take turns, so that a busy spell of the machine slows them alike."""
    seconds = np.empty((_REPEATS, 2))
    for repeat in range(_REPEATS):
        for place, call in enumerate((ours, plain)):
            start = time.process_time()
            call()
            seconds[repeat, place] = time.process_time() - start
    own, other = seconds.min(axis=0).tolist()
    return {"core_seconds": own, "plain_core_seconds": other, "ratio": own / other}


def _score(figures: Figures, limit: float, agrees: bool) -> Score:
    passed = agrees and figures["ratio"] <= limit
    return Score(
        passed, "passed" if passed else "too slow" if agrees else "differs", {**figures, "limit": limit}
    )
