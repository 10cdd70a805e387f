"""Whether a campaign file survives kills and crowds, and how long its commands take as whole processes."""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from eqscout.benchmarks.durability_worker import VARIABLES, law
from eqscout.benchmarks.records import Case, Figures, Score, Settings
from eqscout.campaign import Campaign
from eqscout.errors import EqscoutError

_KILLS_OF_A_FILE = 12
_STEPS_BEFORE_A_KILL = 8
_LONGEST_DELAY = 0.05
_TIMINGS = 5

Trial = Callable[[Path, int], Score]


def kills(folder: Path, seed: int, jobs: Sequence[str]) -> Score:
    """Kill a process at a random moment of each job. The next goes on with the same file."""
    rng, promised = random.Random(seed), list[dict[str, Any]]()
    acknowledged = lost = unreadable = mid_write = 0
    for number, job in enumerate(jobs):
        file = folder / f"{number // _KILLS_OF_A_FILE}.eqs"
        if not file.exists():
            Campaign(VARIABLES, file=file, seed=seed + number)
            promised = []
        with _worker(job, file, 100_000) as process:
            assert process.stdout
            lines = list(islice(process.stdout, 1 + rng.randrange(_STEPS_BEFORE_A_KILL)))
            time.sleep(rng.uniform(0, _LONGEST_DELAY))
            if process.poll() is not None:
                raise EqscoutError(f"The {job} process ended by itself: {process.communicate()[1]}")
            process.kill()
            steps = _steps([*lines, *process.stdout])
        mid_write += Path(f"{file}-journal").exists()
        acknowledged += sum("value" in step for step in steps)
        promised += steps  # A kill might also undo what earlier processes were promised.
        try:
            lost += _lost(file, promised)
        except (EqscoutError, sqlite3.Error):
            unreadable += 1
    figures = {"kills": len(jobs), "mid_write": mid_write, "acknowledged": acknowledged}
    return _score(not (lost or unreadable), figures | {"lost": lost, "unreadable": unreadable})


def crowd(folder: Path, seed: int, processes: int, results: int) -> Score:
    """Processes that ask and tell at once."""
    file, start = folder / "shared.eqs", time.perf_counter()
    Campaign(VARIABLES, file=file, seed=seed)
    with ExitStack() as stack:
        shares = (len(range(number, results, processes)) for number in range(processes))
        workers = [stack.enter_context(_worker("ask", file, share)) for share in shares]
        outputs = [worker.communicate() for worker in workers]
    steps = _steps([line for out, _ in outputs for line in out.splitlines(keepends=True)])
    asked = [step for step in steps if "id" in step]
    distinct = min(len({json.dumps(step[part]) for step in asked}) for part in ("id", "point"))
    faults = {
        "lost": _lost(file, steps),
        "given_twice": len(asked) - distinct,
        "crashed": sum(worker.returncode != 0 for worker in workers),
    }
    told = len(Campaign.open(file).ids)
    figures = {"results": told, **faults, "seconds": time.perf_counter() - start}
    return _score(told == results and not any(faults.values()), figures)


def reopening(folder: Path, seed: int, rounds: int) -> Score:
    """A noisy campaign that is opened anew for each step, beside one that never leaves memory."""
    file, unbroken = folder / "reopened.eqs", Campaign(VARIABLES, seed=seed)
    Campaign(VARIABLES, file=file, seed=seed)
    rng, differing = random.Random(seed), 0
    for _ in range(rounds):
        batch = rng.randint(1, 3)
        proposals = unbroken.ask(batch)
        differing += proposals != Campaign.open(file).ask(batch)
        for proposal in proposals:
            value = law(**proposal.point) * rng.gauss(1, 0.01)
            for campaign in (unbroken, Campaign.open(file)):
                campaign.tell(proposal.id, value)
    return _score(not differing, {"rounds": rounds, "differing": differing})


def tell_time(folder: Path, seed: int) -> Score:
    """While another process searches, again and again, since each result gives it more to search."""
    file = _noisy_campaign(folder, seed, 50)
    pending = Campaign.open(file).ask_again(*range(1, _TIMINGS + 1))
    searching = (
        "import eqscout, sys\nc = eqscout.Campaign.open(sys.argv[1], progress=lambda _: print(flush=True))"
    )
    with _process("-c", f"{searching}\nwhile True: c.result()", file) as searcher:
        assert searcher.stdout
        searcher.stdout.readline()
        return _within(0.5, [timed_command("tell", file, each.id, 1.0)[0] for each in pending])


