"""The node as EDHOC initiator."""

import itertools

import aiocoap
import cbor2
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from motekey_common.reference.edhoc import kdf
from motekey_common.reference.encoding import items_of
from tests.node import programs
from tests.node.host_node import NO_KEY_HINT, SEQUENTIAL, HostNode, Kind
from tests.node.model_gateway import CURVE, GATEWAY, NODE, ModelGateway, Party, join, reply
from tests.node.programs import Status
from tests.support.hmac_states import holds

METHODS = pytest.mark.parametrize("method", [0, 1, 3])


def first_failure(node, link, method=3, options=0, pinned=True):
    node.start(NODE.identity(GATEWAY, method, pinned), options)
    node.run(link, 2)
    assert not node.report.established
    return node.seen(Kind.HANDSHAKE_FAILED)[0].reason


@METHODS
@pytest.mark.parametrize("options", [0, SEQUENTIAL], ids=["combined", "sequential"])
@pytest.mark.parametrize("pinned", [True, False], ids=["pinned", "no table"])
def test_handshake_and_first_reading(node, method, options, pinned):
    gateway = ModelGateway(GATEWAY, NODE)
    node.start(NODE.identity(GATEWAY, method, pinned), options)
    node.send_reading(("t", 215, -1))
    node.run(gateway, 2)
    assert [event.line for event in node.events if event.line] == [
        "motekey: established ms=0",
        "motekey: acknowledged count=1",
    ]
    assert len(node.seen(Kind.TRANSMIT)) == (3 if options else 2)
    assert len(gateway.readings) == 1
    assert gateway.handshakes[0].hint == GATEWAY.kid


@METHODS
def test_build_for_one_method_refuses_the_others(method):
    with programs.start("node_program", f"-DMOTEKEY_METHOD={method}") as program:
        node = HostNode(program)
        join(node, method)
        for other in {0, 1, 2, 3} - {method}:
            node.flash(NODE.identity(GATEWAY, other))
            assert node.boot() == Status.UNSUPPORTED


def test_key_hint_can_be_left_out(node):
    assert join(node, options=NO_KEY_HINT).handshakes[0].hint is None


@METHODS
def test_longest_identifiers_and_the_largest_item_fit(node, method):
    party, own = Party(b"G" * 16), Party(b"N" * 16)
    gateway = ModelGateway(party, own)
    gateway.connection_ids = iter([b"7 bytes"])
    gateway.ead_2 = b"\0\x43pad"
    node.start(own.identity(party, method))
    node.send_data(bytes(96))
    node.run(gateway, 2)
    assert [request.payload for request in gateway.requests] == [bytes(96)]


@METHODS
@pytest.mark.parametrize("pinned", [True, False])
def test_gateway_with_our_kid_but_another_key_is_refused(node, method, pinned):
    impostor = Party(GATEWAY.kid, variant=1)
    impostor.credential = GATEWAY.credential
    gateway = ModelGateway(impostor, NODE)
    assert first_failure(node, gateway, method, pinned=pinned) == Status.AUTH
    assert gateway.errors == [[1, ""]]
    assert not gateway.sessions


def test_gateway_with_another_kid_is_refused(node):
    gateway = ModelGateway(Party(b"other"), NODE)
    assert first_failure(node, gateway) == Status.UNKNOWN_PEER
    assert gateway.errors == [[3, True]]
    assert node.seen(Kind.HANDSHAKE_FAILED)[0].line.endswith("failed reason=unknown-peer")


@pytest.mark.parametrize(
    ("attribute", "value", "reason"),
    [
        ("ead_2", b"\x20", Status.UNSUPPORTED),
        ("ead_2", b"\0" * 130, Status.TOO_LARGE),
        ("connection_ids", [bytes(8)], Status.MALFORMED),
        ("connection_ids", [None], Status.MALFORMED),
    ],
    ids=["critical EAD", "oversized", "long C_R", "C_R equal to C_I"],
)
def test_authentic_but_unusable_message_2(node, attribute, value, reason):
    gateway = ModelGateway(GATEWAY, NODE)
    setattr(gateway, attribute, iter(value) if isinstance(value, list) else value)
    assert first_failure(node, gateway) == reason


