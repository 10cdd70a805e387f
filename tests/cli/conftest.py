import sys
from typing import NamedTuple

import pytest

from eqscout.cli import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, holding a table of kinetic energies."""
    rows = [f"{m},{v},{0.5 * m * v**2}" for m in (1.0, 2.5, 3.1, 4.7) for v in (0.3, 1.9, 2.2, 7.0)]
    (tmp_path / "energy.csv").write_text("\n".join(["[bold]m,v,energy", *rows]))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def eqscout(folder, capfd, monkeypatch):
    """Runs the command in this process."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        return Finished(main(arguments), *capfd.readouterr())

    yield run
    sys.modules.pop("lab", None)
