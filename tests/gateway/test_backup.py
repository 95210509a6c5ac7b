"""Backups, and restoring them into a store that survives, went back in time, or is gone."""

import gzip
import shutil
from collections import Counter

import pytest
from aiocoap import BAD_REQUEST, CHANGED, UNAUTHORIZED
from sqlalchemy import select

from motekey.backup import archive
from motekey.backup.merge import Merge
from motekey.backup.restore import restore
from motekey.cli import progress
from motekey.cli.main import run
from motekey.fleet import (
    audit,
    commands,
    credentials,
    cursors,
    devices,
    enrolment,
    readings,
    removal,
    renewal,
    rotation,
    sessions,
)
from motekey.fleet.suites import P256
from motekey.home import Home
from motekey.store import schema
from tests.gateway.initiator import Initiator, uplink
from tests.gateway.site import on_both_databases


def busy(site):
    client = site.connect()
    site.post(client, uplink(0, count=3))
    for _ in range(2):
        site.post(client, b"twin", path="data")
    site.enrol('"é", other')
    return client


def contents(store):
    names = [(d.name, d.credential, d.revoked, d.gateway_kid) for d in devices.listed(store)]
    return names, sorted(map(repr, readings.listed(store))), renewal.policy(store)


def backup(site, name="backup"):
    archive.write(site.store, path := site.home.path.with_name(name))
    return path


def snapshot(site):
    """Gives the function that rolls the store back to now."""
    site.store.close()
    state = site.store.backend.path.read_bytes()

    def roll_back():
        site.store.close()
        site.store.backend.path.write_bytes(state)
        site.restart()

    return roll_back


def test_every_table_is_backed_up_or_left_out_on_purpose():
    left_out = set(schema.metadata.tables) - {table.name for table in archive.TABLES}
    assert left_out == {
        "reservation",
        "site",
        "sessions",
        "refusals",
        "transfer_blocks",
        "id_leases",
        "superseded_sessions",
        "clone_signs",
        "duties",
        "told",
        "broker_commands",
    }


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_site_comes_back_from_nothing_on_either_database(
    any_site, target, request, tmp_path, capsys, clock, monkeypatch
):
    monkeypatch.setattr(archive, "_CHUNK_ROWS", 2)
    site, client = any_site, busy(any_site)
    renewal.change(site.store, messages=77)
    cursors.advance(site.store, "mqtt", 1000)
    commands.queue(site.store, "node", b"open the valve")
    [offered_later] = rotation.rotate(site.store, method=0)
    path, before, entries = backup(site), contents(site.store), audit.listed(site.store)
    lost = commands.queue(site.store, "node", b"")
    site.send(after_backup := client.request(uplink(3)))
    site.store.close()

    arguments = ["restore", path, "--master-key", site.home.path / "master.key"]
    if target == "postgresql":
        arguments += ["--database", request.getfixturevalue("postgres").new_database()]
    site.home = Home(tmp_path / "new")
    assert run(list(map(str, [*arguments, "--home", site.home.path]))) == 0
    said = capsys.readouterr()
    assert "2 devices and 5 readings" in said.out and "no store survived" in said.err

    site.restart()
    assert contents(site.store) == before
    assert audit.listed(site.store)[:-1] == entries
    assert rotation.needing(site.store, offered_later.kid) == ['"é", other', "node"]
    assert site.ask(after_backup).code == UNAUTHORIZED
    assert commands.queue(site.store, "node", b"").id > lost.id
    assert [c.state for c in commands.listed(site.store, "node")] == ["cancelled", "queued"]
    again = site.connect()
    assert again.c_r != client.c_r
    assert site.post(again, uplink(2, count=2)) == CHANGED
    with site.store.read() as connection:
        unpublished = schema.readings.c.id > cursors.position(site.store, "mqtt")
        assert connection.scalars(select(schema.readings.c.sequence).where(unpublished)).all() == [
            3
        ]


