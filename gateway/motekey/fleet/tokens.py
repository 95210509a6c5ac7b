"""The admin port's named tokens. The store keeps only their SHA-256.

A token is 256 random bits, so a slow hash would add nothing.
"""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import insert, select, update

from motekey import durations, times
from motekey.errors import GatewayError
from motekey.fleet import audit, names
from motekey.store.database import Store
from motekey.store.schema import tokens
from motekey_common.errors import UsageError

Role = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may

_PREFIX = "motekey1_"  # the format's version, which also lets a scanner find one that has leaked
_FORM = re.compile(f"{_PREFIX}[0-9a-f]{{64}}")
_LONGEST_S = 3660 * 86400


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    state: Literal["valid", "expired", "revoked"]
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


def _token(row: Any) -> Token:
    expired = row.expires_at is not None and row.expires_at <= times.to_stored(time.time())
    return Token(
        row.name,
        row.role,
        "revoked" if row.revoked_at is not None else "expired" if expired else "valid",
        times.from_stored(row.created_at),
        times.from_optional(row.expires_at),
        times.from_optional(row.revoked_at),
    )


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def add(store: Store, name: str, role: str, lifetime_s: int | None = None) -> str:
    """Gives the secret, which cannot be had again."""
    name = names.as_typed(names.checked_name(name, "token name"))
    if role not in ROLES:
        raise UsageError(f"bad role {role[:40]!r}: choose viewer, operator or admin")
    if lifetime_s is not None and not 1 <= lifetime_s <= _LONGEST_S:
        raise UsageError(f"bad lifetime: choose 1s to {durations.text(_LONGEST_S)}")
    secret, now = _PREFIX + secrets.token_hex(32), times.to_stored(time.time())
    expires_at = None if lifetime_s is None else now + 1000 * lifetime_s
    with store.write() as connection:
        namesakes = connection.execute(select(tokens).where(tokens.c.name == name)).all()
        if any(_token(row).state == "valid" for row in namesakes):
            raise GatewayError(f"there is a token {name!r}; revoke it, or choose another name")
        row = {"name": name, "role": role, "created_at": now, "expires_at": expires_at}
        connection.execute(insert(tokens).values(digest=_digest(secret), **row))
        until = "" if expires_at is None else f", until {times.iso(times.from_stored(expires_at))}"
        audit.record(connection, "add-token", detail=f"{name}: {role}{until}")
    return secret


def listed(store: Store) -> list[Token]:
    with store.read() as connection:
        rows = connection.execute(select(tokens).order_by(tokens.c.name, tokens.c.created_at))
        return [_token(row) for row in rows]


def is_well_formed(secret: str) -> bool:
    return _FORM.fullmatch(secret) is not None


def find(store: Store, secret: str) -> Token | None:
    """In any state. Nothing is cached, so a revocation holds at once on every gateway."""
    with store.read() as connection:
        row = connection.execute(select(tokens).where(tokens.c.digest == _digest(secret))).first()
    return None if row is None else _token(row)


def revoke(store: Store, name: str) -> bool:
    """False if it was revoked already."""
    named = tokens.c.name == names.as_typed(names.checked_name(name, "token name"))
    with store.write() as connection:
        if (stored := connection.scalar(select(tokens.c.name).where(named).limit(1))) is None:
            raise GatewayError(f"there is no token {name!r}; `motekey token list` shows them all")
        live = update(tokens).where(named, tokens.c.revoked_at.is_(None))
        changed = connection.execute(live.values(revoked_at=times.to_stored(time.time()))).rowcount
        if changed:
            audit.record(connection, "revoke-token", detail=stored)
    return changed > 0
