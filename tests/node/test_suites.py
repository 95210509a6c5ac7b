"""Nodes of every suite, enrolled as an operator would, against one real gateway."""

import time
from contextlib import ExitStack
from dataclasses import astuple

import cbor2
import pytest

from motekey.fleet import credentials, enrolment, keys, readings, rotation
from motekey.fleet.suites import B163, B191, B283, P160, SUITES, suite_named
from motekey.home import Home
from motekey.service.engine import Engine
from motekey.settings import Settings
from motekey_common.errors import MotekeyError, UsageError
from motekey_fw import curves
from motekey_fw.boards import BOARDS
from motekey_fw.firmware import build_firmware
from motekey_fw.identity import Identity
from tests.gateway.initiator import decoded
from tests.node import programs
from tests.node.host_node import HostNode, Kind
from tests.node.model_gateway import NODE
from tests.node.programs import Status

BINARY = pytest.mark.parametrize("suite", [B283, B191, B163], ids=lambda suite: suite.name)
PRIVATE = pytest.mark.parametrize("suite", [B283, B191, B163, P160], ids=lambda suite: suite.name)


@pytest.fixture
def store(tmp_path):
    home = Home(tmp_path / "home")
    home.create(Settings())
    with home.open() as opened:
        yield opened


@pytest.fixture
def enrolled(store):
    with ExitStack() as running:

        def start(suite, method=0):
            # The subject is as long as an EUI-64's, which is what enrolment writes.
            pair = credentials.generate(suite, "0" * 23)
            enrolment.enrol_credential(store, suite.name, pair.credential, method, allow_weak=True)
            gateway = keys.current(store, suite, method)
            table = curves.pinned_table(suite.name, "host", gateway.public_key[1:])
            network = NODE.identity(NODE, method).network
            own = pair.private_key, pair.credential.encoded
            node = HostNode(running.enter_context(programs.start("node_program", curve=suite.name)))
            node.start(Identity(suite.number, method, *own, gateway.encoded, table, network))
            return node

        yield start


def link_to(store, allow_weak):
    engine = Engine(store, allow_weak)
    return lambda datagram: filter(
        None, engine.handle([(datagram, ("127.0.0.1", 40000))], time.time())
    )


def stored(store):
    return sorted((row.device, row.values["n"]) for row in readings.listed(store, None))


@pytest.mark.parametrize("method", [0, 1, 3])
def test_one_gateway_serves_every_suite_through_a_key_rotation(store, enrolled, method):
    nodes = [enrolled(suite, method) for suite in SUITES.values()]
    link = link_to(store, allow_weak=True)
    rotation.rotate(store)
    for number in (1, 2):
        for node in nodes:
            node.send_reading(("n", number, 0), payload=bytes(64))
            node.run(link, 5)
            assert (node.report.acknowledged, node.seen(Kind.HANDSHAKE_FAILED)) == (1, [])
            assert [event.reason for event in node.seen(Kind.GATEWAY_KEY)] == [Status.OK]
            # The next handshake is with the new key, for which the node has no table.
            assert node.boot() == Status.OK
    assert stored(store) == sorted((suite.name, n) for suite in SUITES.values() for n in (1, 2))


@PRIVATE
def test_a_weak_suite_is_served_only_when_allowed(store, enrolled, suite):
    node = enrolled(suite)
    node.send_reading(("n", 1, 0))
    node.run(link_to(store, allow_weak=False), 2)
    failures = {event.reason for event in node.seen(Kind.HANDSHAKE_FAILED)}
    served = ([("b283", 1)], set())
    assert (stored(store), failures) == (served if suite is B283 else ([], {Status.UNSUPPORTED}))


@BINARY
def test_the_gateway_refuses_keys_outside_the_subgroup(store, enrolled, suite):
    curve, size = curves.curve_named(suite.name), suite.element_bytes
    message_1, link = enrolled(suite).next_datagram(), link_to(store, allow_weak=True)
    at = message_1.index(cbor2.dumps(suite.number) + cbor2.dumps(bytes(size))[:-size])
    at += len(cbor2.dumps(suite.number) + cbor2.dumps(bytes(size))) - size
    order_two = 0, curve.field_sqr(curve.b, curve.degree - 1)
    unreduced = curve.generator[0] ^ sum(1 << term for term in curve.poly), curve.generator[1]
    for x, y in (order_two, curve.add(order_two, curve.generator), unreduced):
        [reply] = link(message_1[:at] + x.to_bytes(size) + message_1[at + size :])
        assert b"invalid ephemeral key" in decoded(reply).payload
        with pytest.raises(MotekeyError, match=f"not a point of {suite.name}"):
            credentials.for_public_key(suite, "x", b"\4" + x.to_bytes(size) + y.to_bytes(size))
    [reply] = link(message_1)
    assert decoded(reply).code.is_successful()


def test_the_node_redraws_ephemeral_keys_past_the_order(enrolled):
    """About half of B-163's candidates are, and each redraw is one more slice."""
    node, slices, sent = enrolled(B163), set(), set()
    for _ in range(12):
        node.boot()
        polled = [node.poll()]
        while polled[-1].kind != Kind.TRANSMIT:
            node.now_ms += polled[-1].wait_ms
            polled.append(node.poll())
        sent.add(polled[-1].data[-30:])
        slices.add(sum(event.slices for event in polled))
    assert len(sent) == 12
    assert len(slices) > 1


@PRIVATE
def test_every_board_has_room_for_the_identity(store, suite):
    for board in BOARDS.values():
        _, image = enrolment.make_node(store, "node", board, Settings(), suite, allow_weak=True)
        assert image.startswith(":")
    if suite is not B283:
        with pytest.raises(MotekeyError, match=f"only {suite.security_bits} bits.*--allow-weak"):
            enrolment.make_node(store, "node", board, Settings(), suite)


def test_released_suites_keep_their_numbers_and_order(tmp_path):
    assert [astuple(suite) for suite in SUITES.values()][:5] == [
        ("p256", 2, 1, 32, 128),
        ("b283", -21, -65557, 36, 128),
        ("b191", -22, -65558, 24, 95),
        ("b163", -23, -65559, 21, 80),
        ("p160", -24, -65560, 20, 80),
    ]
    with pytest.raises(UsageError, match="no suite 'b167'"):
        suite_named("b167")
    with pytest.raises(UsageError, match="unknown suite 'b167'"):
        build_firmware(BOARDS["atmega1284p"], "b167", out=tmp_path)
