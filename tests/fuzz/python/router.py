"""What the radio tells the border router, at each layer. The simulator's dissector listens too.

Whatever came before, a good datagram then arrives, and all that the router sends can be read.
"""

import struct
import zlib
from contextlib import suppress

from motekey.errors import GatewayError
from motekey.router import fragments, iphc, ipv6, mac, messages, slip
from motekey.router.border import EUI64, BorderRouter, Site
from motekey.router.bridge import Bridge
from motekey.service.log import EventLog
from motekey.settings import Settings
from motekey_sim.air.dissect import dissect
from motekey_sim.air.traffic import Frame
from tests.fuzz.scripts import chosen, script, step, steps_of

SERIAL, MESSAGE, FRAME, PAYLOAD, UDP, ICMP, WAIT = range(7)

_SITE = Site.of(Settings())
_NODES = bytes.fromhex("00124b0000000001"), bytes.fromhex("00124b0000000002"), b"\x12\x34"
_CHECKSUM_AT = {ipv6.UDP: 6, ipv6.ICMP: 2}
_STEPS_MAX = 40


def _with_right_checksum(payload, context):
    """From the checksum on, a compressed packet is the same as a plain one."""
    with suppress(mac.MalformedError, LookupError):
        packet = iphc.decompress(payload, context)
        protocol, body = packet[6], packet[ipv6.HEADER_BYTES :]
        if protocol == ipv6.HOP_OPTIONS:
            protocol, body = body[0], body[8 * (body[1] + 1) :]
        at = _CHECKSUM_AT[protocol]
        blank = body[:at] + bytes(2) + body[at + 2 :]
        right = ipv6.Packet.with_checksum(packet[8:24], packet[24:40], protocol, 0, blank).body[at:]
        return payload[: len(payload) - len(right)] + right
    return payload


class _Radio:
    def __init__(self):
        self.delivered, self.air, self._now_us = [], [], 0
        self._bridge = Bridge(BorderRouter(_SITE, self._echo), EventLog())
        self.tell(b"H\1\2\0\0board")

    def _echo(self, _, datagram):
        self.delivered.append(datagram)
        return [datagram]

    def write(self, data, after_us=1000):
        self._now_us += after_us
        self._bridge.hear(data, self._now_us)
        for said in slip.Decoder().feed(self._bridge.speak(self._now_us)):
            assert zlib.crc32(said[:-4]) == int.from_bytes(said[-4:])
            if said.startswith(b"S"):
                frame = mac.with_fcs(said[3:-4])
                assert mac.decode(frame).source == EUI64
                self.air.append(Frame(self._now_us, "router", frame))
        assert self._bridge.deadline_us <= self._now_us + 1_000_000

    def tell(self, message):
        self.write(messages.framed(message))

    def hear(self, frame):
        self.air.append(Frame(self._now_us, "node", whole := mac.with_fcs(frame)))
        if found := mac.readable(whole):
            assert mac.decode(found.encode()) == found
        self.tell(b"F\xc4" + frame)

    def hear_payload(self, node, payload, dozing=False):
        frame = mac.DataFrame(len(self.air) & 0xFF, _SITE.pan, EUI64, node, True, payload, dozing)
        self.hear(frame.encode()[: -mac.FCS_BYTES])

    def hear_packet(self, node, protocol, body, network=_SITE.prefix):
        source, context = network + ipv6.interface_id(node), iphc.Context(_SITE.prefix, node, EUI64)
        packet = ipv6.Packet.with_checksum(source, _SITE.gateway_address, protocol, 255, body)
        for part in fragments.split(packet, context, mac.payload_room(EUI64, node), len(self.air)):
            self.hear_payload(node, part)

    def hear_datagram(self, node, datagram):
        header = struct.pack(">HHH2x", 4000, _SITE.gateway_port, 8 + len(datagram))
        self.hear_packet(node, ipv6.UDP, header + datagram)


def _take(radio, action, flags, content):
    node, fitting = chosen(_NODES, flags & 3), content[: ipv6.MTU - 48]
    if action == SERIAL:
        radio.write(content)
    elif action == MESSAGE:
        radio.tell(content)
    elif action == FRAME:
        radio.hear(content)
    elif action == PAYLOAD:
        context = iphc.Context(_SITE.prefix, node, EUI64)
        radio.hear_payload(node, _with_right_checksum(content, context), flags > 127)
    elif action == UDP:
        radio.hear_datagram(node, fitting)
    elif action == ICMP:
        network = ipv6.LINK_LOCAL if flags > 127 else _SITE.prefix
        radio.hear_packet(node, ipv6.ICMP, fitting[:2].ljust(4, b"\0") + fitting[2:], network)
    else:
        radio.write(b"", 1000 * flags**2)


def fuzz(data):
    radio = _Radio()
    with suppress(GatewayError):  # firmware of another version
        for action, flags, content in steps_of(data)[:_STEPS_MAX]:
            _take(radio, action % 7, flags, content)
        radio.write(slip.END)
        radio.delivered.clear()
        radio.hear_datagram(b"stranger", b"good" * 30)
        assert radio.delivered == [b"good" * 30]
    assert len(dissect(radio.air)) == len(radio.air)


def seeds():
    own = ipv6.LINK_LOCAL + ipv6.interface_id(EUI64)
    solicitation = b"\x87\0" + bytes(4) + own
    registration = solicitation + b"\1\2" + bytes(14) + b"\x21\2\0\0\0\0\0\5" + b"stranger"
    ports, edhoc = struct.pack(">HH", 4000, 5683), b"\x41\2idT\xbb.well-known\5edhoc\xff"
    compressed = (
        b"\x7e\x73\xf0" + ports + b"\0\0data",
        b"\x66\xf9\0" + bytes(10) + b"\xf3\x12\0\0",
        b"\x7e\x2b\x12\x34\1\xe1\2\1\0\xf1\0\1\2\0\0",
        b"\x7b\x33\x2b\x11\1\3\1\x88\0\0\0" + bytes(16),
        b"\x41" + ipv6.header(ipv6.ICMP, 255, own, own, 8) + b"\x85" + bytes(7),
        b"\xe0\x50\0\1\x09" + bytes(8),
    )
    coap = (edhoc + b"\xf5", b"\x61\x44idT\xc1\x40", edhoc + b"\x27\x41a", b"\x41\2idT\x90\xc0")
    coap += (b"\x61\x44idT\x90", b"\x61\x81idT\xd1\xef\1", b"\x61\x80idT", b"\x70\0id")
    icmp = (b"\x85\0", solicitation, registration, b"\x9b\0", b"\x9b\2\0\x80\0\1")
    statuses = (b"H\1\2\0\1b", b"H\1\0\0\0b", b"H\1\3\0\0b", b"?", b"H\2")
    frame = mac.DataFrame(1, _SITE.pan, mac.BROADCAST, _NODES[0], False, b"").encode()[:-2]
    return [
        *(step(PAYLOAD, payload) for payload in compressed),
        *(step(ICMP, body) for body in icmp),
        script(*(step(UDP, datagram) for datagram in coap)),
        script(step(UDP, bytes(200)), step(MESSAGE, b"O\1\0"), *[step(WAIT, flags=40)] * 5),
        script(step(SERIAL, b"\xdb\xdcnoise\xc0"), *(step(MESSAGE, one) for one in statuses)),
        script(step(FRAME, frame), step(FRAME, b"\2\0\1"), step(FRAME, b"\x09")),
    ]
