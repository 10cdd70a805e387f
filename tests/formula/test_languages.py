"""Each export is run by its own interpreter, compiler or spreadsheet, and compared with `predict`."""

import ast
import csv
import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
import sympy

from eqscout import Formula, InputError
from eqscout.formula.nodes import Call, Integer, Real, Variable, walk
from eqscout.formula.operators import OPERATORS
from eqscout.formula.syntax import written_name

AWKWARD = [
    *[
        "E",
        "I",
        "N",
        "e",
        "pi",
        "gamma",
        "lambda",
        "exec",
        "flow rate",
        "flow_rate",
        "T (K)",
        "1/T",
        "µ",
        "μ",
    ],
    *["numpy", "constants", "double", "exp", "pow", "NAN", "M_PI", "温度", "=A1", "_"],
    *['"""\nraise SystemExit', "*/ ??/", "ends in \\"],
]
LOCAL_NAMES = ["a", "b", "constants", "CONSTANTS", "float", "abs"]
TRAPS = [
    *[
        "2.5",
        "pi/3",
        "sqrt(2)",
        "exp(1)*x",
        "x",
        "x - x",
        "sqrt(2*x)",
        "-x**2",
        "(-x)**2",
        "2**x**2",
        "x**(-1/3)",
    ],
    *["1/2*x", "x/(2.5*z)", "6.6e-34*x", "100000000000000000000000*sqrt(x)", "0.30000000000000004*x"],
    *["2.0*exp(-(t - 1.7e9)/3600.0)", "x*exp(t - 1.7e9)", "0.3*(t - 1.7e9)", "1.5*x - z/1.5"],
]


@pytest.fixture(scope="module")
def table(random_columns):
    rng = np.random.default_rng(2)
    columns = {name: rng.uniform(-0.9, 0.9, 8) for name in ["z", *AWKWARD]}
    return columns | random_columns | {"t": 1.7e9 + np.arange(8) / 4}


@pytest.fixture(scope="module")
def formulas(random_formulas, table):
    x, z = Variable("x"), Variable("z")
    pairs = [(z, x), (x, Real(0.3)), (Integer(1), z), (Call("sub", (z, z)), Integer(2))]
    operators = [
        Formula(Call(name, pair[: each.arity])) for name, each in OPERATORS.items() for pair in pairs
    ]
    weighted = " + ".join(f"{place + 2}*{written_name(name)}" for place, name in enumerate(AWKWARD))
    every = [*operators, *map(Formula.parse, [*TRAPS, weighted]), *random_formulas[:120]]
    return [formula for formula in dict.fromkeys(every) if defined_rows(formula, table).any()]


def defined_rows(formula, table):
    """Where a part has no value, SymPy may have cancelled it, and a spreadsheet shows an error."""
    sizes = np.abs([Formula(node).predict(table) for node in walk(formula.root)])
    is_rounding_error = (sizes > 1e-20) & (sizes < 1e-14)  # Such as tan(pi).
    return ((sizes < 1e100) & ~is_rounding_error).all(axis=0)


def check(formula, table, values, rtol=1e-9):
    rows, expected = defined_rows(formula, table), formula.predict(table)
    assert np.shape(values) == expected.shape, formula
    slack = rtol * np.abs(expected[rows]).max() or 1e-12
    np.testing.assert_allclose(np.asarray(values)[rows], expected[rows], rtol, slack, err_msg=str(formula))


def module(source, folder):
    (folder / "law.py").write_text(source, encoding="utf-8")
    return runpy.run_path(str(folder / "law.py"))


def inputs(formula):
    return list(dict.fromkeys(["z", *formula.variables]))


@pytest.mark.parametrize(
    "language", ["numpy", *(pytest.param(each, marks=pytest.mark.slow) for each in ("torch", "jax"))]
)
def test_python_functions(language, formulas, table, tmp_path):
    for formula in formulas:
        function = module(formula.export(language, variables=inputs(formula)), tmp_path)["formula"]
        with np.errstate(all="ignore"):
            check(formula, table, function(*(table[name].tolist() for name in inputs(formula))))


