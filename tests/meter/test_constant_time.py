"""Secrets decide no branch on any CPU, no long multiply on the M3, and no cached address."""

import hashlib
import itertools
import random
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from motekey_cores.chips import CHIPS
from motekey_fw import compiler, library, tools
from motekey_fw.targets import TARGETS
from motekey_meter.build import BENCH_APP, build_program, build_with_library, library_with_papers
from motekey_meter.entries import OK, Outcome, Request, perform
from motekey_meter.leaks import find_leak
from motekey_meter.machine import Machine
from motekey_meter.subject import Subject
from motekey_meter.workloads import Reference, Workload, workload
from tests.curve.nonces import first_nonce_serves
from tests.meter.builds import BINARY_CURVES, BUILDS, P160_BUILDS
from tests.meter.secret_work import curve_workload

PROGRAMS = Path(__file__).parent / "programs"
CURVE_OPERATIONS = ("keygen", "ecdh", "ecdh_pinned", "sign", "sign_with_nonce")
SYMMETRIC = ("aes128", "aes192", "sha1", "sha256")
BLOCKS = [
    bytes(32),
    b"\xff" * 32,
    b"\x80" * 32,
    *(random.Random(n).randbytes(32) for n in range(5)),
]
VALGRIND_FOUND_ERRORS = 99


