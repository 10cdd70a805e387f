"""Input past a limit of docs/limits.md is refused before it is copied or gone through."""

import itertools
import sys

import numpy as np
import pandas as pd
import pytest

import eqscout
from eqscout import Campaign, InputError, Knowledge
from eqscout.campaign import store
from eqscout.campaign.command import Command
from eqscout.tables import bulk, limits


def ones(*shape):
    """It takes no memory until it is copied."""
    return np.broadcast_to(1.0, shape)


REFUSALS = {
    "100,000,000 rows": lambda: eqscout.fit(ones(10**11, 3), 0),
    "100,000,000 rows:": lambda: eqscout.fit({"x": ones(10**11), "y": ones(10**11)}),
    "1,000,000,000 cells": lambda: eqscout.fit(pd.DataFrame(ones(10**7, 10**4), copy=False), 0),
    "1,000,000,000 cells:": lambda: eqscout.SymbolicRegressor().fit(ones(10**7, 10**4), ones(10**7)),
    "16,384 columns": lambda: eqscout.fit(ones(3, 10**9), 0),
    "2,001 inputs": lambda: eqscout.fit(ones(3, 2002), 0),
    "variables than the limit of 1,000": lambda: Campaign((f"x{n}", (0, 1)) for n in itertools.count()),
    "too many values": lambda: Campaign({"x": range(10**30)}),
    "Too many constraints": lambda: Campaign({"x": (0, 1)}, constraints=itertools.repeat("x < 1")),
    "counts as two": lambda: Campaign({"x": (0, 1)}, constraints=["x" + " = 1" * 500]),
    "5,000,000 cells": lambda: Campaign({"x": (0, 1)}, measurements=pd.DataFrame(ones(10**7, 2), copy=False)),
    "50 at most": lambda: Knowledge(guesses=itertools.repeat("x")),
    "limit is 100,000": lambda: Command(f"{sys.executable} {'9' * 10**6}", ["x"]),
    "from 1 to 1024": lambda: eqscout.Auto(islands=10**7),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_past_a_limit(words):
    with pytest.raises(InputError, match=words):
        REFUSALS[words]()


def test_five_million_rows_of_a_hundred_inputs_are_within_the_limits():
    limits.check_shape(5_000_000, 101)
    limits.check_size(5_000_000 * 101 * len("-1.2345678901234567e-10,"), limits.FILE_BYTES)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("rows", [2000, 50_000])
def test_a_file_of_too_many_rows(tmp_path, monkeypatch, suffix, rows):
    path = tmp_path / f"long.{suffix}"
    getattr(pd.DataFrame(ones(rows, 2), columns=["x", "y"]), f"to_{suffix}")(path, index=False)
    for module in limits, bulk:
        monkeypatch.setattr(module, "ROWS", 999)
    with pytest.raises(InputError, match=r"Cannot read .* more than the limit of 999 rows"):
        eqscout.read_table(path)


def test_a_full_campaign_takes_no_more_and_loses_nothing(tmp_path, monkeypatch):
    campaign = Campaign({"x": (0, 1)}, file=tmp_path / "full.eqs")
    asked = campaign.ask(2)
    monkeypatch.setattr(store, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="Nothing was recorded"):
        campaign.tell(asked[0].id, 1.0)
    assert list(Campaign.open(tmp_path / "full.eqs").pending) == asked


@pytest.mark.parametrize(("read", "limit"), [(Campaign.open, "2,000 MB"), (eqscout.load, "500 MB")])
def test_a_stored_file_past_its_limit(tmp_path, read, limit):
    Campaign({"x": (0, 1)}, file=tmp_path / "huge")
    with open(tmp_path / "huge", "r+b") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(InputError, match=limit):
        read(tmp_path / "huge")


def test_a_long_name_makes_no_long_message():
    with pytest.raises(InputError) as refusal:
        eqscout.fit({"x": [1], "y" * 10**6: [2]}, "z" * 10**6)
    assert len(str(refusal.value)) < 1000
