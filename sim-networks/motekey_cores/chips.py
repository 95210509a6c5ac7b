"""The chip that stands for each target: its memory, clock and C calling convention."""

from dataclasses import dataclass

from motekey_fw.mcs51.link import CLOCKS_PER_CYCLE


@dataclass(frozen=True)
class Convention:
    word_bytes: int  # of an int and of a pointer
    register_bytes: int
    arguments: tuple[int, ...]  # each one's lowest register; the first also holds the result
    preserved: tuple[int, ...]
    scratch: tuple[int, ...]
    link_register: int | None = None  # without one, the return address is on the stack
    zero_register: int | None = None


@dataclass(frozen=True)
class Timing:
    clock_hz: int
    counted: str
    clocks_per_cycle: int = 1

    @property
    def cycles_per_ms(self) -> float:
        return self.clock_hz / self.clocks_per_cycle / 1000


@dataclass(frozen=True)
class Chip:
    name: str
    family: str  # a folder of sim-networks/cores
    elf_machine: str
    clock_hz: int  # of the board that carries it
    counted: str
    flash: range
    ram: range
    convention: Convention
    caches_flash_data: bool = False


_AAPCS = Convention(4, 4, (0, 1, 2, 3), tuple(range(4, 12)), (0, 1, 2, 3, 12), link_register=14)
_AVR_GCC = Convention(
    2, 1, tuple(range(24, 6, -2)), (*range(2, 18), 28, 29), (0, *range(18, 28), 30, 31), None, 1
)
_MSP430_EABI = Convention(2, 2, (12, 13, 14, 15), tuple(range(4, 11)), tuple(range(11, 16)))


def _cortex_m(name: str, clock_hz: int, caches_flash_data: bool) -> Chip:
    memory = range(0x28_0000), range(0x2000_0000, 0x2004_0000)
    return Chip(
        name, "cortex-m", "EM_ARM", clock_hz, "modelled", *memory, _AAPCS, caches_flash_data
    )


CHIPS = {
    "cortex-m0plus": _cortex_m("cortex-m0plus", 32_000_000, caches_flash_data=True),
    "cortex-m3": _cortex_m("cortex-m3", 32_000_000, caches_flash_data=True),
    # The nRF52840's cache is on the instruction bus only.
    "cortex-m4": _cortex_m("cortex-m4", 64_000_000, caches_flash_data=False),
    "avr": Chip(
        "atmega1284p",
        "avr",
        "EM_AVR",
        8_000_000,
        "simulated",
        range(0x2_0000),
        range(0x80_0100, 0x80_4100),
        _AVR_GCC,
    ),
    "msp430": Chip(
        "msp430f2618",
        "msp430",
        "EM_MSP430",
        8_000_000,
        "simulated",
        range(0x3100, 0xFFBE),
        range(0x1100, 0x3100),
        _MSP430_EABI,
    ),
}

# The 8051 runs in s51, not behind core.h, and no board carries it. This is its classic crystal.
MCS51 = Timing(12_000_000, "simulated", CLOCKS_PER_CYCLE)

TIMINGS = {name: Timing(chip.clock_hz, chip.counted) for name, chip in CHIPS.items()} | {
    "8051": MCS51
}
