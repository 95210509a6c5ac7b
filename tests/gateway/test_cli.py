"""The commands, their output, and their errors."""

import csv
import hashlib
import io
import json
import socket
import stat
from ipaddress import IPv6Address
from unittest.mock import ANY

import cbor2
import pytest
from aiocoap import CHANGED, UNAUTHORIZED
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from intelhex import IntelHex
from sqlalchemy import Engine, event

from motekey.cli.main import run
from motekey.fleet import credentials, devices
from motekey.fleet.suites import P160, P256
from motekey.home import Home
from motekey_common.reference.edhoc import kdf
from motekey_fw.boards import BOARDS
from tests.gateway.initiator import CURVE, Initiator, uplink
from tests.gateway.shell import add_node, identity_in


def test_a_first_session(cli, tmp_path):
    assert "motekey init" in cli.ok()
    assert "motekey init" in cli.fails(1, "device", "list")
    cli.ok("init")
    before = (tmp_path / "home" / "motekey.db").read_bytes()
    assert "already set up" in cli.fails(1, "init")
    assert (tmp_path / "home" / "motekey.db").read_bytes() == before
    assert cli.json("device", "list") == cli.json("readings") == []
    assert "0 (0 revoked)" in cli.ok()


def test_p160_is_enrolled_and_imported_only_when_allowed(cli, tmp_path, capsys):
    cli.ok("init")
    key = P160.curve.generate()[1].hex()
    (tmp_path / "list.csv").write_text(f"name,public_key,suite\nlisted,{key},p160\n")
    for command in (add_node("made", "--suite", "p160"), ["device", "import", "list.csv"]):
        assert run(command) == 1
        assert "--allow-weak" in "".join(capsys.readouterr())
    assert cli.json("device", "list") == []
    assert not (tmp_path / "node.hex").exists()
    cli.ok(*add_node("made", "--suite", "p160", "--allow-weak"))
    cli.ok("device", "import", "list.csv", "--allow-weak")
    listed = {device["name"]: device for device in cli.json("device", "list")}
    assert (listed["made"]["suite"], listed["listed"]["public_key"]) == ("p160", key)


def test_home_may_stand_anywhere(cli, tmp_path):
    cli.ok("init", "--home", "my site?#%")
    cli.ok("--home", "my site?#%", "device", "list")
    cli.ok("device", "--home=my site?#%", "list")
    assert not (tmp_path / "home").exists()
    assert "needs a folder" in cli.fails(2, "init", "--home")


def test_the_store_may_live_elsewhere(cli, tmp_path):
    assert "hunter2" not in cli.fails(2, "init", "--database", "mysql://me:hunter2@localhost/x")
    cli.fails(1, "init", "--database", f"sqlite:///{tmp_path}/absent/site.db")
    cli.ok("init", "--database", f"sqlite:///{tmp_path}/site.db")
    assert cli.json("device", "list") == []
    assert (tmp_path / "site.db").exists()
    assert not (tmp_path / "home" / "motekey.db").exists()


@pytest.mark.parametrize("method", [0, 3])
def test_the_image_holds_a_key_that_connects_and_the_store_does_not(site, cli, tmp_path, method):
    cli.ok(*add_node("n1", "--method", method, "--eui64", "00-12-4B-00-01-02-03-04"))
    assert stat.S_IMODE((tmp_path / "node.hex").stat().st_mode) == 0o600
    _, pair, gateway = identity_in(tmp_path / "node.hex")
    assert not any(pair.private_key in file.read_bytes() for file in site.home.path.iterdir())
    assert site.post(site.greet(Initiator(pair, gateway, method)), b"", combined=True) == CHANGED
    assert cli.json("device", "list") == [
        {
            "name": "n1",
            "eui64": "00:12:4b:00:01:02:03:04",
            "suite": "p256",
            "method": method,
            "public_key": pair.credential.public_key.hex(),
            "revoked": False,
            "last_seen": "2027-01-15T08:00:00.000Z",
            "state": ANY,
            "tags": [],
            "readings_dropped": 0,
            "firmware": None,
        }
    ]


