"""A list's devices and faults in a temporary database, so that memory holds none of them."""

import sqlite3
from collections.abc import Iterator

from motekey.fleet.bulk import CHUNK
from motekey.fleet.credentials import Credential
from motekey.fleet.enrolment import NewDevice
from motekey.fleet.suites import SERVED_SUITES, Suite

# The two points of P-256 that have one x count as one key.
_KEY = "CASE length(public_key) WHEN 65 THEN substr(public_key, 1, 33) ELSE public_key END"
_UNIQUE = {"name": "name", _KEY: "public key", "kid": "kid", "eui64": "EUI-64"}
_SETUP = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE devices (
        place INTEGER PRIMARY KEY, line, name, credential, kid, suite, public_key, method, eui64,
        board, network, gateway_kid, interval_s
    );
    CREATE TABLE faults (place INTEGER PRIMARY KEY, line, cause);
"""
_DUPLICATES = """
    INSERT OR IGNORE INTO faults
    SELECT place, line, 'duplicate {label}: line ' || first_line || ' has the same' FROM (
        SELECT place, line, first_value(line) OVER same AS first_line, row_number() OVER same AS nth
        FROM devices WHERE {column} IN (
            SELECT {column} FROM devices GROUP BY {column} HAVING count(*) > 1
        )
        WINDOW same AS (PARTITION BY {column} ORDER BY place)
    ) WHERE nth > 1
"""


class Staging:
    """A row's `place` is its position in the list; in JSON, several may share a line."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # on disk, and gone once closed
        self._database.executescript(_SETUP)

    def close(self) -> None:
        self._database.close()

    def add(self, place: int, line: int, new: NewDevice) -> None:
        own = new.credential
        keyed = own.encoded, own.kid, own.suite.number, own.public_key
        in_image = new.board, new.network, new.gateway_kid, new.interval_s
        self._database.execute(
            "INSERT INTO devices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (place, line, new.name, *keyed, new.method, new.eui64, *in_image),
        )

    def reject(self, place: int, line: int, cause: str) -> None:
        self._database.execute(
            "INSERT OR IGNORE INTO faults VALUES (?, ?, ?)", (place, line, cause)
        )

    def reject_duplicates(self) -> None:
        for column, label in _UNIQUE.items():
            self._database.execute(_DUPLICATES.format(column=column, label=label))

    def count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM devices").fetchone()[0])

    def fault_count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM faults").fetchone()[0])

    def faults(self) -> Iterator[tuple[int, str]]:
        return self._database.execute("SELECT line, cause FROM faults ORDER BY place")

    def kinds(self) -> list[tuple[Suite, int]]:
        found = self._database.execute("SELECT DISTINCT suite, method FROM devices ORDER BY 1, 2")
        return [(SERVED_SUITES[suite], method) for suite, method in found]

    def chunks(self, size: int = CHUNK) -> Iterator[tuple[list[tuple[int, int]], list[NewDevice]]]:
        """Places with their lines, and the devices there."""
        cursor = self._database.execute("SELECT * FROM devices ORDER BY place")
        while rows := cursor.fetchmany(size):
            devices = [
                NewDevice(name, Credential(encoded, kid, SERVED_SUITES[suite], point), *rest)
                for _, _, name, encoded, kid, suite, point, *rest in rows
            ]
            yield [row[:2] for row in rows], devices
