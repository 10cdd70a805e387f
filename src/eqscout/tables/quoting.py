"""Check the quotation marks of long text without going through it line by line."""

from collections.abc import Iterable

import numpy as np

_QUOTE = ord('"')


def separators_between_cells(blocks: Iterable[bytes], separator: str) -> int | None:
    """Those outside quotation marks, in blocks of lines. None unless each mark ends a cell or is doubled."""
    borders = np.zeros(256, dtype=bool)
    borders[list(f'{separator}\r\n"'.encode())] = True
    count, is_open = 0, False
    for block in blocks:
        codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
        is_separator = codes == ord(separator)
        count += int(np.count_nonzero(is_separator))
        if is_open or _QUOTE in block:
            marks = np.flatnonzero(codes == _QUOTE)
            opening, closing = marks[int(is_open) :: 2], marks[1 - is_open :: 2]
            if not (borders[codes[opening - 1]].all() and borders[codes[closing + 1]].all()):
                return None
            marks_before = np.searchsorted(marks, np.flatnonzero(is_separator)) + is_open
            count -= int(np.count_nonzero(marks_before % 2))
            is_open ^= len(marks) % 2 == 1
    return None if is_open else count