def test_an_image_can_name_method_1_and_a_table_size(site, cli, tmp_path):
    def method_and_table_bytes():
        image = IntelHex(str(tmp_path / "node.hex")).gets(BOARDS["cc2538"].identity.start, 50)
        (tmp_path / "node.hex").unlink()
        return image[5], int.from_bytes(image[48:])

    cli.ok(*add_node("n1", "--method", 1, "--tables", "large"))
    assert method_and_table_bytes() == (1, 8200)
    cli.ok("device", "replace-key", "n1", "--out", tmp_path / "node.hex", "--tables", "small")
    assert method_and_table_bytes() == (1, 1032)
    assert "no 'huge' tables" in cli.fails(2, *add_node("n2", "--tables", "huge"))
    assert "only p256" in cli.fails(2, *add_node("n2", "--tables", "large", "--suite", "b283"))
    assert [device["name"] for device in cli.json("device", "list")] == ["n1"]


def test_options_override_the_site_settings(cli, tmp_path):
    cli.ok("init", "--channel", 15, "--pan", "0x1234", "--prefix", "fd01::/64", "--interval", 5)
    cli.ok(*add_node("n1", "--channel", 11, "--gateway", "[fd01::9]:99"))
    (channel, pan, port, interval, _, prefix, gateway), _, _ = identity_in(tmp_path / "node.hex")
    assert (channel, pan, port, interval) == (11, 0x1234, 99, 5)
    assert (prefix[:2], IPv6Address(gateway)) == (b"\xfd\x01", IPv6Address("fd01::9"))


def test_a_device_and_its_image_come_together_or_not_at_all(site, cli, tmp_path):
    cli.ok(*add_node("n1", "--eui64", "0200000000000001"))
    image = (tmp_path / "node.hex").read_bytes()
    assert "already exists" in cli.fails(1, *add_node("n2"))
    assert "cannot write" in cli.fails(1, *add_node("n2", out="absent/n2.hex"))
    assert "this name" in cli.fails(1, *add_node("n1", out="n2.hex"))
    assert "'n1'" in cli.fails(1, *add_node("n2", "--eui64", "0200000000000001", out="n2.hex"))

    def fail_once_written(connection):
        if (tmp_path / "n2.hex").exists():
            connection.exec_driver_sql("SELECT * FROM a_fault")

    event.listen(Engine, "commit", fail_once_written)
    try:
        assert "the store" in cli.fails(1, *add_node("n2", out="n2.hex"))
    finally:
        event.remove(Engine, "commit", fail_once_written)
    assert not (tmp_path / "n2.hex").exists()
    assert (tmp_path / "node.hex").read_bytes() == image
    assert [device.name for device in devices.listed(site.store)] == ["n1"]


