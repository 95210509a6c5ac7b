"""Gives a duty to one of the site's gateways at a time.

A gateway that wants a duty challenges its holder, and takes it if no answer comes. So no two clocks
are compared, and a gateway that is alone writes nothing to keep its duties.
"""

import math
import secrets
import time

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from motekey.store.database import Store
from motekey.store.schema import duties

ANSWER_S = 10.0
_LOOK_PERIOD_S = 1.0
_CHALLENGE_PERIOD_S = 5.0


class Claim:
    def __init__(self, store: Store, duty: str) -> None:
        self._store, self._duty = store, duty
        self._id = secrets.token_bytes(16)
        self._row = duties.c.name == duty
        self._ours = self._row & (duties.c.holder == self._id)
        self._held = False
        self._challenge: bytes | None = None
        self._looked_at = self._challenged_at = -math.inf

    def held(self) -> bool:
        """Ask well within `ANSWER_S`, to get the duty and to keep it."""
        if time.monotonic() - self._looked_at >= _LOOK_PERIOD_S:
            self._looked_at = time.monotonic()
            self._held = False
            self._held = self._look()
        return self._held

    def stands(self, connection: Connection) -> bool:
        """In a transaction of `Store.write`, it then stands until the commit."""
        return connection.scalar(select(duties.c.name).where(self._ours)) is not None

    def give_up(self) -> None:
        if self._held:
            self._held = False
            with self._store.write_shared() as connection:
                connection.execute(delete(duties).where(self._ours))

    def _look(self) -> bool:
        with self._store.read() as connection:
            row = connection.execute(select(duties).where(self._row)).first()
        if row is None:
            return self._take_vacant()
        if row.holder == self._id:
            return row.challenge is None or self._change(self._ours, challenge=None)
        waited_s = time.monotonic() - self._challenged_at
        if row.challenge is None:
            if waited_s >= _CHALLENGE_PERIOD_S:
                self._watch(secrets.token_bytes(16))
                self._change(duties.c.challenge.is_(None), challenge=self._challenge)
        elif row.challenge != self._challenge:
            self._watch(row.challenge)
        elif waited_s >= ANSWER_S:
            unanswered = duties.c.challenge == row.challenge
            return self._change(unanswered, holder=self._id, challenge=None)
        return False

    def _watch(self, challenge: bytes) -> None:
        self._challenge, self._challenged_at = challenge, time.monotonic()

    def _take_vacant(self) -> bool:
        with self._store.write() as connection:
            if vacant := connection.scalar(select(duties.c.name).where(self._row)) is None:
                connection.execute(insert(duties).values(name=self._duty, holder=self._id))
        return vacant

    def _change(self, only_if: ColumnElement[bool], **columns: bytes | None) -> bool:
        with self._store.write_shared() as connection:
            change = update(duties).where(self._row, only_if).values(**columns)
            return connection.execute(change).rowcount > 0