def test_a_store_that_survives_keeps_its_later_revocations_keys_and_readings(any_site, cli):
    site, client = any_site, busy(any_site)
    old_pair, command = site.enrol("rekeyed"), commands.queue(site.store, "node", b"")
    cli.ok("backup", "backup")
    with site.store.write() as connection:
        connection.execute(schema.readings.delete().where(schema.readings.c.id <= 4))
    site.post(client, uplink(3))
    devices.revoke(site.store, '"é", other')
    enrolment.replace_credential(site.store, "rekeyed", credentials.generate(P256, "x").credential)
    rotation.rotate(site.store)
    rotation.retire(site.store, site.gateway[3].kid)
    site.enrol("newcomer")
    names, keys = contents(site.store)[0], rotation.listed(site.store)

    assert "0 devices and 4 readings" in cli.ok("restore", "backup")
    assert "0 devices and 0 readings" in cli.ok("restore", "backup")
    assert (contents(site.store)[0], rotation.listed(site.store)) == (names, keys)
    assert (readings.count(site.store), sessions.count(site.store)) == (6, 0)
    former = site.greet(Initiator(old_pair, site.gateway[0], 0))
    assert site.ask(former.message_3_alone()).code == BAD_REQUEST
    assert site.report(site.connect()).command.id == command.id
    assert [entry.action for entry in audit.listed(site.store)].count("enrol") == 4


def test_a_store_that_went_back_and_then_its_own_way_loses_nothing(site):
    for name in ("node", "revoked", "rekeyed"):
        site.enrol(name)
    done = commands.queue(site.store, "node", b"")
    roll_back = snapshot(site)
    site.report(client := busy(site), confirmed_command=done.id)
    devices.revoke(site.store, "revoked")
    new = credentials.generate(P256, "x").credential
    enrolment.replace_credential(site.store, "rekeyed", new)
    [successor] = rotation.rotate(site.store, method=3)
    rotation.retire(site.store, site.gateway[3].kid)
    path = backup(site)

    roll_back()
    site.post(site.connect("takes the same row id"), uplink(7, count=5))
    site.post(site.connect(), uplink(2))
    for _ in range(2):
        assert restore(site.home, path).survivor
        assert readings.count(site.store) == 10
    assert site.numbers("takes the same row id") == [7, 8, 9, 10, 11]
    assert devices.named(site.store, "revoked").revoked
    assert devices.named(site.store, "rekeyed").kid == new.kid
    assert commands.find(site.store, "node", done.id).state == "confirmed"
    assert site.ask(client.request(b"")).code in (UNAUTHORIZED, BAD_REQUEST)
    site.gateway[3] = successor
    site.connect("static", method=3)


@pytest.mark.parametrize("fate", ["damaged", "missing"])
def test_a_store_file_is_replaced_but_never_under_a_gateway(site, cli, fate):
    busy(site)
    path, before, file = backup(site), contents(site.store), site.store.backend.path
    site.store.close()
    damage = file.read_bytes()[:8192] + b"damage" * 9000
    file.write_bytes(damage) if fate == "damaged" else file.unlink()
    with site.home.serving():
        assert "stop that first" in cli.fails(1, "restore", path)
    outcome = restore(site.home, path)
    assert not outcome.survivor
    assert outcome.set_aside.read_bytes() == damage if fate == "damaged" else not outcome.set_aside
    assert contents(site.store) == before


def test_a_new_site_without_devices_is_taken_over_under_its_own_master_key(site, cli, tmp_path):
    busy(site)
    path, key = backup(site), site.home.path / "master.key"
    for home in ("empty", "used"):
        cli.ok("init", "--home", home)
    point = credentials.generate(P256, "x").credential.public_key.hex()
    cli.ok("device", "add", "x", "--public-key", point, "--method", 3, "--home", "used")
    assert "another site" in cli.fails(1, "restore", path, "--master-key", key, "--home", "used")
    assert "not the master key of the backup" in cli.fails(1, "restore", path, "--home", "empty")

    assert not restore(Home(tmp_path / "empty"), path, key).survivor
    site.home = Home(tmp_path / "empty")
    site.restart()
    assert [key.kid for key in rotation.listed(site.store)] == [site.gateway[m].kid for m in (0, 3)]
    site.connect()


