"""What comes from the air: the parsers under made-up and damaged frames, and the limits."""

import struct
import tracemalloc
from contextlib import suppress
from ipaddress import IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motekey.errors import GatewayError
from motekey.router import fragments, iphc, ipv6, mac, messages, outbox, slip
from motekey.router.border import EUI64, BorderRouter
from motekey.router.bridge import Bridge
from motekey.router.tables import SENDERS_MAX
from motekey.service.log import EventLog
from tests.router.desk import SITE, Node
from tests.router.test_border import drain, write_capture
from tests.sim.runs import tshark

ROUTER = IPv6Address("fe80::1").packed
SECOND = 1_000_000

link_addresses = st.binary(min_size=8, max_size=8) | st.binary(min_size=2, max_size=2)
addresses = st.builds(
    bytes.__add__,
    st.sampled_from([SITE.prefix, ipv6.LINK_LOCAL, b"\x20" * 8]),
    st.sampled_from([ipv6.interface_id(EUI64), ipv6.interface_id(Node(1).eui64)])
    | st.binary(min_size=8, max_size=8),
)


class Rig:
    """The deployed router, with a gateway that echoes and a radio that is only messages."""

    def __init__(self):
        self.forwarded, self.now_us = [], 0
        self.router = BorderRouter(SITE, self._echo)
        self.bridge = Bridge(self.router, EventLog())
        self.bridge.speak(0)
        self.say(b"H\1\1\0\0board")

    def _echo(self, _, datagram):
        self.forwarded.append(datagram)
        return [datagram]

    def say(self, message):
        self.bridge.hear(messages.framed(message), self.now_us)

    def hear(self, frame, dbm=-60):
        body = frame if isinstance(frame, bytes) else frame.encode()[:-2]
        self.say(b"F" + dbm.to_bytes(signed=True) + body)

    def orders(self):
        return [packet[:-4] for packet in slip.Decoder().feed(self.bridge.speak(self.now_us))]

    def wait(self, seconds, answering=True):
        for _ in range(seconds):
            self.now_us += SECOND
            self.orders()
            if answering:
                self.say(b"H\1\2\0\0board")


def icmp(node, body, source=None):
    packet = ipv6.Packet.with_checksum(source or node.address, ROUTER, ipv6.ICMP, 255, body)
    return node.frames_of(packet)


def registration(node, address, minutes=60, flags=0):
    """With flag 1 it is RFC 8505's, which names the address as the target."""
    body = struct.pack(">B7x16s", 135, address if flags else ROUTER)
    body += struct.pack(">BB8s6x", 1, 2, node.eui64)
    body += struct.pack(">BBxxBBH8s", 33, 2, flags, 7 * flags, minutes, node.eui64)
    return icmp(node, body, ipv6.LINK_LOCAL + node.address[8:] if flags else address)


@given(st.integers(0, 255), st.integers(0, 0xFFFF), link_addresses, link_addresses, st.booleans())
def test_a_frame_survives_encoding_and_no_flipped_bit_goes_unseen(sequence, pan, to, sender, ack):
    frame = mac.DataFrame(sequence, pan, to, sender, ack, b"payload")
    raw = frame.encode()
    assert mac.decode(raw) == frame
    for bit in range(8 * len(raw)):
        assert mac.readable((int.from_bytes(raw) ^ 1 << bit).to_bytes(len(raw))) is None


@given(addresses, addresses, st.integers(0, 255), st.integers(0, 1232), st.booleans(), st.randoms())
def test_a_packet_survives_compression_and_fragments_in_any_order(
    source, to, hops, size, with_context, random
):
    body = struct.pack(">HHH2x", 1, 2, 8 + size) + bytes(i % 251 for i in range(size))
    packet = ipv6.Packet.with_checksum(source, to, ipv6.UDP, hops, body)
    context = iphc.Context(SITE.prefix * with_context, Node(1).eui64, EUI64)
    parts, reassembler = fragments.split(packet, context, 104, 1), fragments.Reassembler()
    random.shuffle(parts)
    assert max(map(len, parts)) <= 104
    assert [reassembler.add(part, context) for part in parts] == [None] * (len(parts) - 1) + [
        packet
    ]


@settings(max_examples=400)
@given(st.data())
def test_damaged_frames_are_dropped_and_the_next_datagram_passes(data):
    rig, node = Rig(), Node(1)
    sent = (b"short", bytes(range(200)))
    frames = [frame for datagram in sent for frame in node.frames(datagram)]
    for frame in frames + registration(node, node.address):
        raw = bytearray(frame.encode()[:-2])
        at = data.draw(st.integers(0, len(raw)) | st.integers(21, 30))
        raw[at : at + data.draw(st.integers(0, 127))] = data.draw(st.binary(max_size=8))
        rig.hear(bytes(raw[:125]))
    rig.forwarded.clear()
    for frame in node.frames(bytes(300)):
        rig.hear(frame)
    assert rig.forwarded == [bytes(300)]
    assert all(len(frame.encode()) <= mac.MAX_FRAME for frame in drain(rig.router))


