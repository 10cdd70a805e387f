"""The typeset formula is read back as arithmetic, and must have the formula's values."""

from xml.etree import ElementTree

import numpy as np
import pytest

from eqscout import Formula

SIGNS = {"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "·": "*", "^": "**", "π": "pi", "ln": "log"}
LAYOUTS = {
    "mfrac": "(({})/({}))",
    "msup": "{}**({})",
    "msqrt": "sqrt({})",
    "msub": "{}{}",
    "msubsup": "{}{}**({})",
}
WIDE = " + ".join(f"{n}.25*a**{n}" for n in range(2, 9))


def read(element):
    parts = list(map(read, element))
    if element.tag in LAYOUTS:
        return LAYOUTS[element.tag].format(*parts)
    return "*" if element.tag == "mspace" else "".join(parts) or SIGNS.get(element.text, element.text)


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - x1) + -(a + b) - -x1",
        "-a**2 + (-a)**2 - (a*b)**3 + (a/b)**2 + (a**2)**b + x1**2",
        "a/(b/x1)/(-2)*(a - b)*-3",
        "1/a + 1/(a*b) + a**(-3/2) + 2**-a + sqrt(a)**3",
        "6.6e-4**a*1e-5/2.5e-7 - pi*log(a + b)*sin(-b)**2",
        f"({WIDE})/(b*({WIDE}))*x1",
        f"b/({WIDE})**2 - ({WIDE})",
        f"sqrt({WIDE})**b + b**({WIDE}) + exp(-({WIDE})/999)",
    ],
)
def test_the_typeset_formula_means_the_same(text):
    formula, table = Formula.parse(text), {"a": np.array([0.3, 0.7]), "b": 1.3, "x1": 2.9}
    markup = ElementTree.fromstring(f"<p>{formula._repr_html_().replace('<wbr>', '')}</p>")
    assert Formula.parse(read(markup)).predict(table) == pytest.approx(formula.predict(table), rel=1e-12)


def test_a_name_that_looks_like_arithmetic_is_bracketed():
    markup = ElementTree.fromstring(Formula.parse("`1/T`**2*`a-b`*theta")._repr_html_())
    assert read(markup) == "(1/T)**(2)*(a-b)*θ"
