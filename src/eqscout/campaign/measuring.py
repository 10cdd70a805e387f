"""Take measurements, one or several at a time, and write each one down the moment it arrives."""

import math
import reprlib
import threading
from collections.abc import Callable, Iterable, Mapping
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias

from eqscout.campaign.campaign import Campaign
from eqscout.campaign.command import Command, RunFailed
from eqscout.campaign.log import Action, Proposal
from eqscout.campaign.telling import AlreadyToldError
from eqscout.design.values import real_number
from eqscout.errors import EqscoutError

if TYPE_CHECKING:
    import pandas as pd

Measure: TypeAlias = Callable[..., object]

_FAILURES_AT_THE_START, _FAILURES_LATER = 3, 5


class MeasurementError(EqscoutError):
    """The measuring function raised or returned something unusable, or the command keeps failing."""

    def __init__(self, message: str, points: "pd.DataFrame") -> None:
        super().__init__(message)
        self.points = points

    def __reduce__(self) -> tuple[type, tuple[str, "pd.DataFrame"]]:
        return type(self), (str(self), self.points)


class Bench:
    """With one place, the function runs in the caller's thread, as instruments' drivers often require."""

    def __init__(self, campaign: Campaign, measure: Measure, places: int) -> None:
        self.running: set[int] = set()
        self._campaign, self._measure, self._places = campaign, measure, places
        self._ended: SimpleQueue[tuple[int, BaseException | None]] = SimpleQueue()
        self._failures, self._tolerated = 0, _FAILURES_AT_THE_START

    @property
    def free(self) -> int:
        return self._places - len(self.running)

    def advance(self, proposals: Iterable[Proposal]) -> None:
        """Start these, and wait until at least one measurement has ended."""
        for proposal in proposals:
            if self._places == 1:
                return self._take(proposal)
            self.running.add(proposal.id)
            threading.Thread(target=self._take_aside, args=(proposal,), daemon=True).start()
        error = self._wait()
        while not error and not self._ended.empty():
            error = self._wait()
        if error:
            raise error
        return None

    def finish(self) -> None:
        """Wait for the measurements under way, which have been paid for."""
        try:
            while self.running:
                self._wait()
        finally:
            if self.running:
                self.abandon()

    def abandon(self) -> None:
        if isinstance(self._measure, Command):
            self._measure.stop()

    def _wait(self) -> BaseException | None:
        id, error = self._ended.get()
        self.running.discard(id)
        return error

    def _take_aside(self, proposal: Proposal) -> None:
        try:
            self._take(proposal)
        except BaseException as error:
            self._ended.put((proposal.id, error))
        else:
            self._ended.put((proposal.id, None))

    def _take(self, proposal: Proposal) -> None:
        try:
            returned = self._measure(**proposal.point)
        except RunFailed as failure:
            self._record(Action.FAILED, proposal, str(failure))
            self._failures += 1
            if self._failures >= self._tolerated:
                raise self._error(
                    proposal, f"{failure}\nThat is {self._failures} failures in a row."
                ) from failure
            return
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
            raise self._error(proposal, f"the measuring function raised {cause}") from error
        try:
            self._record(returned, proposal)
        except KeyboardInterrupt:
            # The measurement has been paid for, even if Ctrl-C came before it was written down.
            if proposal.id not in self._campaign.log().results:
                self._record(returned, proposal)
            raise
        self._failures, self._tolerated = 0, _FAILURES_LATER

    def _record(self, returned: object, proposal: Proposal, note: str | None = None) -> None:
        told = _as_told(returned)
        if told is None:
            shown = " ".join(reprlib.repr(returned).split())
            what = f"returned {shown}, which is not a real number (NaN marks a failed run)"
            raise self._error(proposal, f"the measuring function {what}")
        try:
            try:
                self._campaign.tell(proposal.id, **told, note=note)
            except AlreadyToldError:  # Another process took the same pending run.
                self._campaign.add({**proposal.point, **told.pop("at", {})}, **told, note=note)
        except EqscoutError as error:
            raise self._error(
                proposal, f"run {proposal.id} gave {returned}, which was not recorded. {error}"
            ) from error

    def _error(self, proposal: Proposal, what: str) -> MeasurementError:
        place = ", ".join(f"{name} = {value:.6g}" for name, value in proposal.point.items())
        return MeasurementError(f"At {place}, {what}", self._campaign.points)


def _as_told(returned: object) -> dict[str, Any] | None:
    """The arguments of `tell`, from a value, or a tuple of it, its error bar and the settings as read."""
    if isinstance(returned, str):
        return {str(returned): True} if returned in (Action.FAILED, Action.IMPOSSIBLE) else None
    parts = list(returned) if isinstance(returned, tuple) else [returned]
    at = {"at": parts.pop()} if len(parts) > 1 and isinstance(parts[-1], Mapping) else {}
    value = real_number(parts[0]) if len(parts) in (1, 2) else None
    if value is None:
        return None
    if not math.isfinite(value):
        return {"failed": True}
    return {"value": value, "error_bar": parts[1] if len(parts) == 2 else None, **at}