def scalars(curve):
    """Both ends and parities, a lone top bit, long runs, and two ordinary values."""
    n, top = curve.n, 1 << curve.n.bit_length() - 1
    rng = random.Random(1)
    return [rng.randrange(1, n), 1, 2, n - 1, n - 2, top, top - 1, n // 2, rng.randrange(1, n)]


def signatures_with_one_nonce(subject):
    """How many nonces were rejected is public, so these all keep their first."""
    curve, nonce_hash = Reference(subject.curve), "sha1" if subject.is_compact else "sha256"

    def first_from(secrets):
        for secret in secrets:
            work = curve_workload(subject, "sign", secret)
            hedge, digest = work.request.data[curve.size :][:32], work.request.data[-32:]
            if first_nonce_serves(curve.parameters, secret, digest, hedge, nonce_hash):
                return work
        raise AssertionError("no secret keeps its first nonce")

    n = curve.n
    return [first_from(run) for run in (range(n // 3, n), range(1, n), range(n - 1, 0, -1))]


def symmetric_workload(operation, secret):
    if operation.startswith("sha"):
        expected = hashlib.new(operation, secret).digest()
    else:
        cipher = Cipher(algorithms.AES(secret[: int(operation[3:]) // 8]), modes.ECB())
        expected = cipher.encryptor().update(secret[16:])
    return Workload(Request(operation, secret), lambda outcome: outcome.yields(expected))


def leak_in(machine, workloads):
    def run(work):
        outcome = perform(machine, work.request)
        assert work.check(outcome)
        return outcome.slices

    return find_leak(machine, run, workloads)


@cache
def curve_machine(subject):
    return subject.operations(CURVE_OPERATIONS)


@pytest.mark.parametrize("operation", CURVE_OPERATIONS)
@pytest.mark.parametrize(
    ("target", "curve", "build"),
    [*((*pair, "fast") for pair in BUILDS), *((*pair, "small") for pair in P160_BUILDS)],
)
def test_curve_operations_take_one_path(target, curve, build, operation):
    subject, secrets = Subject(target, curve, build), scalars(Reference(curve))
    if curve in BINARY_CURVES:
        secrets = secrets[:4]
    if operation == "sign":  # sign_with_nonce covers its arithmetic
        workloads = signatures_with_one_nonce(subject)
    else:
        workloads = [curve_workload(subject, operation, secret) for secret in secrets]
    assert leak_in(curve_machine(subject), workloads) is None


def test_the_image_whose_size_is_reported_signs_along_one_path():
    """Link-time optimisation compiles each image anew, so another image's trace is no evidence."""
    subject, curve = Subject("msp430", "p160", "small"), Reference("p160")
    workloads = [curve_workload(subject, "sign_sha1", secret) for secret in scalars(curve)]
    assert leak_in(subject.operations(["sign_sha1", "verify_sha1"]), workloads) is None


@pytest.mark.parametrize("operation", SYMMETRIC)
@pytest.mark.parametrize("target", CHIPS)
def test_cipher_and_hash_take_one_path(target, operation):
    elf = build_with_library(target, "p256", [f"bench_{operation}"], [PROGRAMS / "cipher.c"])
    workloads = [symmetric_workload(operation, secret) for secret in BLOCKS]
    assert leak_in(Machine(target, elf), workloads) is None


@pytest.mark.parametrize("operation", ["keygen", "ecdh_pinned", "aes128"])
def test_a_cortex_m4_with_a_data_cache_needs_and_has_its_own_build(monkeypatch, operation):
    monkeypatch.setitem(CHIPS, "cortex-m4", replace(CHIPS["cortex-m4"], caches_flash_data=True))
    if operation in SYMMETRIC:
        workloads = [symmetric_workload(operation, secret) for secret in BLOCKS]
    else:
        subject, secrets = Subject("cortex-m4", "p256"), scalars(Reference("p256"))
        workloads = [curve_workload(subject, operation, secret) for secret in secrets]

    def leak_with(flag):
        roots, sources = (
            [f"bench_{operation}", "bench_step"],
            [BENCH_APP / "curve.c", PROGRAMS / "cipher.c"],
        )
        elf = build_with_library("cortex-m4", "p256", roots, sources, [flag])
        return leak_in(Machine("cortex-m4", elf), workloads)

    assert "flash address" in leak_with("-DMOTEKEY_NO_DATA_CACHE")
    assert leak_with("-UMOTEKEY_NO_DATA_CACHE") is None


def leaky_workloads(operation):
    return [Workload(Request(operation, secret), lambda _: True) for secret in BLOCKS]


@pytest.mark.parametrize(
    ("target", "operation", "finding"),
    [
        *((target, "leak_by_branch", "bench_leak_by_branch+") for target in CHIPS),
        *((target, "leak_nothing", None) for target in CHIPS),
        ("cortex-m3", "leak_by_long_multiply", "variable-time operand"),
        ("cortex-m3", "leak_by_address", "flash address"),
        ("cortex-m0plus", "leak_by_address", "flash address"),
        ("cortex-m4", "leak_by_long_multiply", None),
    ],
)
def test_the_trace_check_finds_deliberate_leaks(target, operation, finding):
    elf = build_program(target, [PROGRAMS / "leaky.c"], [f"bench_{operation}"])
    found = leak_in(Machine(target, elf), leaky_workloads(operation))
    assert found is None if finding is None else finding in found


def test_the_trace_check_finds_that_verification_varies():
    subject, curve = Subject("cortex-m4", "p256"), Reference("p256")
    workloads = [workload(curve, "verify", subject.table_for, sample) for sample in range(2)]
    assert leak_in(subject.operations(["verify"]), workloads) is not None


@pytest.fixture(scope="module")
def memcheck(tmp_path_factory):
    folder, host = tmp_path_factory.mktemp("memcheck"), TARGETS["host"]

    @cache
    def program(curve, *build_flags):
        whole = curve == "p256" and not build_flags
        layers = (*library.CURVE_LAYERS, *(("wire", "session") if whole else ()))
        flags = ["-DMK_CHECK_SECRETS", *build_flags]
        sources, flags = library_with_papers("host", curve, flags, layers)
        sources += [PROGRAMS / "agreement.c"] if whole else []
        sources.append(BENCH_APP / "curve.c")
        sources += [PROGRAMS / name for name in ("taint.c", "cipher.c", "leaky.c")]
        objects = compiler.compile_objects(host, sources, flags)
        return compiler.link(
            host, objects, ["-rdynamic", "-ldl"], folder / (curve + "".join(build_flags))
        )

    def run(curve, work, secret_bytes, *build_flags):
        (folder / "input").write_bytes(work.request.data)
        (folder / "table").write_bytes(work.request.table)
        options = ["-q", "--vgdb=no", f"--error-exitcode={VALGRIND_FOUND_ERRORS}"]
        arguments = [
            program(curve, *build_flags),
            work.request.entry,
            str(secret_bytes),
            "input",
            "table",
        ]
        command = [tools.require("valgrind"), *options, *arguments]
        result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        assert result.returncode in (OK, VALGRIND_FOUND_ERRORS), result.stderr
        assert work.check(Outcome(OK, result.stdout, ()))
        return result.stderr.decode() if result.returncode else None

    return run


@pytest.mark.parametrize(
    ("curve", "operation"),
    [
        *(("p256", operation) for operation in ("keygen", "ecdh", "ecdh_pinned", "sign")),
        # Signing runs the comb that the other two operations do.
        *itertools.product((*BINARY_CURVES, "oef134"), ("ecdh", "sign")),
    ],
)
def test_valgrind_finds_no_leak_in_the_curve(memcheck, curve, operation):
    reference = Reference(curve)
    work = curve_workload(Subject("host", curve), operation, scalars(reference)[0])
    hedge_bytes = 32 if operation == "sign" else 0
    assert memcheck(curve, work, reference.size + hedge_bytes) is None


@pytest.mark.parametrize("operation", ["ecdh_x", "ecdh_twice", "static_mac"])
def test_valgrind_finds_no_leak_in_static_dh(memcheck, operation):
    work = curve_workload(Subject("host", "p256"), "ecdh", scalars(Reference("p256"))[0])
    work = replace(work, request=replace(work.request, operation=operation))
    assert memcheck("p256", work, 32) is None


@pytest.mark.parametrize("operation", ["keygen", "ecdh_pinned"])
@pytest.mark.parametrize("tables", ["small", "large"])
def test_valgrind_finds_no_leak_with_other_tables(memcheck, tables, operation):
    subject = Subject("host", "p256", tables=tables)
    work = curve_workload(subject, operation, scalars(Reference("p256"))[0])
    assert memcheck("p256", work, 32, *subject.flags) is None


@pytest.mark.parametrize("operation", ["ecdh", "sign"])
@pytest.mark.parametrize("build", ["fast", "small"])
def test_valgrind_finds_no_leak_in_either_build_of_p160(memcheck, build, operation):
    subject = Subject("host", "p160", build)
    work = curve_workload(subject, operation, scalars(Reference("p160"))[0])
    assert memcheck("p160", work, 20 + (32 if operation == "sign" else 0), *subject.flags) is None


@pytest.mark.parametrize("operation", SYMMETRIC)
def test_valgrind_finds_no_leak_in_cipher_or_hash(memcheck, operation):
    assert memcheck("p256", symmetric_workload(operation, BLOCKS[-1]), 32) is None


@pytest.mark.parametrize(
    ("operation", "finding"),
    [("leak_by_branch", "Conditional jump"), ("leak_by_address", "Use of uninitialised value")],
)
def test_valgrind_finds_deliberate_leaks(memcheck, operation, finding):
    assert finding in memcheck("p256", leaky_workloads(operation)[0], 32)
