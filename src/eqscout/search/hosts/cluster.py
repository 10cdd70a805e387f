"""A Dask cluster. Each task is pinned to a worker, so that a lost worker is ours to deal with."""

import pickle
import re
import reprlib
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from eqscout.build import build
from eqscout.errors import EqscoutError, InputError
from eqscout.search.hosts.host import Answer, LostError, Order, Reply, Resident, Seat, timed

if TYPE_CHECKING:
    from distributed import Client, Future

ClusterLike: TypeAlias = "Client | str | Cluster"

PATIENCE_SECONDS = 3.0
"""For a scheduler to answer, and then for its first worker to join."""
_LOOK_SECONDS = 0.5
_ADDRESS = re.compile(r"((tcp|tls|ws|wss)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})")


class Cluster:
    """A connection whose workers are known to have this same eqscout."""

    def __init__(self, given: "Client | str") -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("A cluster needs Dask. Install eqscout with the extra [cluster].") from None
        if isinstance(given, str):
            self.client = _connected(given)
            weakref.finalize(self, self.client.close)
        elif not isinstance(given, Client) or given.asynchronous:
            raise InputError(
                "cluster must be a blocking dask.distributed.Client, or a scheduler's address, "
                f"not {reprlib.repr(given)}."
            )
        elif given.status != "running":
            raise InputError("The Dask client is closed, or has lost its scheduler.")
        else:
            self.client = given
        self._known: dict[str, Worker] = {}
        self._faults: dict[str, str] = {}
        self._address = address_of(self.client)
        self.wait_for_workers()

    @classmethod
    def of(cls, given: "ClusterLike | None") -> "Cluster | None":
        return given if given is None or isinstance(given, Cluster) else cls(given)

    def workers(self) -> list["Worker"]:
        """Those that are alive now, and fit for work."""
        threads = _threads(self.client)
        if new := [address for address in threads if address not in self._known | self._faults]:
            with suppress(OSError, RuntimeError):
                for address, theirs in self.client.run(build, workers=new, on_error="return").items():
                    if theirs == build():
                        self._known[address] = Worker(self.client, address, threads[address])
                    elif not isinstance(theirs, OSError):  # which means that it has just died
                        self._faults[address] = f"has {theirs}" if isinstance(theirs, str) else "lacks it"
        return [self._known[address] for address in sorted(threads) if address in self._known]

    def wait_for_workers(self) -> None:
        """For a moment only, as for one that is starting. All that have joined must be fit for work."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self.workers() or self._faults):
            if time.monotonic() > deadline:
                raise EqscoutError(
                    f"The scheduler at {self._address} has no workers. "
                    "Start some with `dask worker`, or wait for those in a queue."
                )
            time.sleep(0.1)
        for address, fault in self._faults.items():
            raise EqscoutError(
                f"Every worker needs the same eqscout as this process, {build()}, and the one at {address} "
                f"{fault}. Install this one there, and start the worker again."
            )


class Worker:
    def __init__(self, client: "Client", address: str, threads: int) -> None:
        self._client, self.address, self.threads = client, address, threads

    def seat(self) -> Seat:
        """The resident is the result of a task, so Dask frees it when the seat goes, or the client does."""
        resident: list[Future] = []

        def give(order: Order) -> Reply:
            if not resident:
                resident.append(self._submit(Resident))
            reply: Reply = pickle.loads(self.call(_obey, resident[0], pickle.dumps(order)))
            return reply

        return give

    def call(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        future = self._submit(function, *arguments)
        while True:
            try:
                answer: Answer = future.result(_LOOK_SECONDS)
                return answer
            except TimeoutError:
                if self.address not in _threads(self._client):
                    raise LostError from None
            except (FutureCancelledError, KilledWorker, OSError):
                raise LostError from None

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> "Future":
        if self._client.status != "running":
            raise LostError
        future: Future = self._client.submit(function, *arguments, workers=[self.address], pure=False)
        return future


def address_of(given: Any) -> Any:
    """That of a client's scheduler. Anything else is left as it is."""
    if not hasattr(given, "scheduler"):
        return given
    return given.scheduler and given.scheduler.address


def _threads(client: "Client") -> dict[str, int]:
    """Of each living worker. There are none once the scheduler is gone."""
    with suppress(OSError, RuntimeError):
        if client.status == "running":
            return dict(client.nthreads())
    return {}


def _obey(resident: Resident, order: bytes) -> bytes:
    """As bytes both ways, or Dask would look through every formula for tasks, and make arrays read-only."""
    return pickle.dumps(timed(resident, pickle.loads(order)))


def _connected(address: str) -> "Client":
    from distributed import Client

    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts["port"]) < 2**16:
        raise InputError(f"A scheduler's address is like tcp://10.0.0.5:8786, not {reprlib.repr(address)}.")
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except OSError:
        raise EqscoutError(
            f"No Dask scheduler answers at {address}. Check that, and that `dask scheduler` is running."
        ) from None
