"""Adds devices: a node with its identity image, or any EDHOC client by its credential."""

import json
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from motekey import files, interrupts, times
from motekey.crypto.keys import PublicKey
from motekey.crypto.strength import check_strength
from motekey.errors import GatewayError
from motekey.fleet import audit, credentials, images, keys, tags
from motekey.fleet.credentials import Credential
from motekey.fleet.devices import Device, checked_name, end_sessions, find, named
from motekey.fleet.suites import P256, SIGNATURE, Suite, check_fits_node
from motekey.settings import Settings
from motekey.store import hiding, reservation
from motekey.store.database import Store
from motekey.store.prepared import bulk_insert
from motekey.store.schema import devices, former_keys, gateway_keys, sessions
from motekey_common.errors import UsageError
from motekey_fw.boards import Board, board_named

_LOCAL_BIT, _GROUP_BIT = 0x02, 0x01
_EUI64_EXAMPLE = "00:12:4b:00:01:02:03:04"
_LOOKUPS_AT_ONCE = 1000
_INSERT = bulk_insert(devices)
_OWNERS = f"SELECT * FROM (SELECT * FROM devices WHERE {hiding.outside_reservation('id')}) AS d"
_REPLACED = "SELECT f.public_key, d.name FROM former_keys f JOIN devices d ON d.id = f.device_id"
_BARRED = "SELECT public_key, name FROM barred_keys"
_UNIQUE = {"name": "name", "public_key": "public key", "kid": "kid", "eui64": "EUI-64"}


@dataclass(frozen=True, slots=True)
class NewDevice:
    name: str  # from checked_name
    credential: Credential
    method: int
    eui64: bytes | None = None
    # What its identity image holds, if it has one.
    board: str | None = None
    network: str | None = None
    gateway_kid: bytes | None = None
    interval_s: int | None = None  # how often it reports, if that is known

    def value(self, column: str) -> Any:
        return getattr(self.credential if column in ("kid", "public_key") else self, column)


@dataclass(frozen=True)
class Extras:
    """What all the devices of one enrolment get."""

    tags: tuple[str, ...] = ()  # from tags.checked
    message_4: bool = True


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class Conflict:
    same: bool  # this very device is enrolled already
    reason: str


def name_of_eui64(eui64: bytes) -> str:
    """For a device that was given no name, and the subject of a node's credential."""
    return eui64.hex("-").upper()


def parse_eui64(text: str) -> bytes:
    digits = re.sub(r"[-:.\s]", "", text).lower().removeprefix("0x")
    if not re.fullmatch(r"[0-9a-f]{16}", digits):
        raise UsageError(f"bad EUI-64 {text[:64]!r}: write 16 hex digits, as in {_EUI64_EXAMPLE}")
    eui64 = bytes.fromhex(digits)
    if eui64[0] & _GROUP_BIT or not any(eui64):
        raise UsageError(f"bad EUI-64 {text!r}: it is a group or null address, not one device's")
    return eui64


def _random_eui64() -> bytes:
    return bytes([_LOCAL_BIT]) + secrets.token_bytes(7)


def prepare(store: Store, suite: Suite, method: int, allow_weak: bool = False) -> None:
    """Checks that such devices may be enrolled, and that the gateway has a key for them."""
    check_strength(suite, allow_weak)
    keys.serving(store, suite, method)


def _clash(new: NewDevice, column: str, owner: Any) -> Conflict:
    # A list without names must stay importable after its devices have been given some.
    named_alike = new.name in (owner.name, name_of_eui64(new.eui64 or b""))
    same = (
        (owner.credential, owner.suite, owner.method)
        == (new.credential.encoded, new.credential.suite.number, new.method)
        and named_alike
        and new.eui64 in (None, owner.eui64)
    )
    device = "device" if owner.revoked_at is None else "revoked device"
    what = _UNIQUE[column] + (f" {new.credential.kid.hex()}" if column == "kid" else "")
    return Conflict(same, f"the {device} {owner.name!r} already has this {what}; use another")


def _having(connection: Connection, query: str, column: str, values: list[Any]) -> Iterator[Any]:
    """Through the driver: SQLAlchemy takes longer to spell a long list than the store to search."""
    if given := tuple(value for value in values if value is not None):
        marks = ",".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(given))
        yield from connection.exec_driver_sql(f"{query} WHERE {column} IN ({marks})", given)


