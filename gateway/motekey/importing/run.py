"""An import: every row is checked first, and then all are enrolled, or none."""

import re
import sqlite3
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from motekey.errors import GatewayError
from motekey.fleet import audit, bulk, enrolment
from motekey.fleet.templates import Issuer
from motekey.importing import delimited, fields, json_list, manifests, table, text
from motekey.importing.fields import Defaults
from motekey.importing.gaps import Gaps
from motekey.importing.staging import Staging
from motekey.importing.table import Row, Table
from motekey.progress import Progress, unreported
from motekey.store.database import Store
from motekey_common.errors import MotekeyError, UsageError

_ZIP, _OLD_OFFICE, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"
_JSON_START = re.compile(r'(?:[\s\ufeff]|```\w*|//.*\n|/\*(?s:.*?)\*/)*+(\{\s*["}/]|\[\s*[]{["/])')
_FOOTER = re.compile(r"((grand )?totals?|sum|count|end of \w+)(\s*:.*|\s+\d+( \w+)?)?", re.I)
_PREVIEWED = 10
_VERIFIED = "Every signature in the manifest was verified."
_UNVERIFIED = "The manifest's signatures were NOT verified; give its signer with --signer FILE."
_TOO_BIG = f"it is over {table.BYTES_MAX // 10**6} MB; split it"


@dataclass
class Outcome(bulk.Tally):
    notes: list[str] = field(default_factory=list)
    verified: bool | None = None  # None unless it is a signed manifest
    proofs: int = 0  # the rows whose proof of possession was verified
    first: list[enrolment.NewDevice] = field(default_factory=list)  # for a preview


def _seekable(path: Path, stack: ExitStack) -> Path:
    """A pipe can be read only once, so it is copied."""
    if stat.S_ISREG(path.stat().st_mode):
        return path
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "list")
    with path.open("rb") as source, copy.open("wb") as target:
        while target.tell() <= table.BYTES_MAX and (chunk := source.read(text.CHUNK)):
            target.write(chunk)
    return copy


def _table(path: Path, encoding: str | None, sheet: str | None, stack: ExitStack) -> Table:
    """The content decides the format, because names lie."""
    path = _seekable(path, stack)
    if path.stat().st_size > table.BYTES_MAX:
        raise GatewayError(_TOO_BIG)
    with path.open("rb") as binary:
        start = binary.read(4096)
    if not start:
        raise GatewayError("it is empty")
    if start.startswith(_ZIP):
        from motekey.importing import workbook  # openpyxl is slow to import

        return workbook.read(path, sheet, stack)
    if start.startswith(_OLD_OFFICE):
        raise GatewayError("it is an xls or password-protected workbook; save it as xlsx or CSV")
    if start.startswith(_GZIP):
        raise GatewayError("it is compressed; unpack it first")
    if sheet is not None:
        raise UsageError("--sheet goes with an xlsx workbook; leave it out")
    file = text.recognised(path, encoding)
    with file.open() as content:
        is_json = _JSON_START.match(content.read(4096))
    return json_list.read(file) if is_json else delimited.read(file)


def _is_footer(row: Row) -> bool:
    filled = [cell.strip() for cell in row.cells.values() if cell.strip()]
    labels = [cell for cell in filled if not re.fullmatch("[0-9]{1,7}([.,]0+)?", cell)]
    return len(labels) == 1 and _FOOTER.fullmatch(labels[0]) is not None


def _unsealed(row: Row, defaults: Defaults, outcome: Outcome) -> Row:
    if row.problem:
        raise GatewayError(row.problem)
    if not manifests.is_signed(row):
        if defaults.signers:
            raise GatewayError("it is not signed; leave out --signer, if you trust the list")
        return row
    if outcome.verified is None:
        outcome.verified = bool(defaults.signers)
        outcome.notes.append(_VERIFIED if outcome.verified else _UNVERIFIED)
    return manifests.opened(row, defaults.signers, defaults.certificates)


