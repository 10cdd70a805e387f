"""A process that uses a campaign file, and prints each step as JSON once the campaign has accepted it."""

import json
import sys
from typing import Any

import eqscout
from eqscout.campaign import Campaign

VARIABLES = {"m": (1, 5), "v": (0.1, 10, "log")}


def law(m: float, v: float) -> float:
    return 0.5 * m * v**2


def work(job: str, file: str, results: int) -> None:
    campaign = Campaign.open(file, jobs=1)
    _say(ready=True)
    if job == "discover":

        def told(now: "eqscout.Progress") -> None:
            if now.measurement:
                _say(point=now.measurement, value=now.value)

        eqscout.discover(
            law, campaign=file, max_points=results, stop_when_confirmed=False, jobs=1, progress=told
        )
        return
    for step in range(results):
        if job == "ask":
            [proposal] = campaign.ask()
            point = proposal.point
            _say(id=proposal.id, point=point)
            campaign.tell(proposal.id, law(**point))
        else:
            point = {"m": 1 + (len(campaign.ids) * 0.618) % 4, "v": 1.0 + step}
            campaign.add(point, law(**point))
        _say(point=point, value=law(**point))


def _say(**step: Any) -> None:
    print(json.dumps(step), flush=True)


if __name__ == "__main__":
    work(sys.argv[1], sys.argv[2], int(sys.argv[3]))
