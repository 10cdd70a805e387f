"""`eqscout predict`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqscout.cli import options
from eqscout.cli.output import print_json, print_note
from eqscout.cli.saved import check_outputs, read_result

if TYPE_CHECKING:
    import pandas as pd

    from eqscout.campaign import Result


def predict(
    saved: options.Saved,
    table: options.Table,
    size: options.Size = None,
    level: options.Level = 0.95,
    sheet: options.Worksheet = None,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write a .csv, .tsv or .xlsx file instead of stdout.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Add a saved formula's predictions, with intervals, to the rows of a table."""
    from eqscout.tables import read_table
    from eqscout.tables.reader import NOTES
    from eqscout.tables.writer import text_blocks, write_table

    check_outputs([out], [saved, table])
    result, rows = read_result(saved, size), read_table(table, sheet=sheet)
    inputs = _inputs(result, rows)
    predicted = result.predict(inputs, level)
    has_gap = inputs[list(result.formula.variables if result.formula else ())].isna().any(axis="columns")
    predicted = predicted.astype({"outside": object}).mask(has_gap, axis="index")
    notes = [*rows.attrs[NOTES], *_notes(predicted, has_gap)]
    for note in notes:
        print_note(note)
    if out or not as_json:
        added = predicted.assign(outside=predicted["outside"].map({True: "yes", False: "no"}))
        both = rows.join(added.rename(columns=lambda name: _unused(name, rows.columns)))
        if out:
            write_table(out, both)
            print_note(f"Wrote {out}.")
        else:
            sys.stdout.buffer.writelines(text_blocks(both))
    if as_json:
        finite = predicted.astype(object).where(
            predicted.notna() & ~predicted.isin([math.inf, -math.inf]), None
        )
        records = finite.rename_axis("row").reset_index().to_dict("records")
        heading = {"formula": str(result.formula), "target": result.target, "level": level, "notes": notes}
        print_json(heading | {"predictions": records})


def _inputs(result: "Result", rows: "pd.DataFrame") -> "pd.DataFrame":
    """An input that the formula does not use serves only to flag rows, so a faulty one is passed over."""
    import numpy as np
    import pandas as pd

    from eqscout.tables.kinds import Reading
    from eqscout.tables.names import match_name

    needed, columns = result.formula.variables if result.formula else (), {}
    others = set(result.points.columns)
    for name in result.variables:
        if column := match_name(name, [each for each in rows.columns if each == name or each not in others]):
            reading = Reading(column, rows[column])
            if name in needed:
                reading.check()
            if name in needed or np.isfinite(reading.values).all():
                columns[name] = reading.values
    return pd.DataFrame(columns, rows.index)


def _notes(predicted: "pd.DataFrame", has_gap: "pd.Series[bool]") -> list[str]:
    from eqscout.tables.usable import listed_rows

    is_finite = predicted["prediction"].abs() < math.inf
    cases = {
        "No prediction for {}: an input is missing.": has_gap,
        "The formula has no finite value for {}.": ~is_finite & ~has_gap,
        "Outside the measured region, where the intervals may be too narrow: {}.": predicted["outside"].eq(
            True
        ),
    }
    return [
        sentence.format(listed_rows(predicted.index[rows], len(predicted)))
        for sentence, rows in cases.items()
        if rows.any()
    ]


def _unused(name: str, taken: "pd.Index[str]") -> str:
    return _unused(f"{name}_", taken) if name in taken else name
