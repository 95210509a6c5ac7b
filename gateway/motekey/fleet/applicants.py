"""Devices that are not enrolled, but bring a chain from a trusted CA."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import cbor2
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import (
    audit,
    authorities,
    certificates,
    chains,
    credentials,
    enrolment,
    names,
    tags,
)
from motekey.fleet.authorities import Authority
from motekey.fleet.chains import ChainError
from motekey.fleet.credentials import Credential
from motekey.fleet.devices import Device, find
from motekey.fleet.enrolment import NewDevice
from motekey.fleet.suites import SERVED_SUITES, Suite, device_signs
from motekey.store import reservation
from motekey.store.database import Store
from motekey.store.schema import applicants, devices
from motekey_common.errors import UsageError

WAITING_MAX = 1000
# The reasons with which their handshakes are refused.
WAITS, REJECTED = "it waits for approval", "it was rejected"

_FORGOTTEN_AFTER_MS = 7 * 86_400_000
_TURNED_DOWN = applicants.c.rejected_at.is_not(None)


class NoSuchApplicantError(GatewayError):
    pass


@dataclass(frozen=True)
class Vouched:
    """A valid certificate. Whether its sender holds the key is another question."""

    credential: Credential
    method: int
    authority: Authority
    expires_at: int


@dataclass(frozen=True)
class Applicant:
    name: str
    kid: bytes
    suite: Suite
    method: int
    authority: str
    last_seen: datetime
    source: str


def vouch(
    trusted: Sequence[Authority], chain: Sequence[bytes], suite: Suite, method: int, now: int
) -> Vouched:
    by_certificate = {one.certificate: one for one in trusted}
    anchor = chains.validate(
        chain, list(by_certificate), device_signs(method), times.from_stored(now)
    )
    try:
        credential = credentials.parse(cbor2.dumps(chain[0]))
        credentials.check_use(credential, method)
        if credential.suite.cose_curve != suite.cose_curve:
            raise GatewayError(f"it is not a key of {suite.name}")
    except GatewayError as error:
        raise ChainError("the certificate's key does not fit the handshake", str(error)) from None
    expires_at = times.to_stored(certificates.parse(chain[0]).not_valid_after_utc.timestamp())
    return Vouched(replace(credential, suite=suite), method, by_certificate[anchor], expires_at)


def _free_name(connection: Connection, credential: Credential) -> str:
    """The certificate's, with the kid after it if another device has that name."""
    kid, own = (
        credential.kid.hex(),
        certificates.name_in(credentials.certificate_in(credential.encoded) or b""),
    )
    for wish in (own, names.with_kid(own, credential.kid), kid) if own else (kid,):
        with suppress(UsageError):
            name = names.checked_name(wish)
            others = applicants.c.name == name, applicants.c.public_key != credential.public_key
            taken = select(devices.c.name).where(devices.c.name == name)
            if not connection.scalar(taken.union(select(applicants.c.name).where(*others))):
                return name
    raise ChainError("the certificate has no name that is free", kid)


def _period(encoded: bytes) -> tuple[datetime, datetime]:
    return certificates.period_of(certificates.parse(credentials.certificate_in(encoded) or b""))


def _renewed(connection: Connection, vouched: Vouched) -> bytes | None:
    """A device that came in under this CA may bring another certificate for the same key.

    Only a later one is recorded, or a device could fill the audit log by changing back and forth.
    Gives the kid under which the device is now enrolled.
    """
    new, device = vouched.credential, devices.c
    same = select(device.id, device.name, device.kid, device.credential).where(
        device.public_key == new.public_key,
        device.authority == vouched.authority.fingerprint,
        device.suite == new.suite.number,
        device.method == vouched.method,
        device.revoked_at.is_(None),
    )
    if (own := connection.execute(same.with_for_update(key_share=True)).first()) is None:
        return None
    if _period(new.encoded) <= _period(own.credential):
        return bytes(own.kid)
    reservation.make_way(connection, kid=[new.kid])
    change = {"kid": new.kid, "credential": new.encoded, "expires_at": vouched.expires_at}
    connection.execute(update(devices).where(device.id == own.id).values(change))
    audit.record(connection, "renew-certificate", own.name, f"kid {new.kid.hex()}")
    return new.kid


def _enrol(connection: Connection, new: NewDevice, vouched: Vouched, action: str) -> None:
    authority = vouched.authority
    enrolment.insert_many(connection, [new], authority.extras)
    origin = {"authority": authority.fingerprint, "expires_at": vouched.expires_at}
    connection.execute(update(devices).where(devices.c.name == new.name).values(origin))
    connection.execute(
        delete(applicants).where(applicants.c.public_key == new.credential.public_key)
    )
    audit.record(connection, action, new.name, f"kid {new.credential.kid.hex()}, CA {authority.id}")


