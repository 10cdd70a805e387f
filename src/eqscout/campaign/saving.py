"""A result as a file of versioned JSON."""

import json
import os
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from eqscout.campaign.database import SQLITE_SIGNATURE
from eqscout.campaign.goal_result import CampaignResult
from eqscout.campaign.plain import from_plain, to_plain
from eqscout.campaign.recipe import release
from eqscout.campaign.result import Result
from eqscout.errors import InputError
from eqscout.formula.sensitivity import fitted_constants
from eqscout.search.estimate import Estimate
from eqscout.search.problem import Problem
from eqscout.tables.files import write_file
from eqscout.tables.limits import MEGABYTE, check_size, read_within
from eqscout.tables.source import Source, naming

FORMAT, VERSION = "eqscout result", 1

SAVED_ROWS = 10_000
"""Of a longer table a sample is kept. Nothing that was worked out from the whole table changes."""
_SAVED_CELLS = 10_000_000
MOST_BYTES = 500 * MEGABYTE

_DAMAGE = (ArithmeticError, EOFError, LookupError, MemoryError, RecursionError, TypeError, ValueError)


def save(result: Result, path: Source) -> None:
    stored = replace(_with_fewer_rows(result), front_estimates=tuple(map(result.estimate_of, result.front)))
    record = {"format": FORMAT, "version": VERSION, "saved_by": release()} | to_plain(Result, stored)
    for estimate in record["front_estimates"]:
        del estimate["region"]  # They all have that of the recommended formula.
    lines = (
        f'"{name}": {json.dumps(value, separators=(",", ":"), allow_nan=False)}'
        for name, value in record.items()
    )
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    with naming("save", _checked(path)):
        check_size(len(content), MOST_BYTES, "would be")  # It could not be loaded again.
    write_file(path, content)


def load(path: Source) -> Result:
    """The result that `Result.save` or `--save` wrote. Nothing in the file is run as code."""
    with naming("load", _checked(path)):
        record = _record(path)
        writer = record.pop("saved_by", None)
        try:
            return _result(record)
        except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
            cause = f"the entry {error} is missing or unknown" if isinstance(error, KeyError) else error
            hint = "" if writer == release() else f", or it needs eqscout {writer!r}, which saved it"
            raise InputError(f"it is damaged ({cause}){hint}") from None


def _checked(path: Source) -> Source:
    if not isinstance(path, str | os.PathLike) or path == "-":
        raise InputError(f"A saved result needs the name of a file, not {path!r}.")
    return path


def _with_fewer_rows(result: Result) -> Result:
    """The extremes of each column, the suspects, and rows spread evenly over the order of the target."""
    points, target = result.points, result.target
    most = min(SAVED_ROWS, _SAVED_CELLS // len(points.columns))
    if len(points) <= most:
        return result
    table = Problem((), points.drop(columns=target).to_numpy(), points[target].to_numpy())
    rows = np.union1d(table.sampled_rows(most), np.flatnonzero(points.index.isin(result.suspects)))
    return replace(
        result,
        points=points.iloc[rows],
        error_bars=None if result.error_bars is None else result.error_bars[rows],
        weights=None if result.weights is None else result.weights[rows],
        unsaved_points=result.n_points - len(rows),
    )


def _record(path: Source) -> dict[str, Any]:
    with open(path, "rb") as file:
        check_size(os.fstat(file.fileno()).st_size, MOST_BYTES)
        data = read_within(file, MOST_BYTES)
    if data.startswith(SQLITE_SIGNATURE):
        raise InputError(
            "it is a campaign; open it with Campaign.open, or save its result with `status --save`"
        )
    try:
        # Parsing a long file is a slow way to learn that it is the wrong one.
        record = json.loads(data) if len(data) < 10 * MEGABYTE or FORMAT.encode() in data else None
    except (RecursionError, ValueError) as error:
        if FORMAT.encode() in data[:100]:
            raise InputError(f"it is damaged or cut short ({error})") from None
        record = None
    if not isinstance(record, dict) or record.pop("format", None) != FORMAT:
        raise InputError("it is not a result that was saved with --save or Result.save")
    if (version := record.pop("version", None)) != VERSION:
        if isinstance(version, int) and version > VERSION:
            raise InputError(
                f"its format has version {version}, and this eqscout reads {VERSION}; upgrade eqscout"
            )
        raise InputError("it is damaged (it has no known version)")
    return record


def _result(record: dict[str, Any]) -> Result:
    for estimate in record["front_estimates"]:
        estimate["region"] = record["estimate"]["region"]
    result: Result = from_plain(CampaignResult if "recommendation" in record else Result, record)
    points, estimates = result.points, result.front_estimates
    agrees = (
        result.target in points
        and points.columns.is_unique
        and set(result.suspects) <= set(points.index)
        and all(each is None or each.shape == (len(points),) for each in (result.error_bars, result.weights))
        and [each.formula for each in estimates] == [entry.formula for entry in result.front]
        and all(len(each.units) in (0, len(fitted_constants(each.formula))) for each in result.front)
        and result.formula == (result.estimate and result.estimate.formula)
        and (result.formula is None) == (result.error is None)
    )
    if not agrees:
        raise ValueError("its parts do not belong together")
    result = replace(
        result,
        estimate=result.estimate and _shaped(result.estimate),
        front_estimates=tuple(map(_shaped, estimates)),
    )
    # These read the recipe and every number that is shown, so no later use meets a fault in them.
    json.dumps(replace(result, points=points[:0]).to_dict(), allow_nan=False)
    return result


def _shaped(estimate: Estimate) -> Estimate:
    """Checks the sizes of its arrays. JSON has no way to write an empty matrix."""
    region, count, constants = estimate.region, len(estimate.names), len(fitted_constants(estimate.formula))
    spread = estimate.spread if constants else np.zeros((0, 0))
    shapes = {region.low.shape, region.high.shape, region.centre.shape}
    if (shapes, region.axes.shape, spread.ndim, len(spread)) != ({(count,)}, (count, count), 2, constants):
        raise ValueError("an array has the wrong size")
    if not estimate.freedom >= 0 or (region.holes is not None and region.holes.shape != (2, count)):
        raise ValueError("its uncertainty cannot be right")
    return replace(estimate, spread=spread)
