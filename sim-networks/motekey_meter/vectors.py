"""Runs test vectors through the node library on one CPU."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from motekey_common.errors import MotekeyError
from motekey_fw.curves import Curve, curve_named
from motekey_fw.ise import curves_of
from motekey_fw.targets import target_named
from motekey_meter.entries import OK, Request, perform, with_length
from motekey_meter.errors import MeterError
from motekey_meter.subject import CURVES, Subject
from motekey_meter.vector_file import Case, parse_cases, read_document
from motekey_meter.workloads import Reference

_OPERATIONS = (
    *("keygen", "ecdh", "ecdh_pinned", "sign_with_nonce"),
    *("verify", "verify_pinned", "decompress"),
)
_ERR_ARGUMENT, _ERR_POINT, _ERR_AUTH = 2, 7, 8
_VERDICTS = {
    OK: "success",
    _ERR_ARGUMENT: "a refused scalar",
    _ERR_POINT: "a refused point",
    _ERR_AUTH: "a refused signature",
}


@dataclass(frozen=True)
class _Check:
    operation: str
    data: bytes
    output: bytes = b""
    status: int = OK
    pinned_point: bytes = b""


@dataclass
class Tally:
    curve: str
    cases: int = 0
    checks: int = 0
    mismatches: list[str] = field(default_factory=list)


def _checks(curve: Curve, case: Case, with_forgery: bool) -> Iterator[_Check]:
    join = case.join
    if case.group == "keygen":
        yield _Check("keygen", join("d"), join("x", "y"))
        x, y = (int.from_bytes(join(name)) % curve.field_size for name in "xy")
        yield _Check("decompress", join("x") + bytes([curve.y_bit((x, y))]), join("x", "y"))
    elif case.group == "ecdh":
        peer = join("peer_x", "peer_y")
        yield _Check("ecdh", join("d") + peer, join("shared_x"))
        yield _Check("ecdh_pinned", join("d"), join("shared_x"), pinned_point=peer)
    elif case.group == "ecdsa":
        digest, signer = join("digest"), join("x", "y")
        yield _Check("sign_with_nonce", join("d", "k") + with_length(digest), join("r", "s"))
        verdicts = {digest: OK}
        if with_forgery:
            verdicts[bytes([digest[0] ^ 0x80]) + digest[1:]] = _ERR_AUTH
        for message, status in verdicts.items():
            signed = join("r", "s") + with_length(message)
            yield _Check("verify", signer + signed, status=status)
            yield _Check("verify_pinned", signed, status=status, pinned_point=signer)
    else:
        for y_bit in (b"\0", b"\1"):
            yield _Check("decompress", join("x") + y_bit, status=_ERR_POINT)
        if "y" in case.values:
            point, one = join("x", "y"), (1).to_bytes(len(join("x")))
            yield _Check("ecdh", one + point, status=_ERR_POINT)
            yield _Check("verify", point + one + one + with_length(one), status=_ERR_POINT)


def _describe(status: int, output: bytes) -> str:
    return output.hex() if status == OK and output else _VERDICTS.get(status, f"status {status}")


def run_cases(subject: Subject, cases: Sequence[Case]) -> Tally:
    program, tally = subject.operations(_OPERATIONS), Tally(subject.curve, len(cases))
    first_signature = next((case for case in cases if case.group == "ecdsa"), None)
    for case in cases:
        for check in _checks(
            curve_named(subject.curve), case, with_forgery=case is first_signature
        ):
            tally.checks += 1
            name = f"{case.label}: {check.operation}"
            try:
                table = subject.table_for(check.pinned_point) if check.pinned_point else b""
                outcome = perform(program, Request(check.operation, check.data, table))
            except MotekeyError as error:
                tally.mismatches.append(f"{name} failed: {error}")
                continue
            output = outcome.output[: len(check.output)]
            if (outcome.status, output) != (check.status, check.output):
                got, wanted = (
                    _describe(outcome.status, output),
                    _describe(check.status, check.output),
                )
                tally.mismatches.append(f"{name} gave {got}, not {wanted}")
    return tally


def run_file(
    path: Path, target: str, curve: str | None, ise: str | None = None, build: str = "fast"
) -> tuple[list[Tally], list[str]]:
    """A tally for each curve that ran, and the names of those that this version lacks."""
    names = target_named(target).only_curves or [
        name for name in CURVES if ise is None or name in curves_of(ise)
    ]
    subjects = [Subject(target, name, build, ise) for name in (names if curve is None else [curve])]
    document = read_document(path)
    present = [subject for subject in subjects if subject.curve in document]
    if not present:
        wanted = " or ".join(subject.curve for subject in subjects)
        found = ", ".join(ascii(name[:20]) for name in list(document)[:10]) or "nothing"
        raise MeterError(f"{path} has no vectors for {wanted}; it has {found}")
    cases = {
        subject: parse_cases(subject.curve, document[subject.curve], Reference(subject.curve).size)
        for subject in present
    }
    skipped = [name for name in document if name not in CURVES] if curve is None else []
    return [run_cases(subject, cases[subject]) for subject in present], skipped
