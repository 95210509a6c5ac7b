"""Signed multi-table combs, as node-fw/src/ec/comb.h defines them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from motekey_fw import tables as sizes
from motekey_fw.curves.group import Affine, Point
from motekey_fw.curves.registry import Curve, curve_named
from motekey_fw.errors import FirmwareError
from motekey_fw.papers import PAPERS
from motekey_fw.paths import NODE_FW
from motekey_fw.targets import target_named

TABLE_VERSION = 1
# An identity image gives the table's length in 16 bits.
_TABLE_BYTES_MAX = 0xFFFF


@dataclass(frozen=True, order=True)
class Shape:
    teeth: int
    tables: int


# What MOTEKEY_TABLE offers for the generator's comb, by its size for P-256.
OFFERED_SHAPES = {"1k": Shape(5, 1), "2k": Shape(5, 2), "4k": Shape(5, 4)}
# Both combs of `--tables small`, on every CPU.
SMALL_SHAPE = OFFERED_SHAPES["1k"]


def kernel_headers() -> dict[str, Path]:
    """Each CPU's kernels.h, by the name of its folder. The 8051 runs only a paper's curve."""
    headers = [*(NODE_FW / "arch").glob("*/kernels.h"), PAPERS / "extension/8051/kernels.h"]
    return {header.parent.name: header for header in headers}


def _settings(arch: str, name: str, default: int | None = None) -> list[int]:
    """The usual value, and then any that kernels.h gives to a particular curve."""
    header = kernel_headers().get(arch, NODE_FW / "arch" / arch / "kernels.h")
    text = header.read_text(encoding="utf-8") if header.is_file() else ""
    if found := re.findall(rf"^#define {name} (\d+)\b", text, re.MULTILINE):
        return [int(value) for value in found]
    if default is None:
        raise FirmwareError(f"{header} must define {name} as a number")
    return [default]


def shapes_for(arch: str, comb: Literal["BASE", "PINNED"]) -> list[Shape]:
    """The shapes that a folder of node-fw/arch asks for in its kernels.h, the usual one first."""
    teeth, tables = _settings(arch, f"MK_{comb}_TEETH"), _settings(arch, f"MK_{comb}_TABLES")
    return [Shape(*pair) for pair in zip(teeth, tables, strict=True)]


def shape_for(arch: str, comb: Literal["BASE", "PINNED"]) -> Shape:
    return shapes_for(arch, comb)[0]


def large_shapes_for(arch: str, comb: Literal["BASE", "PINNED"]) -> list[Shape]:
    """Those of `--tables large`: the usual shape, unless kernels.h names others."""
    usual = shape_for(arch, comb)
    teeth = _settings(arch, f"MK_LARGE_{comb}_TEETH", usual.teeth)
    tables = _settings(arch, f"MK_LARGE_{comb}_TABLES", usual.tables)
    return [Shape(*pair) for pair in zip(teeth, tables, strict=True)]


def _pinned_shape(arch: str, curve: Curve, size: str) -> Shape:
    """With fewer teeth, where long coordinates would make the entries too large for the CPU."""
    sizes.check(size, curve.name)
    shape = {
        "small": SMALL_SHAPE,
        "default": shape_for(arch, "PINNED"),
        "large": large_shapes_for(arch, "PINNED")[0],
    }[size]
    limit = _settings(arch, "MK_PINNED_BYTES_MAX", _TABLE_BYTES_MAX)[0]
    entries = limit // (2 * curve.stored_bytes * shape.tables)
    return Shape(min(shape.teeth, entries.bit_length()), shape.tables)


def curve_tag(curve: Curve) -> int:
    """The byte by which a table names its curve."""
    return curve.n & 0xFF


@dataclass(frozen=True)
class Comb:
    curve: Curve
    shape: Shape

    def __post_init__(self) -> None:
        teeth, tables = self.shape.teeth, self.shape.tables
        if not (2 <= teeth <= 8 and 1 <= tables <= 16):
            raise FirmwareError(f"a comb has 2 to 8 teeth and 1 to 16 tables, not {self.shape}")
        if self.bits > 8 * self.curve.stored_bytes + 32:
            raise FirmwareError(f"{self.shape} overshoots the scalar by too much; choose another")

    @property
    def spacing(self) -> int:
        return -(-self.curve.n.bit_length() // (self.shape.teeth * self.shape.tables))

    @property
    def bits(self) -> int:
        return self.shape.teeth * self.shape.tables * self.spacing

    def additions(self) -> list[tuple[int, int]]:
        """In the node's order: each addition's column, and the scalar's bits that it takes."""
        teeth = self.shape.teeth
        return [
            (column, sum(1 << (table * teeth + j) * self.spacing + column for j in range(teeth)))
            for column in reversed(range(self.spacing))
            for table in reversed(range(self.shape.tables))
        ]

    def guarded(self) -> int:
        """How many of the last additions need the complete formula.

        An addition is exceptional only if the sum so far, plus or minus the entry, is a multiple
        of n. Either is a sum of +-2^i over the bits taken so far (shifted down by the column), and
        such a sum equals v just when (v + taken) / 2 has no bit outside `taken`. It is odd, so the
        few odd multiples of n that are small enough can all be tried.
        """
        additions = self.additions()
        taken = 0
        for done, (column, bits) in enumerate(additions):
            taken |= bits
            positions = taken >> column
            positions //= positions & -positions
            multiples = range(self.curve.n, positions + 1, 2 * self.curve.n)
            if any((multiple + positions) // 2 & ~positions == 0 for multiple in multiples):
                return len(additions) - done
        return 0

    def entries(self, point: Affine) -> bytes:
        """Every table for `point`, as a node holds them."""
        curve = self.curve
        stored = bytearray()
        tooth: Point = point
        for _ in range(self.shape.tables):
            sums: list[Point] = [None]
            for j in range(self.shape.teeth):
                signs = [tooth] if j == self.shape.teeth - 1 else [curve.negate(tooth), tooth]
                sums = [curve.add(total, signed) for signed in signs for total in sums]
                tooth = curve.multiply(1 << self.spacing, tooth)
            for entry in sums:
                if entry is None:
                    raise FirmwareError(f"{self.shape} has an entry at infinity; choose another")
                stored += curve.stored(entry[0]) + curve.stored(entry[1])
        return bytes(stored)

    def pinned_table(self, point: Affine) -> bytes:
        shape = (self.shape.teeth, self.shape.tables, self.spacing, self.guarded())
        return bytes((0, 0, TABLE_VERSION, curve_tag(self.curve), *shape)) + self.entries(point)


def plain_entries(curve: Curve, teeth: int) -> bytes:
    """The generator's unsigned comb, as node-fw/papers/compact/ec/multiples.h defines it."""
    spacing = -(-curve.n.bit_length() // teeth)
    sums: list[Point] = [None]
    for j in range(teeth):
        tooth = curve.multiply(1 << j * spacing, curve.generator)
        sums += [curve.add(total, tooth) for total in sums]
    return b"".join(curve.stored(coordinate) for entry in sums if entry for coordinate in entry)


@lru_cache(maxsize=32)
def pinned_table(curve: str, target: str, point: bytes, tables: str = "default") -> bytes:
    """The table with which a node on `target` verifies and agrees keys with `point` (x || y)."""
    parameters = curve_named(curve)
    size = parameters.element_bytes
    affine = int.from_bytes(point[:size], "big"), int.from_bytes(point[size:], "big")
    if len(point) != 2 * size or not parameters.contains(affine):
        raise FirmwareError(
            f"the key to pin is not a point of {curve}; give x then y, {size} bytes each"
        )
    shape = _pinned_shape(target_named(target).arch[0], parameters, tables)
    return Comb(parameters, shape).pinned_table(affine)
