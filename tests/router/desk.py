"""The bridge's firmware on the host behind a pseudo-terminal, and nodes on its air."""

import itertools
import os
import socket
import struct
import subprocess
import sys
import time
import tty
from contextlib import suppress
from functools import cache
from pathlib import Path

from motekey.router import fragments, iphc, ipv6, mac
from motekey.router.border import EUI64, Site
from motekey.settings import Settings
from motekey_fw import bridge, library
from motekey_fw.firmware import PORT
from motekey_fw.paths import NODE_FW
from motekey_fw.targets import TARGETS
from tests.gateway.initiator import decoded
from tests.gateway.site import PATIENCE_S
from tests.operator.servers import eventually
from tests.support.sanitized import build_program

SITE = Site.of(Settings())
HOST_FLAGS = [
    *library.flags(TARGETS["host"], "p256", ["base"]),
    f"-I{PORT}",
    *('-DMK_BOARD_NAME="host"', "-DMK_CORTEX_M_H"),
    *("-Dmk_mask_interrupts()=", "-Dmk_unmask_interrupts()="),
]
_RETRANSMIT_S = 5


@cache
def bridge_program():
    sources = [*sorted(bridge.SOURCES.glob("*.c")), Path(__file__).with_name("host_board.c")]
    sources += [NODE_FW / "src" / "base" / name for name in ("bytes.c", "crc32.c")]
    return build_program("bridge", sources, HOST_FLAGS)


def start_bridge(**streams):
    """Gives the process, and the other end of its air."""
    air, its_air = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with its_air:
        environment = {"AIR_FD": str(its_air.fileno())}
        program = [bridge_program()]
        return subprocess.Popen(
            program, pass_fds=[its_air.fileno()], env=environment, **streams
        ), air


class Node:
    """Turns datagrams into frames, and frames into datagrams."""

    def __init__(self, number, dbm=-60, eui64=None):
        self.eui64 = eui64 or bytes.fromhex("00124b00") + number.to_bytes(4)
        self.address = SITE.prefix + ipv6.interface_id(self.eui64)
        self.dbm = dbm
        self._numbers, self._reassembler = itertools.count(), fragments.Reassembler()

    def frames_of(self, packet):
        context = iphc.Context(SITE.prefix, self.eui64, EUI64)
        parts = fragments.split(packet, context, 104, next(self._numbers))
        return [
            mac.DataFrame(next(self._numbers) & 0xFF, SITE.pan, EUI64, self.eui64, True, part)
            for part in parts
        ]

    def frames(self, datagram, port=SITE.gateway_port):
        body = struct.pack(">HHH2x", 4000, port, 8 + len(datagram)) + datagram
        to = SITE.gateway_address
        return self.frames_of(ipv6.Packet.with_checksum(self.address, to, ipv6.UDP, 64, body))

    def take(self, frame):
        """The packet that this frame completes, if any."""
        return self._reassembler.add(frame.payload, iphc.Context(SITE.prefix, EUI64, self.eui64))


class Radio:
    """A board on the serial port `path`."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug_in(self):
        self._board_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self._start()
        self.path.symlink_to(os.ttyname(self._host_end))

    def unplug(self):
        self.path.unlink()
        self._stop()
        os.close(self._board_end)
        os.close(self._host_end)

    def reset(self):
        self._stop()
        self._start()

    def add_noise(self, data):
        os.write(self._board_end, data)

    def hear(self, frame, dbm=-60):
        self._air.send(dbm.to_bytes(signed=True) + frame)

    def send(self, node, datagram, **options):
        for frame in node.frames(datagram, **options):
            self.hear(frame.encode()[: -mac.FCS_BYTES], node.dbm)

    def next_frame(self, patience_s=PATIENCE_S):
        self._air.settimeout(patience_s)
        return mac.decode(mac.with_fcs(self._air.recv(256)))

    def exchange(self, requests):
        """Gives each node's response to its request, which it repeats as CoAP does."""
        nodes, responses = {node.eui64: node for node in requests}, {}
        deadline = time.monotonic() + PATIENCE_S
        while len(responses) < len(requests):
            assert time.monotonic() < deadline, "no response came"
            for node in requests.keys() - responses.keys():
                self.send(node, requests[node])
            with suppress(TimeoutError):
                while len(responses) < len(requests):
                    frame = self.next_frame(_RETRANSMIT_S)
                    if (node := nodes.get(frame.destination)) and (packet := node.take(frame)):
                        response = packet.body[ipv6.UDP_HEADER_BYTES :]
                        if decoded(response).token == decoded(requests[node]).token:
                            responses[node] = response
        return responses

    def ask(self, node, request):
        return self.exchange({node: request})[node]

    def _start(self):
        self._process, self._air = start_bridge(stdin=self._board_end, stdout=self._board_end)

    def _stop(self):
        assert self._process.poll() is None, "the bridge's firmware crashed"
        self._process.kill()
        self._process.wait()
        self._air.close()


class RouterProcess:
    def __init__(self, home, radio, *options):
        self._log = home.path.with_name("router.log")
        command = [sys.executable, "-m", "motekey", "router", "run", "--home", home.path]
        command += ["--port", radio.path, "--wait", str(PATIENCE_S), *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def await_line(self, text, count=1):
        eventually(lambda: self.log.count(text) >= count or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
