"""The boards of the bare-metal port, and where each keeps its firmware, identity and seed."""

from dataclasses import dataclass, replace

from motekey_common.errors import UsageError

# The AVR tools' convention for EEPROM contents in ELF and HEX files.
AVR_EEPROM = 0x810000


@dataclass(frozen=True)
class Region:
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size

    def __contains__(self, address: int) -> bool:
        return self.start <= address < self.end


@dataclass(frozen=True)
class LogArea:
    region: Region
    page_bytes: int
    write_bytes: int


@dataclass(frozen=True)
class KeyArea:
    """Where a node keeps a key that it has made. No firmware or template reaches it."""

    region: Region
    erase_bytes: int


@dataclass(frozen=True)
class Slots:
    """How firmware that takes updates divides the flash. A loader in the field fixes all of it."""

    loader: Region
    journal: int  # two pages
    active: int
    size: int  # of each slot

    @property
    def policy(self) -> int:
        return self.loader.end

    @property
    def download(self) -> int:
        return self.active + self.size

    @property
    def backup(self) -> int:
        return self.active + 2 * self.size


@dataclass(frozen=True)
class Board:
    """Firmware, identity and each bank share no erase unit, so each can be rewritten alone."""

    name: str
    target: str
    clock_hz: int
    flash: Region
    page_bytes: int
    ram: Region
    code: Region
    # What the chip reads at reset, where that lies outside `code`: the CCA or the vectors.
    boot: Region | None
    identity: Region
    banks: tuple[Region, Region]
    # RAM that static data may not take.
    stack_bytes: int
    # Folders of ports/baremetal/drivers that the board uses.
    drivers: tuple[str, ...]
    # For the port and the protocol layers. The cryptography is always compiled as it was checked.
    size_flags: tuple[str, ...] = ()
    # These two may lie in `code`, and are kept clear only by firmware that uses them.
    settings: Region | None = None
    log: LogArea | None = None
    # What one erase clears there, if that is not a page of flash.
    erase_bytes: int | None = None
    # Set where the application may compute on a floating-point unit.
    fpu_flags: tuple[str, ...] = ()
    # It has interrupt handlers of its own, besides the application's.
    interrupts: bool = False
    slots: Slots | None = None
    # Set for one build, whose `code` then lies in the active slot.
    behind_loader: bool = False
    key: KeyArea | None = None
    # Set for one identity image: the size of its pinned table.
    tables: str = "default"


BOARDS = {
    board.name: board
    for board in (
        Board(
            name="cc2538",
            target="cortex-m3",
            clock_hz=32_000_000,
            flash=Region(0x200000, 0x80000),
            page_bytes=2048,
            ram=Region(0x20004000, 0x4000),  # the half that is retained in deep sleep
            code=Region(0x200000, 0x7A000),
            boot=Region(0x27FFD4, 44),
            identity=Region(0x27A000, 0x4000),
            banks=(Region(0x27E000, 2048), Region(0x27E800, 2048)),
            key=KeyArea(Region(0x27D800, 2048), erase_bytes=2048),
            settings=Region(0x279000, 0x1000),
            log=LogArea(Region(0x251000, 0x28000), page_bytes=2048, write_bytes=4),
            stack_bytes=4096,
            drivers=("cortex-m",),
            slots=Slots(Region(0x200000, 0x4F00), journal=0x205000, active=0x206000, size=0x19000),
            size_flags=("-flto", "-fconserve-stack"),
        ),
        Board(
            name="nrf52840",
            target="cortex-m4",
            clock_hz=64_000_000,
            flash=Region(0, 0x100000),
            page_bytes=4096,
            ram=Region(0x20000000, 0x40000),
            code=Region(0, 0xFA000),
            boot=None,
            identity=Region(0xFA000, 0x4000),
            banks=(Region(0xFE000, 4096), Region(0xFF000, 4096)),
            key=KeyArea(Region(0xFD000, 4096), erase_bytes=4096),
            settings=Region(0xF8000, 0x2000),
            log=LogArea(Region(0xC8000, 0x30000), page_bytes=4096, write_bytes=4),
            # Arguments stay in core registers, so the library links as it was built and checked.
            fpu_flags=("-mfpu=fpv4-sp-d16", "-mfloat-abi=softfp", "-fno-math-errno"),
            slots=Slots(Region(0, 0x5F00), journal=0x6000, active=0x8000, size=0x40000),
            stack_bytes=4096,
            drivers=("cortex-m", "nrf52840", "cc2520"),
            size_flags=("-flto", "-fconserve-stack"),
        ),
        Board(
            name="atmega1284p",
            target="avr",
            clock_hz=8_000_000,
            flash=Region(0, 0x20000),
            page_bytes=256,
            ram=Region(0x100, 0x4000),
            code=Region(0x2900, 0x1D300),  # the last 1 KB is left for a boot loader
            boot=Region(0, 0x100),
            identity=Region(0x100, 0x2800),  # LPM reaches only the first 64 KB
            banks=(Region(AVR_EEPROM + 0x100, 256), Region(AVR_EEPROM + 0x200, 256)),
            key=KeyArea(Region(AVR_EEPROM + 0x20, 216), erase_bytes=36),
            settings=Region(AVR_EEPROM + 0x300, 160),
            log=LogArea(Region(AVR_EEPROM + 0x3A0, 3168), page_bytes=792, write_bytes=1),
            erase_bytes=36,  # 65 ms
            stack_bytes=3072,
            drivers=("cc2520",),
            size_flags=("-mcall-prologues",),
        ),
        Board(
            name="msp430f2618",
            target="msp430",
            clock_hz=8_000_000,
            flash=Region(0x3100, 0xCF00),  # what 16-bit addresses reach
            page_bytes=512,
            ram=Region(0x1100, 0x2000),
            code=Region(0x3E00, 0xC1BE),  # the word after it configures the boot loader
            boot=Region(0xFFC0, 64),
            identity=Region(0x3400, 0xA00),
            banks=(Region(0x3100, 256), Region(0x3200, 512)),  # the first segment is a half
            key=KeyArea(Region(0x1000, 192), erase_bytes=64),  # information segments D to B
            settings=Region(0x3E00, 1024),
            stack_bytes=2048,
            drivers=("cc2520",),
            size_flags=("-Oz", "-flto"),
        ),
    )
}
BOARDS["nrf52840dk"] = replace(
    BOARDS["nrf52840"], name="nrf52840dk", drivers=("cortex-m", "nrf52840"), interrupts=True
)

# A node that runs as a Linux process, with or without an RTOS. Its identity image is its flash.
NATIVE = Board(
    name="native",
    target="host",
    clock_hz=0,
    flash=Region(0, 0x4160),
    page_bytes=176,
    ram=Region(0, 0),
    code=Region(0, 0),
    boot=None,
    identity=Region(0x160, 0x4000),
    banks=(Region(0, 176), Region(176, 176)),
    stack_bytes=0,
    drivers=(),
)


def board_named(name: str, tables: str | None = None) -> Board:
    """Give `tables` only to make an identity image."""
    if tables is not None:
        return replace(board_named(name), tables=tables)
    if name == NATIVE.name:
        return NATIVE
    if name not in BOARDS:
        raise UsageError(f"unknown board {name!r}; choose one of {', '.join(BOARDS)}, native")
    return BOARDS[name]
