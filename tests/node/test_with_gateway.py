"""The node library and the real gateway, enrolled and read through the command line."""

import json
import subprocess
import sys
import time

import pytest

from motekey.fleet import enrolment
from motekey.fleet.credentials import parse
from motekey.home import Home
from motekey.service.admission import Limits
from motekey.service.engine import Engine
from motekey.service.quota import Quota
from motekey.settings import Settings
from tests.node.host_node import SEQUENTIAL, Kind
from tests.node.model_gateway import NODE, Party, public_party


class Site:
    def __init__(self, path, store):
        self.path, self.store = path, store
        self.engine = Engine(store)

    def motekey(self, *arguments):
        command = [sys.executable, "-m", "motekey", "--home", self.path, *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def identity(self, method):
        file = self.path / "gateway.cbor"
        self.motekey("gateway", "credential", "--method", method, "--out", file)
        enrolment.enrol_credential(self.store, "mote", parse(NODE.credential), method=method)
        return NODE.identity(public_party(file.read_bytes()), method)

    def __call__(self, datagram):
        return filter(None, self.engine.handle([(datagram, ("127.0.0.1", 40000))], time.time()))

    def numbers(self):
        return [row["values"]["n"] for row in json.loads(self.motekey("readings", "--json"))]


@pytest.fixture
def site(tmp_path):
    home = Home(tmp_path / "home")
    home.create(Settings())
    with home.open() as store:
        yield Site(tmp_path / "home", store)


@pytest.mark.parametrize(
    ("method", "options"), [(0, 0), (0, SEQUENTIAL), (1, 0), (3, 0), (3, SEQUENTIAL)]
)
def test_readings_are_stored_once_through_reboot_reflash_and_restart(node, site, method, options):
    identity = site.identity(method)

    def send_with_lost_response(number):
        node.run(site, 2)
        node.send_reading(("n", number, 0))
        assert list(site(node.next_datagram()))

    node.start(identity, options)
    send_with_lost_response(1)
    site.engine = Engine(site.store)
    node.run(site, 5)
    assert node.report.acknowledged == node.report.sessions == 1

    node.boot(options)
    send_with_lost_response(2)
    site.motekey("gateway", "end-sessions")
    node.run(site, 30)
    assert (node.report.acknowledged, node.report.sessions) == (1, 2)

    node.start(identity, options)
    send_with_lost_response(3)
    assert site.numbers() == [1, 2, 3]


@pytest.mark.parametrize(("bits", "direction"), [(128, "up"), (192, "down")])
def test_openssl_decrypts_the_nodes_stream_with_the_gateways_key(node, core, site, bits, direction):
    node.start(site.identity(0))
    node.run(site, 2)
    key = node.export_key(direction == "down", 70_000, bits // 8)
    plaintext = bytes(range(256)) * 20
    ciphertext = b"".join(
        core.call("stream", key, offset, plaintext[offset : offset + 1000])[1]
        for offset in range(0, len(plaintext), 1000)
    )
    options = ("--direction", direction, "--stream", 70_000, "--bits", bits)
    exported = site.motekey("device", "export-key", "mote", *options).strip()
    command = ["openssl", "enc", "-d", f"-aes-{bits}-ctr", "-K", exported, "-iv", "0" * 32]
    assert subprocess.check_output(command, input=ciphertext) == plaintext


def test_revoked_node_gets_nothing_stored_and_keeps_its_readings(node, site):
    node.start(site.identity(0))
    node.run(site, 2)
    site.motekey("device", "revoke", "mote")
    node.send_reading(("n", 1, 0))
    node.run(site, 120)
    assert node.seen(Kind.HANDSHAKE_FAILED)
    assert (site.numbers(), node.report.queued) == ([], 1)


def test_a_node_over_its_quota_keeps_its_readings_and_delivers_them_later(node, site):
    def on_the_nodes_clock(datagram):
        return site.engine.handle([(datagram, ("127.0.0.1", 40000))], start + node.now_ms / 1000)

    node.start(site.identity(0))
    start, site.engine = time.time(), Engine(site.store, quota=Quota(readings=4))
    for number in range(12):
        node.send_reading(("n", number, 0))
        node.run(on_the_nodes_clock, 5)
    assert site.engine.tally["throttled_requests"] and node.report.queued
    node.run(on_the_nodes_clock, 4 * 3600)
    assert site.numbers() == list(range(12))
    assert (node.seen(Kind.REJECTED), node.report.sessions) == ([], 1)


def test_node_refuses_a_gateway_whose_key_it_was_not_given(node, site):
    site.identity(0)
    node.start(NODE.identity(Party(b"elsewhere"), 0))
    node.run(site, 30)
    assert {event.line for event in node.events if event.line} == {
        "motekey: handshake-failed reason=unknown-peer"
    }


def test_node_in_a_crowd_behind_one_address_joins_by_echo_or_once_there_is_room(node, site):
    identity = site.identity(0)
    site.engine = Engine(site.store, limits=Limits(per_source=0, per_verified_source=0))
    node.start(identity)
    node.send_reading(("n", 1, 0))
    node.run(site, 20)
    assert node.seen(Kind.HANDSHAKE_FAILED) and node.report.sessions == 0

    site.engine = Engine(site.store, limits=Limits(per_source=0))
    node.run(site, 60)
    assert (site.numbers(), node.report.sessions) == ([1], 1)
