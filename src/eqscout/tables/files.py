"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eqscout.errors import InputError
from eqscout.tables.source import Source, naming


def write_file(path: Source, content: bytes | Iterable[bytes]) -> None:
    """A failure leaves the old file as it was."""
    with _drafting(path) as (draft, final):
        with open(draft, "wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        try:
            draft.replace(final)
        except PermissionError:
            raise InputError("permission denied; close it if it is open in a spreadsheet") from None


def check_writable(path: Source) -> None:
    """Refuse now what `write_file` would refuse after a long search."""
    with _drafting(path):
        pass


@contextmanager
def _drafting(path: Source) -> Iterator[tuple[Path, Path]]:
    with naming("write", path):
        final = Path(path).resolve()
        if final.exists() and not final.is_file():
            raise InputError("it is a directory" if final.is_dir() else "it is not an ordinary file")
        if final.exists() and not os.access(final, os.W_OK):
            raise InputError("it is read-only")
        draft = final.with_name(f".eqscout-{secrets.token_hex(8)}.tmp")
        draft.touch(exist_ok=False)
        try:
            yield draft, final
        finally:
            draft.unlink(missing_ok=True)
