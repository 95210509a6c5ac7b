"""Moves a fleet from one gateway key to the next, and says who has not moved yet."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select, update

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import audit, certificates, keys
from motekey.fleet.credentials import Credential
from motekey.fleet.presentation import Presentation
from motekey.fleet.suites import SERVED_SUITES, Suite, check_method
from motekey.store.database import Store
from motekey.store.schema import devices, gateway_keys
from motekey.store.vault import gateway_key_place

SERVING_MAX = 8  # for one suite and method


@dataclass(frozen=True)
class KeyStatus:
    kid: bytes
    suite: Suite
    method: int
    created_at: datetime
    retired_at: datetime | None
    newest: bool
    needed_by: int
    presented_as: str = "kid"


def rotate(store: Store, suite: Suite | None = None, method: int | None = None) -> list[Credential]:
    """Adds a successor to each newest key. Nodes get it with their next acknowledgement."""
    kinds = (
        select(gateway_keys.c.suite, gateway_keys.c.method, func.count())
        .where(keys.SERVING)
        .group_by(gateway_keys.c.suite, gateway_keys.c.method)
        .order_by(gateway_keys.c.suite, gateway_keys.c.method)
    )
    if suite is not None:
        kinds = kinds.where(gateway_keys.c.suite == suite.number)
    if method is not None:
        check_method(method)
        kinds = kinds.where(gateway_keys.c.method == method)
    vault = store.vault
    made = []
    with store.write() as connection:
        for number, its_method, serving in connection.execute(kinds).all():
            if serving >= SERVING_MAX:
                raise GatewayError(
                    f"{serving} keys already serve {SERVED_SUITES[number].name}, "
                    f"method {its_method}; retire one first (see `motekey gateway keys`)"
                )
            made.append(keys.add(connection, vault, SERVED_SUITES[number], its_method))
    if not made:
        raise GatewayError("no such key serves; `motekey gateway keys` shows those that do")
    return made


def _needs(key: Any) -> ColumnElement[bool]:
    """A node may have stored any key that it was offered, though its confirmation was lost."""
    return and_(
        devices.c.revoked_at.is_(None),
        devices.c.suite == key.suite,
        devices.c.method == key.method,
        or_(
            devices.c.gateway_key_id == key.id,
            and_(devices.c.gateway_key_id < key.id, devices.c.offered_key_id >= key.id),
        ),
    )


def _needed_by(connection: Connection, key: Any) -> int:
    return connection.execute(select(func.count()).where(_needs(key))).scalar_one()


def _is_newest(connection: Connection, key: Any) -> bool:
    alike = gateway_keys.c.suite == key.suite, gateway_keys.c.method == key.method
    newest = select(func.max(gateway_keys.c.id)).where(keys.SERVING, *alike)
    return bool(key.id == connection.scalar(newest))


def _find(connection: Connection, kid: bytes) -> Any:
    key = connection.execute(select(gateway_keys).where(gateway_keys.c.kid == kid)).first()
    if key is None:
        raise GatewayError(f"there is no gateway key {kid.hex()}; see `motekey gateway keys`")
    return key


def credential(store: Store, kid: bytes) -> tuple[Credential, int]:
    """That of a serving key, and its method."""
    with store.read() as connection:
        key = _find(connection, kid)
    if key.retired_at is not None:
        raise GatewayError(f"the gateway key {kid.hex()} is retired; see `motekey gateway keys`")
    return keys.credential_of(key), key.method


def _check_unused(connection: Connection, key: Any) -> None:
    joined = _needs(key), devices.c.board.is_(None), devices.c.handshakes > 0
    if name := connection.scalar(select(func.min(devices.c.name)).where(*joined)):
        raise GatewayError(
            f"clients such as {name!r} have joined with this key as it is presented now, and one "
            "key has one form; choose another suite or method, or change them all with --force"
        )


def present(
    store: Store,
    kid: bytes,
    x509: bool | None = None,
    by_value: bool | None = None,
    chain: list[bytes] | None = None,
    force: bool = False,
    hand_out: Callable[[Presentation], None] = lambda _: None,
) -> Presentation:
    """Gives the form that clients without a hint see, after any change that is asked for.

    `hand_out` gets it first. If that fails, nothing is changed.
    """
    with store.read() as connection:
        key = _find(connection, kid)
    old = Presentation.of(key)
    new = old.changed(True if chain else x509, by_value)
    if chain:
        if certificates.key_of(chain[0])[1] != keys.credential_of(key).public_key:
            raise GatewayError(f"the first certificate is not for the gateway key {kid.hex()}")
        new = new.with_chain(chain)
    elif new.is_x509 and not new.chain:
        secret = store.vault.open(key.private_key, gateway_key_place(key.credential))
        new = new.with_chain([keys.own_certificate(SERVED_SUITES[key.suite], key.method, secret)])
    if new == old:
        hand_out(new)
        return new
    with store.write() as connection:
        if Presentation.of(_find(connection, kid)) != old:
            raise GatewayError(f"the gateway key {kid.hex()} was changed meanwhile; try again")
        if not force:
            _check_unused(connection, key)
        connection.execute(
            update(gateway_keys).where(gateway_keys.c.id == key.id).values(new.columns)
        )
        audit.record(connection, "present-gateway-key", kid.hex(), new.form.name.lower())
        hand_out(new)
    return new


def listed(store: Store) -> list[KeyStatus]:
    with store.read() as connection:
        return [
            KeyStatus(
                kid=key.kid,
                suite=SERVED_SUITES[key.suite],
                method=key.method,
                created_at=times.from_stored(key.created_at),
                retired_at=times.from_optional(key.retired_at),
                newest=_is_newest(connection, key),
                needed_by=_needed_by(connection, key),
                presented_as=Presentation.of(key).form.name.lower(),
            )
            for key in connection.execute(select(gateway_keys).order_by("id")).all()
        ]


def needing(store: Store, kid: bytes, after: str = "", limit: int | None = None) -> list[str]:
    """The devices whose next handshake may fail without this key."""
    with store.read() as connection:
        query = select(devices.c.name).where(_needs(_find(connection, kid))).order_by("name")
        return list(connection.scalars(query.where(devices.c.name > after).limit(limit)))


def retire(store: Store, kid: bytes, force: bool = False) -> bool:
    """Erases the private key. False if it was retired already.

    Sessions go on, so a node that is left behind can still learn the next key.
    """
    with store.write() as connection:
        key = _find(connection, kid)
        if key.retired_at is not None:
            return False
        if _is_newest(connection, key):
            raise GatewayError(f"{kid.hex()} has no successor; run `motekey gateway rotate` first")
        needed_by = _needed_by(connection, key)
        if needed_by and not force:
            raise GatewayError(
                f"devices still need {kid.hex()}: {needed_by}. See `motekey gateway keys "
                f"--needing {kid.hex()}`; wait for them, or shut them out with --force"
            )
        connection.execute(
            update(gateway_keys)
            .where(gateway_keys.c.id == key.id)
            .values(retired_at=times.to_stored(time.time()), private_key=None)
        )
        audit.record(connection, "retire-gateway-key", kid.hex(), f"needed by {needed_by}")
    return True
