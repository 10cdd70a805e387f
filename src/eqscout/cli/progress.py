"""Live progress on stderr: a line for each measurement and each new formula, and a spinner on a terminal."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from eqscout.api import Progress
from eqscout.cli.output import printable
from eqscout.formula import Formula
from eqscout.formula.numbers import rounded
from eqscout.formula.sensitivity import fitted_constants, with_constants


@contextmanager
def live_progress(*, with_formulas: bool = True) -> Iterator[Callable[[Progress], None]]:
    """Gives the `progress` callback for `fit` or `discover`."""
    console = Console(stderr=True)
    display = _Display(console, with_formulas)
    live = Live(display.spinner, console=console, transient=True, refresh_per_second=8)
    with live if console.is_interactive else nullcontext():
        yield display.update


class _Display:
    def __init__(self, console: Console, with_formulas: bool) -> None:
        self.spinner = Spinner("line", Text("Starting"))
        self._console, self._with_formulas = console, with_formulas
        self._formula: Formula | None = None
        self._notes: set[str] = set()

    def update(self, progress: Progress) -> None:
        if self._with_formulas and progress.formula is not None and progress.formula != self._formula:
            self._formula = progress.formula
            error = "" if progress.error is None else f"  (RMS error {progress.error:.3g})"
            self._print(f"     best so far: {progress.formula}{error}", "cyan")
        if progress.measurement is not None and progress.value is not None:
            settings = "  ".join(f"{name}={value:<9.5g}" for name, value in progress.measurement.items())
            outcome = f"{progress.value:.6g}" if math.isfinite(progress.value) else "failed"
            note = f" ({' '.join(progress.note.splitlines())})" if progress.note else ""
            self._print(f"{progress.points:>3}  {settings} -> {outcome}{note}")
        elif progress.note and progress.note not in self._notes:
            self._notes.add(progress.note)
            self._print(progress.note, "yellow")
        line = f"Searching: {progress.fraction:.0%}, {progress.candidates:,} formulas"
        if progress.leader and self._console.is_interactive:
            line += printable(f", best so far: {_briefly(progress.leader)}")
        self.spinner.update(text=Text(line))

    def _print(self, line: str, style: str = "") -> None:
        self._console.print(Text(printable(line), style), soft_wrap=True)


def _briefly(formula: Formula) -> Formula:
    sizes = map(abs, fitted_constants(formula))
    return Formula(with_constants(formula.root, {size: rounded(size, 4) for size in sizes}))
