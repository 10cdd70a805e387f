"""The disk cache, with a small package of kernels and real processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import eqscout

CALLEE = "from eqscout.kernels.jit import subroutine\n@subroutine\ndef inner():\n    return {}\n"
CALLER = (
    "from eqscout.kernels.jit import kernel\nfrom eqscout.kernels.callee import inner\n"
    "@kernel\ndef outer():\n    return inner()\n"
)
REPORT = "from eqscout.kernels.caller import outer; print(outer(), len(outer.stats.cache_hits))"


class Installation:
    def __init__(self, folder):
        self.kernels, self.home = folder / "eqscout" / "kernels", folder / "home"
        self.kernels.mkdir(parents=True)
        shutil.copy(Path(eqscout.__file__).parent / "kernels" / "jit.py", self.kernels)
        (self.kernels.parent / "__init__.py").touch()
        (self.kernels / "caller.py").write_text(CALLER)
        self.edit(1)
        self.environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(self.home))
        self.environment |= {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": ""}

    def edit(self, value):
        (self.kernels / "callee.py").write_text(CALLEE.format(value))

    def start(self):
        pipe = subprocess.PIPE
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.Popen(command, env=self.environment, stdout=pipe, stderr=pipe, text=True)

    def run(self):
        """The kernel's value and whether it was loaded, then stderr."""
        return self.start().communicate()


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def test_two_first_runs_compile_once_and_editing_a_callee_invalidates_its_caller(installation):
    together = [installation.start(), installation.start()]
    (compiled, notice), (loaded, _) = sorted(process.communicate() for process in together)
    assert (compiled, loaded) == ("1 0\n", "1 1\n")
    assert notice.count("Compiling") == 1
    installation.edit(2)
    assert installation.run()[0] == "2 0\n"


def test_an_installation_that_cannot_be_written_uses_the_users_cache_and_mends_it(installation):
    (installation.kernels / "__pycache__").touch()  # Unlike permissions, this stops an administrator too.
    assert installation.run()[0] == "1 0\n"
    for file in installation.home.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert installation.run()[0] == "1 0\n"
    assert installation.run() == ("1 1\n", "")


def test_with_nowhere_to_write_it_compiles_and_says_how_to_keep_the_result(installation):
    (installation.kernels / "__pycache__").touch()
    installation.home.touch()
    output, notice = installation.run()
    assert output == "1 0\n"
    assert "NUMBA_CACHE_DIR" in notice
