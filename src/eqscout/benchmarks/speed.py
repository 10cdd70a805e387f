"""The trial of raw speed: candidates scored a second, beside the peers."""

from statistics import median

from eqscout.benchmarks import peers
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.records import Score, Settings
from eqscout.benchmarks.recovery import generators, timed_fit

REPEATS = 3
TIMES_PYOPERON = 2
TIMES_STACKGP_PACKAGE = 200


def race(law: Law, settings: Settings, seed: int) -> Score:
    assert settings.rows is not None
    assert settings.seconds is not None
    assert settings.operators is not None
    rates = []
    # The three take turns, so that a busy spell of the machine slows them alike.
    for repeat, rng in enumerate(generators(law.name, seed, REPEATS), start=seed * REPEATS):
        points, values = law.sample(settings.rows, rng)
        result, seconds = timed_fit(points, values, settings, repeat)
        task = (points, values, settings.operators, settings.seconds, repeat)
        rates.append((result.candidates / seconds, peers.pyoperon_rate(*task), peers.stackgp_rate(*task)))

    ours, pyoperon, package = map(median, zip(*rates, strict=True))
    passed = ours >= TIMES_PYOPERON * pyoperon and ours >= TIMES_STACKGP_PACKAGE * package
    figures = {
        "candidates_a_second": round(ours),
        "pyoperon_candidates_a_second": round(pyoperon),
        "stackgp_package_candidates_a_second": round(package),
        "times_pyoperon": ours / pyoperon,
        "times_stackgp_package": ours / package,
    }
    return Score(passed, "fast enough" if passed else "too slow", figures)
