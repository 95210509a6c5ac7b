"""Keeps some of a session's AES-CTR keys beyond its end, for the devices that were opted in.

Only the keys themselves are kept. The secret that they come from would open the session's readings
and commands too.
"""

from collections.abc import Collection
from typing import Protocol

from sqlalchemy import Connection, delete, select

from motekey import _native
from motekey.store.prepared import Lookup
from motekey.store.schema import kept_keys, key_policies
from motekey.store.upserts import insert_new
from motekey.store.vault import DamagedSecretError, Vault

SESSIONS_MAX = 4096  # for one device; the oldest go first

# Format 1, before sealing: this byte, then for each stream its keys in the order of `_KINDS`.
_FORMAT = b"\x01"
_KINDS = ((0, 16), (0, 24), (1, 16), (1, 24))  # direction, bytes
_STREAM_BYTES = sum(length for _, length in _KINDS)

_POLICIES = Lookup(
    select(key_policies.c.device_id, key_policies.c.first_stream, key_policies.c.last_stream).where(
        key_policies.c.keep_s.is_not(None)
    ),
    key_policies.c.device_id,
)


class Live(Protocol):
    device_id: int
    ordinal: int
    established_at: int
    secrets: bytes


def place(session: bytes, first_stream: int) -> bytes:
    return b"stream keys of %s from %d" % (session.hex().encode(), first_stream)


def keep(connection: Connection, vault: Vault, sessions: Collection[Live]) -> None:
    policies = _POLICIES.rows(connection, {session.device_id for session in sessions})
    streams = {device_id: range(first, last + 1) for device_id, first, last in policies}
    for session in sessions:
        if session.device_id in streams:
            insert_new(connection, kept_keys, [_row(vault, session, streams[session.device_id])])
            surplus = kept_keys.c.ordinal <= session.ordinal - SESSIONS_MAX
            connection.execute(
                delete(kept_keys).where(kept_keys.c.device_id == session.device_id, surplus)
            )


def _row(vault: Vault, session: Live, streams: range) -> dict[str, object]:
    name = _native.session_name(session.secrets)
    keys = b"".join(
        _native.stream_key(session.secrets, direction, stream, length)
        for stream in streams
        for direction, length in _KINDS
    )
    return {
        "device_id": session.device_id,
        "session": name,
        "ordinal": session.ordinal,
        "established_at": session.established_at,
        "first_stream": streams[0],
        "last_stream": streams[-1],
        "sealed": vault.seal(_FORMAT + keys, place(name, streams[0])),
    }


def pick(opened: bytes, index: int, direction: int, length: int) -> bytes:
    """The key of the `index`-th stream that was kept."""
    before = _KINDS[: _KINDS.index((direction, length))]
    start = len(_FORMAT) + index * _STREAM_BYTES + sum(size for _, size in before)
    if not opened.startswith(_FORMAT) or len(opened) < start + length:
        raise DamagedSecretError("the kept keys are damaged, or from a later motekey")
    return opened[start : start + length]
