"""A `Standing` as bytes: JSON and plain arrays in a zip. As a cache, it is absent if anything is amiss."""

import io
import json
import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints
from zipfile import BadZipFile

import numpy as np

from eqscout.campaign.standing import Standing
from eqscout.kernels.program import ARITY, MAX_LENGTH, PROGRAM, VARIABLE
from eqscout.search.pool import Pool


def to_bytes(standing: Standing) -> bytes:
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = value
            return {"array": name}
        if is_dataclass(value):
            return {type(value).__name__: [plain(getattr(value, f.name)) for f in fields(value) if f.init]}
        if isinstance(value, dict):
            return {"dict": [plain(pair) for pair in value.items()]}
        if isinstance(value, list | tuple):
            return {"list" if isinstance(value, list) else "tuple": list(map(plain, value))}
        return value.item() if isinstance(value, np.generic) else value

    text, data = json.dumps(plain(standing)), io.BytesIO()
    np.savez_compressed(data, standing=np.frombuffer(text.encode(), np.uint8), **arrays)
    return data.getvalue()


def from_bytes(data: bytes) -> Standing | None:
    def restored(tagged: dict[str, Any]) -> Any:
        [(tag, parts)] = tagged.items()
        if tag == "array":
            return arrays[parts]
        containers = {"dict": dict, "list": list, "tuple": tuple}
        return containers[tag](parts) if tag in containers else _kinds()[tag](*parts)

    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            standing = json.loads(arrays["standing"].tobytes(), object_hook=restored)
        return standing if isinstance(standing, Standing) and _is_sound(standing.outcome.pool) else None
    except (AttributeError, BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError, zlib.error):
        return None


@cache
def _kinds() -> dict[str, Any]:
    """The only classes that stored data can name: the dataclasses that a `Standing` is made of."""
    kinds: dict[str, Any] = {}
    hints: list[Any] = [Standing]
    while hints:
        hint = hints.pop()
        if isinstance(hint, type) and is_dataclass(hint) and hint.__name__ not in kinds:
            kinds[hint.__name__] = hint
            hints += get_type_hints(hint).values()
        hints += get_args(hint)
    return kinds


def _is_sound(pool: Pool) -> bool:
    """Compiled code checks no bounds, so a program that points outside itself must not reach it."""
    programs, places = pool.programs, np.arange(MAX_LENGTH)
    if programs.dtype != PROGRAM or programs.ndim != 1:
        return False
    codes, left, right, lengths = programs["code"], programs["left"], programs["right"], programs["length"]
    sound = np.where(
        codes < VARIABLE,
        np.maximum(left, right) < places,
        (codes < len(ARITY)) & ((codes != VARIABLE) | (left < len(pool.columns.spellings))),
    )
    return bool(np.all((lengths >= 1) & (lengths <= MAX_LENGTH)) and sound[places < lengths[:, None]].all())
