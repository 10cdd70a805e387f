"""Saves each run as a line of JSON when it ends, so that a suite can resume."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import eqscout
from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Job, Run, Score, strict_json
from eqscout.errors import InputError

FORMAT = 1
_NO_PART_IN_A_RUN = {"cli", "report", "reports"}
_TELLTALES = {"name", "formula", "reason"}


@cache
def code_version() -> str:
    """A digest of all the code and catalogues that a run depends on."""
    package = Path(eqscout.__file__).parent
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.toml")])
    used = (path for path in sources if _NO_PART_IN_A_RUN.isdisjoint(path.relative_to(package).parts))
    return hashlib.sha256(b"".join(path.read_bytes() for path in used)).hexdigest()[:8]


class Journal:
    """A saved run is used again only for the same code, suite, problem, settings and seed."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._plan = plan
        self.path = folder / f"runs-{code_version()}.jsonl"
        self._held_out_path = folder / f"held-out-{code_version()}.jsonl"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        except OSError as error:
            raise InputError(f"Cannot save runs in the folder {str(folder)!r}: {error.strerror}.") from None

    def saved(self) -> list[Run]:
        """The plan's runs that have ended. One that crashed is tried again."""
        latest = {line["key"]: line for line in self._lines()}
        lines = ((job, latest.get(self._key(job))) for job in self._plan.jobs)
        return [_run(job, line) for job, line in lines if line and not line["crashed"]]

    def save(self, run: Run) -> None:
        shown = self._plan.shows(run.case)
        line = {name: value for name, value in run.to_dict().items() if shown or name not in _TELLTALES}
        line |= {"crashed": run.crashed, "peak_megabytes": run.peak_megabytes}
        line |= {"key": self._key(run.job), "format": FORMAT}
        with (self.path if shown else self._held_out_path).open("a+b") as file:
            # A kill may have left half a line.
            file.seek(max(file.tell() - 1, 0))
            start = "" if file.read(1) in (b"", b"\n") else "\n"
            file.write(f"{start}{strict_json(line)}\n".encode())

    def _lines(self) -> Iterator[dict[str, Any]]:
        for path in filter(Path.exists, (self.path, self._held_out_path)):
            for text in path.read_bytes().splitlines():
                with suppress(ValueError):
                    line = json.loads(text)
                    if isinstance(line, dict) and line.get("format") == FORMAT:
                        yield line

    def _key(self, job: Job) -> str:
        case = job.case
        facts = [self._plan.name, case.name, case.definition, self._plan.shows(case), job.settings.to_dict()]
        return hashlib.sha256(json.dumps([*facts, job.seed]).encode()).hexdigest()[:16]


def _run(job: Job, line: dict[str, Any]) -> Run:
    bookkeeping = {
        "name",
        "seed",
        "settings",
        "passed",
        "verdict",
        "crashed",
        "peak_megabytes",
        "key",
        "format",
    }
    figures = {name: value for name, value in line.items() if name not in bookkeeping}
    return Run(*job, Score(line["passed"], line["verdict"], figures), line["peak_megabytes"])
