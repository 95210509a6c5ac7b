"""Readings as CSV, in which no text can be taken for a formula."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from motekey import spreadsheets, times
from motekey.fleet.readings import Reading, when_measured

_COLUMNS = ("device", "measured_at", "received_at", "values", "payload_hex")


def _cells(reading: Reading) -> tuple[str, ...]:
    return (
        spreadsheets.inert(reading.device),
        when_measured(reading),
        times.iso(reading.received_at),
        # A device names its values, and in many locales a semicolon would start a cell.
        json.dumps(reading.values).replace(";", r"\u003b"),
        reading.payload.hex(),
    )


def _line(cells: Iterable[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue()


def lines(found: Iterable[Reading]) -> Iterator[str]:
    yield _line(_COLUMNS)
    for reading in found:
        yield _line(_cells(reading))
