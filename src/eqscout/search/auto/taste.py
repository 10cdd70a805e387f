"""What one restart of growth prefers. Tastes differ, so that each kind of formula gets its turn."""

import math
from dataclasses import dataclass
from random import Random

from eqscout.search.fitter import Candidate

ROUGH = 1e-3


@dataclass(frozen=True)
class Taste:
    thrift: float = 0.18
    """Halvings of the error that one bit of structure must pay for."""
    sharpness: float = 1.0
    """The weight of the error. On many noisy rows a few per cent are a real gain."""
    most_constants: int = 9
    fits_everything: bool = False
    """Exact coefficients are fitted and counted like any other, as suits a law in real units."""
    expects_noise: bool = False

    @classmethod
    def drawn(cls, random: Random, rows: int, leaders: list[Candidate]) -> "Taste":
        sharpness, most = 1.0, random.choice((6, 7, cls.most_constants))
        if rough := bool(leaders) and leaders[0].error > ROUGH:
            sharpness = max(random.choice((0.0, 0.03, 0.08)) * rows, 1.0)
            most = max(most, leaders[0].structure.constants + 3 if sharpness > 3 else 0)
        return cls(random.choice((0.12, 0.25, 0.45)), sharpness, most, random.random() < 0.5, rough)

    def priority(self, error: float, bits: float) -> float:
        return self.sharpness * math.log2(error) + self.thrift * bits
