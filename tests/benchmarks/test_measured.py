import sys

import numpy as np
import pandas as pd
import pytest

from eqscout.benchmarks.measured import KNOWN_FORMS, form_verdict
from eqscout.benchmarks.plan import plan_suite
from eqscout.errors import InputError
from eqscout.formula import Formula


def score_of(name, folder):
    plan = plan_suite("measured", data=folder, only=[name], seconds=[0.5])
    return plan.cases[0].trial(plan.arms[0], 0)


@pytest.mark.parametrize(
    ("law", "text", "right"),
    [
        ("kepler", "366.6*a**(3/2)", True),
        ("kepler", "365*a*sqrt(a)", True),
        ("kepler", "366.6*a**1.5004", False),
        ("kepler", "366.6*a**(3/2) - 0.8", False),
        ("leavitt", "15.56 - 0.87*log(a)", True),
        ("leavitt", "-0.87*log(1.7e-8*a)", True),
        ("leavitt", "15.56 - 0.87*log(a + 0.1)", False),
        ("leavitt", "15.6/a**0.06", False),
        ("leavitt", "14.2", False),
        ("leavitt", "log(a - 2)", False),
    ],
)
def test_only_the_known_form_passes(law, text, right):
    inputs = pd.DataFrame({"a": [0.4, 1.0, 9.5]})
    assert form_verdict(Formula.parse(text), KNOWN_FORMS[law], inputs).recovered == right


@pytest.mark.parametrize(("certified_share", "passed"), [(1, True), (1e-6, False)])
def test_a_fit_is_compared_with_the_certified_residuals(tmp_path, certified_share, passed):
    x = np.linspace(1, 10, 60)
    noise = np.random.default_rng(0).normal(0, 0.1, 60)
    pd.DataFrame({"x": x, "y": 3.7 * x + 12 + noise}).to_csv(tmp_path / "nist_danwood.csv", index=False)
    (tmp_path / "nist.csv").write_text(
        "name,model,certified_parameters,certified_rss\n"
        f"DanWood,b1*x+b2,b1:3.7 b2:1.2E+01,{certified_share * np.sum(noise**2)}\n"
    )
    score = score_of("DanWood", tmp_path)
    assert score.passed == passed
    assert score.figures["certified_size"] == 5
    assert score.figures["rss_over_certified"] == pytest.approx(1 / certified_share, rel=0.3)


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(InputError, match=r"kepler\.csv"):
        plan_suite("measured", data=tmp_path, only=["kepler"])


def test_a_missing_peer_is_named_with_the_extra_that_has_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoperon", None)
    with pytest.raises(InputError, match=r"pyoperon.*\[peers\]"):
        plan_suite("speed")
