"""The identity image, the seed and the gateway's key, through power cuts and re-flashing."""

import zlib
from dataclasses import replace
from ipaddress import IPv6Network

import aiocoap
import cbor2
import pytest

from motekey.wire.motekey_pb2 import Downlink
from motekey_common.errors import UsageError
from motekey_fw.identity import BANK_BYTES
from tests.node.host_node import ERASED, NETWORK, NEVER, NO_ENTROPY, Kind
from tests.node.model_gateway import GATEWAY, NODE, ModelGateway, Party, join
from tests.node.programs import Status, status
from tests.support.hmac_states import holds
from tests.support.line_program import number

IDENTITY = NODE.identity(GATEWAY, 3, pinned=False)
SEED = bytes(range(32))
SEED_FIELD = slice(12, 44)
# Erase the new bank, write it, erase the old one.
BYTES_IN_A_COMMIT = 3 * BANK_BYTES
NEXT = Party(b"next")


def ephemeral_key(node):
    return aiocoap.Message.decode(node.next_datagram()).payload[5:37]


def offer(gateway, node, credential):
    payload = Downlink(next_gateway_credential=credential).SerializeToString()
    gateway.answers = [aiocoap.Message(code=aiocoap.CHANGED, payload=payload)]
    node.call("check_in")
    node.run(gateway, 0)


def test_settings_come_from_the_image(node):
    _, eui64, prefix, address, *numbers = node.call("settings", IDENTITY.encode())
    assert (eui64, address) == (NETWORK.eui64, NETWORK.gateway.packed)
    assert prefix == bytes.fromhex("fd01000200000000")
    assert list(map(number, numbers)) == [15, 0x1234, 5699, 70_000]


def test_any_damaged_or_cut_image_is_refused(node):
    image = IDENTITY.encode()
    for place in range(len(image)):
        damaged = image[:place] + bytes([image[place] ^ 0x10]) + image[place + 1 :]
        expected = Status.UNSUPPORTED if place == 4 else Status.IDENTITY
        assert status(node.call("settings", damaged)[0]) == expected
        assert status(node.call("settings", image[:place])[0]) == Status.IDENTITY


def test_damage_anywhere_in_the_pinned_table_halts_the_node(node):
    identity = NODE.identity(GATEWAY, 3)
    image, table = identity.encode(), identity.gateway_table
    start = image.index(table)
    for place in (start + 7, start + len(table) // 2, start + len(table) - 1):
        damaged = image[:place] + bytes([image[place] ^ 4]) + image[place + 1 :]
        node.call("flash", damaged, identity.first_record(SEED) + ERASED)
        assert node.boot() == Status.IDENTITY


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"suite": -21}, Status.UNSUPPORTED),
        ({"method": 2}, Status.UNSUPPORTED),
        ({"private_key": bytes(20)}, Status.IDENTITY),
        ({"credential": b"\xa0"}, Status.IDENTITY),
        ({"gateway_credential": b""}, Status.IDENTITY),
    ],
)
def test_unusable_identity_halts_the_node(node, change, expected):
    node.flash(replace(IDENTITY, **change))
    assert node.boot() == expected
    assert node.halt_line.decode() == f"motekey: halted reason={expected.name.lower()}"
    assert node.poll().kind == Kind.IDLE
    assert node.send_reading(("a", 1, 0)) == Status.ARGUMENT


@pytest.mark.parametrize(
    "change",
    [
        {"eui64": bytes(6)},
        {"channel": 10},
        {"pan": 0xFFFF},
        {"prefix": IPv6Network("fd00::/48")},
        {"gateway_port": 0},
        {"interval_s": 0},
    ],
)
def test_impossible_network_is_refused(change):
    with pytest.raises(UsageError):
        replace(NETWORK, **change)


def test_each_boot_replaces_the_seed_and_erases_the_old_one(node):
    node.flash(IDENTITY, SEED)
    seeds = {SEED}
    for boot in range(4):
        assert node.boot(entropy=bytes(32)) == Status.OK
        banks = [node.banks[:BANK_BYTES], node.banks[BANK_BYTES:]]
        assert banks.pop(boot % 2) == ERASED
        seeds.add(banks[0][SEED_FIELD])
        assert not any(holds(node.ram, seed) for seed in seeds)
    assert len(seeds) == 5


@pytest.mark.parametrize("silently", [False, True], ids=["power cut", "worn flash"])
def test_no_cut_at_any_byte_loses_the_seed_or_repeats_a_key(node, silently):
    node.flash(IDENTITY)
    keys = []
    for cut in range(BYTES_IN_A_COMMIT):
        node.cut_after(cut, silently)
        # With the entropy stuck, only the seed keeps the keys apart.
        if node.boot(entropy=bytes(32)) == Status.OK:
            assert silently and cut > 2 * BANK_BYTES
            keys.append(ephemeral_key(node))
        assert node.poll().kind == Kind.IDLE
        node.cut_after(NEVER)
        assert node.boot(entropy=bytes(32)) == Status.OK
        keys.append(ephemeral_key(node))
    assert len(set(keys)) == len(keys)


