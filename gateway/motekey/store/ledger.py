"""The one transaction that serves a batch: a few statements, however many datagrams.

Nothing is cached between batches. That is what lets a revocation hold at once, a restart lose
nothing, and gateways share a store. Rows are locked in order of id, sessions before devices.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from operator import attrgetter, itemgetter
from typing import NamedTuple, TypedDict

from sqlalchemy import (
    ClauseElement,
    Connection,
    Dialect,
    bindparam,
    delete,
    literal_column,
    select,
    true,
    update,
)

from motekey.store import kept_keys, superseded
from motekey.store.database import Store
from motekey.store.drops import Drops
from motekey.store.mailbox import Mailbox
from motekey.store.prepared import BulkChange, Change, Given, Lookup, bulk_insert, bulk_update
from motekey.store.schema import (
    barred_keys,
    devices,
    former_keys,
    pruned_readings,
    readings,
    sessions,
)
from motekey.store.transfers import Transfers
from motekey.store.updates import Updates
from motekey.store.upserts import upsert
from motekey.store.vault import DamagedSecretError, session_place


@dataclass(slots=True)
class Session:
    id: int
    device_id: int
    ordinal: int
    suite: int
    secrets: bytes
    message_3_digest: bytes
    message_4: bytes
    method: int = 0
    gateway_key_id: int = 0
    established_at: int = 0
    rekey_at: int | None = None
    requests: int = 0
    confirmed: bool = False
    replay_highest: int = -1
    replay_window: int = 0
    responses: bytes = b""
    shorthand: bytes | None = None
    update_waits: bool = False

    def __repr__(self) -> str:
        return f"<session {self.id:x}>"


class Claimant(NamedTuple):
    """The device that a message 3 names."""

    id: int
    kid: bytes
    name: str
    suite: int
    method: int
    credential: bytes
    public_key: bytes
    revoked_at: int | None
    handshakes: int
    message_4: bool = True
    expires_at: int | None = None


class NewReading(TypedDict):
    device_id: int
    epoch: bytes | None
    sequence: int | None
    measured_at: int
    received_at: int
    values_json: str
    payload: bytes
    time_unknown: bool
    session: bytes


_SESSION_FIELDS = [field.name for field in fields(Session)]
_SESSION_VALUES = attrgetter(*_SESSION_FIELDS)
_LOCK_SESSIONS = Lookup(
    select(*(sessions.c[name] for name in _SESSION_FIELDS))
    .order_by(sessions.c.id)
    .with_for_update(),
    sessions.c.id,
)
_LOCK_DEVICES = Lookup(
    select(*(devices.c[name] for name in Claimant._fields))
    .order_by(devices.c.id)
    .with_for_update(key_share=True),
    devices.c.kid,
)
_FORMER_OWNERS = Lookup(
    select(former_keys.c.kid, devices.c.name).join_from(former_keys, devices), former_keys.c.kid
)
_REMOVED_OWNERS = Lookup(select(barred_keys.c.kid, barred_keys.c.name), barred_keys.c.kid)
_INSERT_SESSIONS = bulk_insert(sessions)
_UPDATE_SESSIONS = bulk_update(sessions)
_UPDATE_DEVICES = bulk_update(devices)
_UPDATE_DEVICE = Change(update(devices).where(devices.c.id == bindparam("device")))
_EARLIER = sessions.c.device_id == bindparam("device"), sessions.c.ordinal < bindparam("before")
_END_EARLIER = Change(delete(sessions).where(*_EARLIER))
_END_EARLIER_UNCONFIRMED = Change(delete(sessions).where(*_EARLIER, ~sessions.c.confirmed))
_READING_ID = ["device_id", "epoch", "sequence"]
_ID_OF_READING = itemgetter(*_READING_ID)


def _insert_readings(dialect: Dialect, given: Given) -> ClauseElement:
    # A reading that retention has removed was stored once already. Unlike a join, a subquery
    # cannot change the order of the rows, which is that of their ids.
    was_pruned = select(pruned_readings.c.sequence >= given["sequence"]).where(
        pruned_readings.c.device_id == given["device_id"], pruned_readings.c.epoch == given["epoch"]
    )
    rows = select(*given.values()).where(was_pruned.scalar_subquery().is_not(true()))
    return (
        upsert(dialect, readings)
        .from_select([*given], rows)
        .on_conflict_do_update(
            index_elements=_READING_ID, set_={"resent": readings.c.resent + literal_column("1")}
        )
    )


_INSERT_READINGS = BulkChange(readings, _insert_readings)


def _without_repeats(rows: list[NewReading]) -> Iterator[list[NewReading]]:
    """In order, cut wherever a reading comes again."""
    start, seen = 0, set[object]()
    for index, row in enumerate(rows):
        if row["epoch"] is not None:
            if (identity := _ID_OF_READING(row)) in seen:
                yield rows[start:index]
                start, seen = index, set()
            seen.add(identity)
    yield rows[start:]


def _highest(limits: Iterable[tuple[int, int]]) -> dict[int, int]:
    """By device, leaving out a limit that no ordinal is below."""
    return {device: limit for device, limit in sorted(limits) if limit > 1}


class Ledger:
    """Changes gather in memory until `save`. `now` is a stored time."""

    def __init__(
        self, store: Store, connection: Connection, session_ids: Collection[int], now: int
    ) -> None:
        self._store = store
        self.vault = store.vault
        self.connection = connection
        self.now = now
        self.sessions: dict[int, Session] = {}
        self.damaged: list[Session] = []
        for row in _LOCK_SESSIONS.rows(connection, session_ids):
            self._unseal(Session(*row))
        self.mailbox = Mailbox(connection, [s.device_id for s in self.sessions.values()], now)
        self.readings: list[NewReading] = []
        self.drops = Drops(connection)
        self.transfers = Transfers(connection, now)
        self.updates = Updates(connection, now)
        self._new: dict[int, Session] = {}
        self._used: dict[int, Session] = {}
        self._confirmed: list[Session] = []
        self._handshakes: dict[int, dict[str, int]] = {}
        self._key_changes: list[dict[str, int]] = []

    def _unseal(self, session: Session) -> None:
        place = session_place(session.id, session.device_id)
        try:
            session.secrets = self.vault.open(session.secrets, place)
        except DamagedSecretError:
            self.damaged.append(session)
        else:
            self.sessions[session.id] = session

    def claimants(self, kids: Collection[bytes]) -> dict[bytes, Claimant]:
        return {row[1]: Claimant(*row) for row in _LOCK_DEVICES.rows(self.connection, kids)}

    def former_owners(self, kids: Collection[bytes]) -> dict[bytes, str]:
        """The names of the devices that had these kids before their keys were replaced."""
        return dict(_FORMER_OWNERS.rows(self.connection, kids))

    def removed_owners(self, kids: Collection[bytes]) -> dict[bytes, str]:
        """The same for the refused keys of devices that were removed."""
        return dict(_REMOVED_OWNERS.rows(self.connection, kids))

    def device_name(self, session: Session) -> str:
        query = select(devices.c.name).where(devices.c.id == session.device_id)
        return str(self.connection.scalar(query))

    def count_handshake(self, device: Claimant, gateway_key_id: int) -> int:
        """Gives the ordinal of the device's next session."""
        earlier = self._handshakes.get(device.id)
        ordinal = (earlier["handshakes"] if earlier else device.handshakes) + 1
        self._handshakes[device.id] = {
            "id": device.id,
            "handshakes": ordinal,
            "gateway_key_id": gateway_key_id,
        }
        return ordinal

    def establish(self, session: Session) -> None:
        self.sessions[session.id] = self._new[session.id] = session
        self.mailbox.expect(session.device_id)

    def use(self, session: Session, confirms: bool) -> None:
        session.requests += 1
        if session.id not in self._new:
            self._used[session.id] = session
        if confirms and not session.confirmed:
            session.confirmed = True
            self._confirmed.append(session)

    def offer_gateway_key(self, session: Session, key_id: int) -> None:
        self._key_changes.append({"device": session.device_id, "offered_key_id": key_id})

    def trust_gateway_key(self, session: Session, key_id: int) -> None:
        session.gateway_key_id = key_id
        self._key_changes.append({"device": session.device_id, "gateway_key_id": key_id})

    def save(self) -> None:
        connection = self.connection
        if self._new:
            _INSERT_SESSIONS.apply(connection, [*map(self._whole_row, self._new.values())])
            _UPDATE_DEVICES.apply(connection, [*self._handshakes.values()])
            kept_keys.keep(connection, self.vault, self._new.values())
        _UPDATE_SESSIONS.apply(connection, [*map(self._changes, self._used.values())])
        if self._key_changes:
            for column in ("offered_key_id", "gateway_key_id"):
                _UPDATE_DEVICE.apply(connection, [r for r in self._key_changes if column in r])
        self.mailbox.save()
        self.drops.save()
        if self._new or self._confirmed:
            self._end_superseded()
        if self.readings or self.transfers.finished:
            # Last, because gateways take turns from here to their commits.
            self._store.backend.order_readings(connection)
            for rows in _without_repeats(self.readings):
                _INSERT_READINGS.apply(connection, rows)
            self.transfers.save()

    def _end_superseded(self) -> None:
        """A node keeps its old session until it hears back on a new one, so the gateway does too.

        That leaves a device at most three: the confirmed one, and its two latest.
        """
        before = _highest((s.device_id, s.ordinal) for s in self._confirmed)
        unconfirmed_before = _highest((s.device_id, s.ordinal - 1) for s in self._new.values())
        superseded.keep(self.connection, before, unconfirmed_before, self.now)
        for change, limits in (
            (_END_EARLIER, before),
            (_END_EARLIER_UNCONFIRMED, unconfirmed_before),
        ):
            change.apply(self.connection, [{"device": d, "before": n} for d, n in limits.items()])

    def _whole_row(self, session: Session) -> dict[str, object]:
        row = dict(zip(_SESSION_FIELDS, _SESSION_VALUES(session), strict=True))
        sealed = self.vault.seal(session.secrets, session_place(session.id, session.device_id))
        row["secrets"], row["last_seen"] = sealed, self.now
        return row

    def _changes(self, session: Session) -> dict[str, object]:
        return {
            "id": session.id,
            "gateway_key_id": session.gateway_key_id,
            "requests": session.requests,
            "confirmed": session.confirmed,
            "last_seen": self.now,
            "replay_highest": session.replay_highest,
            "replay_window": session.replay_window,
            "responses": session.responses,
            "shorthand": session.shorthand,
        }
