"""The parts of a result, to and from values that strict JSON can hold.

Type hints alone say what is built from a file, and the file names no class, so reading it runs no code.
"""

import base64
import io
import math
import reprlib
import zipfile
from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.lists import from_lists, to_lists

_ARRAYS = dict[str, NDArray[Any]]
_UNPACKED_BYTES = 100_000_000


def to_plain(hint: Any, value: Any) -> Any:
    """NaN becomes None, and an infinity "inf" or "-inf"."""
    if hint == _ARRAYS:
        return _packed(value)
    if isinstance(value, Formula):
        return {"text": str(value), "tree": to_lists(value.root)}
    if isinstance(value, pd.DataFrame):
        return {
            "columns": list(value.columns),
            "index": to_plain(Any, value.index.name),
            "labels": to_plain(Any, [_label(label) for label in value.index.tolist()]),
            "rows": to_plain(Any, value.to_numpy()),
        }
    if is_dataclass(value):
        return {name: to_plain(kind, getattr(value, name)) for name, kind in _stored(type(value)).items()}
    if isinstance(value, np.ndarray | np.generic):
        is_finite = value.dtype.kind == "f" and np.isfinite(value).all()
        return value.tolist() if is_finite else to_plain(Any, value.tolist())
    if isinstance(value, dict):
        return {name: to_plain(Any, part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(Any, _label(part) if Hashable in get_args(hint) else part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return _label(value)


def from_plain(hint: Any, value: Any) -> Any:
    """Raises `ValueError`, `TypeError` or `KeyError` if the value is not of the kind that is hinted."""
    origin, kinds = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return from_plain(type(value) if type(value) in kinds else kinds[0], value)
    if hint == Floats:
        return np.array(_expected(list, value), dtype=np.float64)
    if hint == _ARRAYS:
        return _unpacked(value)
    if hint is Formula:
        return _formula(**value)
    if hint is pd.DataFrame:
        return _frame(**value)
    if hint is float:
        return math.nan if value is None else float(value)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = _stored(hint)
        return hint(**{name: from_plain(hints[name], part) for name, part in _expected(dict, value).items()})
    if origin is tuple:
        parts = kinds[:1] * len(_expected(list, value)) if kinds[-1] is ... else kinds
        return tuple(from_plain(*pair) for pair in zip(parts, _expected(list, value), strict=True))
    if origin is dict:
        return {name: from_plain(kinds[1], part) for name, part in _expected(dict, value).items()}
    if origin is Literal and value not in kinds:
        raise ValueError(f"{reprlib.repr(value)} is not one of {kinds}")
    return value if origin is Literal or hint is Any else _expected(hint, value)


def _stored(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {each.name: hints[each.name] for each in fields(kind) if each.metadata.get("stored", each.init)}


def _expected(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"found {reprlib.repr(value)} where a value of type {kind.__name__} belongs")
    return value


def _label(label: object) -> object:
    """A row may be labelled with anything, such as a date."""
    return label if isinstance(label, str | int | float | None) else str(label)


def _formula(text: str, tree: Any) -> Formula:
    """The text is for people. It would not give back the sign of each constant."""
    formula = Formula(from_lists(tree))
    if str(formula) != text and str(formula) != str(Formula.parse(text)):
        raise ValueError(f"the text {reprlib.repr(text)} differs from its tree")
    return formula


def _frame(columns: Any, index: Any, labels: Any, rows: Any) -> pd.DataFrame:
    names = list(from_plain(tuple[str, ...], columns))
    numbers = from_plain(Floats, rows).reshape(len(labels), len(names))
    return pd.DataFrame(numbers, pd.Index(from_plain(tuple[Hashable, ...], labels), name=index), names)


def _packed(arrays: dict[str, Any]) -> str | None:
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return base64.b64encode(stream.getvalue()).decode() if arrays else None


def _unpacked(text: str | None) -> dict[str, NDArray[Any]]:
    if text is None:
        return {}
    stream = io.BytesIO(base64.b64decode(text))
    with zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > _UNPACKED_BYTES:
            raise ValueError("its packed arrays are too large")
    stream.seek(0)
    with np.load(stream, allow_pickle=False) as arrays:
        return {name: _expected(np.ndarray, array) for name, array in arrays.items()}
