"""Builds a node: the library, the bare-metal or the Linux port, and one application."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from motekey_common.errors import MotekeyError, UsageError
from motekey_fw import compiler, description, image, library, msp430, tables
from motekey_fw.boards import NATIVE, Board, Region
from motekey_fw.curves import SUITES
from motekey_fw.elf import flash_contents
from motekey_fw.errors import FirmwareError
from motekey_fw.extras import NONE, Extras, leaving_room, storage_flags
from motekey_fw.paths import NODE_FW, cache_dir, exclusive
from motekey_fw.targets import Target, target_named

PORTS = NODE_FW / "ports"
PORT = PORTS / "baremetal"
LOADER = PORTS / "loader"
AGENT_SOURCES = tuple(
    NODE_FW / name for name in (*description.values("agent.sources"), "ports/agent/loop.c")
)
SENSOR_APP = NODE_FW / "apps" / "sensor"
LINUX_APP = NODE_FW / "apps" / "linux"
METHODS = (0, 1, 3)
# Memory is plentiful on Linux, and a long queue rides out a long outage.
LINUX_QUEUE_BYTES = 32000

_FLOAT_HELPER = re.compile(r"__mspabi_((add|sub|mpy|div|cmp)[fd]|(cvt|fix|flt)\w+)")
_LESS_FLASH = "shrink the application, or build for one --method or with smaller --tables"
_SECTIONS = (".boot", ".text", ".data", ".bss")
# Where the AVR tools put RAM in their one address space.
_AVR_RAM_OFFSET = 0x800000


@dataclass(frozen=True)
class Firmware:
    elf: Path
    hex: Path
    flash_bytes: int
    # Static data only; the stack has the rest.
    ram_bytes: int
    # What the compiler said about the application's sources.
    warnings: str


@dataclass(frozen=True)
class Program:
    """A node that runs on this machine."""

    path: Path
    warnings: str


def _units(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*.[cS]") if path.is_file())


def _board_folders(board: Board) -> list[Path]:
    return [PORT / "boards" / board.name, *(PORT / "drivers" / name for name in board.drivers)]


def board_sources(board: Board) -> list[Path]:
    return [unit for folder in _board_folders(board) for unit in _units(folder)]


def _update_sources(board: Board) -> list[Path]:
    shared = [LOADER / f"{name}.c" for name in ("slot", "image", "journal")]
    return [*_units(PORT / "update"), *shared] if board.behind_loader else []


def _update_flags(board: Board) -> list[str]:
    if not (board.behind_loader and (slots := board.slots)):
        return []
    starts = ("policy", "journal", "active", "download", "backup")
    return [
        "-DMK_UPDATABLE",
        f"-DMK_SLOT_BYTES={slots.size}U",
        f"-DMK_SLOT_PAGE_BYTES={board.page_bytes}U",
        *(f"-DMK_{name.upper()}_START={getattr(slots, name):#x}U" for name in starts),
    ]


def port_sources(board: Board, extras: Extras = NONE) -> list[Path]:
    folders = [PORT / "hal", PORT / "net", PORT / "runtime"]
    folders += [PORT / "keygen"] if extras.generate_key else []
    shared = (unit for folder in folders for unit in _units(folder))
    return [*AGENT_SOURCES, *shared, *board_sources(board), *_update_sources(board)]


def port_flags(board: Board) -> list[str]:
    """What the port needs beyond the library's flags."""
    return [
        f"-I{PORT}",
        f"-I{PORTS}",
        "-DMK_BARE_METAL",
        f'-DMK_BOARD_NAME="{board.name}"',
        *(["-DMK_BOARD_INTERRUPTS"] if board.interrupts else []),
        f"-DMK_IDENTITY_START={board.identity.start:#x}U",
        f"-DMK_IDENTITY_BYTES={board.identity.size}U",
        *(f"-DMK_BANK{index}_START={bank.start:#x}U" for index, bank in enumerate(board.banks)),
        *storage_flags(board),
        *(["-DMK_BOARD_FPU"] if board.fpu_flags else []),
        *_update_flags(board),
    ]


def _app_sources(app: Path) -> list[Path]:
    if not app.is_dir():
        raise UsageError(f"{app} is not a folder; --app takes the folder that holds your main.c")
    if not (sources := _units(app)):
        raise UsageError(f"{app} holds no .c file; start from a copy of {SENSOR_APP / 'main.c'}")
    return sources