def _conflicts(
    connection: Connection, chunk: Sequence[NewDevice], ignored: Device | None
) -> dict[int, Conflict]:
    found: dict[int, Conflict] = {}
    # A key that is known by its x alone is stored with the even y, whichever it really has.
    spellings = [(index, new.credential.public_key) for index, new in enumerate(chunk)]
    spellings += [(i, other) for i, key in spellings if (other := credentials.negated_key(key))]
    public_keys = [key for _, key in spellings]
    for column in _UNIQUE:
        sought = (
            spellings if column == "public_key" else [*enumerate(n.value(column) for n in chunk)]
        )
        rows = _having(connection, _OWNERS, column, [value for _, value in sought])
        owners = {getattr(row, column): row for row in rows}
        for index, value in sought:
            owner = owners.get(value)
            # A device that gets a new key keeps its own name and address, and may keep its kid.
            kept = ignored and owner and owner.id == ignored.id and column != "public_key"
            if owner and not kept and index not in found:
                found[index] = _clash(chunk[index], column, owner)

    barred = {
        row.public_key: f"this key of {row.name!r} was replaced, and stays refused; use another"
        for row in _having(connection, _REPLACED, "f.public_key", public_keys)
    }
    for row in _having(connection, _BARRED, "public_key", public_keys):
        barred[row.public_key] = (
            f"this key was revoked or replaced before {row.name!r} was removed, and stays refused"
        )
    for encoded in connection.scalars(select(gateway_keys.c.credential)):
        own = credentials.parse(encoded).public_key
        barred[own] = "this is the gateway's own credential; give the device's"
    for index, public_key in spellings:
        if public_key in barred:
            found[index] = Conflict(False, barred[public_key])
    return found


def conflicts(connection: Connection, batch: Sequence[NewDevice]) -> dict[int, Conflict]:
    """By index, those that the store forbids. It does not compare them with one another."""
    return {
        start + index: conflict
        for start in range(0, len(batch), _LOOKUPS_AT_ONCE)
        for index, conflict in _conflicts(
            connection, batch[start : start + _LOOKUPS_AT_ONCE], None
        ).items()
    }


def _keyed_rows(connection: Connection, batch: Sequence[NewDevice]) -> Iterator[dict[str, Any]]:
    """The columns that come with a device's key."""
    now = times.to_stored(time.time())
    newest_first = select(gateway_keys).where(keys.SERVING).order_by(gateway_keys.c.id.desc())
    serving = connection.execute(newest_first).all()
    by_kid = {key.kid: key.id for key in serving}
    # A device without an image of ours sends no hint, so it meets the oldest key.
    oldest = {(key.suite, key.method): key.id for key in serving}
    for new in batch:
        suite = new.credential.suite.number
        if new.gateway_kid is not None and new.gateway_kid not in by_kid:
            raise GatewayError("the gateway key in the image was retired meanwhile; try again")
        yield {
            "kid": new.credential.kid,
            "public_key": new.credential.public_key,
            "credential": new.credential.encoded,
            "suite": suite,
            "method": new.method,
            "board": new.board,
            "network": new.network,
            "interval_s": new.interval_s,
            "keyed_at": now,
            "gateway_key_id": (
                oldest[suite, new.method] if new.gateway_kid is None else by_kid[new.gateway_kid]
            ),
        }


def _make_way(connection: Connection, batch: Sequence[NewDevice]) -> None:
    wanted = {column: [new.value(column) for new in batch] for column in _UNIQUE}
    wanted["public_key"] += [credentials.negated_key(key) for key in wanted["public_key"]]
    reservation.make_way(connection, **wanted)


def _rows(
    connection: Connection, batch: Sequence[NewDevice], extras: Extras
) -> list[dict[str, Any]]:
    shared = {"handshakes": 0, "message_4": extras.message_4}
    return [
        row | shared | {"name": d.name, "eui64": d.eui64, "enrolled_at": row["keyed_at"]}
        for d, row in zip(batch, _keyed_rows(connection, batch), strict=True)
    ]


def insert_many(
    connection: Connection, batch: Sequence[NewDevice], extras: Extras = NO_EXTRAS
) -> None:
    """After `prepare`, and in the transaction that found no `conflicts`."""
    _make_way(connection, batch)
    rows = _rows(connection, batch, extras)
    if rows and extras.tags:
        added = connection.scalars(insert(devices).returning(devices.c.id), rows).all()
        tags.attach(connection, added, extras.tags)
    else:
        _INSERT.apply(connection, rows)


def insert_reserved(
    connection: Connection, batch: Sequence[NewDevice], extras: Extras, ids: range
) -> None:
    """The same, for the holder of the reservation that has these ids."""
    rows = zip(_rows(connection, batch, extras), ids, strict=True)
    _INSERT.apply(connection, [row | {"id": number} for row, number in rows])
    tags.attach(connection, ids, extras.tags)


def _describe(new: NewDevice) -> str:
    return f"kid {new.credential.kid.hex()}, {new.credential.suite.name}, method {new.method}"


def _insert(connection: Connection, new: NewDevice, extras: Extras) -> Device:
    if found := conflicts(connection, [new]):
        raise GatewayError(found[0].reason)
    insert_many(connection, [new], extras)
    audit.record(connection, "enrol", new.name, _describe(new))
    return find(connection, new.name)