def _stage(
    found: Table,
    defaults: Defaults,
    issuer: Issuer,
    staging: Staging,
    outcome: Outcome,
    progress: Progress,
) -> None:
    notes = outcome.notes
    progress("reading the list", 0, 0)
    if (total := found.count()) > table.ROWS_MAX:
        raise GatewayError(table.TOO_MANY)
    place, guess, footer = 0, found.guessed_encoding, None
    unnoted_guess = guess is not None
    gaps = Gaps()
    unissued, first_unissued = 0, 0
    for row in found.rows:
        if footer is not None:  # rows follow it, so it was no footer
            place += 1
            staging.reject(place, *footer)
            footer = None
        try:
            plain = _unsealed(row, defaults, outcome)
            proven = defaults.require_proofs or "proof" in plain.cells
            new = fields.device(plain.cells, defaults, guess, issuer if proven else None)
        except MotekeyError as error:
            if _is_footer(row):
                footer = row.line, str(error)
                continue
            staging.reject(place + 1, row.line, str(error))
        else:
            staging.add(place + 1, row.line, new)
            if len(outcome.first) < _PREVIEWED:
                outcome.first.append(new)
            outcome.proofs += proven
            if not proven:  # which leaves nothing to a default
                gaps.see(plain)
            elif new.network is None:
                unissued, first_unissued = unissued + 1, first_unissued or row.line
            if unnoted_guess and not new.name.isascii():
                unnoted_guess = False
                notes.append(
                    f"It is not UTF-8, so it was read as {guess}: line {row.line} names "
                    f"{new.name!r}. If that is wrong, give --encoding."
                )
        place += 1
        if place % bulk.CHUNK == 0:
            progress("checking rows", place, total)
        if place > table.ROWS_MAX:
            raise GatewayError(table.TOO_MANY)
    if place == 0:
        raise GatewayError("it lists no device with a `name`, and a `public_key` or `credential`")
    if footer is not None:
        notes.append(f"Skipped the total on line {footer[0]}.")
    if outcome.proofs:
        notes.append(f"Proofs of possession verified: {outcome.proofs:,} of {place:,} rows.")
    if unissued:
        notes.append(
            f"Proofs with a board or settings that no template of this site had: {unissued:,}, "
            f"the first on line {first_unissued}. Only their keys and addresses are taken."
        )
    notes += gaps.notes(defaults)
    if found.ignored:
        notes.append(f"Ignored columns: {', '.join(map(repr, found.ignored))}.")
    staging.reject_duplicates()


def _compare(store: Store, staging: Staging, outcome: Outcome, progress: Progress) -> None:
    """Counts the rows, and rejects those that the store forbids. It changes nothing there."""
    total = staging.count()
    with store.read() as connection:
        for places, chunk in staging.chunks(bulk.CHUNK):
            for index, conflict in outcome.sift(connection, chunk)[1].items():
                if not conflict.same:
                    staging.reject(*places[index], conflict.reason)
            progress("comparing with the store", places[-1][0], total)


def _enrol(
    store: Store, staging: Staging, source: str, defaults: Defaults, progress: Progress
) -> bulk.Tally:
    def chunks() -> Iterator[list[enrolment.NewDevice]]:
        return (chunk for _, chunk in staging.chunks(bulk.CHUNK))

    def record(connection: Connection, tally: bulk.Tally) -> None:
        if added := tally.new.total():
            audit.record(connection, "import", detail=f"{added} devices from {source}")

    for suite, method in staging.kinds():
        enrolment.prepare(store, suite, method, defaults.allow_weak)
    job = bulk.Job(staging.count(), chunks, defaults.extras, True, record)
    return bulk.enrol(store, job, progress)


def import_list(
    store: Store,
    path: Path,
    defaults: Defaults,
    report: Callable[[int, str], None],
    dry_run: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Progress = unreported,
) -> Outcome:
    """`report` gets the line and cause of each bad row. After any error, nothing is enrolled."""
    outcome, issuer = Outcome(), Issuer(store)
    try:
        with ExitStack() as stack:
            staging = stack.enter_context(closing(Staging()))
            try:
                found = _table(path, encoding, sheet, stack)
                _stage(found, defaults, issuer, staging, outcome, progress)
            except MotekeyError as error:
                raise type(error)(f"cannot import {path}: {error}") from None
            if dry_run or staging.fault_count():
                _compare(store, staging, outcome, progress)
            else:
                try:
                    done = _enrol(store, staging, path.name, defaults, progress)
                    outcome.new, outcome.known = done.new, done.known
                except bulk.ConflictError:
                    _compare(store, staging, outcome, progress)
                    if not staging.fault_count():  # the device in the way has gone since
                        raise
            if staging.fault_count():
                for fault in staging.faults():
                    report(*fault)
                raise GatewayError(
                    f"bad rows in {path}: {staging.fault_count():,}. Nothing was enrolled; "
                    "correct them and import it again"
                )
    except sqlite3.Error as error:
        raise GatewayError(f"the temporary folder failed: {error}; set TMPDIR") from None
    return outcome