def test_sympy_source(formulas, table, tmp_path):
    for formula in formulas:
        expression = module(formula.export("sympy", name="law"), tmp_path)["law"]
        assert {symbol.name for symbol in expression.free_symbols} <= set(formula.variables)
        row = np.flatnonzero(defined_rows(formula, table))[-1]
        point = {name: table[name][row : row + 1] for name in inputs(formula)}
        value = expression.xreplace({sympy.Symbol(name): sympy.Float(x[0]) for name, x in point.items()})
        check(formula, point, [complex(value.doit()).real])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c(formulas, table, tmp_path):
    sources = (
        formula.export("c", variables=inputs(formula), name=f"f{n}") for n, formula in enumerate(formulas)
    )
    (tmp_path / "laws.c").write_text("".join(sources), encoding="utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wno-trigraphs", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "laws.c", "-o", "laws.so", "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "laws.so"))
    for number, formula in enumerate(formulas):
        function = getattr(library, f"f{number}")
        function.restype = ctypes.c_double
        rows = zip(*(map(ctypes.c_double, table[name]) for name in inputs(formula)), strict=True)
        check(formula, table, [function(*row) for row in rows])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_excel(formulas, table, tmp_path):
    book = openpyxl.Workbook()
    for row, values in enumerate(zip(*table.values(), strict=True), 1):
        cells = {name: f"{openpyxl.utils.get_column_letter(n)}{row}" for n, name in enumerate(table, 1)}
        book.active.append(
            [*values, *(each.export("excel", variables=table, cells=cells) for each in formulas)]
        )
        for cell in book.active[row]:
            cell.number_format = "0.00000000000000E+00"
    book.save(tmp_path / "laws.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "csv", "laws.xlsx"], cwd=tmp_path, check=True
    )
    columns = list(zip(*csv.reader((tmp_path / "laws.csv").read_text().splitlines()), strict=True))
    for formula, column in zip(formulas, columns[len(table) :], strict=True):
        check(formula, table, [np.nan if cell[0] in "#E" else float(cell) for cell in column])


@pytest.mark.slow
def test_constants_can_be_trained(tmp_path):
    import jax
    import torch

    formula, slopes = Formula.parse("-1.5*x**2 + 1.5 + 0.25*x"), [3.0, 2.0]
    constants = torch.tensor([-1.5, 0.25], requires_grad=True)
    module(formula.export("torch"), tmp_path)["formula"](2.0, constants).backward()
    assert constants.grad.tolist() == slopes
    function = jax.jit(module(formula.export("jax"), tmp_path)["formula"])
    assert jax.grad(function, 1)(2.0, np.array([-1.5, 0.25])).tolist() == slopes


@pytest.mark.parametrize("language", ["latex", "excel", "torch", "jax"])
def test_every_operator_is_written_in_the_languages_that_are_not_run_here(language):
    for name, operator in OPERATORS.items():
        source = Formula(Call(name, (Variable("a"), Variable("b"))[: operator.arity])).export(language)
        if language == "excel":
            tokens = openpyxl.formula.Tokenizer(source).items
            called = {token.value[:-1] for token in tokens if (token.type, token.subtype) == ("FUNC", "OPEN")}
            assert called <= openpyxl.utils.FORMULAE, source
        elif language != "latex":
            nodes = list(ast.walk(ast.parse(source)))
            assert {node.id for node in nodes if isinstance(node, ast.Name)} <= {language, *LOCAL_NAMES}, (
                source
            )


def test_excel_takes_cells_by_position_or_as_given():
    formula = Formula.parse("-v**2*`=m` + 6.6e-34")
    assert formula.export("excel", variables=["=m", "unused", "v"]) == "=(-(C2^2))*A2+6.6E-34"
    assert formula.export("Excel", cells={"v": "d7", "=m": "$B$1"}) == "=(-(D7^2))*$B$1+6.6E-34"


@pytest.mark.parametrize(
    ("language", "options", "message"),
    [
        ("pytorch", {}, "Did you mean 'torch'"),
        ("c", {"name": "f(); int g"}, "cannot name the function"),
        ("numpy", {"name": "lambda"}, "cannot name the function"),
        ("excel", {"name": "f"}, "A name goes with"),
        ("c", {"cells": {"x": "A1"}}, "Cells go with excel"),
        ("excel", {"cells": {"x": "A1+B1", "y": "B1"}}, "must be like C2"),
        ("excel", {"cells": {"x": "A1"}}, "Give a cell for 'y'"),
        ("c", {"variables": ["x"]}, "needs 'y'"),
    ],
)
def test_bad_options_are_refused(language, options, message):
    with pytest.raises(InputError, match=message):
        Formula.parse("x*y").export(language, **options)
