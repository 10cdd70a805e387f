"""The table of suites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from eqscout.benchmarks import cores, gep_paper, measured, peers
from eqscout.benchmarks.constants import constants_cases
from eqscout.benchmarks.durability import durability_cases
from eqscout.benchmarks.evaluator import evaluator_cases
from eqscout.benchmarks.interfaces import interface_cases
from eqscout.benchmarks.laws import Law, catalogue
from eqscout.benchmarks.own_operator import own_operator_cases
from eqscout.benchmarks.records import Case, Figures, Run, Score, Settings
from eqscout.benchmarks.recovery import find_law
from eqscout.benchmarks.reporting import reporting_cases
from eqscout.benchmarks.reports.totals import gep_totals, law_totals, pass_totals, speed_totals
from eqscout.benchmarks.scale import scale_cases
from eqscout.benchmarks.speed import check_geppy_race, race, race_geppy
from eqscout.benchmarks.start_up import start_up_cases
from eqscout.benchmarks.time_to_answer import answer_totals, race_to_the_law
from eqscout.formula.operators import USUAL
from eqscout.search.problem import FITTED_ROWS
from eqscout.search.stackgp import StackGP

ABLATION_EQUATIONS = (1, 2, 3, 4, 10, 11, 12, 14, 15, 16, 23, 24, 32, 47, 60, 61)
# Laws that StackGP does not solve in seconds, so that no search ends early. They have 9, 4 and 5 variables.
SPEED_EQUATIONS = (5, 29, 44)
SPEED_ROWS = (24, 1000, 100_000)
# Problems of 200 rows that GEP does not solve exactly. The last has constants and more operators.
GEP_SPEED_PROBLEMS = ("Nguyen-4", "Nguyen-7", "Korns-12")

FIT = Settings("fit", noise=0.0, noise_kind="relative")
DISCOVER = replace(FIT, task="discover", strategy="auto", max_points=40, stop="confirmed")
STACKGP_PAPER = replace(
    DISCOVER,
    engine="stackgp",
    strategy="paper",
    operators=(*StackGP.default_operators, "sin", "cos"),
    max_points=100,
)


@dataclass(frozen=True)
class Suite:
    description: str
    settings: Settings
    cases: Callable[[], list[Case]]
    totals: Callable[[Sequence[Run], Settings], Figures] = law_totals
    check_needs: Callable[[Case, Settings], None] = lambda case, settings: None
    """Raises an InputError if a file or a package that the case needs is missing."""
    compared: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Settings that take several values. Each problem is run with every combination."""
    seeds: Sequence[int] = (0,)
    relevant: Callable[[Settings], Settings] = lambda settings: settings
    """Clears the settings that have no effect, so that changing them repeats no run."""


def _laws(
    trial: Callable[[Law, Settings, int], Score], *catalogues: str, numbers: Sequence[int] | None = None
) -> Callable[[], list[Case]]:
    """A case for each law of the catalogues, or for those with the given numbers in the StackGP paper."""
    return lambda: [
        Case(law.name, partial(trial, law), law.kind or name, law.held_out, law.paper_points, law.number)
        for name in catalogues
        for law in catalogue(name)
        if numbers is None or law.number in numbers
    ]


