"""A long import lets gateways and commands in between its transactions, yet none sees a part."""

import json
import subprocess
import sys
from types import SimpleNamespace

import aiocoap
import pytest

from motekey.backup import archive
from motekey.backup.restore import restore
from motekey.cli import progress
from motekey.cli.main import run
from motekey.fleet import (
    audit,
    bulk,
    credentials,
    devices,
    editing,
    enrolment,
    keys,
    removal,
    rotation,
)
from motekey.fleet.suites import P256
from motekey.importing import fields
from motekey.importing.run import import_list
from motekey.store import reservation, schema
from motekey.store.database import StoreError
from motekey_common.errors import MotekeyError
from tests.gateway.initiator import Initiator
from tests.operator.lists import as_csv, faults, saved

COUNT = 6
TAGGED = fields.Defaults(P256, 0, extras=enrolment.Extras(("lot",)))
KILLED_AT = """
import os, sys
from motekey.cli import main, progress
from motekey.fleet import bulk
bulk.AT_ONCE, bulk.CHUNK, bulk.SLICE_S, progress.QUIET_S = 0, 2, 0, 0
progress._LOG_PERIOD_S = 0
progress._write = lambda text: "enrolling: 66%" in text and os.kill(os.getpid(), 9)
main.run(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    for name, value in {"AT_ONCE": 0, "CHUNK": 2, "SLICE_S": 0, "PAUSE_S": 0}.items():
        monkeypatch.setattr(bulk, name, value)


@pytest.fixture
def lot(any_site, cli):
    pairs = [credentials.generate(P256, f"n{number}") for number in range(COUNT)]
    rows = [[f"n{n}", pair.credential.encoded.hex()] for n, pair in enumerate(pairs)]
    path = saved(as_csv([["name", "credential"], *rows]))
    bad_rows = {}

    def imported(half_way=lambda: None, times=1):
        left = [half_way] * times

        def between(stage, done, _total):
            if (stage, done) == ("enrolling", 4) and left:
                left.pop()()

        try:
            return import_list(any_site.store, path, TAGGED, bad_rows.__setitem__, progress=between)
        finally:
            assert not left

    return SimpleNamespace(pairs=pairs, path=path, run=imported, bad_rows=bad_rows, site=any_site)


def names(site, tag=None):
    return [device.name for device in devices.listed(site.store, tag)]


def rows_in(site, table):
    with site.store.read() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def joins(site, pair):
    client = site.greet(Initiator(pair, site.gateway[0], 0))
    return site.ask(client.message_3_alone()).code == aiocoap.CHANGED


def test_the_site_works_meanwhile_and_sees_none_of_it(lot, cli):
    site = lot.site
    client = site.connect("old")

    def meanwhile():
        assert rows_in(site, "device_tags") == 4
        assert site.post(client, b"x", path="data") == aiocoap.CHANGED
        assert not joins(site, lot.pairs[0])
        assert names(site) == ["old"] and devices.count(site.store) == (1, 0)
        assert "no device" in cli.fails(1, "device", "revoke", "n0")
        assert "no device has the tag" in cli.fails(1, "device", "revoke", "--tag", "lot")
        assert cli.json("device", "import", lot.path, "--dry-run")["new"] == COUNT
        counts = archive.write(site.store, site.home.path / "backup")
        assert (counts["devices"], counts["device_tags"]) == (1, 0)
        cli.ok("device", "edit", "old", "--tag", "lot")
        assert devices.revoke_tagged(site.store, "lot") == 1
        site.connect("other")

    assert lot.run(meanwhile).new.total() == COUNT
    site.enrol("later")
    assert devices.count(site.store) == (COUNT + 3, 1)
    assert len(names(site, "lot")) == COUNT + 1
    assert joins(site, lot.pairs[0])
    assert rows_in(site, "devices") == COUNT + 3 and rows_in(site, "reservation") == 0


def test_every_way_to_select_hides_them(lot):
    def meanwhile():
        twin, tags = schema.devices.alias(), schema.device_tags
        with lot.site.store.read() as connection:
            for source in (twin, tags, schema.devices.outerjoin(tags), tags.alias("t")):
                assert connection.execute(source.select()).all() == []

    lot.run(meanwhile)


@pytest.mark.parametrize(
    ("way", "line"), [("name", 2), ("key", 2), ("rename", 2), ("new-key", 2), ("key", COUNT + 1)]
)
def test_a_device_that_comes_between_wins(lot, way, line):
    store, name, own = lot.site.store, f"n{line - 2}", lot.pairs[line - 2].credential
    lot.site.enrol("old")
    rivals = {
        "name": lambda: lot.site.enrol(name),
        "key": lambda: enrolment.enrol_credential(store, "rival", own, 0),
        "rename": lambda: editing.edit(store, "old", editing.Changes(name=name)),
        "new-key": lambda: enrolment.replace_credential(store, "old", own),
    }
    with pytest.raises(MotekeyError, match="Nothing was enrolled"):
        lot.run(rivals[way])
    assert list(lot.bad_rows) == [line]
    assert rows_in(lot.site, "devices") == len(names(lot.site)) == 1 + (way in ("name", "key"))


def test_one_of_its_own_devices_that_comes_between_is_skipped(lot):
    own = lot.pairs[0].credential
    outcome = lot.run(lambda: enrolment.enrol_credential(lot.site.store, "n0", own, 0))
    assert (outcome.new.total(), outcome.known, len(names(lot.site))) == (COUNT - 1, 1, COUNT)


def test_a_second_import_waits_and_takes_over_from_a_stalled_one(lot, monkeypatch):
    def impatient(stage, *_):
        if stage == "waiting for another import":
            assert rows_in(lot.site, "device_tags") == 4
            monkeypatch.setattr(reservation, "ABANDONED_AFTER_MS", 0)

    def second():
        monkeypatch.setattr(reservation, "ABANDONED_AFTER_MS", 3_600_000)
        assert import_list(lot.site.store, lot.path, TAGGED, print, progress=impatient).known == 0
        assert reservation.ABANDONED_AFTER_MS == 0

    assert lot.run(second).known == COUNT
    assert [entry.action for entry in audit.listed(lot.site.store)].count("import") == 1


def test_no_device_is_left_with_a_key_that_was_retired_meanwhile(lot, cli):
    store = lot.site.store

    def meanwhile():
        cli.ok("gateway", "rotate")
        rotation.retire(store, lot.site.gateway[0].kid)

    lot.run(meanwhile)
    assert {d.gateway_kid for d in devices.listed(store)} == {keys.current(store, P256, 0).kid}


def test_restores_make_it_start_again_and_at_last_give_up(lot):
    archive.write(lot.site.store, backup := lot.site.home.path / "backup")
    with pytest.raises(MotekeyError, match="Nothing was enrolled; try again"):
        lot.run(lambda: restore(lot.site.home, backup), times=3)
    assert rows_in(lot.site, "devices") == 0
    assert lot.run(lambda: restore(lot.site.home, backup)).new.total() == COUNT


@pytest.mark.parametrize("failure", [KeyboardInterrupt, StoreError])
def test_a_failure_leaves_no_row(lot, failure):
    def fail():
        raise failure

    with pytest.raises(failure):
        lot.run(fail)
    assert [rows_in(lot.site, t) for t in ("devices", "device_tags", "reservation")] == [0, 0, 0]


def test_what_a_killed_import_left_is_in_nobodys_way(lot, monkeypatch):
    command = [sys.executable, "-c", KILLED_AT, "device", "import", lot.path]
    assert subprocess.run(command, check=False).returncode == -9
    assert rows_in(lot.site, "devices") > 4 and names(lot.site) == []
    enrolment.enrol_credential(lot.site.store, "n1", lot.pairs[1].credential, 0)
    assert names(lot.site) == ["n1"]
    monkeypatch.setattr(reservation, "ABANDONED_AFTER_MS", 0)
    assert lot.run().new.total() == COUNT - 1
    assert rows_in(lot.site, "devices") == len(names(lot.site)) == COUNT


def test_a_device_that_is_enrolled_at_any_point_of_an_undoing_stays(lot):
    store, others = lot.site.store, []

    def between(stage, done, _total):
        if (stage, done) == ("enrolling", 4):
            raise KeyboardInterrupt
        if stage == "undoing":
            others.append(name := f"other{len(others)}")
            new = enrolment.NewDevice(name, credentials.generate(P256, name).credential, 0)
            with store.write() as connection:
                enrolment.insert_many(connection, [new])
            assert names(lot.site) == [name]
            removal.remove(store, name)

    with pytest.raises(KeyboardInterrupt):
        import_list(store, lot.path, TAGGED, print, progress=between)
    assert len(others) == 3


def test_both_points_with_one_x_are_one_key(site, cli, capsys):
    point = P256.curve.generate()[1]
    rows = [["a", point.hex()], ["b", credentials.negated_key(point).hex()]]
    assert list(faults(capsys, as_csv([["name", "public_key"], *rows]))) == [3]


def test_progress_stays_out_of_the_json(site, cli, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_S", 0)
    monkeypatch.setattr(progress, "_LOG_PERIOD_S", 0)
    rows = [[f"n{number}", P256.curve.generate()[1].hex()] for number in range(4)]
    assert run(["device", "import", str(saved(as_csv([["name", "pubkey"], *rows]))), "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["new"] == 4
    assert "checking rows: " in output.err and "enrolling: 50%\n" in output.err