def test_a_backup_holds_no_session_and_no_master_key(site, cli, tmp_path):
    busy(site)
    cli.ok("backup", "backup")
    assert "already exists" in cli.fails(1, "backup", "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o777 == 0o600
    text = gzip.decompress((tmp_path / "backup").read_bytes()).decode()
    with site.store.read() as connection:
        sealed = connection.scalar(select(schema.sessions.c.secrets))
    assert b"twin".hex() in text and sealed.hex() not in text
    assert site.store.master_key().secret.hex() not in text


def test_a_bad_backup_changes_nothing(site, cli, tmp_path):
    busy(site)
    packed = backup(site).read_bytes()
    text = gzip.decompress(packed)
    shutil.copy(site.home.path / "master.key", tmp_path)
    command = "restore", "bad", "--home", "new", "--master-key", "master.key"
    assert "cannot read" in cli.fails(1, *command)
    for content, mention in [
        (b"", "cut short"),
        (b"SQLite format 3\0", "not from `motekey backup`"),
        (packed[:-20], "cut short"),
        (gzip.compress(b"[1]\n"), "not from"),
        (gzip.compress(b"".join(text.splitlines(keepends=True)[:-1])), "cut short"),
        (gzip.compress(text.replace(b'"node"', b'"evil"')), "altered"),
        (gzip.compress(text + b"\n"), "altered"),
        (gzip.compress(text.replace(b'"table":"site"', b'"table":"counters"')), "altered"),
        (gzip.compress(text.replace(b'_backup":1', b'_backup":2')), "later motekey"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        assert mention in cli.fails(1, *command)
    assert "--master-key" in cli.fails(1, *command[:4])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("revoked_in", ["store", "backup"])
def test_a_key_from_before_a_revocation_does_not_undo_it(site, revoked_in):
    def replace_key():
        enrolment.replace_credential(site.store, "node", credentials.generate(P256, "x").credential)

    site.enrol()
    roll_back = snapshot(site)
    replace_key()
    paths = [backup(site, "replaced")]
    roll_back()
    devices.revoke(site.store, "node")
    if revoked_in == "backup":
        paths.append(backup(site, "revoked"))
        roll_back()
    for path in paths:
        restore(site.home, path)
    assert devices.named(site.store, "node").revoked


def test_readings_that_retention_removed_stay_known(any_site):
    site, mark = any_site, {"device_id": 1, "epoch": b"epoch-01"}
    site.enrol()
    with site.store.write() as connection:
        connection.execute(schema.pruned_readings.insert().values(sequence=4, **mark))
    path = backup(site)
    with site.store.write() as connection:
        connection.execute(schema.pruned_readings.update().values(sequence=1))
    restore(site.home, path)
    assert site.post(site.connect(), uplink(3, count=3)) == CHANGED
    assert site.numbers() == [5]


@on_both_databases
def test_a_restore_holds_the_lock_only_for_what_the_store_lacks(site, monkeypatch):
    client = busy(site)
    site.post(site.connect("gone"), uplink(0, count=2))
    path, before = backup(site), contents(site.store)
    removal.remove(site.store, "gone")
    merged, take = Counter(), Merge.take
    monkeypatch.setattr(Merge, "take", lambda *a: (merged.update({a[1]: len(a[2])}), take(*a)))
    answers = set()

    def meanwhile(stage, *_):
        if stage == "comparing with the store":
            answers.add(site.post(client, uplink(0)))

    restore(site.home, path, progress=meanwhile)
    assert answers == {CHANGED} and contents(site.store) == before
    assert (merged["devices"], merged["readings"], merged["audit"]) == (1, 2, 0)


@on_both_databases
def test_a_device_that_is_removed_while_the_backup_is_compared_comes_back(site):
    busy(site)
    path, before, removed = backup(site), contents(site.store), []

    def meanwhile(stage, *_):
        if stage == "comparing with the store" and not removed:
            removed.append(removal.remove(site.store, "node"))

    restore(site.home, path, progress=meanwhile)
    assert removed and contents(site.store) == before


@on_both_databases
def test_many_sessions_end_a_few_at_a_time(site, monkeypatch):
    monkeypatch.setattr("motekey.backup.restore.SESSIONS_AT_ONCE", 2)
    for number in range(5):
        site.connect(f"n{number}")
    left = []

    def meanwhile(stage, *_):
        if stage in ("ending sessions", "restoring"):
            left.append(sessions.count(site.store))

    restore(site.home, backup(site), progress=meanwhile)
    assert left[:3] == [5, 3, 1] and sessions.count(site.store) == 0


def test_a_long_backup_and_restore_show_their_progress(site, cli, capsys, monkeypatch):
    busy(site)
    monkeypatch.setattr(progress, "QUIET_S", 0)
    monkeypatch.setattr(progress, "_LOG_PERIOD_S", 0)
    assert run(["backup", "site.gz"]) == run(["restore", "site.gz"]) == 0
    stages = {line.partition(":")[0] for line in capsys.readouterr().err.splitlines()}
    assert stages == {"backing up", "checking the backup", "comparing with the store", "restoring"}
