"""A formula as source text in other languages. Each writer is imported when it is first used."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from eqscout.errors import InputError, UnknownNameError

if TYPE_CHECKING:
    from eqscout.formula.formula import Formula

FUNCTION_LANGUAGES = ("sympy", "numpy", "torch", "jax", "c")
LANGUAGES = ("text", "latex", "excel", *FUNCTION_LANGUAGES)


def export(
    formula: "Formula",
    language: str,
    variables: Iterable[str] | None,
    name: str | None,
    cells: Mapping[str, str] | None,
) -> str:
    language = language.lower() if isinstance(language, str) else language
    if language not in LANGUAGES:
        raise UnknownNameError.among("language", language, LANGUAGES)
    if name is not None and language not in FUNCTION_LANGUAGES:
        raise InputError(f"A name goes with {', '.join(FUNCTION_LANGUAGES)} only, not with {language}.")
    if cells and language != "excel":
        raise InputError(f"Cells go with excel only, not with {language}.")
    inputs = _checked_inputs(formula, variables)
    if language in ("text", "latex"):
        return str(formula) if language == "text" else formula.to_latex()
    if language == "excel":
        from eqscout.formula.languages.excel import cells_of, to_excel

        return to_excel(formula.root, cells_of(formula, inputs, cells))
    from eqscout.formula.languages import c, python

    write = c.to_c if language == "c" else python.WRITERS[language]
    return write(formula, inputs, "formula" if name is None else name)


def _checked_inputs(formula: "Formula", variables: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(variables, str):
        raise InputError(f"variables must be a list of names, such as ['m', 'v'], not {variables!r}.")
    inputs = formula.variables if variables is None else tuple(dict.fromkeys(map(str, variables)))
    if missing := [each for each in formula.variables if each not in inputs]:
        raise InputError(f"The formula needs {', '.join(map(repr, missing))}, which variables lacks.")
    return inputs