def status_time(folder: Path, seed: int, is_mixture: bool = False) -> Score:
    file = _mixture(folder, seed) if is_mixture else _noisy_campaign(folder, seed, 50)
    timed_command("status", file)
    return _within(1.0, [timed_command("status", file)[0] for _ in range(_TIMINGS)])


def ask_time(folder: Path, seed: int, results: int, seconds: float, megabytes: float = np.inf) -> Score:
    """The first ask after the results were imported, which has no earlier search to start from."""
    taken, peak = timed_command("ask", _noisy_campaign(folder, seed, results))
    figures = {"seconds": taken, "limit": seconds, "megabytes": peak}
    return _score(taken <= seconds and (peak or 0) <= megabytes, figures)


def durability_cases() -> list[Case]:
    trials: dict[str, Trial] = {
        "kills": partial(kills, jobs=(["ask", "tell", "discover"] * 67)[:200]),
        "crowd": partial(crowd, processes=8, results=500),
        "reopening": partial(reopening, rounds=12),
        "tell": tell_time,
        "status": status_time,
        "status-mixture": partial(status_time, is_mixture=True),
        "ask-50": partial(ask_time, results=50, seconds=5),
        "ask-5000": partial(ask_time, results=5000, seconds=15, megabytes=500),
    }
    return [Case(name, partial(_in_a_folder, trial), "durability") for name, trial in trials.items()]


def _in_a_folder(trial: Trial, settings: Settings, seed: int) -> Score:
    with TemporaryDirectory() as folder:
        return trial(Path(folder), seed)


def _noisy_campaign(folder: Path, seed: int, results: int) -> Path:
    """Five variables and 1% noise, so that no search ends early at an exact formula."""
    rng, file = np.random.default_rng(seed), folder / "timed.eqs"
    a, b, c, d, e = columns = rng.uniform(1, 5, (5, results))
    table = dict(zip("abcde", columns, strict=True))
    table["y"] = a * b / (c + d) * np.exp(-1 / e) * rng.normal(1, 0.01, results)
    Campaign(dict.fromkeys("abcde", (1, 5)), file=file, measurements=table, seed=seed)
    return file


def _mixture(folder: Path, seed: int) -> Path:
    names, file = "abcdefg", folder / "mixture.eqs"
    table = dict(zip(names, np.random.default_rng(seed).dirichlet(np.ones(len(names)), 50).T, strict=True))
    table["y"] = 2 * table["a"] + 5 * table["b"] * table["c"]
    whole = f"{' + '.join(names)} = 1"
    Campaign(dict.fromkeys(names, (0, 1)), constraints=[whole], file=file, measurements=table, seed=seed)
    return file


def timed_command(*arguments: object) -> tuple[float, float | None]:
    """The seconds that a command takes, and its peak megabytes where the system tells."""
    start, peak = time.perf_counter(), None
    with _process("-m", "eqscout", *arguments) as process:
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        _, errors = process.communicate()
    if process.returncode:
        raise EqscoutError(f"eqscout {arguments[0]} failed: {errors}")
    return time.perf_counter() - start, peak


def _worker(job: str, file: Path, results: int) -> Any:
    return _process("-m", "eqscout.benchmarks.durability_worker", job, file, results)


@contextmanager
def _process(*arguments: object) -> Iterator["subprocess.Popen[str]"]:
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def _steps(lines: list[str]) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines if line.endswith("\n")]


def _lost(file: Path, steps: list[dict[str, Any]]) -> int:
    """How many acknowledged proposals and results the file lacks."""
    held = {json.dumps([entry.point, entry.value]) for entry in Campaign.open(file).log().entries}
    with closing(sqlite3.connect(file)) as db:
        if db.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise EqscoutError(f"{file} is damaged.")
    return sum(
        json.dumps([step["point"], step.get("value")]) not in held for step in steps if "point" in step
    )


def _within(limit: float, seconds: list[float]) -> Score:
    figures = {"seconds": max(seconds), "median_seconds": statistics.median(seconds), "limit": limit}
    return _score(max(seconds) <= limit, figures)


def _score(passed: bool, figures: Figures) -> Score:
    return Score(passed, "passed" if passed else "missed", figures)
