import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eqscout
from eqscout import InputError
from eqscout.campaign import saving

SAMPLE = Path(__file__).parent / "samples" / "result-1.json"
QUICK = eqscout.Auto(work=0.1, islands=1)
NEW = pd.DataFrame({"T (K)": [2.0, 4.0, 50.0], "pi": [1.5, 3.0, 2.0]})


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 5, (2, 40))
    y = 7.3 * a / b - 2.6 + rng.normal(0, 0.05, 40)
    y[7] *= 10
    table = pd.DataFrame({"T (K)": a, "pi": b, "y": y, "dy": 0.05}, pd.date_range("2024-01-01", periods=40))
    return eqscout.fit(table, "y", error_bars="dy", engine=QUICK, seed=3, jobs=1)


def reloaded(result, folder):
    result.save(folder / "saved.json")
    return eqscout.load(folder / "saved.json")


def test_a_result_comes_back_whole(noisy, tmp_path):
    loaded = reloaded(noisy, tmp_path)
    assert loaded.to_dict() == noisy.to_dict()
    assert (loaded.formula, loaded.front, loaded.recipe) == (noisy.formula, noisy.front, noisy.recipe)
    assert loaded.suspects == ("2024-01-08 00:00:00",)
    assert repr(loaded) == repr(noisy)
    assert list(loaded.error_bars) == [0.05] * 40
    assert list(loaded.predict(NEW)["outside"]) == [False, False, True]
    for entry in noisy.front:
        pd.testing.assert_frame_equal(
            loaded.choose(entry.size).predict(NEW), noisy.choose(entry).predict(NEW)
        )
    assert pickle.loads(pickle.dumps(loaded)).to_dict() == reloaded(loaded, tmp_path).to_dict()


def test_the_recipe_repeats_the_run(noisy):
    recipe = noisy.recipe
    assert (recipe.call, recipe.version, recipe.error_bars) == ("fit", eqscout.__version__, "dy")
    again = eqscout.fit(
        noisy.points.assign(dy=noisy.error_bars),
        noisy.target,
        error_bars=recipe.error_bars,
        engine=eqscout.Auto(**recipe.engine_settings),
        operators=recipe.operators,
        seed=recipe.seed,
    )
    assert again.front == noisy.front


def test_a_member_of_the_front_has_its_own_uncertainty(noisy):
    level = noisy.choose(noisy.front[0])
    [constant] = level.constants
    assert (level.formula.variables, level.status) == ((), "unconfirmed")
    assert constant.error == pytest.approx(level.error / np.sqrt(38), rel=0.01)
    assert noisy.choose(noisy.formula.size) is noisy
    with pytest.raises(InputError, match=r"no formula of size 999\. Its sizes are: 1, "):
        noisy.choose(999)


def test_a_campaign_keeps_its_failures_goal_and_settings(tmp_path):
    values = iter([np.nan])
    result = eqscout.discover(lambda x: next(values, 2 * x), {"x": (1, 5)}, goal="max", max_points=7, jobs=1)
    loaded = reloaded(result, tmp_path)
    assert loaded.to_dict() == result.to_dict()
    assert (loaded.failed, loaded.recommendation.point) == (1, {"x": 5})
    assert (loaded.recipe.call, loaded.recipe.max_points, loaded.recipe.strategy) == ("discover", 7, "auto")
    empty = reloaded(eqscout.Campaign({"x": (1, 5)}, seed=4).result(), tmp_path)
    assert (empty.formula, len(empty.points), empty.recipe.call, empty.recipe.seed) == (
        None,
        0,
        "campaign",
        4,
    )


def test_a_long_table_is_sampled(noisy, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "SAVED_ROWS", 10)
    loaded = reloaded(noisy, tmp_path)
    assert (loaded.n_points, loaded.error, loaded.constants) == (40, noisy.error, noisy.constants)
    assert len(loaded.points) == len(loaded.error_bars) <= 11
    assert list(loaded.points.max()) == list(noisy.points.max())


def test_version_1_is_still_read():
    loaded = eqscout.load(SAMPLE)
    first = loaded.predict({"m": [3], "flow rate": [2]}).iloc[0]
    assert first["low"] < 7.3 * 3 / 2 < first["high"] < first["low"] + 0.2
    assert (loaded.recipe.engine, loaded.n_points, len(loaded.choose(1).constants)) == ("stackgp", 8, 1)


def test_a_failed_save_leaves_the_old_file(noisy, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "saved.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match=r"saved\.json': no space left"):
        noisy.save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "damaged or cut short"),
        (lambda text: "", "not a result"),
        (lambda text: "x,y\n1,2\n", "not a result"),
        (lambda text: '{"formula": "x"}', "not a result"),
        (lambda text: "[" * 100_000, "not a result"),
        (lambda text: "SQLite format 3\0", "it is a campaign"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*upgrade eqscout"),
        (lambda text: text.replace('"mul"', '"exec"'), "damaged .*exec"),
        (lambda text: text.replace('"text":"', '"text":"2*', 1), "differs from its tree"),
        (lambda text: text.replace('"spread":[', '"spread":[[1],', 1), "damaged"),
        (lambda text: text.replace('"genomes":"UEs', '"genomes":"'), "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(change(SAMPLE.read_text()))
    with pytest.raises(InputError, match=f"Cannot load .*bad.json': .*{message}"):
        eqscout.load(tmp_path / "bad.json")


@pytest.mark.parametrize("junk", [None, "word", [[]], {"a": 1}])
def test_junk_in_any_entry_is_refused_or_harmless(tmp_path, junk):
    record = json.loads(SAMPLE.read_text())
    for name in record:
        (tmp_path / "bad.json").write_text(json.dumps(record | {name: junk}))
        try:
            loaded = eqscout.load(tmp_path / "bad.json")
        except InputError:
            continue
        assert loaded.to_dict()["formula"] in repr(loaded)
