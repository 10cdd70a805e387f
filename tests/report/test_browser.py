"""The pages in a real browser, wide and narrow. One run of Chromium measures them all."""

import json
import os
import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup

PAGES = ("noisy", "nine", "long", "awkward", "campaign")
WIDE, NARROW = 1280, 360

MEASURE = """
function measure(frame) {
  const view = frame.contentWindow, page = view.document, all = css => [...page.querySelectorAll(css)];
  all("details").forEach(each => each.open = true);
  const card = page.querySelector(".display").getBoundingClientRect();
  const pieces = all(".display math").map(each => each.getBoundingClientRect());
  const top = each => each.getBoundingClientRect().top;
  return {
    title: page.title,
    requests: view.performance.getEntriesByType("resource").map(each => each.name),
    addresses: all("[src], [href]").map(each => each.getAttribute("src") || each.getAttribute("href"))
      .map(address => address.slice(0, 5)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    formula_fits: pieces.every(each => each.width > 0 && each.left >= card.left && each.right <= card.right),
    lines: 1 + pieces.filter((each, i) => i && each.top >= pieces[i - 1].bottom).length,
    font: parseFloat(view.getComputedStyle(page.querySelector(".display math")).fontSize),
    stacked: all(".display mfrac").map(each => top(each.children[0]) < top(each.children[1])),
    plots: all("img").map(each => each.naturalWidth && each.width),
    plot_rows: new Set(all("#fit img").map(top)).size,
  };
}
onload = () => document.querySelector("output").textContent = JSON.stringify(
  Object.fromEntries([...document.querySelectorAll("iframe")].map(frame => [frame.id, measure(frame)])));
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory, request):
    chromium = shutil.which("chromium")
    if chromium is None:
        stop = pytest.fail if os.environ.get("EQSCOUT_REQUIRE_CHROMIUM") else pytest.skip
        stop("There is no `chromium` on PATH.")
    folder, given = tmp_path_factory.mktemp("pages"), request.getfixturevalue
    for name in PAGES:
        (given("start_campaign")() if name == "campaign" else given(name)).report(folder / f"{name}.html")
    frames = "".join(
        f'<iframe id="{name} {width}" src="{name}.html" width="{width}" height="800"></iframe>'
        for name in PAGES
        for width in (WIDE, NARROW)
    )
    (folder / "all.html").write_text(f"<!DOCTYPE html><output></output>{frames}<script>{MEASURE}</script>")
    quiet = "gpu quic background-networking component-update sync".split()  # noqa: SIM905
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files"]
    flags += [f"--user-data-dir={folder / 'profile'}", *(f"--disable-{each}" for each in quiet)]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, *flags, "--dump-dom", (folder / "all.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    return json.loads(BeautifulSoup(dom, "html.parser").output.get_text())


@pytest.mark.parametrize("width", [WIDE, NARROW])
@pytest.mark.parametrize("name", PAGES)
def test_the_page_fits_the_screen_and_asks_for_nothing(seen, name, width):
    page = seen[f"{name} {width}"]
    assert page["requests"] == []
    assert all(address.startswith(("data:", "#")) for address in page["addresses"])
    assert page["overflow"] == 0
    assert page["formula_fits"]
    assert page["font"] >= 12
    assert len(page["plots"]) >= 4
    assert min(page["plots"]) >= 280
    assert page["plot_rows"] == (1 if width == WIDE else 3)


def test_a_long_formula_is_typeset_and_broken_into_lines(seen):
    wide, narrow = seen[f"long {WIDE}"], seen[f"long {NARROW}"]
    assert seen[f"nine {WIDE}"]["lines"] == 1 < wide["lines"] < narrow["lines"]
    assert set(wide["stacked"]) == {True}


def test_a_name_runs_no_script(seen, awkward):
    assert seen[f"awkward {WIDE}"]["title"].startswith(awkward.target)
