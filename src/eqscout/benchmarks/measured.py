"""Trials on other people's measurements, which the user supplies as a folder of CSV files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.benchmarks import peers
from eqscout.benchmarks.disguise import Disguise, substituted
from eqscout.benchmarks.judge import FRESH_POINTS, Verdict, relative_error, size_limit, sympy_size
from eqscout.benchmarks.records import Case, Figures, Score, Settings
from eqscout.benchmarks.recovery import generators, recommended, timed_fit
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.nodes import Real
from eqscout.search.registry import resolve_engine

RSS_LIMIT = 1.5
PEER_TIME_FACTOR = 2
SHORTEST_LIMIT = 1.25
LEAST_R_SQUARED = 0.9

NIST_SETS = ("Misra1a", "Chwirut2", "DanWood", "Kirby2", "Rat42", "Eckerle4")
KNOWN_FORMS = {"kepler": ("x**(3/2)",), "leavitt": ("1", "log(x)")}
"""The terms of each law, which is a weighted sum of them."""
BLACK_BOXES = ("yacht", "airfoil", "nikuradse_1", "nikuradse_2")


def measured_cases() -> list[Case]:
    return [
        *(Case(name, partial(fit_certified, name), "NIST") for name in NIST_SETS),
        *(Case(name, partial(fit_known_form, name), "known form") for name in KNOWN_FORMS),
        *(Case(name, partial(fit_beside_pyoperon, name), "black box") for name in BLACK_BOXES),
    ]


def check_needs(case: Case, settings: Settings) -> None:
    """Refuse now what would otherwise fail in the middle of the suite."""
    files = ["nist", f"nist_{case.name.lower()}"] if case.name in NIST_SETS else [case.name]
    for name in files:
        if not (path := _path(name, settings)).is_file():
            raise InputError(f"The measured suite needs the file {str(path)!r}, which does not exist.")
    if case.name in BLACK_BOXES:
        peers.require_peers(["pyoperon", "sklearn"])


def fit_certified(name: str, settings: Settings, seed: int) -> Score:
    entry = pd.read_csv(_path("nist", settings)).set_index("name").to_dict("index")[name]
    parameters = dict(pair.split(":") for pair in entry["certified_parameters"].split())
    model = Formula.parse(entry["model"], variables=["x", *parameters])
    certified = substituted(model, {symbol: Real(float(value)) for symbol, value in parameters.items()})

    inputs, target = _read(f"nist_{name.lower()}", settings)
    formula, seconds = _fit(name, inputs, target, settings, seed)
    ratio = float(np.sum((formula.predict(inputs) - target) ** 2) / entry["certified_rss"])
    size, limit = sympy_size(formula), size_limit(certified)
    figures = {
        "seconds": seconds,
        "size": size,
        "size_limit": limit,
        "certified_size": sympy_size(certified),
        "rss_over_certified": ratio,
        "formula": str(formula),
    }
    return _score(ratio <= RSS_LIMIT, size <= limit, figures)


def fit_known_form(name: str, settings: Settings, seed: int) -> Score:
    inputs, target = _read(name, settings)
    formula, seconds = _fit(name, inputs, target, settings, seed)
    verdict = form_verdict(formula, KNOWN_FORMS[name], inputs)
    r_squared = 1 - relative_error(formula.predict(inputs), target) ** 2
    figures = {
        "seconds": seconds,
        "error": verdict.error,
        "size": verdict.size,
        "size_limit": verdict.size_limit,
        "r_squared": r_squared,
        "formula": str(formula),
    }
    return _score(verdict.matches and r_squared >= LEAST_R_SQUARED, verdict.recovered, figures)


def form_verdict(formula: Formula, terms: tuple[str, ...], inputs: pd.DataFrame) -> Verdict:
    """Judges a formula of one variable against the weighted sum of the terms that is nearest to it."""
    [(variable, column)] = inputs.items()
    grid = np.geomspace(column.min(), column.max(), FRESH_POINTS)
    predicted = formula.predict({str(variable): grid})
    basis = np.column_stack([Formula.parse(term, variables=["x"]).predict({"x": grid}) for term in terms])
    nearest = basis @ (np.linalg.pinv(basis) @ predicted)
    # Any real weight gives the same size.
    form = Formula.parse(" + ".join(f"2.5*{term}" for term in terms), variables=["x"])
    return Verdict(relative_error(nearest, predicted), sympy_size(formula), size_limit(form))


def fit_beside_pyoperon(name: str, settings: Settings, seed: int) -> Score:
    assert settings.seconds is not None
    inputs, target = _read(name, settings)
    [rng] = generators(f"{name} rows", seed, 1)
    test, train = np.split(rng.permutation(len(target)), [len(target) // 4])
    operators = peers.shared_with_pyoperon(resolve_engine(settings.engine).default_operators)

    rows = (inputs.iloc[train], target[train])

    def fitted(limit: float) -> tuple[Formula, float]:
        return _fit(name, *rows, replace(settings, operators=operators, seconds=limit), seed)

    def held_out_error(formula: Formula) -> float:
        return relative_error(formula.predict(inputs.iloc[test]), target[test])

    ours, seconds = fitted(settings.seconds)
    theirs, their_seconds = peers.pyoperon_formula(
        *rows, operators, PEER_TIME_FACTOR * settings.seconds, seed
    )
    error, their_error = held_out_error(ours), held_out_error(theirs)
    # Halving stops at the first miss, so that a lucky short run does not count.
    enough = settings.seconds if error <= their_error else None
    while enough and enough > SHORTEST_LIMIT and held_out_error(fitted(enough / 2)[0]) <= their_error:
        enough /= 2
    size, their_size = sympy_size(ours), sympy_size(theirs)
    figures = {
        "seconds": seconds,
        "error": error,
        "size": size,
        "size_limit": their_size,
        "pyoperon_seconds": their_seconds,
        "pyoperon_error": their_error,
        "pyoperon_size": their_size,
        "seconds_to_pyoperon_error": enough,
        "formula": str(ours),
    }
    return _score(bool(np.isfinite(error)) and error <= their_error, size <= their_size, figures)


def _path(name: str, settings: Settings) -> Path:
    if settings.data is None:
        raise InputError("The measured suite needs --data FOLDER, the folder that holds its CSV files.")
    return settings.data / f"{name}.csv"


def _read(name: str, settings: Settings) -> tuple[pd.DataFrame, Floats]:
    """The inputs, and the target, which is the last column."""
    table = pd.read_csv(_path(name, settings), dtype=np.float64)
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def _fit(
    name: str, inputs: pd.DataFrame, target: Floats, settings: Settings, seed: int
) -> tuple[Formula, float]:
    disguise = Disguise(inputs.columns, *generators(name, seed, 1))
    result, seconds = timed_fit(disguise.hide_table(inputs), target, settings, seed)
    return disguise.reveal_formula(recommended(result)), seconds


def _score(accurate: bool, short: bool, figures: Figures) -> Score:
    return Score(accurate and short, "missed" if not accurate else "passed" if short else "too long", figures)
