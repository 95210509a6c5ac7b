"""The entry convention of docs/benchmarking.md: how an operation is started and stepped.

A `_pinned` entry gets no x and y, but a third argument that points to the table. A `_sha1` entry
gets a message for the digest. A `field_` entry runs between `bench_field_load`, which gets a and b,
and `bench_field_store`, which gives the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from motekey_meter.errors import MeterError
from motekey_meter.machine import Call, Program, Rom

OK, AGAIN = 0, 1
OUTPUT_BYTES = 128
_MAX_SLICES = 100_000


@dataclass(frozen=True)
class Request:
    operation: str
    data: bytes
    table: bytes = b""

    @property
    def entry(self) -> str:
        return f"bench_{self.operation}"


@dataclass(frozen=True)
class Outcome:
    status: int
    output: bytes
    slices: Sequence[Call]

    def yields(self, expected: bytes) -> bool:
        return self.status == OK and self.output.startswith(expected)


def with_length(digest: bytes) -> bytes:
    return bytes([len(digest)]) + digest


def perform(program: Program, request: Request) -> Outcome:
    """Runs one operation to its end. Converting field elements is not counted."""
    out = bytearray(OUTPUT_BYTES)
    in_field = request.operation.startswith("field_")
    if in_field:
        program.call("bench_field_load", out, request.data, profiled=False)
    slices = [program.call(request.entry, out, request.data, Rom(request.table))]
    while slices[-1].value == AGAIN:
        if len(slices) == _MAX_SLICES:
            raise MeterError(f"{request.entry} did not end after {_MAX_SLICES:,} slices")
        slices.append(program.call("bench_step", out))
    if in_field:
        program.call("bench_field_store", out, profiled=False)
    return Outcome(slices[-1].value, bytes(out), slices)
