"""Correcting, removing and grouping devices, and what a restore makes of each."""

import shutil
import time

import aiocoap
import pytest
from sqlalchemy import Boolean, LargeBinary, Text, func, insert, select

from motekey.backup import archive
from motekey.backup.restore import restore
from motekey.errors import GatewayError
from motekey.fleet import commands, credentials, devices, enrolment, removal, sessions
from motekey.fleet.editing import Changes, edit
from motekey.fleet.suites import P256
from motekey.home import Home
from motekey.store import schema
from tests.gateway.initiator import uplink
from tests.gateway.shell import add_node
from tests.gateway.site import on_both_databases


def joins(site, name="node", method=0):
    client = site.greet(site.initiator(name, method))
    return site.ask(client.message_3_alone()).code == aiocoap.CHANGED


def test_a_wrong_name_and_method_are_put_right(site):
    site.post(site.connect(), uplink(1))
    edit(site.store, "node", Changes(name="boiler", method=3, interval_s=600))
    assert sessions.count(site.store) == 0
    assert not joins(site)
    assert joins(site, method=3)
    assert site.numbers("boiler") == [1]
    assert devices.named(site.store, "boiler").interval_s == 600


def test_a_device_without_message_4_gets_an_empty_answer(site):
    client = site.greet(site.initiator())
    edit(site.store, "node", Changes(message_4=False))
    answer = site.ask(client.message_3_alone())
    assert (answer.code, answer.payload, answer.opt.content_format) == (aiocoap.CHANGED, b"", None)
    assert site.post(client, uplink(1)) == aiocoap.CHANGED


def _dependants(table):
    for child in schema.metadata.sorted_tables:
        if any(key.column.table is table for key in child.foreign_keys):
            yield child
            yield from _dependants(child)


def _fill_every_dependant(connection, device):
    """One row in each table that refers to a device, however indirectly."""
    rows = {schema.devices: {"id": device.id}, schema.gateway_keys: {"id": 1}}
    dependants = set(_dependants(schema.devices))
    fillers = {Text: device.name, LargeBinary: device.kid, Boolean: True}
    for table in (table for table in schema.metadata.sorted_tables if table in dependants):
        row = {column.name: fillers.get(type(column.type), device.id) for column in table.columns}
        row |= {k.parent.name: rows[k.column.table][k.column.name] for k in table.foreign_keys}
        connection.execute(insert(table).values(row))
        rows[table] = row
    return dependants


@on_both_databases
def test_removal_covers_every_table_that_refers_to_a_device(site):
    for name in ("kept", "gone"):
        site.enrol(name)
        device = devices.named(site.store, name)
        with site.store.write() as connection:
            tables = _fill_every_dependant(connection, device)
    assert tables >= {schema.readings, schema.sessions, schema.device_tags}
    assert removal.remove(site.store, "gone")[1] == 1
    with site.store.read() as connection:
        for table in (schema.devices, *tables):
            assert connection.scalar(select(func.count()).select_from(table)) == 1, table.name
    assert [device.name for device in devices.listed(site.store)] == ["kept"]


def test_no_table_names_a_device_without_a_foreign_key():
    for table in schema.metadata.sorted_tables:
        assert "device_id" not in table.c or table in set(_dependants(schema.devices)), table.name


def test_a_removed_device_is_shut_out_until_it_is_enrolled_again(site):
    client = site.connect()
    removal.remove(site.store, "node")
    assert site.ask(client.request(uplink(1))).code == aiocoap.UNAUTHORIZED
    assert not joins(site)
    enrolment.enrol_credential(site.store, "again", site.enrol().credential, 0)
    assert joins(site)


def _revoke(site):
    devices.revoke(site.store, "node")


def _replace(site):
    enrolment.replace_credential(site.store, "node", credentials.generate(P256, "n").credential)


def _assert_key_refused(site):
    assert not joins(site)
    with pytest.raises(GatewayError, match="stays refused"):
        enrolment.enrol_credential(site.store, "other", site.enrol().credential, 0)


@on_both_databases
@pytest.mark.parametrize("bar", [_revoke, _replace])
def test_neither_removal_nor_an_earlier_backup_undoes_a_bar(site, tmp_path, bar, log):
    site.post(site.connect(), uplink(1))
    archive.write(site.store, tmp_path / "before.gz")
    bar(site)
    removal.remove(site.store, "node")
    _assert_key_refused(site)
    assert 'refused device="node" reason="revoked"' in log.text
    restore(site.home, tmp_path / "before.gz")
    assert devices.named(site.store, "node").revoked
    assert site.numbers("node") == [1]
    _assert_key_refused(site)
    removal.remove(site.store, "node")
    _assert_key_refused(site)


@on_both_databases
@pytest.mark.parametrize("bar", ["revoke", "replace", "revoke and remove"])
def test_a_backup_does_not_bring_back_a_refused_key_by_its_x_alone(site, tmp_path, bar):
    whole = _with_odd_y()
    by_x = credentials.for_public_key(P256, "x", whole.public_key[1:33])
    enrolment.enrol_credential(site.store, "by-x", by_x, 3)
    archive.write(site.store, tmp_path / "before.gz")
    removal.remove(site.store, "by-x")
    enrolment.enrol_credential(site.store, "node", whole, 3)
    (_replace if bar == "replace" else _revoke)(site)
    if "remove" in bar:
        removal.remove(site.store, "node")
    restore(site.home, tmp_path / "before.gz")
    assert devices.named(site.store, "by-x").revoked


