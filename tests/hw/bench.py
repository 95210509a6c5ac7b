"""Drives a Verilated unit through its registers, one cycle an access."""

import ctypes
import random
from ctypes import CFUNCTYPE, c_int, c_uint32, c_void_p

from motekey_cores.ise.model import Field, Opcode
from motekey_cores.ise.verilated import Verilated
from motekey_fw import ise

COMMAND = STATUS = 0
DATA, SOURCES = 1, 2
POINTER_A, POINTER_B, POINTER_OUT = 2, 4, 6
KIND = 2
BUSY, ZERO, HAS_SHA = 1, 2, 4

_COPY = CFUNCTYPE(c_int, c_void_p, c_uint32, c_void_p, c_uint32)


def every_unit(kind):
    """Each field at each digit size. Those that other tests need share their builds."""
    targets = {"b163": ("avr", "msp430"), "b167": ("avr", "avr")}
    targets |= {"b191": ("msp430", "cortex-m4"), "b283": ("cortex-m4", "avr")}
    modes = ("serial", "digit4") if kind == "multiplier" else ("alu-serial", "alu")
    return {
        f"{mode}-{curve}-{target}": ise.unit_for(mode, curve, target)
        for curve in ise.polynomials()
        for mode, target in zip(modes, targets[curve], strict=True)
    }


def edges(field: Field):
    top = 1 << field.degree - 1
    ones = 2 * top - 1
    return [0, 1, 2, top, top | 1, ones, ones // 3, ones ^ ones // 3, field.modulus & ones]


def operand_pairs(field: Field, count):
    rng = random.Random(field.degree)
    chance = [(rng.getrandbits(field.degree), rng.getrandbits(field.degree)) for _ in range(count)]
    return [(a, b) for a in edges(field) for b in edges(field)] + chance


class Bench:
    def __init__(self, unit: ise.Unit):
        # Of the prime field, only the length matters here.
        self.unit, self.field = unit, Field(unit.polynomial or (256,))
        self.word_bytes = unit.bus_bits // 8
        self.start = 0x2000_0100 if unit.bus_bits == 32 else 0x1100
        self.ram = bytearray(random.Random(1).randbytes(1024))
        self.accesses = []
        self._hooks = _COPY(self._read_ram), _COPY(self._write_ram)
        extent = range(self.start, self.start + len(self.ram))
        self.rtl = Verilated(unit, extent, c_void_p(), *self._hooks)
        self.wait()

    def _read_ram(self, _, address, out, length):
        at = address - self.start
        self.accesses.append(("read", at))
        ctypes.memmove(out, bytes(self.ram[at : at + length]), length)
        return 1

    def _write_ram(self, _, address, data, length):
        at = address - self.start
        self.accesses.append(("write", at))
        self.ram[at : at + length] = ctypes.string_at(data, length)
        return 1

    def wait(self):
        """The cycles for which the unit stayed busy."""
        for cycles in range(1000):
            if not self.rtl.read(STATUS) & BUSY:
                return cycles
        raise AssertionError("the unit never finished")

    def command(self, opcode, destination=0):
        self.rtl.write(COMMAND, opcode << 4 | destination)

    def set_pointer(self, register, value):
        if self.unit.bus_bits == 8:
            self.rtl.write(register + 1, value >> 8)
            value &= 0xFF
        self.rtl.write(register, value)

    def size(self, field=None):
        return (field or self.field).pieces(self.unit.bus_bits) * self.word_bytes

    def store(self, at, value, field=None):
        size = self.size(field)
        self.ram[at : at + size] = (value % (1 << 8 * size)).to_bytes(size, "little")

    def start_multiplying(self, out, a, b):
        for register, at in ((POINTER_A, a), (POINTER_B, b), (POINTER_OUT, out)):
            self.set_pointer(register, self.start + at)
        self.command(Opcode.MULTIPLY)

    def execute(self, opcode, to=0, a=0, b=0):
        self.rtl.write(SOURCES, a << 4 | b)
        self.command(opcode, to)
        return self.wait()

    def shift_in(self, value):
        bits = self.unit.bus_bits
        for index in range(self.field.pieces(bits)):
            self.rtl.write(DATA, value >> index * bits & (1 << bits) - 1)

    def shift_out(self):
        bits = self.unit.bus_bits
        return sum(self.rtl.read(DATA) << index * bits for index in range(self.field.pieces(bits)))

    def put(self, register, value):
        self.shift_in(value)
        self.execute(Opcode.PUT, register)

    def get(self, register):
        self.execute(Opcode.GET, a=register)
        return self.shift_out()
