import re
from pathlib import Path


def test_the_example_confirms_its_law(capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    exec(example, {})
    found, _, refitted = capsys.readouterr().out.splitlines()
    assert found.startswith("3.1e7*c**0.64*exp(-6215.0/T) confirmed")
    assert refitted == "3.1e7*c**0.64*exp(-6215.0/T)"
