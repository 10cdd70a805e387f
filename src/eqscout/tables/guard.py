"""Keep text as text in a CSV file, where a spreadsheet would see a formula, a number or a date.

An apostrophe in front does it. The reader takes off exactly those that the writer would put on.
"""

import re

_FORMULA = r"""['"\s]*[-+=@]"""
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CONVERTED = rf"'*(?:[.,]?\d[-+\d.,:/%e ]*|true|false|(?:{_MONTH})[a-z]{{0,6}}[- ]?\d+)\Z"
# A spreadsheet that expects another separator starts a new cell in the middle of ours.
_START = rf"(\A|[;\t\n])%s(?={_FORMULA})|\A%s(?={_CONVERTED})"
_UNGUARDED = re.compile(_START.replace("%s", ""), re.IGNORECASE)
_GUARDED = re.compile(_START.replace("%s", "'"), re.IGNORECASE)


def guarded(text: str) -> str:
    return _UNGUARDED.sub(r"\1'", text)


def unguarded(text: str) -> str:
    return _GUARDED.sub(r"\1", text) if "'" in text else text
