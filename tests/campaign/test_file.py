"""The campaign file: its format, its cache, and its faults."""

import copy
import io
import pickle
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from eqscout import Campaign, EqscoutError, InputError, StackGP, StorageError
from eqscout.benchmarks import durability

BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def sql(file, statement, *values):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(statement, values).fetchall()


def test_a_copy_of_the_idle_file_is_a_full_backup(confirmed, file, tmp_path):
    assert list(tmp_path.iterdir()) == [file]
    assert sql(file, "PRAGMA journal_mode") == [("delete",)]
    backup = Campaign.open(shutil.copy(file, tmp_path / "backup"))
    assert backup.result().to_dict() == confirmed.result().to_dict()
    assert backup.ask(2) == confirmed.ask(2)


def test_a_backup_may_be_put_back_under_an_open_campaign(campaign, file, answer):
    answer(campaign, 2)
    backup = file.read_bytes()
    third = answer(campaign, 2)[0]
    campaign.result()
    file.write_bytes(backup)
    assert campaign.ask() == [third]


def test_a_search_leaves_nothing_in_a_file_that_replaced_its_own(campaign, file, answer):
    answer(campaign, 2)
    backup = file.read_bytes()
    answer(campaign, 2)
    with pytest.raises(StorageError, match="was replaced"):
        Campaign.open(file, jobs=1, progress=lambda _: file.write_bytes(backup)).ask()
    assert file.read_bytes() == backup


def test_no_id_is_used_again_after_a_row_was_deleted_by_hand(campaign, file):
    campaign.ask(2)
    sql(file, "DELETE FROM log WHERE id = 1")
    assert Campaign.open(file).ask()[0].id == 3


def test_reopening_needs_no_search(confirmed, file):
    reports = []
    result = Campaign.open(file, progress=reports.append).result()
    assert (result.status, reports) == ("confirmed", [])


def _with_a_wild_program(data):
    with np.load(io.BytesIO(data)) as stored:
        arrays = dict(stored)
    for array in arrays.values():
        if array.dtype.names:
            array["left"] = 60_000
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: data[:-30], lambda data: pickle.dumps(print), _with_a_wild_program],
)
def test_the_cache_is_worked_out_again_from_the_log(confirmed, file, tmp_path, spoil):
    spoilt, reports = shutil.copy(file, tmp_path / "spoilt"), []
    for revision, data in sql(spoilt, "SELECT revision, data FROM cache"):
        sql(spoilt, "UPDATE cache SET data = ? WHERE revision = ?", spoil(data), revision)
    reopened = Campaign.open(spoilt, jobs=1, progress=reports.append)
    assert reopened.result().to_dict() == confirmed.result().to_dict()
    assert reports
    assert reopened.ask(2) == confirmed.ask(2)


def test_a_long_campaign_keeps_its_history_and_status_without_its_cache(confirmed, file, answer):
    for _ in range(14):
        answer(confirmed)
    before = confirmed.result()
    assert sql(file, "SELECT count(*) FROM cache") == [(2,)]
    sql(file, "UPDATE cache SET version = 'older'")
    after = Campaign.open(file, jobs=1).result()
    assert (after.status, after.to_dict()["history"]) == ("confirmed", before.to_dict()["history"])


def test_an_engines_settings_and_warm_state_are_kept(file, answer):
    settings = {"engine": StackGP(runs=np.int64(1), generations=8), "strategy": "paper", "seed": 5}
    unbroken = Campaign(BOX, operators=["add", "mul"], **settings)
    Campaign(BOX, file=file, operators=["add", "mul"], **settings)
    for batch in (4, 1, 1):
        asked = [answer(each, batch, lambda m, v: m**v) for each in (unbroken, Campaign.open(file))]
        assert asked[0] == asked[1]
    assert Campaign.open(file).result().to_dict() == unbroken.result().to_dict()


def test_a_campaign_can_be_handed_to_another_process(campaign, answer):
    in_memory = Campaign(BOX)
    for each in (campaign, in_memory):
        each.ask()
        pickle.loads(pickle.dumps(each)).tell(1, 2.0)
    assert (campaign.ids, in_memory.ids) == ([1], [])
    assert copy.deepcopy(in_memory).ask() == in_memory.ask()