@settings(max_examples=400)
@given(st.integers(0x60, 0x7F), st.binary(max_size=100), st.none() | st.integers(0, 2047))
def test_any_compressed_header_gives_a_packet_or_a_reason(first, rest, size):
    with suppress(mac.MalformedError):
        whole = iphc.decompress(
            bytes([first]) + rest, iphc.Context(SITE.prefix, EUI64, EUI64), size
        )
        assert 40 + int.from_bytes(whole[4:6]) == (len(whole) if size is None else size)
        ipv6.Packet.decode(whole)


@settings(max_examples=400)
@given(
    st.sampled_from([b"\x85\0", b"\x87\0", b"\x9b\0", b"\x9b\2", b"\x80\0"]),
    st.integers(0, 24),
    st.lists(st.sampled_from([b"\x21\2", b"\1\2", b"\x21\0", bytes(14)]) | st.binary(max_size=14)),
)
def test_any_icmp_message_under_a_right_checksum_gets_a_sound_reply_or_none(kind, fixed, options):
    rig, node = Rig(), Node(1)
    for frame in icmp(node, kind + bytes(2 + fixed) + b"".join(options)[:1000]):
        rig.hear(frame)
    assert all(node.take(frame).protocol == ipv6.ICMP for frame in drain(rig.router))


def test_registrations_are_answered_as_tshark_reads_them(tmp_path):
    router, one, other = Rig().router, Node(1), Node(2)
    chosen, replies = IPv6Address("fd00::abc").packed, []
    for minute, frames in (
        (0, registration(other, one.address)),
        (0, registration(one, one.address)),
        (0, registration(one, chosen, minutes=10)),
        (9, registration(other, chosen)),
        (11, registration(other, chosen, flags=1)),
        (11, registration(one, IPv6Address("fd00::1").packed)),
    ):
        for frame in frames:
            router.receive(frame, minute * 60 * SECOND)
        (reply,) = router.transmit(minute * 60 * SECOND)
        router.receive(mac.Ack(reply.sequence), 0)
        replies.append(reply)
    fields = ("ipv6.dst", "icmpv6.opt.aro.status", "icmpv6.opt.aro.registration_lifetime")
    sound = "icmpv6.type == 136 && icmpv6.checksum.status == 1 && !_ws.malformed"
    assert tshark(write_capture(tmp_path / "air.pcap", replies), sound, *fields) == [
        ["fd00::212:4b00:0:1", "0", "60"],
        ["fd00::212:4b00:0:1", "0", "60"],
        ["fd00::abc", "0", "10"],
        ["fe80::212:4b00:0:2", "1", "60"],
        ["fe80::212:4b00:0:2", "0", "60"],
        ["fe80::212:4b00:0:1", "1", "60"],
    ]


def test_a_full_registry_refuses_all_but_addresses_made_from_the_eui64():
    router, node = Rig().router, Node(1)

    def status(address):
        for frame in registration(node, address):
            router.receive(frame, 0)
        return node.take(drain(router)[0]).body[26]

    statuses = [status(SITE.prefix + (2 + n).to_bytes(8)) for n in range(SENDERS_MAX + 1)]
    assert (statuses, status(node.address)) == ([0] * SENDERS_MAX + [2], 0)


def test_a_node_that_learns_the_context_is_answered_with_it():
    rig, node = Rig(), Node(1)
    packet = ipv6.Packet.with_checksum(
        node.address, SITE.gateway_address, ipv6.UDP, 64, struct.pack(">HHH2x", 1, 5683, 8)
    )
    for sequence, prefix in enumerate((b"", SITE.prefix)):
        payload = b"".join(iphc.compress(packet, iphc.Context(prefix, node.eui64, EUI64)))
        rig.hear(mac.DataFrame(sequence, SITE.pan, EUI64, node.eui64, True, payload))
        assert (node.address in drain(rig.router)[0].payload) == (not prefix)


def test_fragments_a_minute_apart_are_not_joined():
    rig = Rig()
    first, second = Node(1).frames(bytes(150))
    rig.hear(first)
    rig.wait(61)
    rig.hear(second)
    assert rig.forwarded == []


