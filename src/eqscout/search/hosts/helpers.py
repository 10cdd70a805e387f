"""Helper processes on this machine, for islands that hold the GIL. Later searches use them again.

They are plain subprocesses, since `multiprocessing` runs the user's script again, is refused inside a daemon
process, and lets Ctrl-C through to a child that is still starting.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections import defaultdict, deque
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from eqscout.search.hosts.host import LostError, Order, Reply, Resident, Seat, timed

IDLE_SECONDS = 60.0
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class Helper:
    """Its process starts with the first order, and ends when it has been idle for a while."""

    threads = 1

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn, self._keys, self._vacated = threading.Lock(), count(), deque[int]()
        self._timer = threading.Timer(0, self.close)

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def seat(self) -> Seat:
        key = next(self._keys)

        def give(order: Order) -> Reply:
            with self._turn:
                return self._exchange(key, order)

        weakref.finalize(give, self._vacated.append, key)
        return give

    def close(self) -> None:
        with self._turn:
            self._end()

    def _exchange(self, key: int, order: Order) -> Reply:
        self._timer.cancel()
        vacated = [self._vacated.popleft() for _ in range(len(self._vacated))]
        try:
            process = self._process = self._process or _started()
            assert process.stdin
            assert process.stdout
            pickle.dump((key, order, vacated), process.stdin)
            process.stdin.flush()
            reply: Reply | None = pickle.load(process.stdout)
        except Exception:  # Unpickling what a failing process prints can raise anything.
            self._end()
            raise LostError from None
        self._timer = threading.Timer(IDLE_SECONDS, self.close)
        self._timer.daemon = True
        self._timer.start()
        if reply is None:
            raise LostError
        return reply

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def helpers(count: int) -> list[Helper]:
    # In a frozen program `sys.executable` is not Python.
    return [] if getattr(sys, "frozen", False) else [_helper(os.getpid(), place) for place in range(count)]


def has_helpers() -> bool:
    return any(helper.is_running for helper in helpers(1))


@cache
def _helper(owner: int, place: int) -> Helper:
    """By `owner`, so that a forked process does not use its parent's."""
    return Helper()


def _started() -> "subprocess.Popen[bytes]":
    """It has a process group of its own, which the terminal's Ctrl-C does not reach."""
    # A relative entry would follow the working folder, which may have changed since the imports, or be gone.
    folders, own = [str(entry) for entry in sys.path if os.path.isabs(entry)], str(Path(__file__).parents[3])
    search_path = os.pathsep.join(folders if own in folders else [own, *folders])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": search_path},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """A helper's whole life. An error ends it, and shows when the island is built again in the parent."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    residents: dict[int, Resident] = defaultdict(Resident)
    orders = SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    try:
        while True:
            key, order, vacated = orders.get()
            for each in vacated:
                residents.pop(each, None)
            reply = None
            with suppress(LostError):
                reply = timed(residents[key], order)
            pickle.dump(reply, replies)
            replies.flush()
    finally:
        os._exit(1)


def _listen(orders: "SimpleQueue[Any]") -> None:
    """The pipe closes when the parent ends, however it does, and that stops even a step in progress."""
    try:
        while True:
            orders.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
