import socket
import struct
import threading
from contextlib import suppress
from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motekey.router import fragments, iphc, ipv6, mac
from motekey.router.border import EUI64, BorderRouter, Site
from motekey_common.errors import MotekeyError
from motekey_sim.air.capture import Capture
from motekey_sim.site.uplink import LoopbackUplink
from tests.sim.runs import tshark

GATEWAY = IPv6Address("fd00::1").packed
SITE = Site(26, 0xABCD, GATEWAY[:8], GATEWAY, 5683)
NODE = bytes.fromhex("00124b0001020304")
NODE_ADDRESS = SITE.prefix + ipv6.interface_id(NODE)
UP = iphc.Context(SITE.prefix, NODE, EUI64)


def from_node(payload, sequence=0, pan=SITE.pan, destination=EUI64):
    return mac.DataFrame(sequence, pan, destination, NODE, True, payload)


def udp_frames(data, port=5683):
    body = struct.pack(">HHH2x", 4000, port, 8 + len(data)) + data
    packet = ipv6.Packet.with_checksum(NODE_ADDRESS, GATEWAY, ipv6.UDP, 64, body)
    parts = fragments.split(packet, UP, mac.payload_room(EUI64, NODE), 1)
    return [from_node(part, sequence) for sequence, part in enumerate(parts)]


def solicitation(body):
    source, routers = ipv6.LINK_LOCAL + ipv6.interface_id(NODE), IPv6Address("ff02::2").packed
    packet = ipv6.Packet.with_checksum(source, routers, ipv6.ICMP, 255, body)
    return from_node(b"".join(iphc.compress(packet, UP)), destination=mac.BROADCAST)


def echoing_router():
    heard = []

    def echo(_, datagram):
        heard.append(datagram)
        return [datagram]

    return BorderRouter(SITE, echo), heard


def drain(router):
    frames = []
    while sent := router.transmit(0):
        frames += sent
        router.receive(mac.Ack(sent[0].sequence), 0)
    return frames


def write_capture(path, frames):
    with path.open("wb") as file:
        capture = Capture(file)
        for frame in frames:
            capture.write(0, frame.encode())
    return path


@pytest.mark.parametrize("size", [10, 150])
@pytest.mark.parametrize("prefix", [SITE.prefix, b""])
def test_the_router_uses_the_context_only_towards_a_node_that_does(prefix, size):
    router, _ = echoing_router()
    body = struct.pack(">HHH2x", 4000, 5683, 8 + size) + bytes(size)
    packet = ipv6.Packet.with_checksum(NODE_ADDRESS, GATEWAY, ipv6.UDP, 64, body)
    parts = fragments.split(packet, iphc.Context(prefix, NODE, EUI64), 100, 1)
    for sequence, part in enumerate(parts):
        router.receive(from_node(part, sequence), 0)
    reply = drain(router)[0].payload
    assert (GATEWAY + NODE_ADDRESS in reply) == (not prefix)


def test_tshark_reads_what_the_router_sends(tmp_path):
    router, _ = echoing_router()
    sent = [bytes(i % 251 for i in range(size)) for size in (*range(80, 100), 1, 190, 1232)]
    for frame in (frame for data in sent for frame in udp_frames(data)):
        router.receive(frame, 0)
    router.receive(solicitation(bytes([133]) + bytes(7)), 0)
    router.receive(solicitation(bytes([135]) + bytes(7) + IPv6Address("fe80::1").packed), 0)
    capture = write_capture(tmp_path / "air.pcap", drain(router))

    datagrams = tshark(capture, "udp", "ipv6.dst", "udp.checksum.status", "udp.payload")
    assert datagrams == [["fd00::212:4b00:102:304", "1", data.hex()] for data in sent]
    assert tshark(capture, "wpan.fcs_ok == 0 || frame.len > 127", "frame.number") == []
    fields = ("icmpv6.type", "icmpv6.checksum.status", "icmpv6.opt.prefix", "_ws.malformed")
    assert tshark(capture, "icmpv6", *fields) == [["134", "1", "fd00::", ""], ["136", "1", "", ""]]


