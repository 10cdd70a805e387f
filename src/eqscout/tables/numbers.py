"""Turn columns of text into numbers, without guessing what an ambiguous comma or point means."""

import pandas as pd

from eqscout.errors import InputError

NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"

_NUMBER_OR_INFINITY = rf"{NUMBER}|[-+]?(?:inf|Inf|INF|Infinity)"
_MAYBE_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def with_numbers(cells: pd.DataFrame, separator: str) -> pd.DataFrame:
    """The table with each column that holds only numbers and empty cells as float64."""
    columns = dict(cells.items())
    written = []
    for label, column in cells.items():
        if column.dtype.kind in "iuf":
            columns[label] = column.astype("float64")
            continue
        text = column.dropna().astype(str).str.strip()
        text = text[text != ""].str.replace("\N{MINUS SIGN}", "-")
        if text.str.fullmatch(_NUMBER_OR_INFINITY).all():
            written.append(text)
            columns[label] = text.str.replace(",", ".").map(float).astype("float64")
    _check_decimal_marks(written, separator)
    return pd.DataFrame(columns, index=cells.index)


def _check_decimal_marks(columns: list[pd.Series], separator: str) -> None:
    """Refuse `1,200` and `1.200` unless the rest of the table shows that the mark is a decimal one."""
    marked = {
        mark: [cells for column in columns if len(cells := column[column.str.contains(mark, regex=False)])]
        for mark in ",."
    }
    if all(marked.values()):
        doubtful = marked[","] + marked["."]
    else:
        # Files have semicolons because their decimal mark is the comma, so there the point is in doubt.
        unusual = marked["." if separator == ";" else ","]
        doubtful = [pd.concat(unusual)] if unusual else []
    for cells in doubtful:
        if cells.str.fullmatch(_MAYBE_THOUSANDS).all():
            raise InputError(
                f"{cells.iloc[0]!r} in row {cells.index[0]} could be a decimal or a number of thousands; "
                "save it with commas between cells, decimal points and no thousands separator"
            )
