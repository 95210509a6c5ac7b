"""Builds the CPU libraries of sim-networks/cores into the cache, and binds their interface."""

import ctypes
import importlib.util
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

from motekey_cores.errors import CoreError
from motekey_fw import compiler, tools
from motekey_fw.paths import SIM_NETWORKS
from motekey_fw.targets import TARGETS

SOURCES = SIM_NETWORKS / "cores"
PC, SP, STATUS = 100, 101, 102


class Stop(IntEnum):
    ELAPSED = 0
    ASLEEP = 1
    BREAKPOINT = 2
    YIELDED = 3
    FAULT = 4


class Probe(ctypes.Structure):
    _fields_ = (
        ("instructions", c_uint64),
        ("path_hash", c_uint64),
        ("operand_hash", c_uint64),
        ("cycles_at", c_void_p),
        ("visits_at", c_void_p),
        ("trace", c_void_p),
        ("trace_capacity", c_uint64),
        ("code_end", c_uint32),
        ("lowest_sp", c_uint32),
        ("flash_is_cached", c_uint32),
    )


def _dependency_flags(family: str) -> tuple[list[str], list[str]]:
    """Flags for compiling against, and for linking with, the family's emulator."""
    if family == "avr":
        tools.SIMAVR.require()
        return ["-isystem", str(tools.SIMAVR.header.parent)], ["-lsimavr"]
    if family == "cortex-m":
        package = importlib.util.find_spec("unicorn")
        folder = Path(package.origin).parent if package and package.origin else None
        if folder is None or not (folder / "lib" / "libunicorn.so.2").is_file():
            raise CoreError("the Cortex-M meter needs Unicorn 2. Run: pip install unicorn")
        link = [str(folder / "lib" / "libunicorn.so.2"), "-Xlinker", f"-rpath={folder / 'lib'}"]
        return ["-isystem", str(folder / "include")], link
    return [], []


def compile_flags(family: str) -> list[str]:
    own = ["-std=gnu11", "-fPIC", "-fvisibility=hidden", f"-I{SOURCES}"]
    return own + _dependency_flags(family)[0]


def library_path(family: str, extra_sources: Sequence[Path] = ()) -> Path:
    """The library for "cortex-m", "avr" or "msp430", with a board's own C linked in if given.

    simavr is GPL, so the AVR library is only ever built here, on the user's machine.
    """
    host = TARGETS["host"]
    sources = [SOURCES / "common.c", *sorted((SOURCES / family).glob("*.c")), *extra_sources]
    objects = compiler.compile_objects(host, sources, compile_flags(family))
    flags = ["-shared", "-Wl,-Bsymbolic", *_dependency_flags(family)[1]]
    return compiler.link_once(host, objects, flags, Path("cores", f"lib{family}.so"))


@cache
def _library(family: str) -> ctypes.CDLL:
    library = ctypes.CDLL(str(library_path(family)))
    library.core_create.restype = c_void_p
    library.core_create.argtypes = (c_char_p, c_uint32)
    for name, result, *arguments in (
        ("destroy", None),
        ("reset", None),
        ("read", c_int, c_uint32, c_char_p, c_uint32),
        ("write", c_int, c_uint32, c_char_p, c_uint32),
        ("get_register", c_uint32, c_int),
        ("set_register", None, c_int, c_uint32),
        ("run", c_int, c_uint64),
        ("cycles", c_uint64),
        ("cycles_asleep", c_uint64),
        ("fault", c_char_p),
        ("set_breakpoint", None, c_uint32),
        ("set_probe", None, POINTER(Probe)),
    ):
        function = getattr(library, f"core_{name}")
        function.restype, function.argtypes = result, (c_void_p, *arguments)
    return library


class Core:
    """One CPU; see core.h. `library` and `handle` reach the functions of peripherals.h."""

    def __init__(self, family: str, chip: str, clock_hz: int) -> None:
        self.library = _library(family)
        self.handle = c_void_p(self.library.core_create(chip.encode(), clock_hz))
        if not self.handle:
            raise CoreError(f"the {family} simulator cannot make a {chip}")
        weakref.finalize(self, self.library.core_destroy, self.handle)
        self._probe: Probe | None = None

    def reset(self) -> None:
        self.library.core_reset(self.handle)

    def read(self, address: int, length: int) -> bytes:
        out = ctypes.create_string_buffer(length)
        if not self.library.core_read(self.handle, address, out, length):
            raise CoreError(f"the chip has no {length} bytes of memory at {address:#x}")
        return out.raw

    def write(self, address: int, data: bytes) -> None:
        if not self.library.core_write(self.handle, address, data, len(data)):
            raise CoreError(f"the chip has no {len(data)} bytes of memory at {address:#x}")

    def __getitem__(self, register: int) -> int:
        return int(self.library.core_get_register(self.handle, register))

    def __setitem__(self, register: int, value: int) -> None:
        self.library.core_set_register(self.handle, register, value)

    def run(self, cycles: int) -> Stop:
        return Stop(self.library.core_run(self.handle, cycles))

    def set_breakpoint(self, address: int) -> None:
        self.library.core_set_breakpoint(self.handle, address)

    def set_probe(self, probe: Probe) -> None:
        self._probe = probe  # the C side only borrows it
        self.library.core_set_probe(self.handle, probe)

    @property
    def cycles(self) -> int:
        return int(self.library.core_cycles(self.handle))

    @property
    def cycles_asleep(self) -> int:
        return int(self.library.core_cycles_asleep(self.handle))

    @property
    def fault(self) -> str:
        return str(self.library.core_fault(self.handle).decode())
