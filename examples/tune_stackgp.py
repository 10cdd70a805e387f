"""The loop tunes StackGP's own settings, as in section 3.3.5 of Haut, Banzhaf and Punch, "Active Learning
Improves Performance on Symbolic Regression Tasks in StackGP".

    python tune_stackgp.py --trials 40 --campaign tuning.eqs

One trial counts the points that StackGP needs to find a sample law with given settings. The outer campaign
fits a formula to those counts and measures the settings that it predicts to be best. The paper does not name
its sample problem, and also tunes the crossover method, of which eqscout has one.
"""

import argparse
import random
import statistics

import numpy as np

import eqscout

SETTINGS = {
    "mutation_rate": (10, 90, "int"),
    "crossover_rate": (5, 60, "int"),
    "spawn_rate": (5, 60, "int"),
    "elitism_rate": (1, 30, "int"),
    "tournament_size": (2, 20, "int"),
    "population_size": (50, 500, "step", 50),
    "selection_rate": (5, 50, "int"),
}
MIXTURE = "mutation_rate + crossover_rate + spawn_rate = 100"
SAMPLE_BOX = {"u": (1, 5), "v": (1, 5), "w": (1, 5)}


def sample_law(u, v, w):
    return u * v / (v + w)


def points_to_find(engine: eqscout.StackGP, seed: int, most_points: int) -> int:
    fresh = dict(zip(SAMPLE_BOX, np.random.default_rng(0).uniform(1, 5, (3, 100)), strict=True))
    campaign = eqscout.Campaign(SAMPLE_BOX, engine=engine, strategy="paper", seed=seed, jobs=1)
    for points in range(3, most_points):
        for proposal in campaign.ask(points - len(campaign.ids)):
            campaign.tell(proposal.id, sample_law(**proposal.point))
        if np.allclose(campaign.result().formula.predict(fresh), sample_law(**fresh), rtol=1e-8):
            return points
    return most_points


def main(arguments: list[str] | None = None) -> eqscout.Result:
    parser = argparse.ArgumentParser(description="Tune StackGP's settings with eqscout's own loop.")
    parser.add_argument("--trials", type=int, default=40, help="settings to try")
    parser.add_argument("--repeats", type=int, default=5, help="searches that each trial averages")
    parser.add_argument("--most-points", type=int, default=20, help="the count for a search that fails")
    parser.add_argument("--campaign", help="a file to save the trials in, and to resume from")
    options = parser.parse_args(arguments)
    seeds = random.Random(0)

    def trial(**settings: int) -> float:
        engine = eqscout.StackGP(**settings, runs=1, generations=20)
        mean = statistics.fmean(
            points_to_find(engine, seeds.randrange(2**32), options.most_points)
            for _ in range(options.repeats)
        )
        print(f"{mean:5.1f} points with {settings}")
        return mean

    result = eqscout.discover(
        trial,
        SETTINGS,
        constraints=[MIXTURE],
        target="points",
        goal="min",
        max_points=options.trials,
        campaign=options.campaign,
    )
    print(result)
    return result


if __name__ == "__main__":
    main()
