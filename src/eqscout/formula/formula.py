"""The immutable formula that every search returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from eqscout.arrays import Floats
from eqscout.formula.languages import export
from eqscout.formula.nodes import Node, Variable, walk
from eqscout.formula.parser import parse
from eqscout.formula.prediction import Table, predict
from eqscout.formula.printer import to_text


@dataclass(frozen=True, repr=False)
class Formula:
    """Arithmetic on named variables. `str()` gives text that `Formula.parse` reads back exactly."""

    root: Node

    @classmethod
    def parse(cls, text: str, variables: Iterable[str] | None = None) -> "Formula":
        """Read text such as `0.5*m*v**2`. It is never run as code.

        If `variables` is given, any other name is refused.
        """
        return cls(parse(text, variables))

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that the formula uses, in the order they first appear."""
        return tuple(dict.fromkeys(node.name for node in walk(self.root) if isinstance(node, Variable)))

    @property
    def size(self) -> int:
        """The number of variables, constants and operators in it."""
        return sum(1 for _ in walk(self.root))

    def predict(self, table: Table) -> Floats:
        """One value for each row of a DataFrame, an array, or a mapping from names to values.

        Columns are matched by name. A row outside the formula's domain gives NaN or an infinity.
        """
        return predict(self.root, self.variables, table)

    def to_sympy(self) -> Any:
        """The SymPy expression, with a plain `Symbol` for each variable."""
        from eqscout.formula.export import to_sympy

        return to_sympy(self.root)

    def to_latex(self) -> str:
        """LaTeX for mathematics mode, without the dollar signs."""
        from eqscout.formula.latex import to_latex

        return to_latex(self.root)

    def _repr_html_(self) -> str:
        from eqscout.formula.mathml import to_mathml

        return to_mathml(self.root)

    def export(
        self,
        language: str,
        *,
        variables: Iterable[str] | None = None,
        name: str | None = None,
        cells: Mapping[str, str] | None = None,
    ) -> str:
        """Source text for "numpy", "torch", "jax", "sympy", "c", "excel", "latex" or "text".

        A function is called `name`, or `formula`, and takes the `variables`: by default, those it uses. For
        Excel they are in A2, B2 and so on, unless `cells` gives the cell of each.
        """
        return export(self, language, variables, name, cells)

    def __str__(self) -> str:
        return to_text(self.root)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"