def test_others_can_tell_and_ask_during_a_search(campaign, file, answer):
    answer(campaign, 4)
    [pending], meanwhile = campaign.ask_again(1), []

    def interfere(progress):
        if not meanwhile:
            meanwhile.extend(campaign.ask(2))
            campaign.tell(pending.id, failed=True)

    asked = Campaign.open(file, progress=interfere).ask(3)
    assert [each.id for each in (*meanwhile, *asked)] == [6, 7, 8, 9, 10]
    assert len({tuple(each.point.values()) for each in (*meanwhile, *asked)}) == 5


def test_kills_lose_nothing(tmp_path):
    score = durability.kills(tmp_path, 0, ["ask", "discover", *["tell"] * 4])
    assert score.passed, score
    assert score.figures["acknowledged"] > 6


def test_several_processes_ask_and_tell_at_once(tmp_path):
    score = durability.crowd(tmp_path, 0, processes=2, results=24)
    assert score.passed, score


def test_reopening_at_every_step_gives_the_same_points_under_noise(tmp_path):
    score = durability.reopening(tmp_path, 0, rounds=4)
    assert score.passed, score


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_text("m,v,E\n1,2,2\n" * 20), "not a campaign"),
        (lambda file: file.write_text(""), "is empty"),
        (lambda file: sql(file, "PRAGMA application_id = 7"), "not a campaign"),
        (lambda file: file.write_bytes(file.read_bytes()[:8192]), "cut short"),
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "cut short"),
        (lambda file: sql(file, "DROP TABLE settings"), "damaged"),
        (lambda file: sql(file, "UPDATE log SET point = '{' WHERE id = 1"), "entry 2 of its log"),
        (lambda file: sql(file, "UPDATE log SET action = 'measured', value = '1,5' WHERE id = 1"), "entry 2"),
        (lambda file: sql(file, "PRAGMA user_version = 2"), "newer version"),
        (lambda file: file.chmod(0o444), "read-only"),
    ],
)
def test_a_bad_file_is_named_and_left_as_it_was(campaign, file, spoil, message):
    campaign.ask()
    spoil(file)
    before = file.read_bytes()
    for use in (lambda opened: opened.tell(1, 2.0), Campaign.ask):
        with pytest.raises(EqscoutError, match=message):
            use(Campaign.open(file))
    assert file.read_bytes() == before


def test_a_read_only_campaign_can_be_looked_at(campaign, file, answer):
    answer(campaign, 4)
    file.chmod(0o444)
    before = file.read_bytes()
    assert Campaign.open(file).result().formula
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("colour", '"red"'),
        ("knowledge", '{"symmetry": "even"}'),
        ("engine", '{"name": "auto", "settings": {"depth": 3}}'),
        ("strategy", '"bold"'),
    ],
)
def test_a_setting_from_a_later_version_stops_searches_but_not_results(campaign, file, name, value):
    campaign.ask()
    sql(file, "REPLACE INTO settings VALUES (1, ?, ?)", name, value)
    Campaign.open(file).tell(1, 2.0)
    for use in (Campaign.ask, Campaign.result):
        with pytest.raises(InputError, match="newer version"):
            use(Campaign.open(file))


@pytest.mark.parametrize("content", [None, b"x", b"my notes\n" * 100])
def test_no_file_is_started_over(campaign, file, content):
    if content:
        file.write_bytes(content)
    before = file.read_bytes()
    with pytest.raises(InputError, match="already"):
        Campaign(BOX, file=file)
    assert file.read_bytes() == before


def test_a_missing_file_is_not_made_by_opening_it(file, tmp_path):
    with pytest.raises(InputError, match="no campaign file"):
        Campaign.open(file)
    with pytest.raises(InputError, match="folder does not exist"):
        Campaign(BOX, file=file / "inner")
    with pytest.raises(InputError, match="is a folder"):
        Campaign.open(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_loses_nothing(campaign, file, tmp_path):
    resource = pytest.importorskip("resource")
    campaign.ask(2)
    campaign.tell(1, 1.0)
    before, limits = file.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    attempts = {
        len(before): lambda: campaign.tell(2, 2.0, note="long " * 9000),
        100: lambda: Campaign(BOX, file=tmp_path / "new"),
    }
    for room, attempt in attempts.items():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(EqscoutError, match="disk is full"):
                attempt()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], before)
    campaign.tell(2, 2.0)
