"""What the releases left in `stored` besides the site that test_stored_formats.py checks.

Each release made its own folder. The clock stands just after that, so nothing there expires.
"""

import hashlib
import json
import math
import shutil
import time
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from unittest.mock import Mock

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from intelhex import IntelHex
from pydantic import TypeAdapter

from motekey.backup.restore import restore
from motekey.fleet import credentials, devices, keys, stream_keys, tokens, uploads
from motekey.fleet.suites import P256
from motekey.fleet.survey import Survey
from motekey.home import Home
from motekey.mqtt import broker
from motekey.mqtt.commands import Commands
from motekey.mqtt.events import Events
from motekey.mqtt.link import Message
from motekey.service.engine import Engine
from motekey.service.log import EventLog
from motekey.wire.motekey_pb2 import FirmwareOffer
from motekey_fw import update_image
from motekey_fw.boards import BOARDS
from motekey_fw.curves import curve_named
from motekey_fw.curves.comb import Comb, Shape
from motekey_fw.identity import BANK_BYTES
from motekey_sim.report.summary import Report
from tests.gateway.any_client import AnyClient, Party, greet
from tests.gateway.initiator import Initiator
from tests.gateway.site import Site
from tests.node import programs
from tests.node.host_node import HostNode
from tests.node.programs import Status
from tests.rtos.test_agent import OK, Bench
from tests.update.test_commands import STORED as UPDATES
from tests.update.test_gateway import get, report

STORED = Path(__file__).parent / "stored"
FIRST, SECOND = "7bc7808", "0.2.0"


def recorded(release, name):
    return json.loads((STORED / release / name).read_text())


class StoredSite(Site):
    def __init__(self, home, now):
        self.home, self.store, self.now = home, home.open(), now
        self.engine = Engine(self.store)


@pytest.fixture
def revive(cli, tmp_path, monkeypatch):
    @contextmanager
    def site_of(release, how="opened"):
        shutil.copytree(STORED / release, tmp_path, dirs_exist_ok=True)
        Path("home/master.key").chmod(0o600)
        now, home = recorded(release, "session.json")["at"] + 1, Home(Path("home"))
        monkeypatch.setattr(time, "time", lambda: now)
        if how == "restored":
            Path("home/motekey.db").unlink()
            restore(home, Path("backup.gz"))
        with StoredSite(home, now) as site:
            yield site

    return site_of


@pytest.fixture(params=["opened", "restored"])
def second(revive, request):
    with revive(SECOND, request.param) as site:
        yield site


def report_from(site, name, file):
    """The image is read where today's firmware for its board looks."""
    board, image = BOARDS[devices.named(site.store, name).board], IntelHex(str(file))
    banks = b"".join(image.tobinstr(bank.start, size=BANK_BYTES) for bank in board.banks)
    with programs.start("node_program") as program:
        node = HostNode(program)
        node.call("flash", image.tobinstr(board.identity.start, size=board.identity.size), banks)
        assert node.boot() == Status.OK
        node.send_reading(("n", 99, 0))
        node.run(lambda sent: filter(None, site.send_all([sent])), 5)
    assert site.numbers(name)[-1] == 99


