"""The reference lacks nothing, and the examples of these pages run."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

import eqscout
from eqscout.cli import main
from eqscout.cli.app import app
from eqscout.formula.operators import OPERATORS

ROOT = Path(__file__).parents[1]
COMMANDS = typer.main.get_command(app).commands
INTERNAL = {
    "Result": {"of", "with_recipe", "checkpoint", "front_estimates", "fitted_on", "naming"},
    "Campaign": {"planner"},
    "Knowledge": {"checked", "operator_keys", "definitions"},
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def options_in(text):
    return set(re.findall(r"`(--?[a-z][a-z-]*)", text))


def run_examples(name):
    names = {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page(name), re.DOTALL):
        if language == "python":
            exec(block, names)
        else:
            for line in block.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line
    return names


@pytest.fixture
def planets(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "planets", tmp_path / "planets"))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_every_command_and_option(name):
    reference = page("usage.md")
    [row] = re.findall(rf"^\| `eqscout {name}\b.*\|(.*)\|$", reference, re.MULTILINE)
    options = {each.opts[0] for each in COMMANDS[name].params if each.opts[0][0] == "-"} - {"--json"}
    if name == "bench":
        assert options <= options_in(page("benchmarks.md"))
        return
    shared = options_in(reference.split("### What you already know")[1].split("###")[0])
    assert options - shared == options_in(row)
    assert options <= set(re.findall(r"^\| `(--?[a-z-]+)", reference, re.MULTILINE))


@pytest.mark.parametrize("name", eqscout.__all__)
def test_the_reference_has_every_public_name(name):
    reference, public = page("usage.md"), getattr(eqscout, name)
    if inspect.isfunction(public):
        [arguments] = re.findall(rf"^\| `{name}\((.*?)\)`", reference, re.MULTILINE)
        assert re.findall(r"\w+", arguments) == list(inspect.signature(public).parameters)
    else:
        assert re.search(rf"^\| [^|]*`{name}`", reference, re.MULTILINE)


@pytest.mark.parametrize("name", ["Result", "Formula", "Campaign", "Knowledge", "Progress"])
def test_the_reference_has_every_attribute(name):
    kind = getattr(eqscout, name)
    table = page("usage.md").split(f"| `{name}` | meaning |")[1].split("\n\n")[0]
    listed = re.findall(r"`\.(\w+)", "".join(row.split(" | ")[0] for row in table.splitlines()))
    public = {each for each in (*vars(kind), *inspect.get_annotations(kind)) if each[0] != "_"}
    assert set(listed) == public - INTERNAL.get(name, set())


def test_the_reference_has_every_operator_and_the_estimator_every_parameter():
    assert set(re.search(r"From `(add [a-z ]+)`", page("usage.md"))[1].split()) == set(OPERATORS)
    assert all(f"`{name}`" in page("estimator.md") for name in eqscout.SymbolicRegressor().get_params())


def test_the_planets_give_keplers_law_and_the_suns_mass(planets, capsys):
    assert run_examples("planets.md")["sun"] == pytest.approx(1.99e30, rel=0.01)
    assert re.search(r"^=0\.199\d*\*C2\^\(3/2\)$", capsys.readouterr().out, re.MULTILINE)
    [pluto] = eqscout.read_table("predicted.csv").to_dict("records")
    assert pluto["measurement_low"] < pluto["period (days)"] < pluto["measurement_high"]


def test_the_examples_of_saving(planets):
    assert run_examples("exporting.md")["simplest"].formula == eqscout.load("simplest.json").formula
    assert "double period(" in Path("period.c").read_text()
    assert eqscout.load("kepler.json").recipe.resumed


def test_the_examples_of_the_reference(planets):
    assert run_examples("usage.md")["refit"].formula == eqscout.load("law.json").formula


@pytest.mark.parametrize("name", ["estimator.md", "from-pysr.md"])
def test_the_examples_of_the_estimator(name):
    names = run_examples(name)
    assert names["model"].score(names["X"], names["y"]) == pytest.approx(1)


def test_the_example_on_noise_is_confirmed(capsys):
    result = run_examples("noise.md")["result"]
    assert (result.status, result.settled) == ("confirmed", True)
    assert capsys.readouterr().out.split()[-1] == "True"  # m = 30 is outside
