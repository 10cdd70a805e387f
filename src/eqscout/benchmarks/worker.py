"""The first thing that a worker process runs. It imports little, so that it takes effect at once."""

import os
import signal
import sys
from multiprocessing import parent_process
from threading import Thread

_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a peer prints must not get into the JSON on stdout.
    sys.stdout = sys.stderr
    Thread(target=_end_with_parent, daemon=True).start()


def peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / 1e6


def _end_with_parent() -> None:
    """A worker whose suite was killed would otherwise wait for work for ever."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
