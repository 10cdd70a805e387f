"""How long the command takes to start, each time as a whole process."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.benchmarks.reporting import core_seconds_of_children
from eqscout.formula import Formula

HELP_SECONDS, FIT_SECONDS, COMPILING_SECONDS = 0.3, 1.5, 30

_REPEATS = 5
_ROWS = 30
_POWER_LAW = "m*v**2/2"
_SEARCHED_FOR = "2.3*exp(-m/1.7) + 0.4*v"
"""It takes both growth and evolution, and so every kernel of the default engine."""


def start_up_cases() -> list[Case]:
    return [
        Case("help", time_help, "command"),
        Case("fit-power-law", partial(time_fit, _POWER_LAW), "command"),
        Case("fit-decay", partial(time_fit, _SEARCHED_FOR), "command"),
        Case("first-compilation", time_first_compilation, "compilation"),
    ]


def time_help(settings: Settings, seed: int) -> Score:
    return _repeated(["--help"], HELP_SECONDS)


def time_fit(law: str, settings: Settings, seed: int) -> Score:
    with TemporaryDirectory() as folder:
        return _repeated(_fit_command(law, folder, seed), FIT_SECONDS)


def time_first_compilation(settings: Settings, seed: int) -> Score:
    with TemporaryDirectory() as folder:
        seconds = _timed(_fit_command(_SEARCHED_FOR, folder, seed), NUMBA_CACHE_DIR=folder)
    return _score(*seconds, COMPILING_SECONDS)


def _fit_command(law: str, folder: str, seed: int) -> list[str]:
    table = pd.DataFrame(np.random.default_rng(seed).uniform(1, 5, (_ROWS, 2)), columns=["m", "v"])
    path = Path(folder, "table.csv")
    table.assign(y=Formula.parse(law).predict(table)).to_csv(path, index=False)
    return ["fit", str(path), "--target", "y"]


def _repeated(arguments: list[str], limit: float) -> Score:
    """The first run, which may have caches to fill, is not counted."""
    _, *runs = (_timed(arguments) for _ in range(1 + _REPEATS))
    seconds, core_seconds = map(median, zip(*runs, strict=True))
    return _score(seconds, core_seconds, limit)


def _timed(arguments: list[str], **variables: str) -> tuple[float, float]:
    """Seconds and core-seconds. Python may keep its bytecode, as it does in any installation."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}
    start, used = time.perf_counter(), core_seconds_of_children()
    subprocess.run(
        [sys.executable, "-m", "eqscout", *arguments], env=environment, capture_output=True, check=True
    )
    return time.perf_counter() - start, core_seconds_of_children() - used


def _score(seconds: float, core_seconds: float, limit: float) -> Score:
    figures = {"seconds": seconds, "core_seconds": core_seconds, "limit": limit}
    return Score(seconds <= limit, "passed" if seconds <= limit else "too slow", figures)