def _check_choices(suite: str, method: int | None) -> None:
    if SUITES.get(suite) is None:
        known = ", ".join(name for name, number in SUITES.items() if number is not None)
        raise UsageError(f"unknown suite {suite!r}; choose one of {known}")
    check_method(method)


def check_method(method: int | None) -> None:
    if method is not None and method not in METHODS:
        raise UsageError(
            f"unknown method {method}; choose 0 (signatures), 1 (only the node signs) "
            "or 3 (static DH)"
        )


def cannot_write(out: Path, error: OSError) -> MotekeyError:
    return FirmwareError(f"cannot write to {out} ({error.strerror}); choose another --out folder")


def _compile(
    board: Board,
    target: Target,
    curve: str,
    method: int | None,
    app: Sequence[Path],
    ise: str | None,
    extras: Extras,
) -> list[Path]:
    """Gives an object for each source, the application's first."""
    flags = [*library.flags(target, curve, ise=ise), *extras.shared_flags]
    flags += tables.flags(extras.tables, curve)
    if method is not None:
        flags.append(f"-DMOTEKEY_METHOD={method}")
    cryptography = library.sources(target, curve, library.CURVE_LAYERS, ise)
    protocol = [unit for unit in library.sources(target, curve) if unit not in cryptography]
    groups: tuple[tuple[Sequence[Path], list[str]], ...] = (
        # First, so that its mistakes show at once.
        (app, [*board.fpu_flags, *extras.application_flags]),
        (port_sources(board, extras), [*port_flags(board), *extras.port_flags, *board.size_flags]),
        (protocol, [*board.size_flags]),
        (cryptography, []),
    )
    return [
        unit
        for sources, extra in groups
        for unit in compiler.compile_objects(target, sources, [*flags, *extra])
    ]


def _linker_script(board: Board) -> str:
    ram_start = board.ram.start + (_AVR_RAM_OFFSET if board.target == "avr" else 0)
    regions = {
        "CODE": board.code,
        "BOOT": board.boot or Region(board.code.end, 0),
        "RAM": Region(ram_start, board.ram.size - board.stack_bytes),
    }
    memory = "".join(
        f"    {name} : ORIGIN = {region.start:#x}, LENGTH = {region.size:#x}\n"
        for name, region in regions.items()
    )
    (sections,) = (path for folder in _board_folders(board) for path in folder.glob("sections.ld"))
    return f"MEMORY\n{{\n{memory}}}\nmk_stack_top = {board.ram.end:#x};\n\n{sections.read_text()}"


def _libm(target: Target) -> list[str]:
    """A toolchain whose C library is ours has none."""
    return [] if target.runtime else ["-lm"]


def _explain_link_failure(board: Board, output: str) -> str | None:
    """Turns what GNU ld or lld printed into a cause and a remedy."""
    for region, memory, room, remedy in (
        (
            "CODE",
            "flash",
            board.code.size,
            _LESS_FLASH,
        ),
        ("RAM", "RAM", board.ram.size - board.stack_bytes, "use smaller static buffers"),
    ):
        if excess := re.findall(rf"region [`']{region}':? overflowed by (\d+) bytes", output):
            return (
                f"the firmware needs {max(map(int, excess))} bytes more {memory} than the "
                f"{room} that {board.name} has for it; {remedy}"
            )
    missing = re.findall(r"undefined (?:reference to `|symbol: )(\w+)", output)
    if "main" in missing:
        return "the application defines no main(); add one that calls motekey_app_start"
    if any(_FLOAT_HELPER.fullmatch(name) for name in missing):
        return f"{board.name} has no floating point; compute in scaled integers, as readings do"
    if missing:
        return (
            f"the application uses {', '.join(dict.fromkeys(missing))}, which nothing defines on "
            f"{board.name}; add the source to its folder (there is no heap, stdio or OS)"
        )
    return None


def _link_shrunk(target: Target, objects: Sequence[Path], flags: Sequence[str], elf: Path) -> Path:
    return compiler.link(target, msp430.shrink(target, objects, flags, elf.parent), flags, elf)


