"""Measures each operation, and refuses to report a figure whose result was wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from motekey_common.errors import UsageError
from motekey_cores.elf import read_image
from motekey_fw.curves import SUITES
from motekey_fw.papers import DE_ROOIJ_CURVES
from motekey_meter.entries import OK, perform
from motekey_meter.errors import MeterError
from motekey_meter.handshake import Handshake
from motekey_meter.machine import Call, FunctionCost, Program, Simulated
from motekey_meter.mcs51 import Mcs51
from motekey_meter.subject import AFFINE_METHODS, Subject
from motekey_meter.workloads import Reference, forgery, workload

PRIMITIVES = (
    *("field_mul", "field_sqr", "field_inv", "scalar_mult", "fixed_mult", "keygen"),
    *("ecdh", "ecdh_pinned", "sign", "verify", "verify_pinned", "decompress"),
)
_WITH_SHA1 = ("sign_sha1", "verify_sha1")
TOTALS = {
    "handshake_ecc": ("keygen", "decompress", "ecdh", "verify_pinned", "sign"),
    "handshake_ecc_unpinned": ("keygen", "decompress", "ecdh", "verify", "sign"),
    "ecdsa_sha1": _WITH_SHA1,
}
_PUBLIC_MULT = "scalar_mult_var"
OPERATIONS = (*PRIMITIVES, _PUBLIC_MULT, *AFFINE_METHODS, *_WITH_SHA1, *TOTALS, "handshake")
FIGURES = (*OPERATIONS, "boot")

# Verification's time depends on its inputs, and the host's on its load.
_VERIFY_SAMPLES = 4
_HOST_SAMPLES = 16
# Calling into the host's library takes longer than these do.
_TOO_QUICK_FOR_HOST = ("field_mul", "field_sqr")


@dataclass(frozen=True)
class Cost:
    cycles: int
    seconds: float
    longest_slice: int  # in cycles
    stack_bytes: int
    profile: Sequence[FunctionCost] = ()
    unit_cycles: int = 0


@dataclass(frozen=True)
class Mcs51Memory:
    """In bytes. An 8051 has two kinds of RAM."""

    code: int
    constant: int  # tables of the field, the hash and the generator
    internal_ram: int  # with the register bank and the peak stack
    external_ram: int


@dataclass
class Results:
    subject: Subject
    costs: dict[str, Cost] = field(default_factory=dict)
    flash_bytes: int = 0
    static_ram_bytes: int = 0
    table_bytes: int = 0
    stack_bytes: int = 0
    longest_slice: int = 0
    memory: Mcs51Memory | None = None


def _cost(program: Program, runs: Sequence[Callable[[], Sequence[Call]]]) -> Cost:
    """The mean cycles of the runs, and the worst slice and stack of any."""
    if isinstance(program, Simulated):
        program.start_profile()
    samples = [run() for run in runs]
    calls, count = [call for sample in samples for call in sample], len(samples)
    seconds = [sum(call.seconds for call in sample) for sample in samples]
    return Cost(
        round(sum(call.cycles for call in calls) / count),
        sum(seconds) / count if isinstance(program, Simulated) else min(seconds),
        max(call.cycles for call in calls),
        max(call.stack_bytes for call in calls),
        [
            FunctionCost(entry.name, round(entry.cycles / count), round(entry.calls / count))
            for entry in (program.profile() if isinstance(program, Simulated) else ())
        ],
        round(sum(call.unit_cycles for call in calls) / count),
    )


def _total(parts: Sequence[Cost]) -> Cost:
    cycles, calls = Counter[str](), Counter[str]()
    for entry in (entry for part in parts for entry in part.profile):
        cycles[entry.name] += entry.cycles
        calls[entry.name] += entry.calls
    return Cost(
        sum(part.cycles for part in parts),
        sum(part.seconds for part in parts),
        max(part.longest_slice for part in parts),
        max(part.stack_bytes for part in parts),
        [FunctionCost(name, count, calls[name]) for name, count in cycles.most_common()],
        sum(part.unit_cycles for part in parts),
    )


def _measure_primitive(results: Results, program: Program, operation: str) -> None:
    subject, curve = results.subject, Reference(results.subject.curve)
    verifies = operation.startswith("verify")
    varies = verifies or operation.endswith("_var")
    samples = _HOST_SAMPLES if subject.target == "host" else _VERIFY_SAMPLES if varies else 1
    task = AFFINE_METHODS.get(operation, operation)
    works = [
        workload(curve, task, subject.table_for, sample % _VERIFY_SAMPLES)
        for sample in range(samples)
    ]

    def run(index: int) -> Sequence[Call]:
        outcome = perform(program, replace(works[index].request, operation=operation))
        if not works[index].check(outcome):
            raise MeterError(
                f"{operation} gave a wrong result (status {outcome.status}) on {subject.target}, "
                "so nothing is reported; `motekey vectors` may show more"
            )
        return outcome.slices

    cost = _cost(program, [partial(run, index) for index in range(samples)])
    if verifies and perform(program, forgery(works[0].request)).status == OK:
        raise MeterError(f"{operation} accepted a forged signature on {subject.target}")
    if not (subject.target == "host" and operation in _TOO_QUICK_FOR_HOST):
        results.costs[operation] = cost
    results.table_bytes = max(results.table_bytes, len(works[0].request.table))


def _measure_primitives(results: Results, program: Program, operations: Sequence[str]) -> None:
    for operation in operations:
        _measure_primitive(results, program, operation)
    costs = results.costs
    for name, parts in TOTALS.items():
        if all(part in costs for part in parts):
            costs[name] = _total([costs[part] for part in parts])
    results.flash_bytes = program.image.flash_bytes + results.table_bytes
    results.static_ram_bytes = program.image.static_ram_bytes
    results.stack_bytes = max((cost.stack_bytes for cost in costs.values()), default=0)
    if isinstance(program, Mcs51):
        firmware = program.firmware
        results.memory = Mcs51Memory(
            len(firmware.code) - firmware.constant_bytes,
            firmware.constant_bytes,
            firmware.stack_start + results.stack_bytes,
            firmware.external_end - 1,
        )
    # A node never inverts in one go, as field_inv does.
    sliced = [cost for name, cost in costs.items() if name != "field_inv"] or costs.values()
    results.longest_slice = max((cost.longest_slice for cost in sliced), default=0)


def _measure_node(results: Results) -> None:
    subject = results.subject
    handshake = Handshake(Reference(subject.curve), subject.table_for, subject.method or 0)
    program, library = subject.node(), read_image(subject.whole_library())
    boot = results.costs["boot"] = _cost(program, [lambda: [handshake.boot(program)]])
    cost = results.costs["handshake"] = _cost(program, [partial(handshake.run, program)])
    results.table_bytes = len(handshake.table)
    results.flash_bytes = library.flash_bytes + results.table_bytes
    results.static_ram_bytes = library.static_ram_bytes + program.image.sizes["bench_node"]
    results.longest_slice = max(results.longest_slice, cost.longest_slice, boot.cycles)
    results.stack_bytes = max(results.stack_bytes, cost.stack_bytes, boot.stack_bytes)


def measure(subject: Subject, only: str | None = None, elf: Path | None = None) -> Results:
    """Measures the node library, or else whichever entry points `elf` has."""
    if only is not None and only not in OPERATIONS:
        raise UsageError(f"there is no operation {only!r}; choose one of {', '.join(OPERATIONS)}")
    if elf is not None and only == "handshake":
        raise UsageError("--elf measures curve operations; try --only handshake_ecc")
    if subject.target == "host" and only in _TOO_QUICK_FOR_HOST:
        raise UsageError(f"{only} is too quick to time on the host; choose another --target")
    has_public_mult = subject.has_alu or subject.is_compact
    if only == _PUBLIC_MULT and not has_public_mult:
        raise UsageError(f"{only} needs --ise alu and a binary --curve, or p160's --build small")
    if only in AFFINE_METHODS and subject.curve not in DE_ROOIJ_CURVES:
        raise UsageError(f"{only} needs --curve {' or '.join(DE_ROOIJ_CURVES)}")
    if only == "handshake" and SUITES[subject.curve] is None:
        raise UsageError(f"{subject.curve} has no suite, and so no handshake")
    results = Results(subject)
    everything = (*PRIMITIVES, _PUBLIC_MULT) if has_public_mult else PRIMITIVES
    wanted: Sequence[str] = everything if only is None else TOTALS.get(only, (only,))
    if elf is not None:
        program = subject.load(elf)
        present = [name for name in wanted if f"bench_{name}" in program.image.symbols]
        if not present or (only is not None and len(present) < len(wanted)):
            missing = ", ".join(f"bench_{name}" for name in wanted if name not in present)
            raise MeterError(f"{elf} lacks {missing}; link them in, and do not strip symbols")
        _measure_primitives(results, program, present)
        return results
    if only != "handshake":
        _measure_primitives(results, subject.operations(wanted), wanted)
    if only == "handshake" or (only is None and SUITES[subject.curve] is not None):
        _measure_node(results)
    return results
