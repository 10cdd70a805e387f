"""How long a report takes to write, and how large it is."""

import os
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from eqscout.api import fit
from eqscout.benchmarks.durability import timed_command
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.campaign import Campaign
from eqscout.search.auto import Auto

SECONDS, MEGABYTES = 5, 2

_SHORT_SEARCH = Auto(work=2)


def reporting_cases() -> list[Case]:
    sizes = [
        ("fit", 20, 1),
        ("fit", 20, 9),
        ("fit", 1_000_000, 1),
        ("fit", 1_000_000, 9),
        ("campaign", 20, 9),
    ]
    return [
        Case(f"{kind}-{rows}x{variables}", partial(time_report, kind, rows, variables), kind)
        for kind, rows, variables in sizes
    ]


def time_report(kind: str, rows: int, variables: int, settings: Settings, seed: int) -> Score:
    """From Python with every row in hand, and as a whole process from a file. The search is not timed."""
    table = _noisy_table(rows, variables, seed)
    with TemporaryDirectory() as name:
        file, pages = Path(name, "saved"), [Path(name, "call.html"), Path(name, "command.html")]
        if kind == "fit":
            result = fit(table, engine=_SHORT_SEARCH, seed=seed, jobs=1)
            result.save(file)
            report = result.report
        else:
            ranges = dict.fromkeys(table.columns[:-1], (1, 5))
            campaign = Campaign(
                ranges, file=file, measurements=table, engine=_SHORT_SEARCH, seed=seed, jobs=1
            )
            campaign.result()
            report = campaign.report
        start = time.perf_counter()
        report(pages[0])
        seconds = time.perf_counter() - start
        used = core_seconds_of_children()
        command_seconds, _ = timed_command("report", file, "--out", pages[1])
        used = core_seconds_of_children() - used
        megabytes = max(page.stat().st_size for page in pages) / 1e6
    passed = max(seconds, command_seconds) <= SECONDS and megabytes <= MEGABYTES
    figures = {
        "seconds": seconds,
        "command_seconds": command_seconds,
        "command_core_seconds": used,
        "megabytes": megabytes,
    }
    return Score(passed, "passed" if passed else "missed", figures)


def core_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _noisy_table(rows: int, variables: int, seed: int) -> pd.DataFrame:
    """Noise scatters the points, which makes the pictures as large as they get."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(1, 5, (rows, variables))).add_prefix("x")
    return table.assign(y=2.7 * table.prod(axis=1) * rng.normal(1, 0.05, rows))
