"""Drives a node through one handshake, with its first reading, by its public API."""

from collections.abc import Callable
from ipaddress import IPv6Address, IPv6Network

from motekey_common.errors import UsageError
from motekey_fw.curves import SUITES
from motekey_fw.identity import Identity, Network
from motekey_meter.errors import MeterError
from motekey_meter.machine import Call, Program, Rom
from motekey_meter.responder import Party, Responder, make_party
from motekey_meter.workloads import Reference

ENTRIES = tuple(f"bench_node_{name}" for name in ("init", "send", "poll", "event", "receive"))

_IDLE, _WORKING, _TRANSMIT, _ESTABLISHED, _ACKNOWLEDGED = range(5)
_EVENT_BYTES = 4 + 256
_MAX_POLLS = 10_000
_NETWORK = Network(
    bytes.fromhex("0200000000000002"),
    26,
    0xABCD,
    IPv6Network("fd00::/64"),
    IPv6Address("fd00::1"),
    5683,
    60,
)


class Handshake:
    def __init__(
        self,
        curve: Reference,
        table_for: Callable[[bytes], bytes],
        method: int = 0,
        node_secret: int | None = None,
    ) -> None:
        if (suite := SUITES[curve.name]) is None:
            raise UsageError(f"{curve.name} has no cipher suite, and so no handshake")
        self._curve = curve
        self._gateway: Party = make_party(curve, "gateway")
        self._node: Party = make_party(curve, "bench-node", node_secret)
        self.table = table_for(curve.point(self._gateway.secret))
        self._identity = Identity(
            suite,
            method,
            curve.encode(self._node.secret),
            self._node.credential,
            self._gateway.credential,
            self.table,
            _NETWORK,
        )

    def boot(self, program: Program, seed: bytes = bytes(range(32))) -> Call:
        image, record = self._identity.encode(), self._identity.first_record(seed)
        call = program.call("bench_node_init", record, Rom(image), len(image))
        if call.value != 0:
            raise MeterError(f"motekey_init failed with status {call.value}")
        return call

    def run(self, program: Program) -> list[Call]:
        """Every call from queueing a reading after boot until its acknowledgement."""
        responder = Responder(self._curve, self._gateway, self._node)
        calls = [program.call("bench_node_send")]
        awaited = {_ESTABLISHED, _ACKNOWLEDGED}
        event = bytearray(_EVENT_BYTES)
        while awaited and len(calls) < _MAX_POLLS:
            calls.append(program.call("bench_node_poll"))
            program.call("bench_node_event", event, profiled=False)
            kind, reason, length = event[0], event[1], int.from_bytes(event[2:4])
            if kind == _TRANSMIT:
                answer = responder.answer(bytes(event[4 : 4 + length]))
                calls.append(program.call("bench_node_receive", answer, len(answer)))
            elif kind in awaited:
                awaited.remove(kind)
            elif kind not in (_IDLE, _WORKING):
                raise MeterError(f"the handshake failed with event {kind}, status {reason}")
        if awaited or b"temperature" not in responder.received:
            raise MeterError("the handshake ended without delivering its reading")
        return calls