def test_strangers_cannot_make_the_router_grow_or_fill_its_log(log):
    rig = Rig()

    def flood(numbers):
        for stranger in map(Node, numbers):
            for frame in (*stranger.frames(b"?"), stranger.frames(bytes(1200))[0]):
                rig.hear(frame)
        rig.forwarded.clear()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        full, later = flood(range(2000)), flood(range(2000, 2500))
    finally:
        tracemalloc.stop()
    assert later < 1.05 * full < 10_000_000
    assert len(log.messages) <= 60
    waiting = rig.router.transmit(0)
    assert len(waiting) == outbox.PACKETS_MAX
    while (due_us := rig.router.deadline_us) is not None:
        rig.router.transmit(due_us)
    for frame in Node(5000).frames(b"a reading"):
        rig.hear(frame)
    assert len(drain(rig.router)) == 1


def test_a_node_is_answered_promptly_behind_a_full_queue_of_replies_that_nobody_takes(monkeypatch):
    monkeypatch.setattr(outbox, "PACKETS_MAX", 100)
    router, node, now_us = Rig().router, Node(0), 0

    def offer():
        nonlocal now_us
        now_us += 15_000  # about what the radio needs to give up on a frame
        return router.transmit_one(now_us)

    for stranger in map(Node, range(1, outbox.PACKETS_MAX + 20)):
        router.receive(stranger.frames(b"?")[0], now_us)
        offer(), offer()
    assert router.frames_dropped > 0
    for frame in node.frames(bytes(150)):
        router.receive(frame, now_us)
    taken = []
    for _ in range(5):
        if (frame := offer()).destination == node.eui64:
            router.receive(mac.Ack(frame.sequence), now_us)
            taken.append(node.take(frame))
    assert taken[-1].body[8:] == bytes(150)


def test_an_advertisement_that_waited_too_long_is_sent_only_once():
    router = Rig().router
    router.receive(icmp(Node(1), bytes([133]) + bytes(7))[0], 0)
    sent = [router.transmit_one(SECOND + 20_000 * n) for n in range(8)]
    assert sent[0] is not None and sent[1:] == [None] * 7


def test_a_node_that_speaks_again_gets_its_place_back():
    router, slow, other = Rig().router, Node(1), Node(2)
    router.receive(slow.frames(b"one")[0], 0)
    assert all(router.transmit_one(20_000 * n) for n in range(5))
    router.receive(other.frames(b"two")[0], 100_000)
    router.receive(slow.frames(b"one")[0], 100_000)
    assert router.transmit_one(100_000).destination == slow.eui64


def test_signal_strength_is_logged_at_first_on_a_change_and_hourly(log):
    rig, node = Rig(), Node(1)
    for dbm, frames, seconds in ((-60, 1, 1), (-63, 20, 10), (-80, 20, 3600), (-80, 1, 1)):
        for _ in range(frames):
            rig.hear(node.frames(b"")[0], dbm)
        rig.wait(seconds)
    rig.hear(node.frames(b"")[0], -80)
    rig.wait(1)
    assert [line.split()[1:3] for line in log.messages if line.startswith("signal")] == [
        ["node=00124b0000000001", f"dbm={dbm}"] for dbm in (-60, -80, -80)
    ]


def test_each_of_500_nodes_gets_its_line(log):
    rig = Rig()
    for number in range(500):
        rig.hear(Node(number).frames(b"")[0], -40 - number % 50)
    rig.wait(125)
    assert [line for line in log.messages if line.startswith("signal")] == [
        f"signal node={Node(n).eui64.hex()} dbm={-40 - n % 50} frames=1" for n in range(500)
    ]


def test_a_frame_whose_outcome_is_lost_is_sent_again_and_a_late_outcome_is_ignored():
    rig = Rig()
    rig.hear(Node(1).frames(b"reading")[0])
    (first,) = rig.orders()
    assert rig.orders() == []
    rig.now_us = rig.bridge.deadline_us
    (second,) = rig.orders()
    assert second[3:] == first[3:]
    rig.say(b"O" + first[1:2] + b"\0")
    assert rig.router.deadline_us is not None
    rig.say(b"O" + second[1:2] + b"\0")
    assert rig.router.deadline_us is None


def test_a_radio_that_hangs_or_restarts_unannounced_is_logged_and_taken_back(log):
    rig = Rig()
    rig.wait(10)
    rig.say(b"H\1\1\0\0board")
    rig.wait(5, answering=False)
    rig.wait(1)
    rig.say(b"H\1\2\0\3board")
    events = ["radio-up", "radio-reset", "radio-up", "radio-silent", "radio-up", "serial-noise"]
    assert [line.split()[0] for line in log.messages] == events


def test_firmware_of_another_version_is_named():
    with pytest.raises(GatewayError, match="speaks version 2 of the serial protocol, not 1"):
        Rig().say(b"H\2")
