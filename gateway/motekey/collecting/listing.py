"""The list that is being collected. Each row is on disk before it is reported, and none is lost."""

import csv
import fcntl
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from motekey import files, interrupts
from motekey.errors import GatewayError
from motekey.fleet import credentials, proofs
from motekey.fleet.enrolment import name_of_eui64, parse_eui64
from motekey.fleet.proofs import Proof
from motekey.importing.table import BYTES_MAX
from motekey_common.errors import MotekeyError

COLUMNS = ("eui64", "suite", "method", "kid", "credential", "proof")

_REPLACED = "replaced by a later key"


class Novelty(Enum):
    NEW = auto()
    LISTED = auto()
    NEW_KEY = auto()  # the node was listed with another key, which it no longer has
    SHARED_KEY = auto()  # another node is listed with this key
    OUTDATED = auto()  # a later key has replaced this one, so nothing was changed


class _Entry(NamedTuple):
    eui64: bytes
    public_key: bytes


def _cells(line: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line]), [])]
    return []


def _line(cells: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()


def _remark(reason: str, line: str) -> str:
    """One cell, which an import passes over."""
    return f"# {reason}: {line.strip().replace(',', ' ')}\r\n"


class Listing:
    """Several collectors may share one file, and it may have further columns."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()  # a rewrite must not replace a link
        self._seen: tuple[int, ...] = ()
        with self._up_to_date():
            pass

    def __len__(self) -> int:
        return len(self._places)

    def add(self, proof: Proof, recorded: bool = False) -> Novelty:
        """A node shows only the key that it has, but a recording may be of any age."""
        entry = _Entry(proof.eui64, proof.credential.public_key)
        with self._up_to_date():
            if entry in self._places:
                return Novelty.LISTED
            if recorded and proof.credential.encoded.hex() in self._replaced:
                return Novelty.OUTDATED
            novelty = Novelty.SHARED_KEY if entry.public_key in self._keys else Novelty.NEW
            row = self._row(proof)
            if (stale := self._by_eui64.get(entry.eui64)) is None:
                self._append(row)
                self._lines.append(row)
                self._index(entry, len(self._lines) - 1)
                return novelty
            place, lines = self._places[stale], list(self._lines)
            # What the operator has added to the row, such as a name, still belongs to the node.
            row = self._row(proof, self._named(lines[place]))
            lines[place] = _remark(_REPLACED, lines[place])
            self._rewrite([*lines, row])
            return Novelty.NEW_KEY if novelty is Novelty.NEW else novelty

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """The lock is the folder's, as the file itself is sometimes replaced."""
        try:
            folder = os.open(self._path.parent, os.O_RDONLY | os.O_DIRECTORY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                with interrupts.held():
                    if not self._path.exists() or self._seen != self._state():
                        self._load()
                    self._seen = ()
                    yield
                    self._seen = self._state()
            finally:
                os.close(folder)
        except OSError as error:
            raise GatewayError(f"cannot write {self._path}: {error.strerror}") from error

    def _state(self) -> tuple[int, ...]:
        status = self._path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _load(self) -> None:
        if not self._path.exists():
            files.write_new(self._path, b"", files.PUBLIC)
        if not self._path.is_file():
            raise GatewayError(f"{self._path} is not a plain file; choose another --out")
        content = files.read_small(self._path, BYTES_MAX, "start another list")
        # Bytes that are not UTF-8, as in names from a spreadsheet, are kept as they are.
        text = content.decode(errors="surrogateescape")
        lines = io.StringIO(text, newline="").readlines() or [_line([*COLUMNS])]
        self._header = [cell.lower() for cell in _cells(lines[0].lstrip("\ufeff"))]
        if not set(COLUMNS) <= set(self._header):
            raise GatewayError(
                f"{self._path} does not start with the columns {','.join(COLUMNS)}, so it is "
                "left alone; choose another --out"
            )
        self._path.open("ab").close()  # to fail now, and not at the first node
        if not lines[-1].endswith("\n"):
            whole = len(lines) == 1 or self._is_proven(lines[-1])
            lines[-1] = f"{lines[-1].rstrip()}\r\n" if whole else _remark("cut short", lines[-1])
        if "".join(lines) == text:
            self._adopt(lines)
        else:
            self._rewrite(lines)

    def _adopt(self, lines: list[str]) -> None:
        self._lines = lines
        self._places: dict[_Entry, int] = {}
        self._by_eui64: dict[bytes, _Entry] = {}
        self._keys: set[bytes] = set()
        self._replaced: set[str] = set()  # the remarks' cells in hex, credentials among them
        for place, line in enumerate(lines):
            if f"# {_REPLACED}: " in line:
                self._replaced.update(re.findall("[0-9a-f]+", line.lower()))
            cells = self._named(line)
            # Any other line stays in the file, and an import will say what is wrong with it.
            with suppress(MotekeyError, ValueError, KeyError):
                key = credentials.parse(bytes.fromhex(cells["credential"])).public_key
                self._index(_Entry(parse_eui64(cells["eui64"]), key), place)

    def _index(self, entry: _Entry, place: int) -> None:
        self._places[entry], self._by_eui64[entry.eui64] = place, entry
        self._keys.add(entry.public_key)

    def _named(self, line: str) -> dict[str, str]:
        return dict(zip(self._header, _cells(line), strict=False))

    def _is_proven(self, line: str) -> bool:
        with suppress(MotekeyError, ValueError, KeyError):
            credential, proof = (bytes.fromhex(self._named(line)[c]) for c in COLUMNS[-2:])
            return bool(proofs.verify(credentials.parse(credential), proof))
        return False

    def _row(self, proof: Proof, earlier: dict[str, str] | None = None) -> str:
        """Separators keep a spreadsheet from making numbers of ids."""
        own = proof.credential
        ids = proof.eui64.hex(":"), own.suite.name, str(proof.method), own.kid.hex(":")
        cells = {"name": name_of_eui64(proof.eui64), **(earlier or {})}
        cells |= zip(COLUMNS, (*ids, own.encoded.hex(), proof.encoded.hex()), strict=True)
        return _line([cells.get(column, "") for column in self._header])

    def _append(self, row: str) -> None:
        with self._path.open("ab") as file:
            file.write(row.encode())
            file.flush()
            os.fsync(file.fileno())

    def _rewrite(self, lines: list[str]) -> None:
        with files.staged(self._path, stat.S_IMODE(self._path.stat().st_mode), True) as file:
            file.write("".join(lines).encode(errors="surrogateescape"))
        self._adopt(lines)