def test_wrong_usage_exits_2_and_changes_nothing(site, cli, tmp_path):
    export = ["device", "export-key", "n", "--direction"]
    for arguments, mention in [
        (["frobnicate"], "frobnicate"),
        (["device", "add"], "NAME"),
        (["device", "add", "n"], "--board"),
        (["device", "add", "n", "--board", "cc2538"], "--out"),
        (["device", "add", "n", "--board", "toaster", "--out", "node.hex"], "cc2538"),
        (["device", "add", "n", "--credential", "x"], "--method"),
        (["device", "add", "n", "--credential", "x", "--method", 3, "--pan", 1], "--board"),
        (["device", "add", "n", "--public-key", "zz", "--method", 3], "hex"),
        (add_node("n", "--credential", "x"), "one of"),
        (add_node("n", "--method", 2), "method 2"),
        (add_node("n", "--suite", "b167"), "p256"),
        (add_node("n", "--channel", 27), "channel"),
        (add_node("n", "--pan", "abcd"), "0xabcd"),
        (add_node("n", "--pan", "0xffff"), "pan"),
        (add_node("n", "--prefix", "fd00::/48"), "/64"),
        (add_node("n", "--gateway", "127.0.0.1:5683"), "IPv6"),
        (add_node("n", "--interval", 0), "interval"),
        (add_node("n", "--eui64", "1.2E+15"), "16 hex digits"),
        (add_node("n", "--eui64", "ff" * 8), "group"),
        (add_node(""), "name"),
        (add_node("two\nlines\x1b[2J"), "name"),
        (add_node("\udcff"), "name"),
        (add_node("n" * 65), "name"),
        (["readings", "--json", "--csv"], "not several"),
        (["gateway", "run", "--listen", "127.0.0.1:99999"], "HOST:PORT"),
        ([*export, "left", "--stream", 0], "up or down"),
        ([*export, "up", "--stream", 2**32], "stream"),
        ([*export, "up", "--stream", 0, "--bits", 256], "128 or 192"),
    ]:
        assert mention in cli.fails(2, *arguments)
    assert devices.count(site.store) == (0, 0)
    assert not (tmp_path / "node.hex").exists()


def test_an_unknown_name_exits_1(site, cli):
    for command in (["device", "show"], ["device", "revoke"], ["readings", "--json", "--device"]):
        assert "no device 'nobody'" in cli.fails(1, *command, "nobody")


def test_a_port_in_use_exits_1(site, cli):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"cannot listen on {address}" in cli.fails(1, "gateway", "run", "--listen", address)


def test_a_credential_is_kept_byte_for_byte(site, cli, tmp_path):
    pair = credentials.generate(P256, "x")
    key = cbor2.loads(pair.credential.encoded)[8][1]
    key[-3] = bool(key[-3][-1] & 1)
    unusual = cbor2.dumps({8: {1: dict(reversed(key.items()))}, 2: "x", "vendor": [1.5]})
    (tmp_path / "own.cbor").write_bytes(unusual)
    cli.ok("device", "add", "third", "--credential", "own.cbor", "--method", 3)
    for _ in range(2):
        cli.ok("gateway", "credential", "--method", 3, "--out", "gateway.cbor")
    assert "already exists" in cli.fails(1, "gateway", "credential", "--out", "gateway.cbor")

    assert cli.json("device", "show", "third")["public_key"] == pair.credential.public_key.hex()
    own = credentials.KeyPair(pair.private_key, credentials.parse(unusual))
    client = site.greet(Initiator(own, credentials.load(tmp_path / "gateway.cbor"), 3))
    assert site.post(client, b"", combined=True) == CHANGED
    again = ["device", "add", "again", "--method", 0, "--credential"]
    assert "public key" in cli.fails(1, *again, "own.cbor")
    assert "gateway's own" in cli.fails(1, *again, "gateway.cbor")


