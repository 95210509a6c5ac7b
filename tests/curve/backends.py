"""The node's curve code as Python calls on integers, on the host or on a simulated CPU."""

import subprocess
from enum import IntEnum
from pathlib import Path

from motekey_fw import library
from motekey_fw.curves.comb import Comb, shape_for
from motekey_fw.curves.registry import read_curve
from motekey_fw.targets import TARGETS
from motekey_meter.build import build_with_library
from motekey_meter.machine import Rom
from motekey_meter.subject import Subject
from tests.support.sanitized import build_program

HERE = Path(__file__).parent
UNWRITTEN = b"\xee"


class Status(IntEnum):
    OK = 0
    AGAIN = 1
    ARGUMENT = 2
    POINT = 7
    AUTH = 8
    IDENTITY = 13


class Node:
    """Operations give their numbers, "OK" if they have none, or the name of their failure."""

    def __init__(self, curve, arch, compact=False):
        self.nonce_hash = "sha1" if compact else "sha256"
        self.curve = read_curve(curve)
        self.base_comb = Comb(self.curve, shape_for(arch, "BASE"))
        self.pinned_comb = Comb(self.curve, shape_for(arch, "PINNED"))

    def close(self):
        pass

    def pack(self, *numbers):
        size = self.curve.element_bytes
        return b"".join(n if isinstance(n, bytes) else n.to_bytes(size, "big") for n in numbers)

    def run(self, operation, numbers, results, digest=b"", table=b"", job=True):
        size = self.curve.element_bytes
        blank = UNWRITTEN * size * results
        status, out = self.exchange(operation, job, self.pack(*numbers), digest, table, blank)
        if Status(status) != Status.OK:
            assert not (job and any(out)), "a failed job must zero its result"
            return Status(status).name
        values = tuple(int.from_bytes(out[i : i + size], "big") for i in range(0, len(out), size))
        return values[0] if results == 1 else values or "OK"

    def keygen(self, secret):
        return self.run("k", [secret], 2)

    def ecdh(self, secret, peer):
        return self.run("e", [secret, *peer], 1)

    def ecdh_x(self, secret, x):
        return self.run("X", [secret, x], 1)

    def ecdh_keeping(self, secret, x):
        return self.run("K", [secret, x], 1)

    def ecdh_kept(self, secret):
        return self.run("R", [secret], 1)

    def ecdh_pinned(self, secret, table):
        return self.run("E", [secret], 1, table=table)

    def scalar_mult(self, scalar, point):
        return self.run("m", [scalar, *point], 2)

    def compress(self, point):
        return self.run("c", point, 2)

    def decompress(self, x, y_bit):
        return self.run("d", [x, bytes([y_bit])], 2)

    def sign(self, secret, digest, hedge=None):
        return self.run("h" if hedge else "s", [secret, hedge or b""], 2, digest)

    def sign_with_nonce(self, secret, digest, nonce):
        return self.run("n", [secret, nonce], 2, digest)

    def verify(self, signer, digest, signature):
        return self.run("v", [*signature, *signer], 0, digest)

    def verify_pinned(self, table, digest, signature):
        return self.run("V", signature, 0, digest, table)

    def accept_scalar(self, scalar):
        return self.run("a", [scalar], 1, job=False)

    def point_valid(self, point):
        return self.run("p", point, 0, job=False) == "OK"

    def table_usable(self, table, misaligned=False):
        operation, padding = ("T", b"\0") if misaligned else ("t", b"")
        return self.run(operation, [], 0, table=padding + table, job=False) == "OK"

    def field(self, operation, a, b=0):
        """One of + - * and 2 (square), % (halve), / (invert)."""
        return self.run(operation, [a, b], 1, job=False)


class HostNode(Node):
    def __init__(self, curve, *defines, papers=()):
        super().__init__(curve, TARGETS["host"].arch[0], "compact" in papers)
        sources = library.sources(TARGETS["host"], curve, library.CURVE_LAYERS, papers=papers)
        flags = library.flags(TARGETS["host"], curve, library.CURVE_LAYERS, papers=papers)
        sources += [HERE / "driver.c", HERE / "host_main.c"]
        program = build_program("curve", sources, [*flags, *defines])
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        self.process.communicate()
        assert self.process.returncode == 0

    def exchange(self, operation, job, *strings):
        framed = b"".join(len(string).to_bytes(2, "big") + string for string in strings)
        self.process.stdin.write(operation.encode() + bytes([job]) + framed)
        self.process.stdin.flush()
        reply = self.process.stdout.read(1 + len(strings[-1]))
        assert reply, "the sanitizers stopped the program"
        return reply[0], reply[1:]


class SimulatedNode(Node):
    def __init__(self, curve, target, build="fast", ise=None):
        subject = Subject(target, curve, build, ise)
        super().__init__(curve, target, subject.is_compact)
        roots = ["driver_start", "driver_step", "driver_finish", "driver_at_once"]
        elf = build_with_library(target, curve, roots, [HERE / "driver.c"], subject.flags, ise=ise)
        self.machine = subject.load(elf)

    def start(self, operation, data, digest=b"", table=b""):
        arguments = (ord(operation), data, digest, len(digest), Rom(table))
        return self.machine.call("driver_start", *arguments)

    def exchange(self, operation, job, data, digest, table, blank):
        out = bytearray(blank)
        if job:
            self.start(operation, data, digest, table)
            call = self.machine.call("driver_finish", out, Rom(table))
        else:
            arguments = (ord(operation), data, out, Rom(table), len(table))
            call = self.machine.call("driver_at_once", *arguments)
        return call.value & 0xFF, bytes(out)
