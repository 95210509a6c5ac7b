"""The node library on one CPU and one curve, linked with the benchmark's entry points."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from motekey_common.errors import UsageError
from motekey_fw import library, tables
from motekey_fw.boards import BOARDS
from motekey_fw.curves import SUITES, pinned_table
from motekey_fw.firmware import check_method
from motekey_fw.ise import PRIME_CURVE, mode_named, unit_for
from motekey_fw.papers import COMPACT_CURVE, SMALL_FLAG
from motekey_fw.paths import NODE_FW
from motekey_fw.targets import target_named
from motekey_meter import handshake, mcs51
from motekey_meter.build import BENCH_APP, build_with_library
from motekey_meter.entries import OK
from motekey_meter.errors import MeterError
from motekey_meter.host import load_program
from motekey_meter.machine import Machine, Program

CURVES = tuple(SUITES)
BUILD_FLAGS = {"fast": (), "small": (SMALL_FLAG,)}

# The papers' methods in affine coordinates, each with the operation whose work it does.
AFFINE_METHODS = {
    "affine_mult_var": "scalar_mult",
    "de_rooij_9_var": "fixed_mult",
    "de_rooij_18_var": "fixed_mult",
}

_OPEN_UNIT = "mk_ise_open"

_cached_table = cache(pinned_table)


def entry_points(operations: Sequence[str]) -> list[str]:
    names = [f"bench_{operation}" for operation in operations]
    if any(operation.startswith("field_") for operation in operations):
        names += ["bench_field_load", "bench_field_store"]
    if any(not operation.startswith("field_") for operation in operations):
        names.append("bench_step")
    return names


# Features that firmware links only if it calls them.
_OPTIONAL_HEADERS = ("energy", "log", "update", "upload")


def _public_functions() -> list[str]:
    every = sorted((NODE_FW / "include" / "motekey").glob("*.h"))
    headers = [header for header in every if header.stem not in _OPTIONAL_HEADERS]
    declaration = re.compile(r"(?m)^\w+ \*?(motekey_\w+)\(")
    return [name for header in headers for name in declaration.findall(header.read_text())]


@dataclass(frozen=True)
class Subject:
    target: str
    curve: str
    build: str = "fast"
    ise: str | None = None
    method: int | None = None  # leaves the others out, as in firmware. Without it, 0 is measured
    tables: str = "default"

    def __post_init__(self) -> None:
        only_curves = target_named(self.target).only_curves
        for kind, name, names in (
            ("curve", self.curve, CURVES),
            ("build", self.build, BUILD_FLAGS),
        ):
            if name not in names:
                raise UsageError(f"there is no {kind} {name!r}; choose one of {', '.join(names)}")
        if only_curves and self.curve not in only_curves:
            remedy = f"choose --curve {' or '.join(only_curves)}"
            raise UsageError(f"{self.target} has no build of {self.curve}; {remedy}")
        check_method(self.method)
        tables.check(self.tables, self.curve)
        if self.tables != "default" and (SUITES[self.curve] is None or self.is_compact):
            raise UsageError(f"this build of {self.curve} has one table size; leave out --tables")
        if self.ise is not None:
            unit_for(self.ise, self.curve, self.target)

    @property
    def has_alu(self) -> bool:
        """The GF(2^m) one."""
        binary = self.curve != PRIME_CURVE
        return binary and self.ise is not None and mode_named(self.ise).kind == "alu"

    @property
    def is_compact(self) -> bool:
        return self.build == "small" and self.curve == COMPACT_CURVE

    @property
    def flags(self) -> Sequence[str]:
        squeezed = self.is_compact and self.target == "msp430"
        size_flags = BOARDS["msp430f2618"].size_flags if squeezed else ()
        method = () if self.method is None else (f"-DMOTEKEY_METHOD={self.method}",)
        sizes = tables.flags(self.tables, self.curve)
        return (*BUILD_FLAGS[self.build], *size_flags, *method, *sizes)

    def table_for(self, point: bytes) -> bytes:
        return _cached_table(self.curve, self.target, point, self.tables)

    def _link(self, roots: Sequence[str], app: Sequence[str], layers: Sequence[str]) -> Path:
        sources = [BENCH_APP / name for name in app]
        flags = (*self.flags, "-DMOTEKEY_CORE_ONLY") if "node" in layers else self.flags
        return build_with_library(self.target, self.curve, roots, sources, flags, layers, self.ise)

    def load(self, elf: Path) -> Program:
        """Runs it on this CPU, beside the unit if there is one."""
        if self.target == "8051":
            raise UsageError("SDCC makes no ELF files for the 8051; leave out --elf")
        if self.ise is None:
            return load_program(self.target, elf)
        machine = Machine(self.target, elf)
        machine.fit(unit_for(self.ise, self.curve, self.target))
        if _OPEN_UNIT in machine.image.symbols and machine.call(_OPEN_UNIT).value != OK:
            raise MeterError(f"{elf} was not built for the {self.ise} unit of {self.curve}")
        return machine

    def operations(self, operations: Sequence[str]) -> Program:
        """A program with only these operations in it."""
        roots, app = entry_points(operations), ["curve.c"]
        has_ladder = self.ise and self.curve != PRIME_CURVE
        if has_ladder and self.build == "small" and list(operations) == ["scalar_mult"]:
            roots, app = ["bench_scalar_mult"], ["ise_alone.c"]
        if set(operations) <= AFFINE_METHODS.keys():
            roots, app = [f"bench_{operation}" for operation in operations], ["affine.c"]
        if self.ise:
            roots.append(_OPEN_UNIT)
        if self.target == "8051":
            sources = [BENCH_APP / name for name in app]
            return mcs51.Mcs51(mcs51.build(self.curve, roots, sources, BUILD_FLAGS[self.build]))
        return self.load(self._link(roots, app, library.CURVE_LAYERS))

    def node(self) -> Program:
        return self.load(self._link(handshake.ENTRIES, ["node.c"], library.LAYERS))

    def whole_library(self) -> Path:
        """Every public function and all that it needs, and nothing of the benchmark."""
        return self._link(_public_functions(), [], library.LAYERS)