def _replace(connection: Connection, new: NewDevice) -> Device:
    old = find(connection, new.name)
    if found := _conflicts(connection, [new], old):
        raise GatewayError(found[0].reason)
    _make_way(connection, [new])
    [row] = _keyed_rows(connection, [new])
    # A restore tells the later key by this, whatever the clock has done.
    after = select(devices.c.keyed_at + 1).where(devices.c.id == old.id)
    row["keyed_at"] = max(row["keyed_at"], connection.execute(after).scalar_one())
    # A restore may have left the old key listed already.
    connection.execute(delete(former_keys).where(former_keys.c.public_key == old.public_key))
    connection.execute(
        insert(former_keys).values(
            public_key=old.public_key, kid=old.kid, device_id=old.id, replaced_at=row["keyed_at"]
        )
    )
    fresh = row | {"eui64": new.eui64, "revoked_at": None, "offered_key_id": None}
    fresh |= dict.fromkeys(("authority", "expires_at", "cloned_at"))
    connection.execute(update(devices).where(devices.c.id == old.id).values(fresh))
    end_sessions(connection, sessions.c.device_id == old.id)
    audit.record(connection, "replace-key", new.name, f"{_describe(new)}; was {old.kid.hex()}")
    return find(connection, new.name)


@contextmanager
def _write_with_image(store: Store, out: Path, image: bytes) -> Iterator[Connection]:
    """The transaction and the file: both, or neither."""
    with interrupts.held(), ExitStack() as undo:
        with store.write() as connection:
            yield connection
            files.write_new(out, image, files.PRIVATE)
            undo.callback(out.unlink)
            interrupts.check()
        undo.pop_all()


def make_node(
    store: Store,
    name: str,
    board: Board,
    settings: Settings,
    suite: Suite = P256,
    method: int = SIGNATURE,
    eui64: bytes | None = None,
    allow_weak: bool = False,
    seed: bytes | None = None,
) -> tuple[NewDevice, str]:
    """A new key pair: the device to enrol, and its identity image as Intel HEX.

    `seed` replaces the node's random seed, and is only for repeatable simulations.
    """
    name = checked_name(name)
    check_fits_node(suite, method)
    check_strength(suite, allow_weak)
    eui64 = eui64 or _random_eui64()
    pair = credentials.generate(suite, name_of_eui64(eui64))
    gateway = keys.current(store, suite, method)
    image = images.identity_image(board, pair, method, gateway, eui64, settings, seed)
    network = settings.model_dump_json(include=images.NETWORK)
    in_image = board.name, network, gateway.kid, settings.interval_s
    return NewDevice(name, pair.credential, method, eui64, *in_image), image


def enrol_credential(
    store: Store,
    name: str,
    credential: Credential,
    method: int,
    eui64: bytes | None = None,
    allow_weak: bool = False,
    interval_s: int | None = None,
    extras: Extras = NO_EXTRAS,
) -> Device:
    new = NewDevice(checked_name(name), credential, method, eui64, interval_s=interval_s)
    credentials.check_use(credential, method)
    prepare(store, credential.suite, method, allow_weak)
    with store.write() as connection:
        return _insert(connection, new, extras)


def enrol_node(
    store: Store,
    name: str,
    board: Board,
    out: Path,
    settings: Settings,
    suite: Suite = P256,
    method: int = SIGNATURE,
    eui64: bytes | None = None,
    allow_weak: bool = False,
    seed: bytes | None = None,
    seal_to: PublicKey | None = None,
    extras: Extras = NO_EXTRAS,
) -> Device:
    """Writes the identity image to `out` and enrols its public half."""
    new, image = make_node(store, name, board, settings, suite, method, eui64, allow_weak, seed)
    with _write_with_image(store, out, images.file_content(image, seal_to)) as connection:
        return _insert(connection, new, extras)


def replace_credential(
    store: Store,
    name: str,
    credential: Credential,
    method: int | None = None,
    allow_weak: bool = False,
    interval_s: int | None = None,
) -> Device:
    """The old key is refused from now on. A revoked device is in service again."""
    old = named(store, name)
    method = old.method if method is None else method
    interval_s = interval_s or old.interval_s
    new = NewDevice(old.name, credential, method, old.eui64, interval_s=interval_s)
    credentials.check_use(credential, method)
    prepare(store, credential.suite, new.method, allow_weak)
    with store.write() as connection:
        return _replace(connection, new)


def reissue_node(
    store: Store,
    name: str,
    out: Path,
    settings: Settings,
    changes: dict[str, object] | None = None,
    board: Board | None = None,
    suite: Suite | None = None,
    method: int | None = None,
    allow_weak: bool = False,
    seal_to: PublicKey | None = None,
) -> Device:
    """Like `replace_credential`, with a new image. What is not given stays as in the last one."""
    old = named(store, name)
    if board is None and old.board is None:
        raise UsageError(f"{old.name!r} has had no image; give --board, or its new credential")
    new, image = make_node(
        store,
        old.name,
        board or board_named(old.board or ""),
        settings.overridden(**json.loads(old.network or "{}")).overridden(**changes or {}),
        suite or old.suite,
        old.method if method is None else method,
        old.eui64,
        allow_weak,
    )
    with _write_with_image(store, out, images.file_content(image, seal_to)) as connection:
        return _replace(connection, new)
