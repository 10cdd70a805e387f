"""An instrument that is a program: it is run once for each point, with no shell."""

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import IO

from eqscout.campaign.log import Action
from eqscout.design.values import real_number
from eqscout.errors import EqscoutError, InputError

LONGEST_COMMAND = 100_000

_BYTES_READ = 65_536
_ERROR_LINES, _ERROR_LETTERS = 5, 600
_GRACE_SECONDS = 0.5
_TERMINATED = (-signal.SIGTERM, 128 + signal.SIGTERM)  # The second is how a shell says it.


class RunFailed(EqscoutError):
    """A measurement went wrong in a way that need not happen again. It is recorded as a failed run."""


class Command:
    """A measuring function that runs `text`, with each `{name}` replaced by that variable's setting.

    The last line that the program prints is its result: a value, a value and its error bar, `nan` for a
    point that has no value, or `impossible`. Before it come lines of `NAME=VALUE` for the recorded variables.
    """

    def __init__(
        self, text: str, settable: Iterable[str], recorded: Iterable[str] = (), timeout: float | None = None
    ) -> None:
        self._names, self._recorded = tuple(settable), tuple(recorded)
        self._timeout = None if timeout is None else real_number(timeout) or math.nan
        if self._timeout is not None and not 0 < self._timeout < math.inf:
            raise InputError(f"The time-out must be a positive, finite number of seconds, not {timeout!r}.")
        self._words = _words(text, self._names)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def __call__(self, /, **point: float) -> object:
        settings = [repr(point[name]) for name in self._names]
        words = [re.sub(r"\0(\d+)\0", lambda found: settings[int(found[1])], word) for word in self._words]
        # Files, unlike pipes, hold any amount and cannot be kept open by something that the program started.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            try:
                self._run(words, out, err)
                return self._reading(_last_lines(out))
            except RunFailed as failure:
                said = "\n".join((_last_lines(err) or _last_lines(out))[-_ERROR_LINES:])[-_ERROR_LETTERS:]
                raise RunFailed(f"{words[0]} {failure}" + (f": {said}" if said else "")) from None

    def stop(self) -> None:
        """End the programs that other threads are waiting for. Their runs stay pending."""
        with self._lock:
            self._stopped.set()
            running = list(self._running)
        _end(running)

    def _run(self, words: list[str], out: IO[bytes], err: IO[bytes]) -> None:
        with self._lock:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
            self._running.add(process)
        try:
            code = process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"ran past its time-out of {self._timeout:g} s") from None
        finally:
            if process.returncode is None:
                _end([process])
            with self._lock:
                self._running.discard(process)
        # A program that was told to end may exit with 0 and half a result. A scheduler tells it before us.
        if self._stopped.wait(_GRACE_SECONDS if code in _TERMINATED else 0):
            raise KeyboardInterrupt
        if code:
            raise RunFailed(f"exited with code {code}" if code > 0 else f"was ended by signal {-code}")

    def _reading(self, lines: list[str]) -> object:
        recorded: dict[str, str] = {}
        last = ""
        for line in lines:
            name, _, value = (part.strip() for part in line.rpartition("="))
            if name in self._recorded:
                recorded[name] = value
            else:
                last = line
        if last.casefold() in (Action.FAILED, Action.IMPOSSIBLE):
            return last.casefold()
        numbers = _numbers(last.split())
        if len(numbers) not in (1, 2):
            raise RunFailed("did not end its output with a number, or with a number and its error bar")
        return *numbers, *(
            [self._conditions(recorded)] if self._recorded and math.isfinite(numbers[0]) else []
        )

    def _conditions(self, printed: Mapping[str, str]) -> dict[str, float]:
        for name in self._recorded:
            if not _numbers([printed.get(name, "")]):
                raise RunFailed(f"did not print a line {name}=NUMBER")
        return {name: float(value) for name, value in printed.items()}


def _words(text: str, names: tuple[str, ...]) -> list[str]:
    """The command's words, with each placeholder as its variable's place between null characters."""
    if not isinstance(text, str) or "\0" in text:
        raise InputError(f"The command must be text, such as './measure {{m}} {{v}}', not {text!r}.")
    if len(text) > LONGEST_COMMAND:
        raise InputError(f"The command has {len(text):,} characters, and the limit is {LONGEST_COMMAND:,}.")
    unused = [name for name in names if f"{{{name}}}" not in text]
    for place, name in enumerate(names):  # First, because a name may have spaces or quotation marks in it.
        text = text.replace(f"{{{name}}}", f"\0{place}\0")
    if unused and (stray := re.search(r"\{[^\W\d][\w ]*\}", text)):
        raise InputError(f"The command has {stray[0]}, which is no variable, and lacks {{{unused[0]}}}.")
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if os.sep == "\\" else "\\"
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"The command cannot be split into words: {str(error).lower()}.") from None
    if not words or "\0" in words[0]:
        raise InputError("The command must begin with the program to run.")
    if not shutil.which(words[0]):
        if not os.path.isfile(words[0]):
            raise InputError(f"There is no program {words[0]!r}.")
        raise InputError(
            f"{words[0]!r} cannot be run. Make it executable and give its folder, as in ./measure, or put "
            "its interpreter before it, as in 'python measure.py'."
        )
    return words


def _numbers(words: list[str]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError:
        return []


def _last_lines(file: IO[bytes]) -> list[str]:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _BYTES_READ))
    return [line.strip() for line in file.read().decode("utf-8-sig", "replace").splitlines() if line.strip()]


def _end(processes: list["subprocess.Popen[bytes]"]) -> None:
    """End them and all that they started, with a moment to put an instrument in a safe state."""
    for force in (False, True):
        for process in processes:
            if sys.platform == "win32":
                subprocess.run(
                    ["taskkill", "/T", *["/F"] * force, "/PID", str(process.pid)], capture_output=True
                )
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL if force else signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            for process in processes:
                process.wait(_GRACE_SECONDS)
