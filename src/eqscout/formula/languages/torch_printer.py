"""SymPy's printer for PyTorch. It is kept apart, as importing it imports PyTorch, if that is installed."""

from typing import Any, ClassVar

from sympy.printing.pytorch import TorchPrinter

from eqscout.formula.export import Expression
from eqscout.formula.languages.printing import Faithful

TENSOR = "torch.as_tensor({}, dtype=torch.float64)"


class Torch(Faithful, TorchPrinter):  # type: ignore[misc]
    spellings: ClassVar = {
        "Pi": "torch.pi",
        "Exp1": "torch.e",
        "NaN": "torch.nan",
        "erfc": "torch.erfc({})",
        "Max": "torch.maximum({}, {})",
        "Min": "torch.minimum({}, {})",
        "Heaviside": "({} >= 0).double()",  # torch.heaviside has no gradient.
    }

    def _print(self, expression: Expression, **settings: Any) -> str:
        """PyTorch's functions refuse plain numbers, so a function of numbers is worked out here."""
        if expression.is_number and expression.args and not (expression.is_Add or expression.is_Mul):
            value = complex(expression.doit())
            return "torch.nan" if value.imag else f"({self._print_Float(value.real)})"
        return super()._print(expression, **settings)

    def _argument(self, expression: Expression) -> str:
        text = self._print(expression)
        return TENSOR.format(text) if expression.is_number else text

    def _print_Pow(self, power: Expression, rational: bool = False) -> str:
        return str(self._hprint_Pow(power, rational=rational, sqrt="torch.sqrt"))
