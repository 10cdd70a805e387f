"""A space as plain data that JSON can hold."""

from collections.abc import Mapping, Sequence
from typing import Any

from eqscout.design.declarations import named_pairs, read_variable
from eqscout.design.variables import Listed, Range, Variable
from eqscout.errors import InputError

VERSION = 1


def encode(variables: Sequence[Variable], constraints: Sequence[str], pool: Any) -> dict[str, Any]:
    return {
        "version": VERSION,
        "variables": [{"name": variable.name, **_fields(variable)} for variable in variables],
        "constraints": list(constraints),
        "pool": None if pool is None else [list(row) for row in pool],
    }


def decode(data: Any) -> tuple[tuple[Variable, ...], list[str], tuple[tuple[float, ...], ...] | None]:
    try:
        if data["version"] > VERSION:
            raise InputError(
                f"The space has format version {data['version']}, and this eqscout reads up to {VERSION}. "
                "Upgrade eqscout."
            )
        pairs = named_pairs([(fields["name"], _declaration(fields)) for fields in data["variables"]])
        pool = None if data["pool"] is None else tuple(tuple(map(float, row)) for row in data["pool"])
        if pool == ():
            raise ValueError("its pool is empty")
        return tuple(read_variable(*pair) for pair in pairs), list(data["constraints"]), pool
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The stored space is damaged ({type(error).__name__}: {error}).") from None


def _fields(variable: Variable) -> dict[str, Any]:
    match variable:
        case Range(_, low, high, log, step):
            return {"kind": "range", "low": low, "high": high, "log": log, "step": step}
        case Listed(_, values):
            return {"kind": "listed", "values": list(values)}
    return {"kind": "recorded"}


def _declaration(fields: Mapping[str, Any]) -> Any:
    if fields["kind"] == "range":
        step = () if fields["step"] is None else ("step", fields["step"])
        return (fields["low"], fields["high"], "log" if fields["log"] else "linear", *step)
    return set(fields["values"]) if fields["kind"] == "listed" else fields["kind"]
