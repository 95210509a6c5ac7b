"""Range, the built-in router's RPL, and what a real router needs. tests/rtos runs a real one."""

import os
import re
import shutil
import struct
import subprocess
from ipaddress import IPv6Address
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motekey.router import iphc, ipv6, mac, slip
from motekey_common.errors import MotekeyError, UsageError
from motekey_sim.air.layout import Layout
from motekey_sim.mesh.namespace import private_network
from motekey_sim.mesh.tunnel import start_tunslip
from tests.router.test_border import (
    GATEWAY,
    NODE_ADDRESS,
    SITE,
    UP,
    drain,
    echoing_router,
    from_node,
    write_capture,
)
from tests.sim.plans import GOOD, load
from tests.sim.runs import simulate, tshark

RPL_OPTION = bytes.fromhex("630400000100")


def icmp_frame(source, to, body, **fields):
    packet = ipv6.Packet.with_checksum(source, to, ipv6.ICMP, 64, body)
    return from_node(b"".join(iphc.compress(packet, UP)), **fields)


def test_tshark_reads_the_routers_rpl_answers(tmp_path):
    router, _ = echoing_router()
    local, rpl_nodes = ipv6.LINK_LOCAL + NODE_ADDRESS[8:], IPv6Address("ff02::1a").packed
    dis, dao = bytes([155, 0, 0, 0, 0, 0]), bytes([155, 2, 0, 0, 0, 0x80, 0, 241])
    router.receive(icmp_frame(local, rpl_nodes, dis, destination=mac.BROADCAST), 0)
    router.receive(icmp_frame(NODE_ADDRESS, GATEWAY, dao), 0)
    router.receive(icmp_frame(NODE_ADDRESS, GATEWAY, dao[:6]), 0)
    fields = ["dio.rank", "dio.flag.mop", "dio.dagid", "opt.config.def_lifetime", "opt.prefix"]
    fields += ["daoack.sequence", "daoack.status"]
    rows = tshark(
        write_capture(tmp_path / "air.pcap", drain(router)),
        "icmpv6.type == 155 && icmpv6.checksum.status == 1 && !_ws.malformed",
        *(f"icmpv6.rpl.{field}" for field in fields),
    )
    assert rows == [["128", "0x01", "fd00::1", "30", "fd00::", "", ""], [*[""] * 5, "241", "0"]]


@pytest.mark.parametrize("option", [RPL_OPTION, RPL_OPTION[:1] + b"\x01\x00", RPL_OPTION * 2])
def test_the_router_forwards_a_datagram_with_compressed_hop_options(tmp_path, option):
    udp = struct.pack(">HHH2x", 4000, 5683, 13) + b"hello"
    packet = ipv6.Packet.with_checksum(NODE_ADDRESS, GATEWAY, ipv6.UDP, 64, udp)
    headers, data = iphc.compress(packet, UP)
    frame = from_node(headers[:-7] + bytes([0xE1, len(option)]) + option + headers[-7:] + data)
    router, heard = echoing_router()
    router.receive(frame, 0)
    assert heard == [b"hello"]
    capture = write_capture(tmp_path / "air.pcap", [frame])
    assert tshark(capture, "ipv6.hopopts", "udp.checksum.status") == [["1"]]


def test_range_is_a_sharp_circle():
    layout = Layout("abc", [[0, 0], [3, 4], [6, 8.01]], [b"a", b"b", b"c"], range_m=5)
    assert [layout.in_range(1, other) for other in range(3)] == [True, False, False]


@pytest.mark.renode
def test_a_node_out_of_range_is_not_heard(tmp_path):
    nodes = [{"name": "near", "board": "cc2538", "at": [95, 0]}, {"name": "far", "board": "cc2538"}]
    plan = {"duration_s": 3, "range_m": 10, "router": {"at": [100, 0]}, "nodes": nodes}
    run = simulate(plan, tmp_path)
    assert run.status == 1
    assert [run.node(name)["established"] for name in ("near", "far")] == [True, False]
    assert run.node("far")["frames_sent"] > 0
    assert "router-found" not in run.console("far")


REAL_ROUTER = "router: {elf: plan.yaml, tunslip6: /bin/sh}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "range_m: 0", ":8: range_m: should be greater than 0"),
        (GOOD + "router: {at: [1]}", ":8: at: should be [x, y]"),
        (GOOD + "router: {tunslip: x}", "did you mean tunslip6?"),
        (GOOD + "router: {elf: plan.yaml}", ":8: router: a real border router needs both"),
        (GOOD + "router: {elf: plan.yaml, tunslip6: plan.yaml}", "plan.yaml is not executable"),
        (GOOD.replace("one", "border-router") + REAL_ROUTER, ":4: name: that is the router's"),
        (
            GOOD.replace("one, do: reboot", "border-router, do: command, text: x") + REAL_ROUTER,
            ":7: do: the border router takes no commands",
        ),
    ],
)
def test_mistakes_in_a_mesh_are_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, text)


@given(st.lists(st.lists(st.sampled_from(b"\xc0\xdb\xdc\xddx"), min_size=1).map(bytes)), st.data())
def test_slip_packets_survive_any_split(packets, data):
    stream = b"".join(map(slip.encode, packets))
    cut, decoder = data.draw(st.integers(0, len(stream))), slip.Decoder()
    assert decoder.feed(stream[:cut]) + decoder.feed(stream[cut:]) == packets


def test_slip_escapes_as_rfc_1055_does():
    assert slip.encode(b"\xc0\xdb") == b"\xc0\xdb\xdc\xdb\xdd\xc0"


@pytest.fixture
def namespace(tmp_path):
    allowed = subprocess.run(["unshare", "-rn", "true"], capture_output=True, check=False)
    if allowed.returncode or not os.access("/dev/net/tun", os.W_OK):
        pytest.skip("this machine allows no network namespace with a tun device")
    with private_network("fd00::1", tmp_path, 90) as made:
        yield made


def test_the_namespace_holds_only_its_own_addresses(namespace):
    command = [*namespace.enter, "cat", "/proc/net/if_inet6"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert {(int(line[:32], 16), line.split()[-1]) for line in lines} == {
        (1, "lo"),
        (int(IPv6Address("fd00::1")), "tun0"),
    }


def test_a_program_that_is_not_tunslip6_is_named(namespace, tmp_path):
    with (
        pytest.raises(MotekeyError, match="false did not connect"),
        start_tunslip(Path(shutil.which("false")), namespace, SITE, tmp_path / "log", 90),
    ):
        pass
