"""Recognises a stored reading that has been damaged, so that readers can pass it over."""

import json
import logging
import math
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from motekey import times
from motekey.store.schema import devices, readings

_OWNER = select(devices.c.name).where(devices.c.id == readings.c.device_id).scalar_subquery()
# The rows that this module checks: each reading's columns, and then its device's name.
READING_ROWS = select(readings, _OWNER.label("device"))

_TIMES = range(
    *(times.to_stored(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (1, 9999))
)


@dataclass(frozen=True)
class Damage:
    id: int
    device: str | None
    column: str

    def __str__(self) -> str:
        owner = "" if self.device is None else f" of {self.device!r}"
        return f"reading {self.id}{owner} has a damaged {self.column}, and is passed over"


OnDamage = Callable[[Damage], None]


def log_damage(damage: Damage) -> None:
    logging.getLogger("motekey").warning("%s", damage)


@contextmanager
def tolerating_bad_text(connection: Connection) -> Iterator[None]:
    """Otherwise SQLite's driver fails a whole query for one byte that is not UTF-8."""
    driver = connection.connection.driver_connection
    if not isinstance(driver, sqlite3.Connection):
        yield
        return
    driver.text_factory = partial(str, encoding="utf-8", errors="replace")
    try:
        yield
    finally:
        driver.text_factory = str


def parse_values(text: object) -> dict[str, float] | None:
    if not (isinstance(text, str) and text.isascii()):
        return None
    try:
        values = json.loads(text)
        if isinstance(values, dict) and all(
            name.isprintable() and type(number) in (int, float) and math.isfinite(number)
            for name, number in values.items()
        ):
            return values
    except (ValueError, OverflowError, RecursionError):
        pass
    return None


def is_time(stored: object) -> bool:
    return isinstance(stored, int) and stored in _TIMES


def _damaged_column(row: Any) -> str | None:
    """SQLite lets any column hold any type, and one bit decides which."""
    _, _, epoch, sequence, measured_at, received_at, _, payload, resent, *_, device = row
    checks = (
        ("device_id", isinstance(device, str)),
        ("epoch", epoch is None or isinstance(epoch, bytes)),
        ("sequence", sequence is None or isinstance(sequence, int)),
        ("measured_at", is_time(measured_at)),
        ("received_at", is_time(received_at)),
        ("payload", isinstance(payload, bytes)),
        ("resent", isinstance(resent, int)),
        ("session", row.session is None or isinstance(row.session, bytes)),
    )
    for column, is_sound in checks:
        if not is_sound:
            return column
    return None


def values_if_sound(row: Any, on_damage: OnDamage) -> dict[str, float] | None:
    """The values in a row of `READING_ROWS`. None if any of it is damaged, which is reported."""
    values = parse_values(row.values_json)
    if column := "values_json" if values is None else _damaged_column(row):
        on_damage(Damage(row.id, row.device if isinstance(row.device, str) else None, column))
        return None
    return values
