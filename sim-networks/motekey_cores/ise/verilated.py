"""Builds a unit with Verilator into the cache, and binds sim-networks/cores/ise/unit.cpp."""

import ctypes
import hashlib
import tempfile
import weakref
from ctypes import c_int, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from motekey_cores.errors import CoreError
from motekey_fw import ise, tools
from motekey_fw.paths import SIM_NETWORKS, cache_dir, exclusive

_CORES = SIM_NETWORKS / "cores"
_SHIM = _CORES / "ise" / "unit.cpp"
_COMPILE = ("g++", "-std=gnu++17", "-fPIC", "-fvisibility=hidden", "-O1")


def verilator_command(unit: ise.Unit) -> list[str | Path]:
    """Any warning of -Wall fails it."""
    settings = [f"-G{name}={value}" for name, value in unit.parameters.items()]
    return ["verilator", "-Wall", "--top-module", unit.top_module, *settings, *ise.rtl_sources()]


@cache
def _runtime() -> Path:
    """A folder with what all units share: Verilator's library, and its header precompiled."""
    versions = [tools.run([tool, "--version"], f"running {tool}") for tool in ("verilator", "g++")]
    digest = hashlib.sha256(repr((versions, _COMPILE)).encode()).hexdigest()[:16]
    folder = cache_dir(f"units/{digest}")
    with exclusive(folder):
        if not (folder / "runtime.o").exists():
            root = tools.run(["verilator", "--getenv", "VERILATOR_ROOT"], "running verilator")
            include = Path(root.strip()) / "include"
            (folder / "flags").write_text(f'-isystem "{include}" -isystem "{include}/vltstd"\n')
            (folder / "runtime.h").write_text("#include <verilated.h>\n")
            (folder / "runtime.cpp").write_text(
                "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n"
            )
            doing = "compiling Verilator's library"
            tools.run([*_COMPILE, "@flags", "-x", "c++-header", "runtime.h"], doing, folder)
            tools.run([*_COMPILE, "@flags", "-O0", "-c", "runtime.cpp", "-o", "new"], doing, folder)
            (folder / "new").replace(folder / "runtime.o")
    return folder


def library_path(unit: ise.Unit) -> Path:
    runtime = _runtime()
    inputs = [
        path.read_bytes() for path in (*ise.rtl_sources(), _SHIM, *sorted(_CORES.glob("*.h")))
    ]
    digest = hashlib.sha256(repr((unit, inputs)).encode()).hexdigest()[:16]
    path = runtime / f"lib{unit.mode.kind}-{digest}.so"
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=runtime) as scratch:
        folder = Path(scratch)
        translate = ["--cc", "--prefix", "Vunit", "--Mdir", scratch, "-O3", "--x-initial", "unique"]
        tools.run([*verilator_command(unit), *translate], f"verilating {unit.top_module}")
        parts = [*sorted(folder.glob("*.cpp")), _SHIM]
        (folder / "all.cpp").write_text("".join(f'#include "{part}"\n' for part in parts))
        tools.run(
            [
                *(*_COMPILE, "@flags", "-include", "runtime.h", f"-I{folder}", f"-I{_CORES}"),
                *(f"-DISE_{unit.mode.kind.upper()}", f"-DISE_BUS={unit.bus_bits}"),
                *("-shared", folder / "all.cpp", "runtime.o", "-pthread", "-o", folder / "unit.so"),
            ],
            f"compiling the Verilated {unit.top_module}",
            runtime,
        )
        return (folder / "unit.so").replace(path)


@cache
def _library(unit: ise.Unit) -> ctypes.CDLL:
    library = ctypes.CDLL(str(library_path(unit)))
    for name, result, *arguments in (
        ("create", c_void_p, c_void_p, c_void_p, c_uint32, c_uint32),
        ("destroy", None),
        ("reset", None),
        ("read", c_uint32, c_uint64, c_uint32),
        ("write", None, c_uint64, c_uint32, c_uint32),
        ("cycles_alone", c_uint64),
        ("state", c_void_p, c_void_p),
        ("attach", c_int, c_void_p, c_void_p, c_uint32),
    ):
        function = getattr(library, f"ise_{name}")
        function.restype, function.argtypes = result, (c_void_p, *arguments)
    return library


class Verilated:
    """One running unit. `read_ram` and `write_ram` are C functions that take `owner` first."""

    def __init__(
        self, unit: ise.Unit, ram: range, owner: c_void_p, read_ram: object, write_ram: object
    ) -> None:
        self._library = _library(unit)
        self._handle = self._library.ise_create(owner, read_ram, write_ram, ram.start, len(ram))
        weakref.finalize(self, self._library.ise_destroy, self._handle)

    def attach(self, core_library: ctypes.CDLL, base: int) -> None:
        """Puts the registers on the bus of `owner`, a core of that library."""
        functions = core_library.core_map, core_library.core_cycles
        if not self._library.ise_attach(self._handle, *functions, base):
            raise CoreError(f"the chip has no room for the unit at {base:#x}")

    def reset(self) -> None:
        self._library.ise_reset(self._handle)

    def read(self, register: int, cycle: int = 0) -> int:
        """Takes the given cycle, or the next one that is free."""
        return int(self._library.ise_read(self._handle, cycle, register))

    def write(self, register: int, value: int, cycle: int = 0) -> None:
        self._library.ise_write(self._handle, cycle, register, value)

    def snapshot(self) -> bytes:
        """Comparable with another of the same running unit."""
        size = c_uint32()
        address = self._library.ise_state(self._handle, ctypes.byref(size))
        return ctypes.string_at(address, size.value)

    @property
    def cycles_alone(self) -> int:
        return int(self._library.ise_cycles_alone(self._handle))
