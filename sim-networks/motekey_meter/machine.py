"""Calls the functions of an ELF file on a simulated chip, and reports what each call cost."""

import ctypes
from array import array
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from motekey_common.errors import MotekeyError
from motekey_cores.chips import CHIPS
from motekey_cores.core import PC, SP, STATUS, Core, Probe, Stop
from motekey_cores.elf import Image, read_image
from motekey_cores.ise.verilated import Verilated
from motekey_fw.ise import BUSES, Unit
from motekey_meter.errors import MeterError

CYCLE_LIMIT = 1_000_000_000
_TRACE_CAPACITY = 1 << 22  # instructions a call
GUARD = b"\xa5\x5a\xc3\x3c" * 2


@dataclass(frozen=True)
class Rom:
    """An argument that is placed in flash, for a `const MOTEKEY_ROM` pointer."""

    data: bytes


# Buffers are passed by address. A bytearray is copied back, and may be passed twice to alias.
Argument = int | bytes | bytearray | Rom


@dataclass(frozen=True)
class Call:
    value: int  # the returned int or pointer, unsigned
    cycles: int = 0  # from the first instruction to the end of the return
    stack_bytes: int = 0
    instructions: int = 0
    path_hash: int = 0
    operand_hash: int = 0
    seconds: float = 0.0
    unit_cycles: int = 0  # of the hardware unit alone
    value_32: int = 0  # what a function that returns 32 bits returned


@dataclass(frozen=True)
class FunctionCost:
    name: str
    cycles: int  # its own, without its callees'
    calls: int


class Program(Protocol):
    """A loaded program, on a simulated chip or on the host."""

    image: Image

    def call(self, function: str, *arguments: Argument, profiled: bool = True) -> Call: ...


@runtime_checkable
class Simulated(Program, Protocol):
    """A program on a CPU that counts cycles."""

    def start_profile(self) -> None: ...

    def profile(self) -> list[FunctionCost]: ...

    def tracing(self) -> AbstractContextManager["array[int]"]: ...


def copy_back(function: str, buffer: bytes | bytearray, guarded: bytes) -> None:
    """`guarded` is what lies in the buffer's place after the call, with a guard at each end."""
    content = guarded[len(GUARD) : -len(GUARD)]
    if guarded != GUARD + content + GUARD:
        raise MeterError(f"{function} wrote outside a buffer of {len(buffer)} bytes")
    if isinstance(buffer, bytearray):
        buffer[:] = content
    elif content != buffer:
        raise MeterError(f"{function} changed its input of {len(buffer)} bytes")