def _link(board: Board, objects: Sequence[Path]) -> Path:
    """Optimising at link time takes seconds, so the result is kept in the cache."""
    target, text = target_named(board.target), _linker_script(board)
    script = cache_dir("firmware") / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.ld"
    with exclusive(script.parent):
        if not script.exists() or script.read_text() != text:
            script.write_text(text)
    flags = ["-T", str(script), *board.fpu_flags, *_libm(target)]
    name = Path("firmware", "firmware.elf")
    try:
        if board.target == "msp430":
            shrinker = [Path(msp430.__file__)]
            return compiler.link_once(target, objects, flags, name, shrinker, _link_shrunk)
        return compiler.link_once(target, objects, flags, name)
    except MotekeyError as error:
        if explanation := _explain_link_failure(board, str(error)):
            raise FirmwareError(explanation) from error
        raise


def _section_sizes(elf: Path) -> dict[str, int]:
    """Refuses sections that the script did not place, as they could land on the identity."""
    with elf.open("rb") as stream:
        sizes = {
            section.name: section["sh_size"]
            for section in ELFFile(stream).iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]
        }
    if strays := sorted(set(sizes) - set(_SECTIONS)):
        raise FirmwareError(
            f"the application uses the section {strays[0]}, which the port has no place for; "
            "use ordinary variables and functions"
        )
    return sizes


def build_firmware(
    board: Board,
    suite: str = "p256",
    method: int | None = None,
    app: Path | None = None,
    *,
    out: Path,
    ise: str | None = None,
    extras: Extras = NONE,
) -> Firmware:
    """Writes firmware.elf and firmware.hex, which serve every method unless one is named."""
    if board is NATIVE:
        raise UsageError("a native node is a program, not firmware; build_program makes it")
    _check_choices(suite, method)
    extras.check(board)
    target = target_named(board.target)
    own_sources = _app_sources(app or SENSOR_APP)
    objects = _compile(board, target, suite, method, own_sources, ise, extras)
    board = leaving_room(board, extras, objects[: len(own_sources)])
    return write_image(board, objects, out, compiler.warnings_of(objects[: len(own_sources)]))


def write_image(board: Board, objects: Sequence[Path], out: Path, warnings: str) -> Firmware:
    elf = _link(board, objects)
    sizes = _section_sizes(elf)
    contents = flash_contents(elf)
    firmware = Firmware(
        out / "firmware.elf",
        out / "firmware.hex",
        flash_bytes=sum(len(data) for _, data in contents),
        ram_bytes=sizes.get(".data", 0) + sizes.get(".bss", 0),
        warnings=warnings,
    )
    try:
        out.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(elf, firmware.elf)
        firmware.hex.write_text(image.hex_text(contents))
    except OSError as error:
        raise cannot_write(out, error) from error
    return firmware


def build_program(
    suite: str = "p256",
    method: int | None = None,
    app: Path | None = None,
    *,
    out: Path,
    extras: Extras = NONE,
) -> Program:
    """Writes motekey-node, a Linux program. A copy that is running is not disturbed."""
    _check_choices(suite, method)
    extras.check(NATIVE)
    target = target_named(NATIVE.target)
    flags = [
        *library.flags(target, suite),
        *extras.shared_flags,
        *tables.flags(extras.tables, suite),
    ]
    if not extras.sets("MOTEKEY_QUEUE_BYTES"):
        flags.append(f"-DMOTEKEY_QUEUE_BYTES={LINUX_QUEUE_BYTES}")
    if method is not None:
        flags.append(f"-DMOTEKEY_METHOD={method}")
    own_flags = [*flags, "-std=gnu11", *extras.application_flags]
    own = compiler.compile_objects(target, _app_sources(app or LINUX_APP), own_flags)
    port = [*AGENT_SOURCES, *_units(PORTS / "posix")]
    objects = [
        *own,
        *compiler.compile_objects(target, port, [*flags, f"-I{PORTS}", *extras.port_flags]),
        *compiler.compile_objects(target, library.sources(target, suite), flags),
    ]
    program = Program(out / "motekey-node", compiler.warnings_of(own))
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            linked = Path(scratch, program.path.name)
            compiler.link(target, objects, ["-pthread", "-lm"], linked).replace(program.path)
    except OSError as error:
        raise cannot_write(out, error) from error
    return program