def _recent(now: int) -> ColumnElement[bool]:
    return applicants.c.last_seen.between(now - _FORGOTTEN_AFTER_MS, now + _FORGOTTEN_AFTER_MS)


def _wait(connection: Connection, new: NewDevice, vouched: Vouched, source: str, now: int) -> None:
    """Nobody is pushed out of a full list, so the operator approves whom they saw."""
    key = new.credential
    outdated = ~_recent(now) | (applicants.c.public_key == key.public_key)
    connection.execute(delete(applicants).where(outdated, ~_TURNED_DOWN))
    if connection.execute(select(func.count()).where(~_TURNED_DOWN)).scalar_one() >= WAITING_MAX:
        raise ChainError("too many devices wait for approval", new.name)
    connection.execute(
        insert(applicants).values(
            public_key=key.public_key,
            name=new.name,
            credential=key.encoded,
            suite=key.suite.number,
            method=new.method,
            authority=vouched.authority.fingerprint,
            expires_at=vouched.expires_at,
            last_seen=now,
            source=source,
        )
    )


def _check_not_rejected(connection: Connection, public_key: bytes) -> None:
    spellings = filter(None, (public_key, credentials.negated_key(public_key)))
    same = applicants.c.public_key.in_(list(spellings))
    if name := connection.scalar(select(applicants.c.name).where(same, _TURNED_DOWN)):
        raise ChainError(REJECTED, name)


def admit(connection: Connection, vouched: Vouched, source: str, now: int) -> bytes:
    """Only once the device has proved its key. Gives its kid; raises unless it is now enrolled."""
    with audit.acting_as(audit.GATEWAY):
        if kid := _renewed(connection, vouched):
            return kid
        _check_not_rejected(connection, vouched.credential.public_key)
        new = NewDevice(
            _free_name(connection, vouched.credential), vouched.credential, vouched.method
        )
        if found := enrolment.conflicts(connection, [new]):
            raise ChainError("the certificate's key may not be enrolled", found[0].reason)
        if not vouched.authority.auto:
            _wait(connection, new, vouched, source, now)
            raise ChainError(WAITS, new.name)
        _enrol(connection, new, vouched, "admit")
        return new.credential.kid


def waiting(store: Store, rejected: bool = False) -> list[Applicant]:
    """With `rejected`, those that were turned down instead."""
    with store.read() as connection:
        trusted = {one.fingerprint: one for one in authorities.trusted(connection)}
        which = _TURNED_DOWN if rejected else ~_TURNED_DOWN & _recent(times.to_stored(time.time()))
        return [
            Applicant(
                row.name,
                credentials.implied_kid(row.credential),
                SERVED_SUITES[row.suite],
                row.method,
                trusted[row.authority].name,
                times.from_stored(row.last_seen),
                row.source,
            )
            for row in connection.execute(select(applicants).where(which).order_by("name"))
            if row.authority in trusted
        ]


def _find(connection: Connection, name: str) -> tuple[Any, Authority]:
    named = select(applicants).where(applicants.c.name == names.checked_name(name))
    row = connection.execute(named).first()
    trusted = {one.fingerprint: one for one in authorities.trusted(connection)}
    if row is None or row.authority not in trusted:
        raise NoSuchApplicantError(f"no device {name!r} waits; see `motekey device pending`")
    return row, trusted[row.authority]


def reject(store: Store, name: str) -> bool:
    """False if it was rejected already. Its key is refused until it is approved after all."""
    with store.write() as connection:
        row, authority = _find(connection, name)
        if row.rejected_at is not None:
            return False
        own = update(applicants).where(applicants.c.public_key == row.public_key)
        connection.execute(own.values(rejected_at=times.to_stored(time.time())))
        kid = credentials.implied_kid(row.credential)
        audit.record(connection, "reject", row.name, f"kid {kid.hex()}, CA {authority.id}")
    return True


def approve(store: Store, name: str, more_tags: tuple[str, ...] = ()) -> Device:
    """It joins with its next handshake."""
    with store.write() as connection:
        row, authority = _find(connection, name)
        if row.expires_at < times.to_stored(time.time()):
            raise GatewayError(f"the certificate of {name!r} has expired; it needs a new one")
        credential = replace(credentials.parse(row.credential), suite=SERVED_SUITES[row.suite])
        new = NewDevice(row.name, credential, row.method)
        if found := enrolment.conflicts(connection, [new]):
            raise GatewayError(found[0].reason)
        extras = replace(authority.extras, tags=tags.checked(authority.extras.tags + more_tags))
        vouched = Vouched(credential, row.method, replace(authority, extras=extras), row.expires_at)
        _enrol(connection, new, vouched, "approve")
        return find(connection, row.name)
