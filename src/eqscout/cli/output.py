"""What the commands write to stdout, and how they keep everything else out of it."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from enum import IntEnum
from itertools import groupby
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

    from eqscout.api import Result

_STDOUT, _STDERR = 1, 2


class ExitCode(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def printable(line: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Divert what the user's code prints, and what the programs that it starts print."""
    sys.stdout.flush()
    original = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, _STDOUT)
        os.close(original)


def print_results(results: Sequence["Result"], *, as_json: bool, with_front: bool) -> None:
    """As JSON, several make a list."""
    if as_json:
        records = [result.to_dict() for result in results]
        print_json(records if len(records) > 1 else records[0])
        return
    for place, result in enumerate(results):
        front = _front(result) if with_front and result.front else []
        print_lines([*([""] if place else []), *front, *result_lines(result)])


def exit_for(results: Sequence["Result"]) -> None:
    """Exit with a code other than 0 if Ctrl-C ended a run or there is no formula."""
    if any(result.status == "interrupted" for result in results):
        raise typer.Exit(ExitCode.INTERRUPTED)
    if any(result.formula is None for result in results):
        raise typer.Exit(ExitCode.FAILED)


def print_note(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def print_measurements(points: "pd.DataFrame", reason: str, *, as_json: bool) -> None:
    """The measurements of a run that failed. As text they are CSV."""
    if as_json:
        from eqscout.api import Result

        stopped = Result(None, None, "interrupted", reason, str(points.columns[-1]), points)
        print_json(stopped.to_dict() | {"status": "failed"})
    elif len(points):
        print_csv(list(points.columns), points.to_numpy().tolist())


def print_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from eqscout.tables.writer import csv_content

    sys.stdout.buffer.write(csv_content(names, rows))
    sys.stdout.flush()


def result_lines(result: "Result") -> list[str]:
    used = f" ({result.points_used} used)" if result.unused_points else ""
    lines = [f"Status:       {result.status}. {result.reason}", f"Measurements: {result.n_points}{used}"]
    if result.formula is None:
        return lines
    lines = [f"{result.target} = {result.formula}", *lines, f"RMS error:    {result.error:.3g}"]
    for label, notes in groupby(result.notes(), key=lambda note: note[0]):
        lines += [f"{'' if place else label + ':':<14}{text}" for place, (_, text) in enumerate(notes)]
    return lines


def print_left_out(result: "Result") -> None:
    for sentence in result.left_out:
        print_note(sentence)


def _front(result: "Result") -> list[str]:
    best = result.recommended
    lines = ["  size  RMS error  formula (* recommended" + (")" if best == result.formula else ", > chosen)")]
    for entry in result.front:
        mark = {result.formula: ">", best: "*"}.get(entry.formula, " ")
        lines.append(f"{mark} {entry.size:>4}  {entry.error:>9.3g}  {entry.formula}")
    return [*lines, ""]


def print_lines(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)
