"""A formula for one cell of a spreadsheet. SymPy has no printer for this.

Variables become cell references, so no name of a user's reaches the sheet.
"""

import re
from collections.abc import Mapping

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.formula import Formula
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.printer import real_text
from eqscout.formula.syntax import Binding

_CELL = re.compile(r"\$?[A-Z]{1,3}\$?[1-9][0-9]{0,6}")
_SUM, _PRODUCT, _POWER, _ATOM = Binding.SUM, Binding.PRODUCT, Binding.POWER, Binding.ATOM

# A template, how tightly it binds, and how tightly each argument must. A spreadsheet reads -A2^2 as (-A2)^2,
# and A2^B2^C2 from the left, so whatever is beside a sign or a ^ is an atom.
_INFIX = {
    "add": ("{}+{}", _SUM, (_SUM, _PRODUCT)),
    "sub": ("{}-{}", _SUM, (_SUM, _PRODUCT)),
    "mul": ("{}*{}", _PRODUCT, (_PRODUCT, _POWER)),
    "div": ("{}/{}", _PRODUCT, (_PRODUCT, _POWER)),
    "inv": ("1/{}", _PRODUCT, (_POWER,)),
    "pow": ("{}^{}", _POWER, (_ATOM, _ATOM)),
    "square": ("{}^2", _POWER, (_ATOM,)),
    "neg": ("-{}", _SUM, (_ATOM,)),
}
_OTHERWISE_NAMED = {"log": "LN({})", "step": "IF({}>=0,1,0)", "cbrt": "(SIGN({0})*ABS({0})^(1/3))"}


def cells_of(formula: Formula, inputs: tuple[str, ...], given: Mapping[str, str] | None) -> dict[str, str]:
    """The cell of each variable that is used. By default the inputs fill row 2, from column A on."""
    from openpyxl.utils import get_column_letter

    if not given:
        return {
            name: f"{get_column_letter(n)}2" for n, name in enumerate(inputs, 1) if name in formula.variables
        }
    for name, cell in given.items():
        if name not in inputs:
            raise UnknownNameError.among("variable", name, inputs)
        if not (isinstance(cell, str) and _CELL.fullmatch(cell.upper())):
            raise InputError(f"The cell of {name!r} must be like C2 or $C$2, not {cell!r}.")
    if missing := [name for name in formula.variables if name not in given]:
        raise InputError(f"Give a cell for {', '.join(map(repr, missing))} too.")
    return {name: given[name].upper() for name in formula.variables}


def to_excel(root: Node, cells: Mapping[str, str]) -> str:
    return "=" + _written(root, cells, _SUM)


def _written(node: Node, cells: Mapping[str, str], needed: Binding) -> str:
    binding = _ATOM
    match node:
        case Variable(name):
            text = cells[name]
        case Pi():
            text = "PI()"
        case Real(value) | Integer(value):
            text = real_text(value).removesuffix(".0").upper()
            binding = _PRODUCT if text.startswith("-") else _ATOM
        case Call(name, arguments) if name in _INFIX:
            template, binding, needs = _INFIX[name]
            text = template.format(
                *(_written(part, cells, need) for part, need in zip(arguments, needs, strict=True))
            )
        case Call(name, arguments):
            template = _OTHERWISE_NAMED.get(name, name.upper() + "({})")
            text = template.format(",".join(_written(part, cells, _SUM) for part in arguments))
    return text if binding >= needed else f"({text})"
