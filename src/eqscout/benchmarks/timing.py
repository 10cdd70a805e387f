"""Time short calls side by side."""

import math
import time
from collections.abc import Callable


def seconds_a_call(*calls: Callable[[], object], turns: int = 5, turn_seconds: float = 0.01) -> list[float]:
    """The CPU time of each call, in its best turn. They take turns, so a busy spell slows them alike."""
    counts = [math.ceil(turn_seconds / max(_seconds(call, 1), 1e-6)) for call in calls]
    rounds = [list(map(_seconds, calls, counts)) for _ in range(turns)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def _seconds(call: Callable[[], object], count: int) -> float:
    started = time.process_time()
    for _ in range(count):
        call()
    return (time.process_time() - started) / count
