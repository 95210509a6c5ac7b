"""What the units must compute, and how long they may take. It shares no algorithm with the RTL."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from operator import xor

from motekey_fw.curves import curve_named
from motekey_fw.ise import PRIME_CURVE, Polynomial

_P256 = curve_named(PRIME_CURVE)
_P, _N = _P256.field_size, _P256.n


class Opcode(IntEnum):
    PUT = 1
    GET = 2
    ADD = 3
    SQUARE = 4
    MULTIPLY = 5
    DIVIDE = 6
    INVERT = 7
    WIPE = 8
    SET_FIELD = 9
    HASH = 10
    SUBTRACT = 11
    HALVE = 12


@dataclass(frozen=True)
class Field:
    polynomial: Polynomial

    @property
    def degree(self) -> int:
        return self.polynomial[0]

    @property
    def modulus(self) -> int:
        return sum(1 << exponent for exponent in self.polynomial)

    def multiply(self, a: int, b: int) -> int:
        wide, modulus = 0, self.modulus
        for bit in range(b.bit_length()):
            wide ^= (b >> bit & 1) * a << bit
        while (excess := wide.bit_length() - 1 - self.degree) >= 0:
            wide ^= modulus << excess
        return wide

    def invert(self, a: int) -> int:
        """Zero for zero."""
        other, a_factor, other_factor = self.modulus, 1, 0
        while a > 1:
            if a.bit_length() < other.bit_length():
                a, other, a_factor, other_factor = other, a, other_factor, a_factor
            shift = a.bit_length() - other.bit_length()
            a ^= other << shift
            a_factor ^= other_factor << shift
        return a_factor * a

    def pieces(self, bits: int) -> int:
        return -(-self.degree // bits)


def multiplier_cycles(of: Field, digit: int, bus_bits: int) -> int:
    """Load A, fetch the first word of B, multiply, store."""
    return of.pieces(bus_bits) + 1 + of.pieces(digit) + of.pieces(bus_bits)


@dataclass
class Alu:
    of: Field
    digit: int
    registers: list[int] = field(default_factory=lambda: [0] * 16)
    buffer: int = 0
    zero: bool = True

    def execute(self, opcode: Opcode, to: int = 0, from_a: int = 0, from_b: int = 0) -> int:
        """Returns the cycles for which the unit is busy."""
        a, b, of = self.registers[from_a], self.registers[from_b], self.of
        match opcode:
            case Opcode.GET:
                self.buffer = a
                return 1
            case Opcode.WIPE:
                self.registers, self.buffer, self.zero = [0] * 16, 0, True
                return 16
            case Opcode.PUT:
                result, cycles, self.buffer = self.buffer % (1 << of.degree), 1, 0
            case Opcode.ADD:
                result, cycles = a ^ b, 1
            case Opcode.SQUARE:
                result, cycles = of.multiply(a, a), 1
            case Opcode.MULTIPLY:
                result, cycles = of.multiply(a, b), of.pieces(self.digit) + 1
            case Opcode.DIVIDE:
                result, cycles = of.multiply(a, of.invert(b)), of.degree + 2
            case Opcode.INVERT:
                result, cycles = of.invert(b), of.degree + 2
            case _:
                return 0
        self.registers[to], self.zero = result, result == 0
        return cycles


@dataclass
class PrimeAlu:
    """For operands below the modulus."""

    digit: int
    registers: list[int] = field(default_factory=lambda: [0] * 16)
    buffer: int = 0
    modulus: int = _P

    def execute(self, opcode: Opcode, to: int = 0, from_a: int = 0, from_b: int = 0) -> int:
        """Returns the cycles for which the unit is busy."""
        a, b, m = self.registers[from_a], self.registers[from_b], self.modulus
        match opcode:
            case Opcode.GET:
                self.buffer = a
                return 2
            case Opcode.WIPE:
                self.registers, self.buffer, self.modulus = [0] * 16, 0, _P
                return 17
            case Opcode.SET_FIELD:
                self.modulus = _N if to % 2 else _P
                return 0
            case Opcode.PUT:
                self.registers[to], self.buffer = self.buffer, 0
                return 3
            case Opcode.ADD:
                result, cycles = a + b, 6
            case Opcode.SUBTRACT:
                result, cycles = a - b, 6
            case Opcode.HALVE:
                result, cycles = b * pow(2, -1, m), 6
            case Opcode.MULTIPLY:
                result, cycles = a * b * pow(2, -256, m), 256 // self.digit + 6
            case _:
                return 0
        self.registers[to] = result % m
        return cycles


def _fraction_of_root(number: int, degree: int) -> int:
    """The first 32 bits after the point."""
    root = bisect_right(range(1 << 36), number << 32 * degree, key=lambda it: it**degree) - 1
    return root % 2**32


_PRIMES = [n for n in range(2, 312) if all(n % factor for factor in range(2, n))]
SHA256_INITIAL = tuple(_fraction_of_root(prime, 2) for prime in _PRIMES[:8])
SHA256_CYCLES = 64


def sha256_compress(state: Sequence[int], block: bytes) -> tuple[int, ...]:
    """FIPS 180-4, section 6.2.2."""

    def rotations(word: int, *counts: int) -> int:
        return reduce(xor, ((word << 32 | word) >> count for count in counts))

    w = list(struct.unpack(">16I", block))
    while len(w) < 64:
        early, late = rotations(w[-15], 7, 18) ^ w[-15] >> 3, rotations(w[-2], 17, 19) ^ w[-2] >> 10
        w.append((w[-16] + early + w[-7] + late) % 2**32)
    a, b, c, d, e, f, g, h = state
    for word, prime in zip(w, _PRIMES, strict=True):
        t1 = h + rotations(e, 6, 11, 25) + (g ^ e & (f ^ g)) + _fraction_of_root(prime, 3) + word
        t2 = rotations(a, 2, 13, 22) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = (t1 + t2) % 2**32, a, b, c, (d + t1) % 2**32, e, f, g
    return tuple(sum(pair) % 2**32 for pair in zip(state, (a, b, c, d, e, f, g, h), strict=True))
