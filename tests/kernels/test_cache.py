import os
import shutil
import subprocess
import sys
from pathlib import Path

import eqscout

CALLEE = "from eqscout.kernels.jit import subroutine\n@subroutine\ndef inner():\n    return {}\n"
CALLER = (
    "from eqscout.kernels.jit import kernel\nfrom eqscout.kernels.callee import inner\n"
    "@kernel\ndef outer():\n    return inner()\n"
)
REPORT = "from eqscout.kernels.caller import outer; print(outer(), len(outer.stats.cache_hits))"


def test_editing_a_callee_invalidates_its_caller(tmp_path):
    shutil.copytree(
        Path(eqscout.__file__).parent, tmp_path / "eqscout", ignore=shutil.ignore_patterns("__pycache__")
    )
    kernels = tmp_path / "eqscout" / "kernels"
    (kernels / "caller.py").write_text(CALLER)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def result_and_cache_hits(value):
        (kernels / "callee.py").write_text(CALLEE.format(value))
        return subprocess.check_output(
            [sys.executable, "-B", "-c", REPORT], env=environment, text=True
        ).split()

    assert result_and_cache_hits(1) == ["1", "0"]
    assert result_and_cache_hits(1) == ["1", "1"]
    assert result_and_cache_hits(2) == ["2", "0"]
