"""The formulas worth keeping, across restarts: the shortest descriptions, and the best of each size."""

import math
from collections.abc import Hashable, Iterable

from eqscout.search.fitter import Candidate

_LEADERS = 24
_BITS_PER_SIZE = 7


class Findings:
    def __init__(self, candidates: Iterable[Candidate] = ()) -> None:
        self.best: Candidate | None = None
        self._leaders: dict[Hashable, Candidate] = {}
        self._by_size: dict[int, Candidate] = {}
        self._cutoff = math.inf
        for candidate in candidates:
            self.add(candidate)

    def add(self, candidate: Candidate) -> bool:
        """True if its form is new among the leaders."""
        if not candidate.allowed:
            return False
        structure = candidate.structure
        size = int(structure.length / _BITS_PER_SIZE)
        if size not in self._by_size or candidate.bits < self._by_size[size].bits:
            self._by_size[size] = candidate
        known = self._leaders.get(structure.key)
        if candidate.bits < (known.bits if known else self._cutoff):
            self._leaders[structure.key] = candidate
            if len(self._leaders) > 2 * _LEADERS:
                kept = _by_bits(self._leaders.values())[:_LEADERS]
                self._leaders, self._cutoff = {leader.structure.key: leader for leader in kept}, kept[-1].bits
        if self.best is None or candidate.bits < self.best.bits:
            self.best = candidate
        return known is None and structure.key in self._leaders

    def ranked(self) -> list[Candidate]:
        leaders = _by_bits(self._leaders.values())[:_LEADERS]
        return _by_bits(
            {found.structure.key: found for found in [*self._by_size.values(), *leaders]}.values()
        )


def _by_bits(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.bits)
