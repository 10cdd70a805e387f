from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import eqscout

BRIEF = {"engine": eqscout.Auto(work=0.2), "jobs": 1}
NAMES = ["</math><script>document.title='ran'</script>", r"cost $\frac{ in $", "温度 & {{ 7*7 }}\x1b[31m"]
TARGET = "<img src=x onerror=alert(1)> $y$"
LONG = (
    "1.234567e-7*a*b**(3/2)*exp(-6215.3/(c - 0.5))/sqrt(1 - d**2/(9*e)**2)"
    " - (0.31*b + 4.25*f**2 - 17.125*c*d + 0.004*e*g + 9.75*h**3 - 2.625*sin(2*pi*i + 0.3))"
    "/(1.5 + 0.25*c**2 + 0.125*e**2 + 7.75*h*i + 3.875*a*b*f + 12.5*d)"
    " + sqrt(2.5*c**2 + 3.25*e**2 + 4.125*h**2 + 5.5*d*g*i + 6.75*b + 8.25*f) + 1/(1 + 1/(1 + c))"
)


@pytest.fixture(scope="session")
def noisy():
    """One variable over three decades, with a slipped decimal point in row 9."""
    x = np.geomspace(0.05, 40, 24)
    y = 3.2 * x**1.5 * np.random.default_rng(1).normal(1, 0.02, 24)
    y[9] *= 10
    return eqscout.fit({"dose": x, "rate": y}, "rate", seed=3, **BRIEF)


@pytest.fixture(scope="session")
def nine():
    table = pd.DataFrame(np.random.default_rng(2).uniform(1, 2, (200, 9)), columns=list("abcdefghi"))
    return eqscout.fit(table.assign(y=2.75 * table.prod(axis=1)), **BRIEF)


@pytest.fixture(scope="session")
def long(nine):
    formula = eqscout.Formula.parse(LONG)
    return replace(nine, formula=formula, rivals=(formula,), status="unconfirmed")


@pytest.fixture(scope="session")
def awkward():
    table = pd.DataFrame(np.random.default_rng(3).uniform(1, 2, (12, 3)), columns=NAMES)
    return eqscout.fit(table.assign(**{TARGET: table.prod(axis=1)}), TARGET, **BRIEF)


@pytest.fixture(scope="session")
def start_campaign():
    """Seven results, the third of which failed."""

    def start(file=None):
        box = {"m": (1, 5), "v": (0.1, 10, "log")}
        campaign = eqscout.Campaign(box, file=file, target="E", goal="max", **BRIEF)
        for batch in (4, 3):
            for run in campaign.ask(batch):
                if run.id == 3:
                    campaign.tell(3, failed=True, note="<b>jammed</b>")
                else:
                    campaign.tell(run.id, 0.5 * run.point["m"] * run.point["v"] ** 2)
        return campaign

    return start


@pytest.fixture
def page_of(tmp_path):
    def written(subject):
        subject.report(tmp_path / "page.html")
        return BeautifulSoup((tmp_path / "page.html").read_text(encoding="utf-8"), "html.parser")

    return written