class Machine:
    """Memory starts as a C program expects it, and lasts between calls. No start-up code runs."""

    def __init__(self, target: str, elf: Path, cycle_limit: int = CYCLE_LIMIT) -> None:
        self.chip = chip = CHIPS[target]
        self.image = read_image(elf)
        if self.image.machine != chip.elf_machine:
            raise MeterError(f"{elf} holds {self.image.machine} code, not code for {target}")
        self.core = Core(chip.family, chip.name, chip.clock_hz)
        self.unit: Verilated | None = None
        self._target, self._cycle_limit = target, cycle_limit
        flash_start, flash_end, self._static_end = chip.flash.stop, chip.flash.start, chip.ram.start
        for section in self.image.sections:
            end = section.address + len(section.data)
            if section.address in chip.flash:
                flash_start, flash_end = min(flash_start, section.address), max(flash_end, end)
            elif section.address in chip.ram:
                self._static_end = max(self._static_end, end)
            try:
                self.core.write(section.address, section.data)
            except MotekeyError as error:
                raise MeterError(f"{elf} is not linked for a {chip.name}: {error}") from error
        self._code_end = flash_end
        self._return_address = (flash_end + 7) & ~3
        self.core.write(self._return_address, bytes(4))
        reach = min(chip.flash.stop, 1 << 8 * chip.convention.word_bytes)
        gaps = range(chip.flash.start + 4, flash_start), range(self._return_address + 4, reach)
        self._spare_flash = max(gaps, key=len)
        self.core.set_breakpoint(self._return_address)
        self._probe = Probe(flash_is_cached=chip.caches_flash_data)
        self.core.set_probe(self._probe)
        self._cycles_at, self._visits_at = array("Q"), array("Q")
        self._trace, self._trace_buffer = array("Q"), array("Q")

    def fit(self, unit: Unit) -> None:
        """Puts a Verilated unit on the chip's bus."""
        library = self.core.library
        self.unit = Verilated(
            unit, self.chip.ram, self.core.handle, library.core_read, library.core_write
        )
        self.unit.attach(library, BUSES[self._target].base)

    def _unit_cycles(self) -> int:
        return self.unit.cycles_alone if self.unit else 0

    def call(self, function: str, *arguments: Argument, profiled: bool = True) -> Call:
        """Raises if the function faults, hangs, overruns a buffer or breaks the convention."""
        if function not in self.image.symbols:
            raise MeterError(f"the program has no function {function}")
        core, probe = self.core, self._probe
        core.reset()
        words, buffers, top = self._place(arguments)
        sp, kept = self._enter(words, top)
        core[PC] = self.image.symbols[function]
        probe.instructions = probe.path_hash = probe.operand_hash = 0
        probe.lowest_sp, probe.code_end = core[SP], self._code_end if profiled else 0
        start, unit_start = core.cycles, self._unit_cycles()
        stop = core.run(self._cycle_limit)
        self._trace += self._trace_buffer[: probe.instructions]
        stack_bytes = sp - probe.lowest_sp
        if top - stack_bytes < self._static_end:
            raise MeterError(f"{function} ran out of RAM with {stack_bytes} bytes of stack")
        if stop != Stop.BREAKPOINT:
            cause = core.fault or f"no return after {self._cycle_limit:,} cycles"
            raise MeterError(f"{function} stopped in {self.image.locate(core[PC])}: {cause}")
        if changed := [register for register, value in kept.items() if core[register] != value]:
            names = ", ".join("sp" if register == SP else f"r{register}" for register in changed)
            raise MeterError(f"{function} did not preserve {names}")
        self._collect(function, buffers)
        cycles = core.cycles - start
        return Call(
            self._result(self.chip.convention.word_bytes),
            cycles,
            stack_bytes,
            probe.instructions,
            probe.path_hash,
            probe.operand_hash,
            cycles / self.chip.clock_hz,
            self._unit_cycles() - unit_start,
            self._result(4),
        )

    def _place(
        self, arguments: Sequence[Argument]
    ) -> tuple[list[int], dict[int, bytes | bytearray], int]:
        """Puts buffers between guards at the top of RAM, and ROM arguments in spare flash."""
        words: list[int] = []
        buffers: dict[int, bytes | bytearray] = {}
        top, rom = self.chip.ram.stop, self._spare_flash.start
        pointer_end = 1 << 8 * self.chip.convention.word_bytes
        for argument in arguments:
            if isinstance(argument, int):
                address = argument
            elif isinstance(argument, Rom):
                address, rom = rom, (rom + len(argument.data) + 3) & ~3
                if argument.data and rom > self._spare_flash.stop:
                    raise MeterError(f"no room in flash for {len(argument.data)} more bytes")
                self.core.write(address, argument.data)
            elif not (address := next((a for a, b in buffers.items() if b is argument), 0)):
                address = (top - len(GUARD) - len(argument)) & ~7
                top = address - len(GUARD)
                if top < self._static_end:
                    raise MeterError(f"no room in RAM for {len(argument)} more bytes")
                self.core.write(top, GUARD + argument + GUARD)
                buffers[address] = argument
            words.append(address % pointer_end)
        return words, buffers, top

    def _enter(self, words: Sequence[int], top: int) -> tuple[int, dict[int, int]]:
        """Acts as the caller. Returns its stack pointer and the registers it expects back."""
        core, rules = self.core, self.chip.convention
        mask = (1 << 8 * rules.register_bytes) - 1
        for register in (*rules.preserved, *rules.scratch):
            core[register] = 0x9E3779B1 * (register + 1) & mask
        core[STATUS] = 0
        for register, word in zip(rules.arguments, words, strict=False):
            for part in range(rules.word_bytes // rules.register_bytes):
                core[register + part] = word >> 8 * rules.register_bytes * part & mask
        kept = {register: core[register] for register in rules.preserved}
        if rules.zero_register is not None:
            core[rules.zero_register] = kept[rules.zero_register] = 0
        spilled = words[len(rules.arguments) :]
        stacked = b"".join(word.to_bytes(rules.word_bytes, "little") for word in spilled)
        top = (top - len(stacked)) & ~7
        core.write(top, stacked)
        if rules.link_register is not None:
            core[rules.link_register] = self._return_address | 1
            core[SP] = kept[SP] = top
        elif self.chip.family == "avr":  # counts words, and SP points below the last byte pushed
            core.write(top - 2, (self._return_address // 2).to_bytes(2, "big"))
            core[SP], kept[SP] = (top - 3) & 0xFFFF, (top - 1) & 0xFFFF
        else:
            core.write(top - 2, self._return_address.to_bytes(2, "little"))
            core[SP], kept[SP] = top - 2, top
        return kept[SP], kept

    def _collect(self, function: str, buffers: dict[int, bytes | bytearray]) -> None:
        for address, buffer in buffers.items():
            guarded = self.core.read(address - len(GUARD), len(buffer) + 2 * len(GUARD))
            copy_back(function, buffer, guarded)

    def _result(self, size: int) -> int:
        rules = self.chip.convention
        lowest = 26 - size if self.chip.family == "avr" else rules.arguments[0]
        return sum(
            self.core[lowest + part] << 8 * rules.register_bytes * part
            for part in range(size // rules.register_bytes)
        )

    def start_profile(self) -> None:
        """Counts cycles by function from now on, from zero."""
        size = ctypes.sizeof(ctypes.c_uint64) * (self._code_end // 2 + 1)
        self._cycles_at, self._visits_at = array("Q", bytes(size)), array("Q", bytes(size))
        self._probe.cycles_at = self._cycles_at.buffer_info()[0]
        self._probe.visits_at = self._visits_at.buffer_info()[0]

    def profile(self) -> list[FunctionCost]:
        """The functions that ran since start_profile, costliest first."""
        functions = self.image.functions
        ends = [address for address, _ in functions[1:]] + [self._code_end]
        costs = [
            FunctionCost(name, cycles, self._visits_at[start // 2])
            for (start, name), end in zip(functions, ends, strict=True)
            if (cycles := sum(self._cycles_at[start // 2 : end // 2]))
        ]
        return sorted(costs, key=lambda cost: -cost.cycles)

    @contextmanager
    def tracing(self) -> Iterator["array[int]"]:
        """Collects an entry, as core_probe describes it, for each instruction run meanwhile."""
        self._trace = array("Q")
        self._trace_buffer = array("Q", [0]) * _TRACE_CAPACITY
        self._probe.trace = self._trace_buffer.buffer_info()[0]
        self._probe.trace_capacity = _TRACE_CAPACITY
        try:
            yield self._trace
        finally:
            self._probe.trace_capacity = 0
            self._trace, self._trace_buffer = array("Q"), array("Q")
