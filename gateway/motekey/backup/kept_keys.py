"""Merges kept AES-CTR keys. The later policy holds, and no key outlives it."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, delete, select

from motekey.store.kept_keys import place
from motekey.store.schema import kept_keys, key_policies
from motekey.store.upserts import insert_new
from motekey.store.vault import DamagedSecretError, Vault


def merge_policies(connection: Connection, rows: list[dict[str, Any]]) -> None:
    for row in rows:
        own = key_policies.c.device_id == row["device_id"]
        connection.execute(
            delete(key_policies).where(own, key_policies.c.changed_at < row["changed_at"])
        )
        if insert_new(connection, key_policies, [row]) and row["keep_s"] is None:
            connection.execute(delete(kept_keys).where(kept_keys.c.device_id == row["device_id"]))


def merge_keys(
    connection: Connection, source: Vault, target: Vault, now: int, rows: list[dict[str, Any]]
) -> None:
    for row in rows:
        own = key_policies.c.device_id == row["device_id"]
        keep_s = connection.scalar(select(key_policies.c.keep_s).where(own))
        if keep_s is None or row["ended_at"] + 1000 * keep_s <= now:
            continue
        where = place(row["session"], row["first_stream"])
        with suppress(DamagedSecretError):  # then it stays as it is, and `export-key` reports it
            row["sealed"] = target.seal(source.open(row["sealed"], where), where)
        insert_new(connection, kept_keys, [row])
