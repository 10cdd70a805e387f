"""Remakes docs/report.png, which is parts of the report of a real run. It needs `chromium` on PATH."""

import math
import os
import random
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup
from PIL import Image

import eqscout

PLOTS = ("along T", "residuals", "placement")
noise = random.Random(0)


def measure(T, c):
    return 3.1e3 * math.exp(-2215 / T) * c**0.64 * noise.gauss(1, 0.02)


result = eqscout.discover(measure, {"T": (280, 420), "c": (0.1, 10, "log")}, target="rate", jobs=1)
print(result)

with TemporaryDirectory() as folder:
    file, shot = Path(folder, "report.html"), Path(folder, "shot.png")
    result.report(file)
    page = BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")
    formula, plots = page.select_one("#formula"), page.new_tag("div", attrs={"class": "plots"})
    plots.extend([page.find("img", alt=f"Plot: {name}") for name in PLOTS])
    formula.select_one(".text").replace_with(plots)
    page.main.clear()
    page.main.append(formula)
    file.write_text(str(page), encoding="utf-8")

    flags = [
        "--headless",
        "--hide-scrollbars",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += [f"--user-data-dir={folder}", "--window-size=1040,1000", "--force-device-scale-factor=1.5"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    subprocess.run(
        ["chromium", *flags, f"--screenshot={shot}", file.as_uri()], check=True, capture_output=True
    )
    image = Image.open(shot).convert("RGB")
    left, top, right, bottom = image.point(lambda level: 255 - level).getbbox()
    cropped = image.crop((left - 20, top - 20, right + 20, bottom + 20))
    cropped.quantize(256).save(Path(__file__).with_name("report.png"), optimize=True)
