"""Straight-line ARMv6-M code on named values, and the choice of registers for them.

Arithmetic reaches only r0-r7. A value that must make room goes to a high register, or failing that
to the stack; first go those that have a copy elsewhere, and of them the one needed last.
Nothing that moves a value changes the carry flag, so moves may fall anywhere in a carry chain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from motekey_fw.generate.cortex_m import ACCUMULATOR as LOW
from motekey_fw.generate.cortex_m import SPARE as HIGH
from motekey_fw.generate.cortex_m import Listing, register_list

_COMMUTATIVE = ("adcs", "muls", "eors", "orrs")
_OVERWRITES_FIRST = (*_COMMUTATIVE, "sbcs")
_NEVER = 1 << 30


@dataclass(eq=False)
class Value:
    """A word. It may be in several of these places at once."""

    low: str | None = None
    high: str | None = None
    offset: int | None = None  # from sp
    constant: int | None = None
    uses: list[int] = field(default_factory=list)  # the steps that have yet to read it

    @property
    def has_a_copy(self) -> bool:
        return (self.high, self.offset, self.constant) != (None, None, None)


class Routine:
    """Records steps, and then writes them. The stack is free from `first_free` bytes above sp."""

    def __init__(self, first_free: int) -> None:
        self.listing = Listing()
        self._steps: list[tuple[Sequence[Value], Callable[[], object]]] = []
        self._held: dict[str, Value] = {}
        self._slots: dict[int, Value] = {}
        self._first_free = first_free
        self._needed: Sequence[Value] = ()  # by the step being written

    def given(self, register: str) -> Value:
        self._held[register] = Value(low=register) if register in LOW else Value(high=register)
        return self._held[register]

    def __call__(self, instruction: str, *operands: Value | int) -> Value:
        result = Value()
        sources = [it for it in operands if isinstance(it, Value)]
        if instruction in _OVERWRITES_FIRST:
            self._record(sources, lambda: self._in_place(instruction, result, *sources))
        else:
            self._record(sources, lambda: self._into_new(instruction, result, operands))
        return result

    def borrow_mask(self) -> Value:
        """All ones if the carry is clear, and else zero. The carry stays."""
        result = Value()
        self._record([], lambda: self.listing("sbcs", *[self._claim(result)] * 2))
        return result

    def carry(self) -> Value:
        zero = Value(constant=0)
        return self("adcs", zero, zero)

    def half(self, offset: int) -> Value:
        """The 16 bits at this offset from sp. LDRH cannot use sp, and a shift sets the carry."""
        result = Value()

        def write() -> None:
            register = self._claim(result)
            self.listing("add", register, "sp", offset & ~3)
            self.listing("ldrh", register, f"[{register}, #{offset & 3}]")

        self._record([], write)
        return result

    def load(self, pointer: Value | None, offset: int) -> list[Value]:
        """Four words from this far past the pointer, or past sp. It may set the carry."""
        words = [Value() for _ in range(4)]

        def write() -> None:
            self._needed = words
            registers = sorted(self._claim(word) for word in words)
            for word, register in zip(words, registers, strict=True):
                word.low, self._held[register] = register, word
            if pointer is None:
                self.listing("add", registers[0], "sp", offset)
            else:
                self._copy(registers[0], pointer)
                if offset:
                    self.listing("adds", registers[0], offset)
            self.listing("ldm", registers[0], register_list(registers))

        self._record([pointer] if pointer else [], write)
        return words

    def park(self, value: Value) -> None:
        """Moves it to a high register."""
        self._record([value], lambda: self._evict(value))

    def store(self, value: Value) -> None:
        """Moves it to the stack."""
        self._record([value], lambda: self._spill(value))

    def finish(self, results: Sequence[Value]) -> int:
        """Leaves these in r0 upwards, and returns how many bytes of free stack it all took."""
        self._record(results, lambda: self._arrange(results))
        for sources, write in self._steps:
            self._needed = sources
            for value in sources:
                value.uses.pop(0)
            write()
            for register in [name for name, value in self._held.items() if not value.uses]:
                self._vacate(register)
        return 4 * len(self._slots)

    def _record(self, sources: Sequence[Value], write: Callable[[], object]) -> None:
        for value in sources:
            value.uses.append(len(self._steps))
        self._steps.append((sources, write))

    def _vacate(self, register: str | None) -> None:
        if register in LOW and register in self._held:
            self._held.pop(register).low = None
        elif register in self._held:
            self._held.pop(register).high = None

    def _place(self, value: Value, register: str) -> str:
        self._vacate(value.low)
        self._vacate(register)
        value.low, self._held[register] = register, value
        return register

    def _spill(self, value: Value) -> None:
        if value.offset is None:
            register = self._to_low(value)
            vacant = (at for at, it in self._slots.items() if not (it.uses or it in self._needed))
            value.offset = next(vacant, self._first_free + 4 * len(self._slots))
            self._slots[value.offset] = value
            self.listing("str", register, f"[sp, #{value.offset}]")
        self._vacate(value.low)
        self._vacate(value.high)

    def _evict(self, value: Value) -> None:
        vacant = [register for register in HIGH if register not in self._held]
        if not value.has_a_copy and vacant:
            self.listing("mov", vacant[0], str(value.low))
            value.high, self._held[vacant[0]] = vacant[0], value
        elif not value.has_a_copy:
            self._spill(value)
        self._vacate(value.low)

    def _vacant_low(self) -> str:
        if all(register in self._held for register in LOW):
            others = [self._held[it] for it in LOW if self._held[it] not in self._needed]
            self._evict(max(others, key=lambda it: (it.has_a_copy, it.uses[0])))
        return next(register for register in LOW if register not in self._held)

    def _claim(self, value: Value) -> str:
        return self._place(value, self._vacant_low())

    def _copy(self, register: str, value: Value) -> None:
        if source := value.low or value.high:
            self.listing("mov", register, source)
        elif value.constant is not None:
            self.listing("movs", register, value.constant)
        else:
            self.listing("ldr", register, f"[sp, #{value.offset}]")

    def _to_low(self, value: Value) -> str:
        if value.low:
            return value.low
        register = self._vacant_low()
        self._copy(register, value)
        return self._place(value, register)

    def _in_place(self, instruction: str, result: Value, first: Value, second: Value) -> None:
        def loss_in_overwriting(value: Value) -> tuple[bool, int]:
            must_be_copied = bool(value.low and value.uses and not value.has_a_copy)
            return must_be_copied, -value.uses[0] if value.uses else -_NEVER

        if instruction in _COMMUTATIVE:
            first, second = sorted((first, second), key=loss_in_overwriting)
        operand = self._to_low(second)
        if first.low and (not first.uses or first.has_a_copy):
            register = first.low
        else:
            register = self._vacant_low()
            self._copy(register, first)
        self.listing(instruction, self._place(result, register), operand)

    def _into_new(self, instruction: str, result: Value, operands: Sequence[Value | int]) -> None:
        spelled = [self._to_low(it) if isinstance(it, Value) else it for it in operands]
        for value in self._needed:
            if not value.uses:
                self._vacate(value.low)
        self.listing(instruction, self._claim(result), *spelled)

    def _arrange(self, results: Sequence[Value]) -> None:
        wanted = dict(zip(LOW, results, strict=False))
        while misplaced := [it for it in wanted if wanted[it].low != it]:
            register = next((it for it in misplaced if it not in self._held), misplaced[0])
            if register in self._held:
                self._evict(self._held[register])
            self._copy(register, wanted[register])
            self._place(wanted[register], register)