SUITES = {
    "feynman": Suite(
        "fit: the 100 Feynman equations",
        replace(FIT, rows=24, seconds=5),
        _laws(find_law, "feynman"),
    ),
    "feynman-bonus": Suite(
        "fit: the 20 bonus equations",
        replace(FIT, rows=24, seconds=5),
        _laws(find_law, "feynman-bonus"),
    ),
    "feynman-bonus-units": Suite(
        "fit: the 20 bonus equations, given the unit of each variable",
        replace(FIT, rows=24, seconds=5, units=True),
        _laws(find_law, "feynman-bonus"),
    ),
    "classic": Suite(
        "fit: the 51 Strogatz, Livermore, Jin and Constant problems",
        replace(FIT, rows=24, seconds=5),
        _laws(find_law, "strogatz", "livermore", "jin", "constant"),
    ),
    "textbook": Suite(
        "fit: 60 textbook laws with real constants",
        replace(FIT, rows=20, seconds=5),
        _laws(find_law, "textbook", "textbook-held-out"),
    ),
    "hard": Suite(
        "fit: 45 laws with many or repeated constants and parts",
        replace(FIT, rows=40, seconds=20),
        _laws(find_law, "hard", "hard-held-out"),
    ),
    "srsd": Suite(
        "fit: the 120 SRSD problems, with physical ranges and constants",
        replace(FIT, rows=200, seconds=20),
        _laws(find_law, "srsd"),
    ),
    "discover-feynman": Suite(
        "discover: the 100 Feynman equations",
        DISCOVER,
        _laws(find_law, "feynman"),
    ),
    "discover-textbook": Suite(
        "discover: the 60 textbook laws",
        DISCOVER,
        _laws(find_law, "textbook", "textbook-held-out"),
    ),
    "noisy-discover-feynman": Suite(
        "discover: the 100 Feynman equations, with 1% relative noise",
        replace(DISCOVER, noise=0.01, max_points=60),
        _laws(find_law, "feynman"),
    ),
    "noisy-discover-textbook": Suite(
        "discover: the 60 textbook laws, with 1% relative noise",
        replace(DISCOVER, noise=0.01, max_points=60),
        _laws(find_law, "textbook", "textbook-held-out"),
    ),
    "noisy-feynman": Suite(
        "fit: the 100 Feynman equations, with added noise of 1% of the target's RMS",
        replace(FIT, rows=1000, seconds=10, noise=0.01, noise_kind="added"),
        _laws(find_law, "feynman"),
    ),
    "very-noisy-feynman": Suite(
        "fit: the 100 Feynman equations, with added noise of 10% of the target's RMS",
        replace(FIT, rows=10_000, seconds=30, noise=0.1, noise_kind="added"),
        _laws(find_law, "feynman"),
    ),
    "traps": Suite(
        "discover and fit: 18 experiments that a short formula only resembles, with and without noise",
        replace(DISCOVER, max_points=60, rows=100, seconds=5),
        _laws(find_law, "traps"),
        compared={"task": ("discover", "fit"), "noise": (0.0, 0.01)},
    ),
    "outliers": Suite(
        "fit: the 60 textbook laws with one slipped decimal point, with and without noise",
        replace(DISCOVER, max_points=60, rows=40, seconds=5, slip=True),
        _laws(find_law, "textbook", "textbook-held-out"),
        compared={"task": ("fit",), "noise": (0.0, 0.01)},
    ),
    "point-choice": Suite(
        "discover: the error after exactly 20 points of the 60 textbook laws, with 1% relative noise",
        replace(DISCOVER, noise=0.01, max_points=20, stop="never"),
        _laws(find_law, "textbook", "textbook-held-out"),
    ),
    "ablation": Suite(
        "discover: the StackGP paper's 16 ablation equations, by its method",
        STACKGP_PAPER,
        _laws(find_law, "feynman", numbers=ABLATION_EQUATIONS),
    ),
    "stackgp-tables-2-4-5": Suite(
        "the StackGP paper's Tables 2, 4 and 5: the points that its method needs for 100 Feynman equations",
        replace(
            STACKGP_PAPER,
            stop="recovered",
            operators=(*StackGP.default_operators, "sin", "cos", "asin", "log", "tanh"),
        ),
        _laws(find_law, "feynman"),
    ),
    "stackgp-table-3": Suite(
        "the StackGP paper's Table 3: chosen against random points on 16 equations, 10 trials each",
        replace(STACKGP_PAPER, stop="recovered"),
        _laws(find_law, "feynman", numbers=ABLATION_EQUATIONS),
        compared={"strategy": ("paper", "random")},
        seeds=range(10),
    ),
    "sp-gep-table-1": Suite(
        "the SP-GEP paper's Table 1: its four engines and auto on 20 problems, 10 runs each",
        Settings(seconds=10, generations=10_000, selection="own"),
        partial(gep_paper.cases, gep_paper.solve),
        gep_totals,
        compared={"engine": ("gep", "sp-gep", "gep-adf", "sp-gep-adf", "auto")},
        seeds=range(10),
        relevant=gep_paper.relevant_settings,
    ),
    "gep-speed": Suite(
        "one full run of GEP on 200 rows, and its candidates a second beside geppy's",
        Settings(engine="gep", generations=10_000),
        partial(gep_paper.cases, race_geppy, GEP_SPEED_PROBLEMS),
        speed_totals,
        check_geppy_race,
    ),
    "measured": Suite(
        "fit: 12 measured tables, 4 of them beside pyoperon (needs --data)",
        Settings(seconds=10),
        measured.measured_cases,
        pass_totals,
        measured.check_needs,
    ),
    "durability": Suite(
        "campaign files: kills, 8 processes at once, and the times of commands (use --workers 1)",
        Settings(),
        durability_cases,
        pass_totals,
    ),
    "interfaces": Suite(
        "the estimator beside fit, the reader beside pandas, and predict beside NumPy (use --workers 1)",
        Settings(),
        interface_cases,
        pass_totals,
    ),
    "scale": Suite(
        "time and memory from 3 rows to 5 million, and from 1 column to 100 (use --workers 1)",
        Settings(),
        scale_cases,
        pass_totals,
    ),
    "report": Suite(
        "the time and size of a report, for 20 rows and for a million (use --workers 1)",
        Settings(),
        reporting_cases,
        pass_totals,
    ),
    "start-up": Suite(
        "--help, an easy fit and the first compilation, each as a whole process (use --workers 1)",
        Settings(),
        start_up_cases,
        pass_totals,
    ),
    "time-to-answer": Suite(
        "the time to find each Feynman equation, beside pyoperon",
        Settings(operators=peers.shared_with_pyoperon(USUAL), rows=24, seconds=5),
        _laws(race_to_the_law, "feynman"),
        answer_totals,
        lambda case, settings: peers.require_peers(["pyoperon"]),
    ),
    "cores": Suite(
        "a whole fit on two cores, and on two Dask workers, against one core (use --workers 1)",
        Settings(rows=40),
        cores.core_cases,
        speed_totals,
        cores.check_needs,
        compared={"engine": ("auto", "stackgp", "sp-gep")},
    ),
    "own-operator": Suite(
        "candidates a second with the user's own operator, beside the same function built in",
        Settings(rows=40),
        own_operator_cases,
        speed_totals,
    ),
    "speed": Suite(
        "candidates a second, beside pyoperon and the stackgp package",
        Settings(
            engine="stackgp",
            operators=peers.shared_with_pyoperon(StackGP.default_operators),
            rows=24,
            seconds=3,
        ),
        _laws(race, "feynman", numbers=SPEED_EQUATIONS),
        speed_totals,
        lambda case, settings: peers.require_peers(["pyoperon", "sklearn", "StackGP"]),
        compared={"rows": SPEED_ROWS},
    ),
    "evaluator": Suite(
        "the evaluator alone, beside pyoperon's and beside the processor's peak (use --workers 1)",
        Settings(rows=24),
        evaluator_cases,
        speed_totals,
        lambda case, settings: peers.require_peers(["pyoperon"]),
        compared={"rows": SPEED_ROWS},
    ),
    "constants": Suite(
        "the constant fitter alone, beside pyoperon's Levenberg-Marquardt (use --workers 1)",
        Settings(rows=24),
        constants_cases,
        speed_totals,
        lambda case, settings: peers.require_peers(["pyoperon"]),
        compared={"rows": (24, 1000, FITTED_ROWS)},
    ),
}
