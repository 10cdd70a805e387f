"""The table of suites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from eqscout.benchmarks import measured, peers
from eqscout.benchmarks.laws import Law, catalogue
from eqscout.benchmarks.records import Case, Figures, Run, Score, Settings
from eqscout.benchmarks.recovery import discover_law, fit_law
from eqscout.benchmarks.speed import race
from eqscout.benchmarks.totals import discover_totals, fit_totals, pass_totals, speed_totals
from eqscout.search.stackgp import StackGP

ABLATION_EQUATIONS = (1, 2, 3, 4, 10, 11, 12, 14, 15, 16, 23, 24, 32, 47, 60, 61)
# Laws that StackGP does not solve in seconds, so that no search ends early. They have 9, 4 and 5 variables.
SPEED_EQUATIONS = (5, 29, 44)


@dataclass(frozen=True)
class Suite:
    description: str
    settings: Settings
    cases: Callable[[], list[Case]]
    totals: Callable[[Sequence[Run], Settings], Figures]
    check_needs: Callable[[Case, Settings], None] = lambda case, settings: None
    """Raises an InputError if a file or a package that the case needs is missing."""


def _laws(
    trial: Callable[[Law, Settings, int], Score], *catalogues: str, numbers: Sequence[int] | None = None
) -> Callable[[], list[Case]]:
    """A case for each law of the catalogues, or for those with the given numbers in the StackGP paper."""
    return lambda: [
        Case(law.name, partial(trial, law), name, law.held_out, law.paper_points)
        for name in catalogues
        for law in catalogue(name)
        if numbers is None or law.number in numbers
    ]


SUITES = {
    "feynman": Suite(
        "fit: the 100 Feynman equations",
        Settings(rows=24, seconds=5),
        _laws(fit_law, "feynman"),
        fit_totals,
    ),
    "feynman-bonus": Suite(
        "fit: the 20 bonus equations",
        Settings(rows=24, seconds=5),
        _laws(fit_law, "feynman-bonus"),
        fit_totals,
    ),
    "classic": Suite(
        "fit: the 51 Strogatz, Livermore, Jin and Constant problems",
        Settings(rows=24, seconds=5),
        _laws(fit_law, "strogatz", "livermore", "jin", "constant"),
        fit_totals,
    ),
    "textbook": Suite(
        "fit: 60 textbook laws with real constants",
        Settings(rows=20, seconds=5),
        _laws(fit_law, "textbook", "textbook-held-out"),
        fit_totals,
    ),
    "hard": Suite(
        "fit: 45 laws with many or repeated constants and parts",
        Settings(rows=40, seconds=20),
        _laws(fit_law, "hard", "hard-held-out"),
        fit_totals,
    ),
    "srsd": Suite(
        "fit: the 120 SRSD problems, with physical ranges and constants",
        Settings(rows=200, seconds=20),
        _laws(fit_law, "srsd"),
        fit_totals,
    ),
    "discover-feynman": Suite(
        "discover: the 100 Feynman equations",
        Settings(strategy="auto", max_points=40),
        _laws(discover_law, "feynman"),
        discover_totals,
    ),
    "discover-textbook": Suite(
        "discover: the 60 textbook laws",
        Settings(strategy="auto", max_points=40),
        _laws(discover_law, "textbook", "textbook-held-out"),
        discover_totals,
    ),
    "ablation": Suite(
        "discover: the StackGP paper's 16 ablation equations, by its method",
        Settings("stackgp", "paper", operators=(*StackGP.default_operators, "sin", "cos"), max_points=100),
        _laws(discover_law, "feynman", numbers=ABLATION_EQUATIONS),
        discover_totals,
    ),
    "measured": Suite(
        "fit: 12 measured tables, 4 of them beside pyoperon (needs --data)",
        Settings(seconds=10),
        measured.measured_cases,
        pass_totals,
        measured.check_needs,
    ),
    "speed": Suite(
        "candidates a second, beside pyoperon and the stackgp package",
        Settings(
            "stackgp", operators=peers.shared_with_pyoperon(StackGP.default_operators), rows=24, seconds=3
        ),
        _laws(race, "feynman", numbers=SPEED_EQUATIONS),
        speed_totals,
        lambda case, settings: peers.require_peers(["pyoperon", "sklearn", "StackGP"]),
    ),
}