def holds(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("how", ["opened", "restored"])
@pytest.mark.parametrize(
    ("release", "name"),
    [(file.parents[1].name, file.stem) for file in sorted(STORED.glob("*/nodes/*.hex"))],
)
def test_each_identity_joins(revive, release, name, how):
    """`rotated` is from a node that ran. Its gateway key is the one in its seed record."""
    with revive(release, how) as site:
        report_from(site, name, f"nodes/{name}.hex")


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_session_outlasts_the_upgrade(revive, release):
    session = recorded(release, "session.json")
    with revive(release) as site:
        assert site.send(bytes.fromhex(session["request"])).hex() == session["reply"]
        assert site.numbers("talker") == [0, 1]


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_pinned_tables_keep_their_bytes(release):
    """Each is the generator's, named by its curve, teeth and tables, and recorded as a digest."""
    for name, digest in recorded(release, "tables.json").items():
        curve, *shape = name.split()
        comb = Comb(curve_named(curve), Shape(*map(int, shape)))
        assert hashlib.sha256(comb.pinned_table(comb.curve.generator)).hexdigest() == digest, name


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_report_keeps_every_field(release):
    today = TypeAdapter(Report).validate_python(old := recorded(release, "report.json"))
    assert holds(json.loads(today.to_json()), old)


def test_an_encrypted_key_file_opens_a_sealed_identity(revive, cli):
    with revive(FIRST) as site:
        key = "--key", "factory/key", "--passphrase-file", "factory/passphrase"
        cli.ok("crypto", "open", "factory/identity.sealed", *key, "--out", "sealed.hex")
        report_from(site, "sealed", "sealed.hex")


def test_an_identity_file_and_its_preferences_serve_the_agent(revive, monkeypatch):
    monkeypatch.setenv("MOTEKEY_IDENTITY", "linux.hex")
    with revive(FIRST) as site, Bench(Path(), site.store).boot() as agent:
        agent.call("restore", Path("linux.preferences").read_bytes())
        agent.start()
        assert (agent.call("interval"), agent.call("send", 99)) == (300, OK)
        agent.run(5)
        assert site.numbers("linux") == [5, 99]


def test_each_board_keeps_things_where_it_did():
    for name, places in recorded(SECOND, "places.json").items():
        assert holds(asdict(BOARDS[name]), places), name


def test_tokens_keep_their_roles_and_states(second):
    secrets = recorded(SECOND, "known.json")["tokens"]
    found = [tokens.find(second.store, secrets[name]) for name in ("dashboard", "leaver")]
    assert all(map(tokens.is_well_formed, secrets.values()))
    assert [(one.role, one.state) for one in found] == [("viewer", "valid"), ("admin", "revoked")]


def test_a_certified_device_joins_and_its_authority_vouches_for_another(second, cli):
    def joins(name):
        known = recorded(SECOND, "known.json")["certified"][name]
        key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(known["private_key"]))
        own = Party(bytes.fromhex(known["certificate"]), "x5chain", key)
        gateway = Party(Path("gateway.der").read_bytes(), "x5chain")
        client = greet(second, AnyClient(own, gateway, 0, 0))
        return second.ask(client.message_3_alone()).payload == client.message_4

    assert [one["name"] for one in cli.json("device", "pending")] == ["waiting"]
    assert [one["name"] for one in cli.json("device", "pending", "--rejected")] == ["stray"]
    assert joins("meter") and not joins("newcomer")
    cli.ok("device", "approve", "newcomer")
    assert joins("newcomer")
    assert devices.named(second.store, "newcomer").tags == ("acme",)


def test_a_pushed_update_is_offered_and_served(second):
    pushed = update_image.parse((UPDATES / "image-1.bin").read_bytes())
    known = recorded(SECOND, "known.json")["updatable"]
    pair = credentials.KeyPair(
        bytes.fromhex(known["private_key"]), credentials.parse(bytes.fromhex(known["credential"]))
    )
    client = second.greet(Initiator(pair, keys.current(second.store, P256, 0), 0))
    assert second.ask(client.message_3_alone()).payload == client.message_4
    assert FirmwareOffer.FromString(report(second, client).payload).digest == pushed.digest
    blocks = range(math.ceil(len(pushed.content) / 128))
    name = pushed.digest[:8].hex()
    assert b"".join(get(second, client, n, 3, name).payload for n in blocks) == pushed.content


def test_uploads_and_kept_keys_open(second):
    kept = recorded(SECOND, "known.json")["kept_key"]
    upload, content = uploads.fetch(second.store, 1)
    assert (upload.session.hex(), content) == (kept["session"], b"a capture " * 20)
    exported = stream_keys.export(second.store, "talker", "up", 1, session=upload.session)
    assert (exported.key.hex(), exported.live) == (kept["key"], False)


def test_alarms_bars_and_settings_hold(second, cli):
    listed = {device["name"]: device for device in cli.json("device", "list")}
    assert (listed["twin"]["state"], listed["talker"]["readings_dropped"]) == ("cloned", 3)
    barred = "--credential", "barred.ccs", "--method", 0
    assert "revoked" in cli.fails(1, "device", "add", "back", *barred)
    settings = second.home.settings()
    assert (settings.quota_readings, settings.quota_bytes) == (5000, 700_000)


def test_a_broker_hears_only_what_it_was_not_told(revive, cli):
    link, told = Mock(inbox=[], discarded=0), broker.parse(recorded(SECOND, "known.json")["broker"])
    with revive(SECOND) as site:
        cli.ok("device", "commands", "rekeyed", "--cancel")
        cli.ok("device", "revoke", "porch")
        for kind in (Commands, Events):
            duty = kind(told, site.store, Survey(site.store, 60), EventLog())
            duty.begin(link)
            duty.step(link)
    result, event = (Message(*one) for call in link.publish.call_args_list for one in call.args[0])
    assert (result.topic, result.correlation) == ("motekey/results/rekeyed", b"mine")
    assert json.loads(result.payload)["state"] == "cancelled"
    assert holds(json.loads(event.payload), {"device": "porch", "event": "revoked"})