def test_decompresses_every_address_form_as_tshark_does(tmp_path):
    filler = bytes(range(0x21, 0x61))
    destinations = (0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11)
    frames = []
    for number, (source, destination) in enumerate((s, d) for s in range(8) for d in destinations):
        first, second = 0x64 | number % 4 << 3 | number // 4 % 4, source << 4 | destination
        inline = (4, 3, 1, 0)[number % 4] + (first & 3 == 0) + (16, 8, 2, 0, 0, 8, 2, 0)[source]
        inline += (16, 8, 2, 0, 0, 8, 2, 0, 16, 6, 4, 1)[destination]
        udp = bytes([0xF0 + number // 3 % 4]) + filler[:12]
        frames.append(from_node(bytes([first, second]) + filler[:inline] + udp))
    fields = ("ipv6.src", "ipv6.dst", "ipv6.hlim", "ipv6.plen", "udp.srcport", "udp.dstport")
    expected = tshark(write_capture(tmp_path / "air.pcap", frames), "udp", *fields)

    def ours(frame):
        packet = iphc.decompress(frame.payload, UP)
        length, hops, source, destination, *ports = struct.unpack_from(">4xHxB16s16sHH", packet)
        values = (IPv6Address(source), IPv6Address(destination), hops, length, *ports)
        return list(map(str, values))

    assert [ours(frame) for frame in frames] == expected


@given(st.permutations(udp_frames(bytes(range(250)) * 2)))
def test_fragments_join_in_any_order_and_repeats_are_dropped(frames):
    router, heard = echoing_router()
    for frame in frames:
        router.receive(frame, 0)
        router.receive(frame, 1000)
    assert heard == [bytes(range(250)) * 2]


def test_forwards_only_intact_datagrams_for_the_gateway():
    router, heard = echoing_router()
    (good,) = udp_frames(b"reading")
    other_pan = from_node(good.payload, 1, pan=0x1234)
    other_node = from_node(good.payload, 2, destination=bytes(8))
    damaged = from_node(good.payload[:-1] + b"?", 3)
    for frame in (other_pan, other_node, damaged, *udp_frames(b"reading", port=53)):
        router.receive(frame, 0)
    assert heard == []
    assert router.acknowledgement(other_pan) is router.acknowledgement(other_node) is None
    router.receive(good, 0)
    assert heard == [b"reading"]


def test_retries_an_unacknowledged_frame_and_then_gives_up():
    router, _ = echoing_router()
    for frame in udp_frames(bytes(200)):
        router.receive(frame, 0)
    sent = []
    while router.deadline_us is not None:
        sent += router.transmit(router.deadline_us)
    assert sent == [sent[0]] * 8


@given(st.sampled_from([b"", b"\x41", b"\x7e", b"\xc0\x60\0\0\x7e", b"\xe0\x60"]), st.binary())
def test_noise_neither_crashes_the_router_nor_reaches_the_gateway(start, rest):
    router, heard = echoing_router()
    with suppress(mac.MalformedError):
        router.receive(mac.decode(rest), 0)
    router.receive(from_node(start + rest), 0)
    assert heard == []


@pytest.fixture
def server():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(60)
        yield server


def test_uplink_tells_a_slow_gateway_from_a_silent_one(server):
    sources = []

    def answer_only_once_pinged():
        for reply in (b"late", None):
            _, source = server.recvfrom(99)
            sources.append(source[0])
            _, pinger = server.recvfrom(99)
            if reply:
                server.sendto(reply, source)
            server.sendto(b"\x70\0\0\0", pinger)

    thread = threading.Thread(target=answer_only_once_pinged)
    thread.start()
    with LoopbackUplink(server.getsockname(), 60) as uplink:
        assert uplink.exchange((b"one", 1), b"request") == [b"late"]
        assert uplink.exchange((b"two", 1), b"request") == []
    thread.join()
    assert sources == ["127.1.0.1", "127.1.0.2"]


def test_uplink_reports_a_gateway_that_hangs(server):
    uplink = LoopbackUplink(server.getsockname(), 0.1)
    with uplink, pytest.raises(MotekeyError, match="the gateway stopped answering"):
        uplink.exchange((b"one", 1), b"request")
