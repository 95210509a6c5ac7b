"""A CPU without kernels: secrets reach no compiler helper, no branch and no address."""

from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile

from motekey_fw import compiler, library
from motekey_fw.targets import TARGETS
from motekey_meter.build import build_with_library
from motekey_meter.entries import perform
from motekey_meter.machine import Machine
from motekey_meter.subject import Subject
from motekey_meter.workloads import Reference
from tests.curve.test_wiping import stack_after
from tests.meter import test_constant_time as traces
from tests.meter.secret_work import curve_workload

WITHOUT_KERNELS = replace(TARGETS["cortex-m0plus"], arch=TARGETS["host"].arch)
# It has no multiplier at all. The MSP430's string.h stands in for a C library.
RV32I = replace(
    TARGETS["host"],
    compiler="clang-19",
    flags=(
        *("-std=c99", "--target=riscv32", "-march=rv32i", "-ffreestanding", "-Os"),
        f"-I{TARGETS['msp430'].runtime}",
    ),
)
# These divide only times, lengths, counts, places in flash and numbers for the console.
DIVIDE_PUBLIC_VALUES = {"describe.c", "log.c", "log_pages.c", "schedule.c", "table.c", "update.c"}
DIVISIONS = {"__aeabi_uidiv", "__aeabi_uidivmod", "__aeabi_idiv", "__aeabi_idivmod"}
SWITCH_HELPERS = "__gnu_thumb1_case_"
SLICE_CYCLES = 3_200_000  # 100 ms at 32 MHz


def helpers_by_source(target, curve, layers):
    units = [it for it in library.sources(target, curve, layers) if not it.stem.endswith("_var")]
    objects = compiler.compile_objects(target, units, library.flags(target, curve, layers))
    found = {}
    for source, unit in zip(units, objects, strict=True):
        with unit.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            needed = {symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF"}
        if helpers := {n for n in needed if n[:2] == "__" and not n.startswith(SWITCH_HELPERS)}:
            found[source.name] = helpers
    return found


@pytest.mark.parametrize("curve", ["p256", "b283"])
@pytest.mark.parametrize(
    "target", [WITHOUT_KERNELS, TARGETS["cortex-m0plus"]], ids=["c", "kernels"]
)
def test_a_cortex_m0_calls_helpers_only_to_divide_public_values(target, curve):
    found = helpers_by_source(target, curve, library.LAYERS)
    assert "schedule.c" in found
    assert found.keys() <= DIVIDE_PUBLIC_VALUES, found
    assert set().union(*found.values()) <= DIVISIONS


@pytest.mark.parametrize("curve", ["p256", "b283"])
def test_arithmetic_without_a_multiplier_calls_no_helper(curve):
    assert helpers_by_source(RV32I, curve, ("base", "sym", "field")) == {}


@pytest.fixture
def on_cortex_m0(monkeypatch):
    def subject(curve, *flags):
        target = replace(WITHOUT_KERNELS, flags=(*WITHOUT_KERNELS.flags, *flags))
        monkeypatch.setitem(TARGETS, "cortex-m0plus", target)
        return Subject("cortex-m0plus", curve)

    return subject


@pytest.mark.parametrize(
    ("curve", "operation", "flags"),
    [
        ("p256", "keygen", ()),
        ("p256", "ecdh", ()),
        ("p256", "sign_with_nonce", ()),
        ("b163", "ecdh", ()),
        ("p160", "sign_with_nonce", ("-DMK_LEAKY_MULTIPLY",)),
        ("b163", "sign_with_nonce", ("-DMK_LEAKY_MULTIPLY",)),
    ],
)
def test_a_cortex_m0_takes_one_path(on_cortex_m0, curve, operation, flags):
    subject = on_cortex_m0(curve, *flags)
    secrets = traces.scalars(Reference(curve))[:3]
    workloads = [curve_workload(subject, operation, secret) for secret in secrets]
    assert traces.leak_in(subject.operations([operation]), workloads) is None


@pytest.mark.parametrize("operation", ["aes128", "sha256"])
def test_its_cipher_and_hash_take_one_path(on_cortex_m0, operation):
    target = on_cortex_m0("p256").target
    elf = build_with_library(target, "p256", [f"bench_{operation}"], [traces.PROGRAMS / "cipher.c"])
    workloads = [traces.symmetric_workload(operation, secret) for secret in traces.BLOCKS]
    assert traces.leak_in(Machine(target, elf), workloads) is None


@pytest.mark.parametrize("curve", ["p256", "b283"])
def test_its_slices_are_short_and_leave_no_secret_on_the_stack(on_cortex_m0, curve):
    subject = on_cortex_m0(curve)
    machine, stacks = subject.operations(["sign_with_nonce"]), []
    for secret in traces.scalars(Reference(curve))[:2]:
        request = curve_workload(subject, "sign_with_nonce", secret).request
        assert max(call.cycles for call in perform(machine, request).slices) <= SLICE_CYCLES
        machine.call(request.entry, bytearray(128), request.data)
        stacks.append(stack_after(machine, "bench_step", bytearray(72)))
    assert stacks[0] == stacks[1]
