import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from eqscout.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "knowledge.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "example",
    re.findall(r"```(python|sh)\n([^`]*)```\n\n```text\n([^`]*)```", PAGE),
    ids=lambda each: each[0],
)
def test_an_example_prints_what_the_manual_says(example, capfd):
    language, code, printed = example
    if language == "python":
        exec(code, {})
    else:
        assert main(shlex.split(code)[1:]) == 0
    out = capfd.readouterr().out
    assert [line for line in printed.splitlines() if f"{line}\n" not in out] == []


def test_the_options_reach_the_search(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("shapes_of_mine.py").write_text("def held(x, K):\n    return x / (K + x)\n")
    Path("rates.csv").write_text("\n".join(["c,rate", *(f"{c},{2.6 * c / (1.7 + c)}" for c in range(1, 20))]))
    options = "--own-operator shapes_of_mine.py:held --template V*f(c) --guess 2*held(c,k) --loss relative"
    limits = "--max-size 12 --max-nesting 1 --never-inside held:exp,log"
    assert main(f"fit rates.csv --target rate {options} {limits} --report page.html --json".split()) == 0
    result = json.loads(capfd.readouterr().out)
    assert (result["named"]["V"]["value"], result["functions"]) == (2.6, {"f": "c/(1.7 + c)"})
    assert len(result["recipe"]["knowledge"]) == 7
    assert "f(c) = held(c, 1.7)" in Path("page.html").read_text(encoding="utf-8")
