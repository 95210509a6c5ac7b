"""The library on simulated CPUs, with the Verilated unit doing its field arithmetic."""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from motekey_cores.chips import CHIPS
from motekey_cores.ise.model import Opcode
from motekey_fw import ise, library
from motekey_fw.paths import PROTO
from motekey_meter.bench import measure
from motekey_meter.build import BENCH_APP, build_with_library
from motekey_meter.entries import AGAIN, OUTPUT_BYTES, Request, perform, with_length
from motekey_meter.leaks import find_leak
from motekey_meter.machine import Machine, Rom
from motekey_meter.subject import Subject
from motekey_meter.vectors import run_file
from motekey_meter.workloads import Reference
from tests.curve.backends import SimulatedNode
from tests.hw.bench import COMMAND, DATA, SOURCES
from tests.meter.command import motekey
from tests.meter.secret_work import curve_workload

AVR_DIGIT4 = Subject("avr", "b163", ise="digit4")
AVR_ALU = Subject("avr", "b283", ise="alu")
AVR_FLEXIBLE = Subject("avr", "b167", ise="flexible")
MSP430 = Subject("msp430", "b191", ise="serial")
CORTEX_M = Subject("cortex-m4", "b191", ise="alu")
AVR_PRIME = Subject("avr", "p256", ise="alu+sha")
MSP430_PRIME = Subject("msp430", "p256", ise="alu-serial")
CORTEX_M_PRIME = Subject("cortex-m4", "p256", ise="alu+sha")
MSP430_SHA = Subject("msp430", "b163", ise="flexible+sha")
PRIME = (AVR_PRIME, MSP430_PRIME, CORTEX_M_PRIME)
SUBJECTS = (AVR_DIGIT4, AVR_ALU, AVR_FLEXIBLE, MSP430, CORTEX_M, *PRIME)
ON_SECRETS = ("keygen", "ecdh", "ecdh_pinned", "sign_with_nonce")
NO_UNIT, WRONG_UNIT = 16, 17


def each(subjects):
    names = [f"{subject.target}-{subject.curve}-{subject.ise}" for subject in subjects]
    return pytest.mark.parametrize("subject", subjects, ids=names)


@cache
def machine_of(subject):
    extra = ("scalar_mult_var",) if subject.has_alu else ()
    others = ("sign", "scalar_mult", "verify", "verify_pinned")
    return subject.operations((*ON_SECRETS, *others, *extra))


@each((AVR_DIGIT4, CORTEX_M, MSP430_SHA, AVR_PRIME))
def test_the_vectors_pass(subject):
    (tally,), _ = run_file(PROTO / "vectors.json", subject.target, subject.curve, subject.ise)
    assert tally.checks > 40
    assert tally.mismatches == []


def assert_constant_time(subject, operation):
    machine, n, unit_cycles = machine_of(subject), Reference(subject.curve).n, set()

    def run(secret):
        work = curve_workload(subject, operation, secret)
        outcome = perform(machine, work.request)
        assert work.check(outcome)
        unit_cycles.add(sum(call.unit_cycles for call in outcome.slices))
        return outcome.slices

    assert find_leak(machine, run, [random.Random(1).randrange(n), 1, n - 1, n - 2]) is None
    assert len(unit_cycles) == 1
    assert unit_cycles.pop() > 10_000


@pytest.mark.parametrize("operation", ON_SECRETS)
@each(SUBJECTS)
def test_secrets_decide_neither_the_cpu_s_path_nor_the_unit_s_time(subject, operation):
    assert_constant_time(subject, operation)


@each((AVR_PRIME, CORTEX_M_PRIME, MSP430_SHA))
def test_nor_do_they_when_the_core_hashes_the_key_into_a_nonce(subject):
    assert_constant_time(subject, "sign")
    profile = measure(subject, "sign").costs["sign"].profile
    compressors = [entry.name for entry in profile if "sha256_compress" in entry.name]
    assert compressors == ["mk_ise_sha256_compress"]