def test_an_erase_that_spares_the_old_seed_halts_the_node(node):
    for erased in (1, SEED_FIELD.start, SEED_FIELD.stop - 1):
        node.flash(IDENTITY, SEED)
        node.cut_after(2 * BANK_BYTES + erased, silently=True)
        assert node.boot() == Status.STORAGE


def test_missing_foreign_or_later_record_halts_the_node(node):
    record = IDENTITY.first_record(SEED)
    later = b"\2" + record[1:-4]
    for bank, expected in [
        (ERASED, Status.STORAGE),
        (bytes(BANK_BYTES), Status.STORAGE),
        (replace(IDENTITY, method=0).first_record(SEED), Status.STORAGE),
        (later + zlib.crc32(later).to_bytes(4), Status.UNSUPPORTED),
    ]:
        node.call("flash", IDENTITY.encode(), bank + ERASED)
        assert node.boot() == expected
        assert node.banks == bank + ERASED


def test_a_whole_record_whose_gateway_credential_has_no_key_halts_the_node(node):
    record = bytearray(IDENTITY.first_record(SEED)[:-4])
    record[1], record[SEED_FIELD.stop] = 1, 0xA0  # a credential of one byte: an empty map
    node.call("flash", IDENTITY.encode(), record + zlib.crc32(record).to_bytes(4) + ERASED)
    assert node.boot() == Status.IDENTITY


def test_port_without_entropy_needs_the_opt_in(node):
    node.flash(IDENTITY)
    assert node.boot(entropy=None) == Status.ENTROPY
    assert node.boot(NO_ENTROPY, entropy=None) == Status.OK


def test_seed_alone_keeps_two_nodes_apart(node):
    keys = set()
    for seed in (SEED, bytes(32)):
        node.flash(IDENTITY, seed)
        node.boot(entropy=bytes(32))
        keys.add(ephemeral_key(node))
    assert len(keys) == 2


@pytest.mark.parametrize("method", [0, 1, 3])
@pytest.mark.parametrize("has_entropy", [True, False])
def test_reflashed_node_refuses_a_replay_of_its_earlier_session(node, method, has_entropy):
    """The case without entropy shows that the replay is a real one, and why that is opt-in."""
    gateway, recorded = ModelGateway(GATEWAY, NODE), []

    def record(request):
        recorded.extend(gateway(request))
        return recorded[-1:]

    def replay(request):
        if request[0] >> 4 & 3 != aiocoap.CON or not recorded:
            return []
        response = recorded.pop(0)
        return [response[:2] + request[2:8] + response[8:]]

    for link in (record, replay):
        node.flash(NODE.identity(GATEWAY, method))
        node.boot(NO_ENTROPY, entropy=... if has_entropy else None)
        node.send_reading(("n", 1, 0))
        node.run(link, 2)
    assert node.report.established == node.report.acknowledged == (not has_entropy)


def test_messages_and_handshakes_write_nothing_and_flash_holds_no_session_key(node):
    gateway = join(node)
    for index in range(200):
        node.send_reading(("n", index, 0))
        if index % 50 == 0:
            node.call("rekey")
        node.run(gateway, 1)
    assert (node.report.acknowledged, node.report.sessions) == (200, 5)
    assert node.flash_bytes_changed == BYTES_IN_A_COMMIT


@pytest.mark.parametrize("method", [0, 1, 3])
def test_next_gateway_key_is_stored_confirmed_and_trusted_alone(node, method):
    gateway = join(node, method)
    offer(gateway, node, NEXT.credential)
    assert node.seen(Kind.GATEWAY_KEY)[0].line == "motekey: gateway-key reason=ok"
    assert gateway.uplinks[-1].stored_gateway_kid == NEXT.kid
    for _ in range(2):
        node.boot()
        node.run(gateway, 2)
        assert node.report.last_error == Status.UNKNOWN_PEER
        node.run(ModelGateway(NEXT, NODE), 10)
        assert node.report.established


def test_cut_during_rotation_leaves_one_key_and_confirms_none(node):
    trusted = set()
    for cut in range(0, BYTES_IN_A_COMMIT, 25):
        gateway = join(node)
        node.cut_after(cut)
        offer(gateway, node, NEXT.credential)
        assert not any(uplink.stored_gateway_kid for uplink in gateway.uplinks)
        node.cut_after(NEVER)
        assert node.boot() == Status.OK
        gateway(node.next_datagram())
        trusted.add(gateway.handshakes[-1].hint)
    assert trusted == {GATEWAY.kid, NEXT.kid}


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({8: {1: NEXT.claims[8][1] | {-3: GATEWAY.y}}}, Status.POINT),
        ({8: {}}, Status.MALFORMED),
        (NEXT.claims | {2: "x" * 60}, Status.TOO_LARGE),
    ],
)
def test_unusable_next_key_is_not_stored(node, claims, reason):
    gateway = join(node)
    offer(gateway, node, cbor2.dumps(claims))
    assert node.seen(Kind.GATEWAY_KEY)[0].reason == reason
    assert node.flash_bytes_changed == BYTES_IN_A_COMMIT