def test_a_bad_credential_is_explained(site, cli, tmp_path):
    good = credentials.generate(P256, "x").credential.encoded

    def with_key(changes):
        claims = cbor2.loads(good)
        claims[8][1] |= changes
        return cbor2.dumps(claims)

    add = ["device", "add", "n", "--method", 3, "--credential"]
    assert "cannot read" in cli.fails(1, *add, "absent")
    for content, mention in [
        (b"", "not a CBOR map"),
        (b"a text, but no key!", "not hex"),
        (good[:-1], "not a CBOR map"),
        (good + b"\r\n", "bytes follow"),
        (bytes(5000), "limit"),
        (b"\x81" * 1000 + b"\0", "not a CBOR map"),
        (with_key({-4: bytes(32)}), "private key"),
        (with_key({-1: 6}), "p256"),
        (with_key({2: b""}), "kid"),
        (with_key({-2: bytes(31)}), "32 bytes"),
        (with_key({-3: bytes(32)}), "not a point"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        assert mention in cli.fails(1, *add, "bad")


def test_a_bare_public_key_follows_the_published_rule(site, cli):
    key = ec.generate_private_key(CURVE).public_key()
    forms = serialization.PublicFormat.CompressedPoint, serialization.PublicFormat.UncompressedPoint
    compressed, point = (key.public_bytes(serialization.Encoding.X962, form) for form in forms)
    cli.ok("device", "add", "bare", "--public-key", compressed.hex(), "--method", 3)
    cose_key = {1: 2, 2: hashlib.sha256(point).digest()[:8], -1: 1, -2: point[1:33], -3: point[33:]}
    expected = cbor2.dumps({2: "bare", 8: {1: cose_key}}, canonical=True)
    assert cli.json("device", "show", "bare")["credential"] == expected.hex()


def test_names_stay_text_in_every_output(site, cli):
    names = [
        "=cmd|' /C calc'!A0",
        '[bold]"a", b[/]',
        "Robert'); DROP TABLE devices;--",
        "température",
    ]
    for name in names:
        site.post(site.connect(name), uplink(7))
    assert [reading["device"] for reading in cli.json("readings")] == names
    rows = list(csv.DictReader(io.StringIO(cli.ok("readings", "--csv"))))
    guarded = ["'" + names[0], names[1], "Robert'); DROP TABLE devices;'--", names[3]]
    assert [row["device"] for row in rows] == guarded
    assert json.loads(rows[0]["values"]) == {"n": 7}
    for table in (cli.ok("readings"), cli.ok("device", "list")):
        assert all(name in table for name in names)
    assert cli.json("readings", "--device", "tempe\u0301rature") == [
        {
            "device": "température",
            "measured_at": "2027-01-15T08:00:00.000Z",
            "received_at": "2027-01-15T08:00:00.000Z",
            "values": {"n": 7},
            "payload_hex": "",
            "session": ANY,
        }
    ]


def test_export_end_and_revoke(site, cli):
    export = ["device", "export-key", "node", "--direction", "up", "--stream", 5]
    client = site.connect()
    assert cli.json(*export)["key"] == kdf(client.prk_exporter, 32768, b"\0\x10\0\0\0\5", 16).hex()
    assert "ended: 1" in cli.ok("gateway", "end-sessions")
    assert site.ask(client.request(b"")).code == UNAUTHORIZED
    assert "no session" in cli.fails(1, *export)
    assert "Revoked" in cli.ok("device", "revoke", "node")
    assert "already" in cli.ok("device", "revoke", "node")
    assert cli.json("device", "list")[0]["revoked"] is True


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them(tmp_path, encoding):
    text = '# café\r\nchannel = 12\r\npan = "0x00FF"\r\n'
    (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
    settings = Home(tmp_path).settings()
    assert (settings.channel, settings.pan, settings.interval_s) == (12, 255, 60)


def test_bad_settings_are_explained(site, cli):
    for text, mention in [
        ("chanel = 11", "'chanel' is not a setting"),
        ("channel = 99", "bad channel 99"),
        ("interval_s = true", "whole number"),
        ("\nprefix = fd00::/64", "line 2"),
        ("format = 2", "upgrade"),
    ]:
        site.home.settings_path.write_text(text)
        assert mention in cli.fails(1, "device", "list")


def test_doctor_names_what_is_missing_and_the_command(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run(["doctor"]) == 1
    captured = capsys.readouterr()
    assert "is needed for Cortex-M firmware" in captured.out
    assert "apt-get install" in captured.err
    assert "gcc-arm-none-eabi" in captured.err


def test_a_damaged_row_gives_no_traceback(site, cli):
    site.connect()
    with site.store.write() as connection:
        connection.exec_driver_sql("UPDATE sessions SET secrets = 7")
    export = ["device", "export-key", "node", "--direction", "up", "--stream", 0]
    assert "MOTEKEY_DEBUG" in cli.fails(1, *export)