@pytest.mark.parametrize("operation", ["ecdh_x", "ecdh_keeping"])
def test_nor_do_they_in_static_dh_from_x_alone(operation):
    node = SimulatedNode("p256", "avr", ise="alu+sha")
    curve, machine, calls = node.curve, node.machine, []
    call = machine.call
    machine.call = lambda *arguments: calls.append(call(*arguments)) or calls[-1]

    def run(secret):
        calls.clear()
        expected = curve.multiply(secret, curve.generator)[0]
        assert getattr(node, operation)(secret, curve.generator[0]) == expected
        if operation == "ecdh_keeping":
            assert node.ecdh_kept(curve.n - secret) == expected
        return list(calls)

    assert find_leak(machine, run, [curve.n // 3, 1, curve.n - 2]) is None


def test_the_check_sees_the_method_for_public_scalars_vary():
    machine = machine_of(CORTEX_M)

    def run(scalar):
        return perform(machine, curve_workload(CORTEX_M, "scalar_mult_var", scalar).request).slices

    assert find_leak(machine, run, [0x5555, 0x5556]) is not None


def test_signed_digits_at_both_ends_of_the_range():
    n = Reference(CORTEX_M.curve).n
    for scalar in (*range(1, 12), *range(n - 12, n), n // 2, n // 3, n - n // 3):
        work = curve_workload(CORTEX_M, "scalar_mult_var", scalar)
        assert work.check(perform(machine_of(CORTEX_M), work.request)), scalar


@pytest.mark.parametrize("operation", ["verify", "verify_pinned"])
def test_verification_meets_equal_and_opposite_points(operation):
    """Small multiples of small multiples of the generator collide all the time."""
    curve, machine = Reference(CORTEX_M.curve), machine_of(CORTEX_M)
    n = curve.n
    for key in (1, 2, n - 1, n - 2):
        table = CORTEX_M.table_for(curve.point(key))
        for u1, u2 in ((u1, u2) for u1 in range(7) for u2 in range(1, 7)):
            total = (u1 + u2 * key) % n
            r = int.from_bytes(curve.point(total or 1)[: curve.size]) % n
            s = r * pow(u2, -1, n) % n
            digest = curve.encode(u1 * s % n << 8 * curve.size - n.bit_length())
            signer = b"" if operation == "verify_pinned" else curve.point(key)
            request = Request(operation, signer + curve.encode(r, s) + with_length(digest), table)
            assert perform(machine, request).yields(b"") == (total != 0), (key, u1, u2)


def alu_contents(machine, words):
    def shifted_out():
        return [machine.unit.read(DATA) for _ in range(words)]

    contents = shifted_out()
    for register in range(16):
        machine.unit.write(SOURCES, register << 4)
        machine.unit.write(COMMAND, Opcode.GET << 4)
        machine.unit.read(COMMAND)
        contents += shifted_out()
    return contents


@pytest.mark.parametrize("operation", ON_SECRETS)
@each((AVR_DIGIT4, AVR_ALU))
def test_no_slice_leaves_a_secret_in_the_unit_or_on_the_stack(subject, operation):
    machine = machine_of(subject)
    bottom, arguments = machine.chip.ram.stop - 2048, OUTPUT_BYTES + 32

    def stacks(secret):
        request, out = curve_workload(subject, operation, secret).request, bytearray(OUTPUT_BYTES)
        status, seen = machine.call(request.entry, out, request.data, Rom(request.table)).value, []
        while True:
            if subject.has_alu:
                assert not any(alu_contents(machine, 36))
            if status != AGAIN:
                return seen
            machine.core.write(bottom, bytes(2048))
            status = machine.call("bench_step", out).value
            seen.append(machine.core.read(bottom, 2048 - arguments))

    n = Reference(subject.curve).n
    assert stacks(n // 3) == stacks(n // 11)


@pytest.mark.parametrize("operation", ["keygen", "ecdh", "ecdh_pinned", "sign"])
@each(PRIME)
def test_after_each_slice_the_prime_unit_and_the_stack_are_alike_for_any_secret(subject, operation):
    machine = machine_of(subject)
    bottom, arguments = machine.chip.ram.stop - 2048, OUTPUT_BYTES + 256

    def remains(secret):
        request, out = curve_workload(subject, operation, secret).request, bytearray(OUTPUT_BYTES)
        step, seen = (request.entry, out, request.data, Rom(request.table)), []
        while True:
            machine.core.write(bottom, bytes(2048))
            status = machine.call(*step).value
            seen.append((machine.unit.snapshot(), machine.core.read(bottom, 2048 - arguments)))
            if status != AGAIN:
                return seen
            step = "bench_step", out

    n = Reference(subject.curve).n
    assert remains(n // 3) == remains(n // 11)


def test_the_check_sees_what_a_field_kernel_leaves_in_the_prime_unit():
    machine, seen = AVR_PRIME.operations(["field_mul"]), []
    for secret in (5, 6):
        perform(machine, curve_workload(AVR_PRIME, "field_mul", secret).request)
        seen.append(machine.unit.snapshot())
    assert seen[0] != seen[1]


def test_the_check_sees_what_a_field_kernel_leaves_in_the_alu():
    machine = AVR_ALU.operations(["field_mul"])
    perform(machine, curve_workload(AVR_ALU, "field_mul", 5).request)
    assert any(alu_contents(machine, 36))


@pytest.mark.parametrize(
    ("subject", "fitted", "verdict"),
    [
        (AVR_DIGIT4, None, NO_UNIT),
        (MSP430, None, NO_UNIT),
        (AVR_DIGIT4, ("serial", "b163", "avr"), 0),
        (AVR_DIGIT4, ("digit4", "b167", "avr"), WRONG_UNIT),
        (AVR_DIGIT4, ("alu-serial", "b163", "avr"), WRONG_UNIT),
        (AVR_FLEXIBLE, ("digit4", "b167", "avr"), WRONG_UNIT),
        (AVR_ALU, ("alu", "b167", "avr"), WRONG_UNIT),
        (CORTEX_M, ("alu-serial", "b283", "cortex-m4"), WRONG_UNIT),
        (AVR_ALU, ("alu+sha", "b283", "avr"), 0),
        (AVR_ALU, ("alu+sha", "p256", "avr"), WRONG_UNIT),
        (AVR_PRIME, None, NO_UNIT),
        (AVR_PRIME, ("alu+sha", "b283", "avr"), WRONG_UNIT),
        (replace(MSP430_PRIME, ise="alu"), ("alu-serial", "p256", "msp430"), 0),
        (replace(MSP430_PRIME, ise="alu+sha"), ("alu-serial", "p256", "msp430"), WRONG_UNIT),
        (replace(AVR_ALU, ise="alu+sha"), ("alu", "b283", "avr"), WRONG_UNIT),
    ],
)
def test_firmware_recognises_its_unit(subject, fitted, verdict):
    sources, layers = [BENCH_APP / "curve.c"], library.CURVE_LAYERS
    elf = build_with_library(
        subject.target, subject.curve, ["mk_ise_open"], sources, (), layers, subject.ise
    )
    machine = Machine(subject.target, elf)
    if fitted:
        machine.fit(ise.unit_for(*fitted))
    assert machine.call("mk_ise_open").value == verdict


@pytest.mark.parametrize("masked", [0, 1])
def test_looking_for_the_unit_leaves_faults_masked_or_not_as_they_were(masked):
    subject, root = CORTEX_M, "faultmask_after_open"
    sources = [Path(__file__).with_name("faultmask.S")]
    elf = build_with_library(subject.target, subject.curve, [root], sources, ise=subject.ise)
    machine = Machine(subject.target, elf)
    machine.fit(ise.unit_for(subject.ise, subject.curve, subject.target))
    assert machine.call(root, masked).value == masked


def test_a_multiplier_that_cannot_reach_the_ram_is_refused():
    elf = build_with_library("avr", "b163", ["mk_ise_open"], ise="digit4")
    machine = Machine("avr", elf)
    machine.chip = replace(machine.chip, ram=range(0x80_0100, 0x80_0200))
    machine.fit(ise.unit_for("digit4", "b163", "avr"))
    machine.chip = CHIPS["avr"]
    assert machine.call("mk_ise_open").value == WRONG_UNIT


def test_the_small_build_fits_the_paper_s_memory():
    results = measure(Subject("avr", "b163", "small", "digit4"), "scalar_mult")
    assert results.flash_bytes <= 2048
    assert results.static_ram_bytes + results.stack_bytes <= 273


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--target", "avr", "--curve", "b163", "--ise", "fast"], "digit4"),
        (["--target", "host", "--curve", "b163", "--ise", "alu"], "msp430"),
        (["--target", "avr", "--curve", "b163", "--only", "scalar_mult_var"], "--ise alu"),
        (["--target", "avr", "--curve", "p160", "--ise", "alu"], "a binary curve or p256"),
        (["--target", "avr", "--sha"], "choose an ISE mode"),
    ],
)
def test_bench_refuses_what_no_unit_can_do(options, remedy):
    done = motekey("bench", *options)
    assert done.returncode == 2
    assert remedy in done.stderr
