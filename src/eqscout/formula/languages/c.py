"""A formula as a C99 function, which is also C++."""

import math
import re
from typing import Any, ClassVar

from sympy.printing.c import C99CodePrinter, known_functions_C99, reserved_words, reserved_words_c99

from eqscout.formula.export import Expression
from eqscout.formula.formula import Formula
from eqscout.formula.languages.identifiers import checked_function_name, identifiers, legend
from eqscout.formula.languages.printing import Faithful, renamed

_FUNCTIONS = [name for name in known_functions_C99.values() if isinstance(name, str)]
_OTHERS = "pow fabs cbrt sqrt asm typeof bool true false new class this delete and or not linux unix main"
_MACROS = r"(?:M|FP|MATH|HUGE)_[A-Z0-9_]*[A-Z0-9]|S?NAN|INFINITY|MAXFLOAT|math_errhandling"
_RESERVED = re.compile(
    "|".join([*reserved_words, *reserved_words_c99, *_FUNCTIONS, *_OTHERS.split(), _MACROS])
)


def to_c(formula: Formula, inputs: tuple[str, ...], name: str) -> str:
    words = identifiers(inputs, _RESERVED)
    expression = renamed(formula.root, words)
    used = {symbol.name for symbol in expression.free_symbols}
    parameters = ", ".join(f"double {word}" for word in words.values()) or "void"
    lines = [
        "#include <math.h>",
        "",
        *legend(words, "//"),
        f"double {checked_function_name(name, _RESERVED)}({parameters})",
        "{",
        *(f"    (void){word};" for word in words.values() if word not in used),
        f"    return {_Printer({'math_macros': {}})._print(expression)};",
        "}",
    ]
    return "\n".join(lines) + "\n"


class _Printer(Faithful, C99CodePrinter):  # type: ignore[misc]
    spellings: ClassVar = {
        "Pi": repr(math.pi),  # M_PI is not standard C.
        "Exp1": repr(math.e),
        "Heaviside": "(double)({} >= 0)",
        "sign": "(double)(({0} > 0) - ({0} < 0))",
    }

    def _print_Pow(self, power: Expression, **_: Any) -> str:
        """SymPy would call cbrt, which has a value where a power has none."""
        if power.exp.is_Rational and power.exp.q == 3:
            return f"pow({self._print(power.base)}, {self._print(power.exp)})"
        return str(super()._print_Pow(power))