@pytest.mark.parametrize("x", [1, 2**256 - 1], ids=["off the curve", "past the field"])
def test_invalid_g_y_is_refused(node, x):
    def link(request):
        return [reply(request, aiocoap.CHANGED, cbor2.dumps(x.to_bytes(32) + bytes(12)))]

    assert first_failure(node, link) == Status.POINT


@pytest.mark.parametrize(
    ("error", "reason"), [(b"\x02\x06", Status.UNSUPPORTED), (b"\x01\x60", Status.REFUSED)]
)
def test_edhoc_error_is_reported_and_not_answered(node, error, reason):
    assert first_failure(node, lambda data: [reply(data, aiocoap.BAD_REQUEST, error)]) == reason
    assert len(node.seen(Kind.TRANSMIT)) == 1


@pytest.mark.parametrize(
    ("method", "options", "exchange"), [(0, 0, 0), (1, 0, 0), (3, 0, 0), (3, SEQUENTIAL, 1)]
)
def test_no_altered_message_2_or_4_is_accepted(node, method, options, exchange):
    identity = NODE.identity(GATEWAY, method)
    for place in itertools.count(9, step=3):
        gateway = ModelGateway(GATEWAY, NODE)
        node.start(identity, options)
        for _ in range(exchange):
            node.receive(*gateway(node.next_datagram()))
        response = bytearray(*gateway(node.next_datagram()))
        if place >= len(response):
            break
        response[place] ^= 1 << place % 8
        node.receive(response)
        assert node.poll().kind == Kind.HANDSHAKE_FAILED
    assert place > 15


@given(st.binary(max_size=140), st.booleans())
def test_arbitrary_message_2_only_delays_the_node(node, noise, wrapped):
    node.start(NODE.identity(GATEWAY, 3, pinned=False))
    payload = cbor2.dumps(GATEWAY.x + noise) if wrapped else noise
    node.receive(reply(node.next_datagram(), aiocoap.CHANGED, payload))
    assert node.poll().kind == Kind.HANDSHAKE_FAILED
    node.run(ModelGateway(GATEWAY, NODE), 7)
    assert node.report.established


def test_curve_work_is_sliced_and_each_attempt_has_a_new_key(node):
    node.start(NODE.identity(GATEWAY, 0))
    node.run(lambda request: [reply(request, aiocoap.BAD_REQUEST)], 60)
    sent = [aiocoap.Message.decode(event.data).payload for event in node.seen(Kind.TRANSMIT)]
    assert len({message[5:37] for message in sent}) == len(sent) > 3
    node.run(ModelGateway(GATEWAY, NODE), 200)
    assert node.seen(Kind.TRANSMIT)[-1].slices > 20


@METHODS
def test_no_handshake_secret_stays_in_ram(node, method):
    gateway = join(node, method)
    [handshake], ram = gateway.handshakes, node.ram
    g_x = list(items_of(aiocoap.Message.decode(node.events[0].data).payload))[3]
    peer = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, b"\2" + g_x)
    secrets = [
        NODE.scalar,
        handshake.outcome.prk_4e3m,
        handshake.ephemeral.key.exchange(ec.ECDH(), peer),
        kdf(gateway.session.prk_exporter, 0, b"", 16),
    ]
    assert holds(ram, gateway.session.prk_exporter)
    assert not any(holds(ram, secret) for secret in secrets)


def test_exported_keys(node):
    node.start(NODE.identity(GATEWAY, 3))
    assert node.export_key(0, 0, 16) == Status.NO_SESSION
    prk = join(node).session.prk_exporter
    for direction, stream, length in itertools.product((0, 1), (0, 2**32 - 1), (16, 24)):
        context = bytes([direction, length]) + stream.to_bytes(4)
        assert node.export_key(direction, stream, length) == kdf(prk, 32768, context, length)
    assert node.export_key(0, 0, 32) == node.export_key(2, 0, 16) == Status.ARGUMENT
