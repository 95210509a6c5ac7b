"""Enrols many new nodes at once: an identity image for each, and a manifest of them all."""

import csv
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from motekey import files, interrupts, spreadsheets
from motekey.crypto.keys import PublicKey
from motekey.errors import GatewayError
from motekey.fleet import audit, bulk, enrolment, images
from motekey.fleet.devices import checked_name
from motekey.fleet.enrolment import NewDevice
from motekey.fleet.suites import Suite
from motekey.progress import Progress, unreported
from motekey.settings import Settings
from motekey.store.database import Store
from motekey_common.errors import UsageError
from motekey_fw.boards import Board

COUNT_MAX = 100_000
MANIFEST = "manifest.csv"

_COLUMNS = ("name", "file", "board", "eui64", "suite", "method", "kid", "public_key", "credential")
_DIGITS = 4


@dataclass(frozen=True)
class Batch:
    stem: str
    first: int
    count: int
    board: Board
    settings: Settings
    suite: Suite
    method: int
    first_eui64: bytes | None = None
    allow_weak: bool = False
    seal_to: PublicKey | None = None
    extras: enrolment.Extras = enrolment.NO_EXTRAS

    def name(self, index: int) -> str:
        return checked_name(f"{self.stem}-{self.first + index:0{_DIGITS}}")

    def eui64(self, index: int) -> bytes | None:
        if self.first_eui64 is None:
            return None
        number = int.from_bytes(self.first_eui64) + index
        if number >> 40 != int.from_bytes(self.first_eui64) >> 40:
            raise UsageError("the batch's EUI-64s would run past their prefix; start lower")
        return number.to_bytes(8)


def _file_name(name: str, batch: Batch) -> str:
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in name)
    return f"{safe.lstrip('-')}{images.suffix(batch.seal_to)}"


def _manifest(nodes: list[NewDevice], batch: Batch) -> bytes:
    """`device import` reads it. Separators keep a spreadsheet from making numbers of ids."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for new in nodes:
        own = new.credential
        ids = (new.eui64 or b"").hex(":"), own.suite.name, new.method, own.kid.hex(":")
        named = spreadsheets.inert(new.name), _file_name(new.name, batch), new.board
        writer.writerow((*named, *ids, own.public_key.hex(), own.encoded.hex()))
    return text.getvalue().encode("utf-8-sig")


def _taken(reason: str) -> GatewayError:
    return GatewayError(f"{reason}. To continue a series, give --first")


def _nodes(store: Store, batch: Batch) -> Iterator[tuple[NewDevice, str]]:
    kind = batch.board, batch.settings, batch.suite, batch.method
    for index in range(batch.count):
        new, image = enrolment.make_node(
            store, batch.name(index), *kind, batch.eui64(index), batch.allow_weak
        )
        if index == 0:  # a series that is taken shows before any work is done
            with store.read() as connection:
                if found := enrolment.conflicts(connection, [new]):
                    raise _taken(found[0].reason)
        yield new, image


def _store(store: Store, nodes: list[NewDevice], batch: Batch, progress: Progress) -> None:
    def chunks() -> Iterator[list[NewDevice]]:
        return (nodes[start : start + bulk.CHUNK] for start in range(0, len(nodes), bulk.CHUNK))

    def record(connection: Connection, _: bulk.Tally) -> None:
        span = f"{len(nodes)} devices, {nodes[0].name} to {nodes[-1].name}"
        audit.record(connection, "enrol-batch", detail=span)

    try:
        bulk.enrol(store, bulk.Job(len(nodes), chunks, batch.extras, False, record), progress)
    except bulk.ConflictError as error:
        raise _taken(str(error)) from None


def enrol(
    store: Store, batch: Batch, folder: Path, progress: Progress = unreported
) -> list[NewDevice]:
    """The devices and their files: all, or none."""
    if not 1 <= batch.count <= COUNT_MAX:
        raise UsageError(f"bad --count {batch.count}: choose 1 to {COUNT_MAX:,}")
    batch.name(batch.count - 1)  # the longest, refused now if at all
    batch.eui64(batch.count - 1)
    with interrupts.held(), ExitStack() as undo:
        for missing in [*reversed(folder.parents), folder]:
            if not missing.exists():
                missing.mkdir(mode=0o700 if missing == folder else 0o777)
                undo.callback(missing.rmdir)
        if not folder.is_dir() or any(folder.iterdir()):
            raise GatewayError(f"{folder} is not an empty folder; choose another --out")

        def write(name: str, content: bytes, mode: int) -> None:
            files.write_new(folder / name, content, mode)
            undo.callback(os.unlink, folder / name)
            interrupts.check()

        nodes = []
        for new, image in _nodes(store, batch):
            content = images.file_content(image, batch.seal_to)
            write(_file_name(new.name, batch), content, files.PRIVATE)
            nodes.append(new)
            progress("making identity images", len(nodes), batch.count)
        write(MANIFEST, _manifest(nodes, batch), files.PUBLIC)
        _store(store, nodes, batch, progress)
        undo.pop_all()
    return nodes
