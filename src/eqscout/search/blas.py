"""NumPy's linear algebra rounds differently on several threads, so a search keeps it to one everywhere."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_turn, _limit = threading.Lock(), ExitStack()
_users = 0


@contextmanager
def on_one_thread() -> Iterator[None]:
    """The limit holds for the whole process, so it is the last of several searches that lifts it."""
    global _users
    with _turn:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _turn:
            _users -= 1
            if not _users:
                _limit.close()
