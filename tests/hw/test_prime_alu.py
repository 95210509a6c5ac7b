import random

import pytest

from motekey_cores.ise.model import Opcode, PrimeAlu
from motekey_fw import ise
from motekey_fw.curves import curve_named
from tests.hw.bench import BUSY, SOURCES, STATUS, Bench

# Both digit sizes and every bus. Other tests share these builds.
BUILDS = [("alu+sha", "avr"), ("alu-serial", "msp430"), ("alu+sha", "cortex-m4")]
ARITHMETIC = (Opcode.ADD, Opcode.SUBTRACT, Opcode.HALVE, Opcode.MULTIPLY)
P, N = curve_named("p256").p, curve_named("p256").n
MODULI = pytest.mark.parametrize("modulus", [P, N], ids=["p", "n"])


@pytest.fixture(params=BUILDS, ids="-".join)
def bench(request):
    mode, target = request.param
    return Bench(ise.unit_for(mode, "p256", target))


def model_of(bench, modulus):
    model = PrimeAlu(bench.unit.mode.digit)
    choice = Opcode.SET_FIELD, int(modulus == N)
    assert bench.execute(*choice) == model.execute(*choice)
    return model


def put(bench, model, register, value):
    bench.shift_in(value)
    model.buffer = value
    assert bench.execute(Opcode.PUT, register) == model.execute(Opcode.PUT, register)


def check(bench, model, opcode, to, a, b):
    assert bench.execute(opcode, to, a, b) == model.execute(opcode, to, a, b)
    assert bench.execute(Opcode.GET, a=to) == model.execute(Opcode.GET, from_a=to)
    assert bench.shift_out() == model.buffer, opcode


@MODULI
def test_every_operation_on_edge_operands(bench, modulus):
    model, r = model_of(bench, modulus), 2**256 % modulus
    edges = [0, 1, 2, r, r - 1, 2**255, 2**255 - 1, 2**96, modulus // 2, modulus // 2 + 1]
    edges += [modulus - r, modulus - 2, modulus - 1]
    for a in edges:
        put(bench, model, 3, a)
        for b in edges:
            put(bench, model, 12, b)
            for opcode in ARITHMETIC:
                check(bench, model, opcode, 7, 3, 12)


@MODULI
def test_products_on_either_side_of_the_last_subtraction(bench, modulus):
    """Before it, a result near zero stands just above the modulus or just above zero."""
    model, rng = model_of(bench, modulus), random.Random(3)
    for result in (1, 2, modulus - 1, 2**256 - modulus, 2**256 - modulus - 1) * 8:
        a = rng.randrange(1, modulus)
        put(bench, model, 0, a)
        put(bench, model, 1, result * 2**256 * pow(a, -1, modulus) % modulus)
        check(bench, model, Opcode.MULTIPLY, 2, 0, 1)
        assert model.registers[2] == result


@MODULI
def test_random_programs_with_shared_registers(bench, modulus):
    model, rng = model_of(bench, modulus), random.Random(2)
    for _ in range(300):
        put(bench, model, rng.randrange(16), rng.randrange(modulus))
        check(bench, model, rng.choice(ARITHMETIC), *(rng.randrange(16) for _ in range(3)))
    assert [bench.get(register) for register in range(16)] == model.registers


def test_a_command_is_taken_only_in_the_last_busy_cycle(bench):
    bench.put(5, 1)
    bench.rtl.write(SOURCES, 0x55)
    for _ in range(6 * 10 + 1):
        bench.command(Opcode.ADD, 5)
    assert bench.wait() == 6
    assert [bench.execute(opcode, 5) for opcode in (0, 4, 6, 7, 13, 14, 15)] == [0] * 7
    assert bench.get(5) == 2**11


def test_operands_cross_the_bus_during_a_product(bench):
    bench.put(1, 2**256 % P)
    bench.put(2, 12345)
    bench.execute(Opcode.GET, a=1)
    bench.rtl.write(SOURCES, 0x12)
    bench.command(Opcode.MULTIPLY, 3)
    assert bench.shift_out() == 2**256 % P
    bench.shift_in(P - 1)
    assert bench.wait() > 0
    bench.execute(Opcode.PUT, 4)
    assert (bench.get(3), bench.get(4)) == (12345, P - 1)


@pytest.mark.parametrize("by_reset", [False, True])
def test_a_wipe_or_a_reset_leaves_only_zeros_and_the_modulus_p(bench, by_reset):
    model_of(bench, N)
    for register in range(16):
        bench.put(register, N - 1 - register)
    bench.shift_in(N - 1)
    if by_reset:
        bench.command(Opcode.MULTIPLY, 4)
        for _ in range(10):
            assert bench.rtl.read(STATUS) & BUSY
        bench.rtl.reset()
    else:
        bench.command(Opcode.WIPE)
    assert bench.wait() == PrimeAlu(1).execute(Opcode.WIPE)
    assert bench.shift_out() == 0
    assert [bench.get(register) for register in range(16)] == [0] * 16
    bench.put(1, 1)
    bench.execute(Opcode.SUBTRACT, 0, 0, 1)
    assert bench.get(0) == P - 1
