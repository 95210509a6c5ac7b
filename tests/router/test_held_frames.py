"""The router's side of dozing."""

from dataclasses import replace

from motekey.router import iphc, ipv6, mac
from motekey.router.border import EUI64
from tests.router.test_border import (
    NODE,
    NODE_ADDRESS,
    SITE,
    drain,
    echoing_router,
    from_node,
    solicitation,
    udp_frames,
)

POLL = from_node(b"", sequence=50)
DOZING_AGAIN = replace(POLL, sequence=51, pending=True)


def dozing_after(data, sequence=0):
    (frame,) = udp_frames(data)
    return mac.decode(replace(frame, sequence=sequence, pending=True).encode())


def test_an_answer_is_held_until_the_poll():
    router, _ = echoing_router()
    router.receive(dozing_after(b"reading"), 0)
    assert router.transmit(3_200_000) == []
    router.receive(POLL, 3_200_000)
    (frame,) = router.transmit(3_200_000)
    assert frame.payload.endswith(b"reading")
    assert router.frames_dropped == 0


def test_an_answer_that_missed_one_poll_waits_for_the_next():
    router, _ = echoing_router()
    router.receive(dozing_after(b"reading"), 0)
    router.receive(POLL, 0)
    assert all(router.transmit(20_000 * n) for n in range(8))
    router.receive(DOZING_AGAIN, 150_000)
    assert router.transmit(500_000) == []
    router.receive(replace(POLL, sequence=52), 500_000)
    assert len(router.transmit(500_000)) == 1


def test_an_answer_outlasts_a_poll_after_which_the_node_was_deaf():
    router, _ = echoing_router()
    router.receive(dozing_after(b"reading"), 0)
    router.receive(POLL, 0)
    assert sum(len(router.transmit(20_000 * n)) for n in range(25)) == 8
    router.receive(replace(POLL, sequence=52), 500_000)
    (frame,) = router.transmit(500_000)
    assert frame.payload.endswith(b"reading")


def test_polls_without_an_ack_cannot_keep_an_answer_for_ever():
    router, _ = echoing_router()
    router.receive(dozing_after(b"reading"), 0)
    sent = []
    for second in range(3):
        router.receive(POLL, second * 1_000_000)
        sent.append(sum(len(router.transmit(second * 1_000_000 + 20_000 * n)) for n in range(25)))
    assert sent == [8, 7, 0]


def test_an_answer_that_nobody_polls_for_is_given_up():
    router, _ = echoing_router()
    router.receive(dozing_after(b"reading"), 0)
    while router.deadline_us:
        assert router.deadline_us < 6_000_000
        router.transmit(router.deadline_us)


def test_the_answer_to_a_repeated_request_is_queued_once():
    router, heard = echoing_router()
    for frame in (dozing_after(b"reading"), dozing_after(b"reading", 1), POLL):
        router.receive(frame, 0)
    assert (len(heard), len(drain(router))) == (2, 1)


def test_a_solicitation_without_the_context_gets_the_leave_to_doze_in_one_frame():
    router, _ = echoing_router()
    body = bytes([133]) + bytes(7)
    packet = ipv6.Packet.with_checksum(NODE_ADDRESS, b"\xff\x02" + bytes(13) + b"\2", 58, 255, body)
    payload = b"".join(iphc.compress(packet, iphc.Context(b"", NODE, mac.BROADCAST)))
    router.receive(from_node(payload, destination=mac.BROADCAST), 0)
    (frame,) = drain(router)
    assert frame.payload.endswith(b"\xfd\x01mkhold")


def test_a_dis_gets_an_advertisement_before_its_dio():
    router, _ = echoing_router()
    router.receive(solicitation(bytes([155]) + bytes(7)), 0)
    down = iphc.Context(SITE.prefix, EUI64, NODE)
    packets = [ipv6.Packet.decode(iphc.decompress(frame.payload, down)) for frame in drain(router)]
    assert [packet.body[0] for packet in packets] == [134, 155]
