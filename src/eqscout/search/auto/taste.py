"""What one restart of growth prefers. Tastes differ, so that each family of formulas gets its turn."""

import math
from dataclasses import dataclass, field
from random import Random

from eqscout.search.auto.tuning import T
from eqscout.search.fitter import Candidate

_DISLIKES = {"exp": (0, 0, -0.7, 3), "log": (0, 4), "sin": (0, 4), "pow": (0, 0, 2, 4)}
_ROUGH = 1e-3


@dataclass(frozen=True)
class Taste:
    thrift: float = 0.18 * T.thrift
    """Halvings of the error that one bit of structure must pay for."""
    sharpness: float = 1.0
    """The weight of the error. On many noisy rows a few per cent are a real gain."""
    dislikes: dict[str, float] = field(default_factory=dict)
    most_constants: int = T.maxk
    fits_everything: bool = False
    """Exact coefficients are fitted and counted like any other, as suits a law in real units."""

    @classmethod
    def drawn(cls, random: Random, rows: int, leaders: list[Candidate]) -> "Taste":
        dislikes = {name: T.dislike * random.choice(choices) for name, choices in _DISLIKES.items()}
        dislikes["cos"] = dislikes["sin"]
        sharpness, most = 1.0, random.choice((6, T.maxk, T.maxk))
        if leaders and leaders[0].error > _ROUGH:
            sharpness = max(random.choice((0.0, 0.03, 0.08)) * rows, 1.0)
            most = max(most, leaders[0].structure.constants + 3 if sharpness > 3 else 0)
        return cls(
            random.choice((0.12, 0.25, 0.45)) * T.thrift, sharpness, dislikes, most, random.random() < T.slots
        )

    def priority(self, error: float, bits: float, operators: frozenset[str]) -> float:
        dislike = sum([penalty for name, penalty in self.dislikes.items() if name in operators])
        return self.sharpness * math.log2(error) + self.thrift * bits + dislike
