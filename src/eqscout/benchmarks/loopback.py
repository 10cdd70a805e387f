"""A real Dask scheduler and worker processes on 127.0.0.1, started as the manual starts them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from eqscout.errors import EqscoutError
from eqscout.search.hosts.helpers import ONE_THREAD

_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_SECONDS_TO_START = 60


class Loopback:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self._folder = cleanup, cleanup.enter_context(TemporaryDirectory())
        file = Path(self._folder, "scheduler.json")
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        self.address = _address_in(file)

    def add_worker(self, environment: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """It joins a moment later."""
        options = "--nthreads", "1", "--no-nanny", "--local-directory", self._folder
        return self._start("worker", self.address, *options, **environment or {})

    def _start(self, *arguments: str, **environment: str) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dask", *arguments, *_PRIVATE],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | environment,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


@contextmanager
def loopback() -> Iterator[Loopback]:
    with ExitStack() as cleanup:
        yield Loopback(cleanup)


def _address_in(file: Path) -> str:
    deadline = time.monotonic() + _SECONDS_TO_START
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError, ValueError):
            return str(json.loads(file.read_bytes())["address"])
        time.sleep(0.05)
    raise EqscoutError("`dask scheduler` did not start.")