def test_a_key_that_was_only_spelled_anew_stays_in_service_after_a_restore(site, tmp_path):
    whole = _with_odd_y()
    by_x = credentials.for_public_key(P256, "x", whole.public_key[1:33])
    enrolment.enrol_credential(site.store, "node", by_x, 3)
    archive.write(site.store, tmp_path / "before.gz")
    removal.remove(site.store, "node")
    enrolment.enrol_credential(site.store, "node", whole, 3)
    restore(site.home, tmp_path / "before.gz")
    assert not devices.named(site.store, "node").revoked


def _with_odd_y():
    while (credential := credentials.generate(P256, "n").credential).public_key[-1] % 2 == 0:
        pass
    return credential


def _older_copy(site, tmp_path):
    site.store.close()
    shutil.copytree(site.home.path, tmp_path / "older")
    site.restart()
    return Home(tmp_path / "older")


def test_a_later_backup_bars_the_key_in_an_older_store(site, tmp_path):
    site.enrol()
    older = _older_copy(site, tmp_path)
    _revoke(site)
    removal.remove(site.store, "node")
    archive.write(site.store, tmp_path / "after.gz")
    restore(older, tmp_path / "after.gz")
    site.home = older
    site.restart()
    _assert_key_refused(site)


def test_a_restore_keeps_two_devices_apart_that_had_one_name(site, tmp_path, cli):
    site.post(site.connect(), uplink(1))
    earlier = f"node-{devices.named(site.store, 'node').kid.hex()}"
    older = _older_copy(site, tmp_path)
    archive.write(site.store, tmp_path / "before.gz")
    removal.remove(site.store, "node")
    site.post(site.connect("successor"), uplink(7))
    kid = edit(site.store, "successor", Changes("node")).kid
    archive.write(site.store, tmp_path / "after.gz")
    for home, backup in ((site.home, "before.gz"), (older, "after.gz")):
        said = [cli.ok("--home", home.path, "restore", tmp_path / backup) for _ in range(2)]
        site.home = home
        site.restart()
        found = [(d.name, d.revoked, d.kid == kid) for d in devices.listed(site.store)]
        assert found == [("node", False, True), (earlier, True, False)]
        assert (site.numbers("node"), site.numbers(earlier)) == ([7], [1])
        assert [earlier in text for text in said] == [True, False]


def test_the_later_edit_survives_a_restore_either_way(site, tmp_path):
    site.post(site.connect(), uplink(1))
    edit(site.store, "node", Changes(tag=("old",)))
    older = _older_copy(site, tmp_path)
    archive.write(site.store, tmp_path / "before.gz")
    edit(site.store, "node", Changes("boiler", 3, 600, False, ("new",), ("old",)))
    enrolment.enrol_credential(site.store, "node", credentials.generate(P256, "n").credential, 0)
    archive.write(site.store, tmp_path / "after.gz")
    for home, backup in ((site.home, "before.gz"), (older, "after.gz")):
        restore(home, tmp_path / backup)
        site.home = home
        site.restart()
        found = [(d.name, d.method, d.message_4, d.tags) for d in devices.listed(site.store)]
        assert found == [("boiler", 3, False, ("new",)), ("node", 0, True, ())]
        assert site.numbers("boiler") == site.numbers() == [1]
        assert joins(site, method=3)


@on_both_databases
def test_a_group_is_commanded_rekeyed_and_revoked_and_nobody_else(site):
    site.now = time.time()  # a call to rekey is dated by the real clock
    clients = {name: site.connect(name) for name in "abc"}
    for name in "ab":
        edit(site.store, name, Changes(tag=("hall", "x")))
    assert [one.device for one in commands.queue_tagged(site.store, "hall", b"on")] == ["a", "b"]
    assert sessions.rekey_tagged(site.store, "hall") == 2
    answers = [site.report(client) for client in clients.values()]
    assert [(a.command.payload, a.rekey) for a in answers] == [(b"on", True)] * 2 + [(b"", False)]
    devices.revoke(site.store, "a")
    assert sessions.rekey_tagged(site.store, "hall", at_once=True) == 1
    site.connect("b")
    assert devices.revoke_tagged(site.store, "hall") == 1
    assert [device.revoked for device in devices.listed(site.store)] == [True, True, False]
    assert sessions.count(site.store) == 1
    assert [one.state for one in commands.listed(site.store, "b")] == ["cancelled"]


def test_the_commands(cli):
    cli.ok("init")
    cli.ok(*add_node("hall", "--count", 2, "--tag", "Küche", "--no-message-4", out="batch"))
    cli.ok(*add_node("porch", "--tag", "out"))
    assert [d["tags"] for d in cli.json("device", "list", "--tag", "Küche")] == [["Küche"]] * 2
    assert cli.json("device", "show", "hall-0001")["message_4"] is False
    assert len(cli.json("device", "command", "--tag", "Küche", "on")) == 2
    assert "no device has the tag" in cli.fails(1, "device", "revoke", "--tag", "kitchen")
    assert "either" in cli.fails(2, "device", "revoke", "porch", "--tag", "out")
    assert "either" in cli.fails(2, "device", "rekey")
    assert "bad tag" in cli.fails(2, "device", "edit", "porch", "--tag", "a\nb")
    assert "say what" in cli.fails(2, "device", "edit", "porch")
    assert "another device" in cli.fails(1, "device", "edit", "porch", "--name", "hall-0001")
    assert "may be enrolled again" in cli.ok("device", "remove", "hall-0001")
    cli.ok("device", "import", "batch/manifest.csv", "--tag", "out")
    assert "Revoked 2 devices" in cli.ok("device", "revoke", "--tag", "out")
    assert "stays refused" in cli.ok("device", "remove", "porch")
