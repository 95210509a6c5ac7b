"""Who changed what. An entry commits together with the change that it records."""

import getpass
import os
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, insert, select

from motekey import times
from motekey.fleet import names
from motekey.store.database import Store
from motekey.store.schema import audit

GATEWAY = "gateway"  # the actor of what no operator asked for

_actor: ContextVar[str | None] = ContextVar("actor", default=None)


@dataclass(frozen=True)
class Entry:
    at: datetime
    actor: str
    action: str
    subject: str | None  # a device's name, or a gateway key's kid in hex
    detail: str


@dataclass(frozen=True)
class NumberedEntry(Entry):
    id: int


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    token = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(token)


def _local_user() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def record(
    connection: Connection, action: str, subject: str | None = None, detail: str = ""
) -> None:
    record_each(connection, action, [(subject, detail)])


def record_each(
    connection: Connection, action: str, entries: Iterable[tuple[str | None, str]]
) -> None:
    """One entry for each subject and detail."""
    shared = {
        "at": times.to_stored(time.time()),
        "actor": printable(_actor.get() or _local_user()),
        "action": action,
    }
    if rows := [shared | {"subject": one, "detail": printable(text)} for one, text in entries]:
        connection.execute(insert(audit), rows)


def _concerns(subject: str) -> ColumnElement[bool]:
    typed = printable(names.as_typed(subject))
    # A cheap test goes first: the subject has these characters, in this order.
    pattern = "%".join(c for c in typed if c.isalnum())
    return audit.c.subject.like(f"%{pattern}%") & names.is_like(audit.c.subject, typed)


def page(
    store: Store, limit: int | None, subject: str | None, before: int | None = None
) -> list[NumberedEntry]:
    """Oldest first. A limit keeps the newest of those that come before the entry `before`."""
    query = select(audit).order_by(audit.c.at.desc(), audit.c.id.desc()).limit(limit)
    if subject is not None:
        query = query.where(_concerns(subject))
    with store.read() as connection:
        if before is not None:
            at = connection.scalar(select(audit.c.at).where(audit.c.id == before)) or 0
            query = query.where(audit.c.at <= at, (audit.c.at < at) | (audit.c.id < before))
        rows = connection.execute(query).all()
    return [
        NumberedEntry(times.from_stored(r.at), r.actor, r.action, r.subject, r.detail, r.id)
        for r in reversed(rows)
    ]


def listed(store: Store, limit: int | None = None, subject: str | None = None) -> list[Entry]:
    """Oldest first. A limit keeps the newest."""
    return [
        Entry(e.at, e.actor, e.action, e.subject, e.detail) for e in page(store, limit, subject)
    ]
