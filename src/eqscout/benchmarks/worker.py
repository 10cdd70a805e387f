"""The first thing that a worker process runs. It imports little, so that it takes effect at once."""

import os
import signal
import sys
from multiprocessing import parent_process
from threading import Thread


def prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a peer prints must not get into the JSON on stdout.
    sys.stdout = sys.stderr
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose suite was killed would otherwise wait for work for ever."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
