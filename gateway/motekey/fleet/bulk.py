"""Enrols many devices, all or none, while gateways go on serving.

One long transaction would silence them. So short ones fill a reservation, whose rows nobody sees,
and the last one releases it.
"""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection

from motekey import interrupts, times
from motekey.errors import GatewayError
from motekey.fleet import enrolment, keys
from motekey.fleet.enrolment import Conflict, Extras, NewDevice
from motekey.progress import Progress
from motekey.store import reservation
from motekey.store.database import Store, StoreError

CHUNK = 250  # devices that are checked and inserted together
AT_ONCE = 1000  # up to this many take a single transaction
SLICE_S = 0.2
# SQLite keeps no queue for its lock. Whoever waits for it tries at least every 0.1 s.
PAUSE_S = 0.11

_ATTEMPTS = 3
_RETIRED = Conflict(
    False, "the gateway key in its template has been retired; flash it with a new template"
)


class ConflictError(GatewayError):
    """The store forbids one of the devices."""


class _OvertakenError(Exception):
    """Another change has made the work so far unsound."""


@dataclass
class Tally:
    new: Counter[str] = field(default_factory=Counter)  # by "p256, method 0"
    known: int = 0

    def sift(
        self, connection: Connection, chunk: Sequence[NewDevice]
    ) -> tuple[list[NewDevice], dict[int, Conflict]]:
        """Counts them. Gives the new ones, and by index what stands against the others."""
        conflicts, serving = enrolment.conflicts(connection, chunk), keys.serving_kids(connection)
        for index, device in enumerate(chunk):
            if device.gateway_kid is not None and device.gateway_kid not in serving:
                conflicts.setdefault(index, _RETIRED)
        new = [device for index, device in enumerate(chunk) if index not in conflicts]
        self.new.update(f"{d.credential.suite.name}, method {d.method}" for d in new)
        self.known += sum(conflict.same for conflict in conflicts.values())
        return new, conflicts


@dataclass(frozen=True)
class Job:
    count: int
    chunks: Callable[[], Iterable[Sequence[NewDevice]]]  # may be called again
    extras: Extras
    skips_known: bool  # otherwise a device that is enrolled already is a conflict
    record: Callable[[Connection, Tally], None]  # writes the audit entry


def _now() -> int:
    return times.to_stored(time.time())


def _accepted(
    connection: Connection, job: Job, tally: Tally, chunk: Sequence[NewDevice]
) -> list[NewDevice]:
    new, conflicts = tally.sift(connection, chunk)
    for _, conflict in sorted(conflicts.items()):
        if not (conflict.same and job.skips_known):
            raise ConflictError(conflict.reason)
    return new


class _Holder:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._token = secrets.token_bytes(16)

    def _slices(self, step: Callable[[Connection], bool], even_spoiled: bool) -> Iterator[None]:
        """Repeats `step` while it gives True, and yields between transactions."""
        while True:
            with self._store.write() as connection:
                if not reservation.renew(connection, self._token, _now(), even_spoiled):
                    raise _OvertakenError
                end = time.monotonic() + SLICE_S
                while (more := step(connection)) and time.monotonic() < end:
                    pass
            if not more:
                return
            yield
            time.sleep(PAUSE_S)

    def _claim(self) -> None:
        while True:
            with self._store.write() as connection:
                if reservation.claim(connection, self._token, _now()):
                    return
            self._progress("waiting for another import", 0, 0)
            interrupts.check()
            time.sleep(5 * PAUSE_S)

    def _clear(self, then: Callable[[Connection], None]) -> Iterator[None]:
        def step(connection: Connection) -> bool:
            if not (more := reservation.clear(connection, CHUNK) > 0):
                then(connection)
            return more

        return self._slices(step, even_spoiled=True)

    def undo(self) -> None:
        """What it cannot delete stays unseen, until the next import does."""
        with suppress(_OvertakenError, StoreError):
            for _ in self._clear(then=reservation.cancel):
                self._progress("undoing", 0, 0)

    def attempt(self, job: Job) -> Tally:
        tally, chunks = Tally(), iter(job.chunks())
        ids, serving = range(0), set[bytes]()

        def reserve(connection: Connection) -> None:
            nonlocal ids, serving
            ids = reservation.reserve(connection, self._store.backend, job.count)
            serving = keys.serving_kids(connection)

        def step(connection: Connection) -> bool:
            interrupts.check()
            if chunk := next(chunks, None):
                free = ids[tally.new.total() :]
                new = _accepted(connection, job, tally, chunk)
                enrolment.insert_reserved(connection, new, job.extras, free[: len(new)])
                return True
            # A key may be retired when no device that can be seen needs it.
            if not serving <= keys.serving_kids(connection):
                raise _OvertakenError
            reservation.release(connection)
            job.record(connection, tally)
            return False

        self._claim()
        for _ in self._clear(then=reserve):
            self._progress("clearing an unfinished import", 0, 0)
            interrupts.check()
        for _ in self._slices(step, even_spoiled=False):
            self._progress("enrolling", tally.new.total() + tally.known, job.count)
        return tally


def _enrol_at_once(store: Store, job: Job) -> Tally:
    tally = Tally()
    with store.write() as connection:
        for chunk in job.chunks():
            enrolment.insert_many(connection, _accepted(connection, job, tally, chunk), job.extras)
        job.record(connection, tally)
        interrupts.check()
    return tally


@interrupts.held()
def enrol(store: Store, job: Job, progress: Progress) -> Tally:
    """After `enrolment.prepare`. The devices must not conflict with one another."""
    if job.count <= AT_ONCE:
        return _enrol_at_once(store, job)
    holder = _Holder(store, progress)
    try:
        for _ in range(_ATTEMPTS):
            with suppress(_OvertakenError):
                return holder.attempt(job)
        raise GatewayError(
            f"other changes to the same devices came between, {_ATTEMPTS} times. "
            "Nothing was enrolled; try again"
        )
    except BaseException:
        holder.undo()
        raise
