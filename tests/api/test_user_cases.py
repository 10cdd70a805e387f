"""What users of other tools trip over, from end to end. The search's own tests cover its part in detail."""

import json
import pickle
import runpy
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import eqscout
from eqscout.formula.sensitivity import fitted_constants

QUICK = eqscout.Auto(work=0.1, islands=1)
NAMES = ["E", "I", "N", "e", "pi", "gamma", "lambda", "exec", "flow rate", "T (K)", "1/T"]

GO_ON = """
import json, sys, eqscout
earlier = eqscout.load(sys.argv[1])
feeble = eqscout.Auto(work=0.001, islands=1)
later = eqscout.fit(earlier.points, earlier.target, engine=feeble, resume=earlier)
print(json.dumps([earlier.predict(earlier.points)["high"].tolist(), str(later.formula), later.candidates]))
"""


def uniform(rows, names, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 3, (rows, len(names))), columns=names)


def test_awkward_names_and_small_constants_survive_the_fit_the_file_and_the_export(tmp_path):
    table = uniform(30, NAMES)
    law = 6.6e-34 * table.prod(axis=1)
    eqscout.fit(table.assign(S=law), "S", jobs=1).save(tmp_path / "law.json")
    result = eqscout.load(tmp_path / "law.json")
    assert sorted(result.formula.variables) == sorted(NAMES)
    assert {symbol.name for symbol in result.formula.to_sympy().free_symbols} == set(NAMES)
    for entry in result.front:
        (tmp_path / "law.py").write_text(result.choose(entry).export("numpy"))
        exported = runpy.run_path(tmp_path / "law.py")["formula"](*table.to_numpy().T)
        np.testing.assert_allclose(exported, entry.formula.predict(table[NAMES[::-1]]), rtol=1e-12)
        assert np.sqrt(np.mean((exported - law) ** 2)) == pytest.approx(entry.error, rel=1e-6, abs=1e-43)
    with pytest.raises(eqscout.InputError, match="needs '1/T'"):
        result.predict(table[NAMES[:-1]])


def test_a_new_process_predicts_the_same_and_resumes_from_the_best(tmp_path):
    table = uniform(30, ["t", "c"]).eval("y = 2.5*exp(-1.3*t)*c + 0.4/(c + 1.7)")
    result = eqscout.fit(table, jobs=1)
    result.save(tmp_path / "law.json")
    out = subprocess.run(
        [sys.executable, "-c", GO_ON, tmp_path / "law.json"], capture_output=True, check=True
    )
    high, formula, candidates = json.loads(out.stdout)
    assert high == result.predict(table)["high"].tolist()
    assert eqscout.Formula.parse(formula).predict(table) == pytest.approx(table["y"].to_numpy(), rel=1e-9)
    assert candidates > result.candidates


@pytest.mark.parametrize(
    "engine", [eqscout.StackGP(runs=1, generations=30), eqscout.GEP(runs=1, generations=30)]
)
def test_genomes_are_saved_and_never_leave_a_resumed_search_worse(engine, tmp_path):
    table = uniform(20, ["a", "b"]).eval("y = a*b + a")
    first = eqscout.fit(table, engine=engine, jobs=1)
    first.save(tmp_path / "law.json")
    loaded = eqscout.load(tmp_path / "law.json")
    np.testing.assert_equal(loaded.checkpoint.genomes, first.checkpoint.genomes)
    assert len(loaded.checkpoint.genomes) > 1
    for columns in ["a", "b"], ["b", "a"]:
        assert eqscout.fit(table, inputs=columns, engine=engine, resume=loaded).error <= first.error + 1e-12


@pytest.mark.parametrize(
    "known",
    [
        {"own_operators": ["bump(u) = exp(-u**2)/(1 + u**4)"]},
        {"template": "A*exp(-t**2)*f(t, c)"},
        {"units": {"t": "min", "c": "mmol/L", "y": "mol/L"}},
    ],
)
def test_a_search_with_knowledge_resumes_from_its_best(known, tmp_path):
    table = uniform(30, ["t", "c"]).eval("y = 2.5*c*exp(-t**2)/(1 + t**4)")
    options = {"knowledge": eqscout.Knowledge(**known), "jobs": 1}
    first = eqscout.fit(table, engine=eqscout.Auto(work=0.5, islands=1), **options)
    first.save(tmp_path / "law.json")
    loaded = pickle.loads(pickle.dumps(eqscout.load(tmp_path / "law.json")))
    assert loaded.to_dict() == first.to_dict()
    later = eqscout.fit(table, engine=eqscout.Auto(work=0.001, islands=1), resume=loaded, **options)
    assert later.error <= 1.01 * first.error + 1e-12


def test_ctrl_c_returns_the_best_so_far_and_the_next_fit_works():
    table, pressed = uniform(200, ["a", "b", "y"]), []

    def press(now):
        if now.leader and not pressed:
            pressed.append(now)
            signal.raise_signal(signal.SIGINT)

    results = eqscout.fit(table, ["y", "b"], time_limit=60, jobs=1, progress=press)
    assert [(each.status, each.formula is None) for each in results.values()] == [
        ("interrupted", False),
        ("interrupted", True),
    ]
    assert str(eqscout.fit(table.eval("y = a*b"), jobs=1).formula) == "a*b"


def test_a_short_time_limit_gives_a_formula_for_a_long_table():
    table = uniform(100_000, ["a", "b", "c"])
    table["y"] = table["a"] / table["b"] * np.random.default_rng(1).normal(1, 0.05, len(table))
    result = eqscout.fit(table, time_limit=1, jobs=1)
    assert set(result.formula.variables) == {"a", "b"}


def test_one_seed_gives_one_answer_with_one_worker_and_with_four():
    table, engine = uniform(30, ["a", "b", "y"]), eqscout.Auto(work=0.3, islands=4)
    one, four = (eqscout.fit(table, engine=engine, jobs=jobs).to_dict() for jobs in (1, 4))
    assert one == four


def test_digits_are_dropped_only_where_the_data_cannot_tell():
    x = uniform(40, ["x"])["x"]
    exact = eqscout.fit({"x": x, "y": 1.2345678912345 * x}, engine=QUICK)
    assert fitted_constants(exact.formula) == [pytest.approx(1.2345678912345, rel=1e-13)]
    y = 1.2345678912345 * x + np.random.default_rng(1).normal(0, 0.01, 40)
    noisy = eqscout.fit({"x": x, "y": y}, error_bars=0.01, engine=QUICK)
    [[best], _], [shown] = curve_fit(lambda x, c: c * x, x, y), noisy.constants
    assert abs(shown.value - best) < 0.15 * shown.error
    assert len(str(shown.value)) < 8
