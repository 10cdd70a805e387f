"""The files that a result is saved to, and read from."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from eqscout.campaign.database import SQLITE_SIGNATURE
from eqscout.cli.output import print_note
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.campaign import Result


def save_wanted(path: Path | None, result: "Result") -> None:
    if path and result.formula is None and path.exists():
        print_note(f"There is no formula, so {path} is left as it was.")
    elif path:
        result.save(path)
        print_note(f"Wrote {path}.")


def check_outputs(outputs: Iterable[Path | None], sources: Iterable[Path | str | None]) -> None:
    """Refuse now what would fail after the search, or would replace a file that the command reads."""
    taken = [Path(source) for source in sources if source]
    for path in filter(None, outputs):
        from eqscout.tables.files import check_writable

        if str(path) == "-":
            raise InputError("Give the name of a file to write, not '-'.")
        if any(_is_same_file(path, other) for other in taken):
            raise InputError(
                f"That would replace {str(path)!r}, which this command uses. Choose another name."
            )
        check_writable(path)
        taken.append(path)


def for_each_target(path: Path | None, targets: Sequence[str]) -> list[Path | None]:
    """With several targets, `fit.json` stands for `fit-yield.json`, `fit-purity.json` and so on."""
    if path is None or len(targets) == 1:
        return [path] * len(targets)
    words = [re.sub(r"\W+", "-", target).strip("-") for target in targets]
    if len({word.casefold() for word in words if word}) < len(words):
        words = [f"{number}-{word}".strip("-") for number, word in enumerate(words, 1)]
    return [path.parent / f"{path.stem}-{word}{path.suffix}" for word in words]


def read_result(path: Path, size: int | None = None) -> "Result":
    """A saved result, or that of a campaign. `size` chooses a member of its front."""
    from eqscout.campaign import Campaign
    from eqscout.campaign.saving import load

    result: Result
    if is_campaign(path):
        from eqscout.cli.progress import live_progress

        with live_progress(with_formulas=False) as progress:
            result = Campaign.open(path, progress=progress).result()
    else:
        result = load(path)
    return result if size is None else result.choose(size)


def is_campaign(path: Path) -> bool:
    """False for a file that cannot be read, so that its reader can say why."""
    with suppress(OSError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    return False


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one.resolve() == other.resolve()
