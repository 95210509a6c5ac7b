"""Brings a backup into a home, whether its store survives, is damaged or is gone."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select, true, update
from sqlalchemy.exc import SQLAlchemyError

from motekey import interrupts, times
from motekey.backup import uploads
from motekey.backup.archive import Archive
from motekey.backup.merge import Merge
from motekey.backup.survey import Survey
from motekey.errors import GatewayError
from motekey.fleet import audit, bulk, commands, devices, keys, removal, sessions
from motekey.fleet.renewal import Policy
from motekey.home import KEY_VARIABLE, Home
from motekey.progress import Progress, unreported
from motekey.settings import Settings
from motekey.store import counters, reservation, schema
from motekey.store.database import Store
from motekey.store.sqlite import Sqlite
from motekey.store.vault import MasterKey, Vault
from motekey_common.errors import UsageError

# A backup copies its store as it is, and SQLite lets any column hold a value of any type.
_MISFITS = (
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
    *(RecursionError, StopIteration, SQLAlchemyError),
)
SESSIONS_AT_ONCE = 5000


@dataclass(frozen=True)
class Outcome:
    made_at: datetime
    survivor: bool  # the home's store was this site's, so what it knew has been kept
    devices: int
    readings: int
    cancelled_commands: int
    set_aside: Path | None
    uploads: int = 0
    namesakes: tuple[str, ...] = ()  # renamed and revoked, as later devices have their names


def _settings(home: Home, database: str | None) -> Settings:
    if not home.exists():
        return Settings().overridden(database=database)
    settings = home.settings()
    if database not in (None, settings.database):
        raise UsageError(f"{home.path} already has a store; leave out --database, or change --home")
    return settings


@contextmanager
def _damage_set_aside(home: Home, settings: Settings) -> Iterator[Path | None]:
    backend = home.backend(settings)
    if not (home.exists() and isinstance(backend, Sqlite)) or (
        backend.path.exists() and not backend.is_damaged()
    ):
        yield None
        return
    aside = Sqlite(backend.path.with_name(f"{backend.path.name}.damaged-{int(time.time())}"))
    with home.without_gateway(), ExitStack() as undo:
        for old, new in zip(backend.files, aside.files, strict=True):
            if old.exists():
                old.rename(new)
                undo.callback(new.rename, old)
        yield aside.path if aside.path.exists() else None
        undo.pop_all()


def _is_survivor(connection: Connection, archive: Archive) -> bool:
    """Every site has gateway keys of its own, and never forgets their public halves."""
    _, rows = next(archive.chunks())
    own = set(connection.scalars(select(schema.gateway_keys.c.credential)))
    return any(row["credential"] in own for row in rows)


def _target_vault(store: Store, connection: Connection, archive: Archive) -> Vault:
    key = store.master_key()
    if site := connection.execute(select(schema.site)).first():
        return Vault.checked(key, site.id, site.key_check, f"the store {store.label}")
    vault = Vault(key, archive.header.site["id"])
    connection.execute(insert(schema.site).values(archive.header.site | {"key_check": vault.check}))
    return vault


def _take_over(store: Store, connection: Connection, archive: Archive) -> None:
    if connection.scalar(select(schema.devices.c.id).limit(1)) is not None:
        raise GatewayError(
            f"the store {store.label} has another site's devices; restore into a new --home"
        )
    connection.execute(delete(schema.gateway_keys))
    policy = {name: archive.header.site[name] for name in Policy._fields}
    connection.execute(update(schema.site).values(policy))


def _assume_newest_keys_offered(connection: Connection) -> None:
    """Nodes may have moved on since the backup, so none of those keys may look unneeded."""
    key, device = schema.gateway_keys.c, schema.devices.c
    fitting = keys.SERVING, key.suite == device.suite, key.method == device.method
    newest = select(func.max(key.id)).where(*fitting).scalar_subquery()
    behind = update(schema.devices).where(device.gateway_key_id < newest)
    connection.execute(behind.values(offered_key_id=newest))


def _end_most_sessions(store: Store, progress: Progress) -> None:
    """A large fleet's would keep gateways waiting for the restore's own transaction."""
    number, last, total = schema.sessions.c.id, 0, sessions.count(store)
    for ended in range(0, total - SESSIONS_AT_ONCE, SESSIONS_AT_ONCE):
        progress("ending sessions", ended, total)
        interrupts.check()
        with store.write() as connection:
            following = select(number).where(number > last).order_by(number)
            if (end := connection.scalar(following.offset(SESSIONS_AT_ONCE - 1).limit(1))) is None:
                return
            devices.end_sessions(connection, number.between(last + 1, end))
        last = end
        time.sleep(bulk.PAUSE_S)


@contextmanager
def _surveyed(store: Store, archive: Archive, progress: Progress) -> Iterator[Survey | None]:
    """Only a store that survives can have any of the backup, or be serving its devices."""
    with ExitStack() as stack:
        survey = None
        with store.read() as connection:
            if _is_survivor(connection, archive):
                try:
                    spool = stack.enter_context(tempfile.TemporaryFile())
                    survey = Survey(connection, archive, spool, progress)
                except OSError:  # without room there, it only holds the lock for longer
                    with suppress(OSError):
                        stack.close()
        if survey:
            _end_most_sessions(store, progress)
        yield survey


def _merge(store: Store, archive: Archive, set_aside: Path | None, progress: Progress) -> Outcome:
    made_at = times.from_stored(archive.header.made_at)
    with _surveyed(store, archive, progress) as survey, store.write() as connection:
        vault = _target_vault(store, connection, archive)
        reservation.cancel(connection)
        survivor = _is_survivor(connection, archive)
        if not survivor:
            _take_over(store, connection, archive)
        # The store may itself have been rolled back, and its replay windows with it.
        devices.end_sessions(connection, true())
        store.backend.reserve_reading_ids(connection, archive.header.last_reading_id)
        merge = Merge(connection, archive.vault, vault, times.to_stored(time.time()))
        if survey and survey.still_holds(connection):
            merge.pass_over(survey.unchanged_devices)
            chunks = survey.chunks(progress)
        else:
            chunks = archive.chunks(progress)
        for table, rows in chunks:
            if table == schema.uploads.name:
                own = merge.with_own_device_ids(rows)
                merge.added[table] += uploads.merge(connection, store.backend, own)
            else:
                merge.take(table, rows)
            interrupts.check()
        uploads.reserve_announced_ids(connection, store.backend)
        removal.revoke_refused_keys(connection)
        if not survivor:
            _assume_newest_keys_offered(connection)
        counters.raise_to(connection, counters.COMMAND_FLOOR, commands.clock_id())
        into = "the surviving store" if survivor else "an empty store"
        audit.record(connection, "restore", detail=f"backup of {times.iso(made_at)} into {into}")
    added = merge.added
    return Outcome(
        made_at,
        survivor,
        added["devices"],
        added["readings"],
        merge.cancelled_commands,
        set_aside,
        added["uploads"],
        tuple(merge.namesakes),
    )


def restore(
    home: Home,
    path: Path,
    key_file: Path | None = None,
    database: str | None = None,
    progress: Progress = unreported,
) -> Outcome:
    """All or nothing. `key_file` holds the backup's master key, if that is not the home's."""
    settings = _settings(home, database)
    if key_file is None and not home.has_master_key(settings):
        raise GatewayError(
            f"a backup needs its site's master key; give --master-key FILE, or set {KEY_VARIABLE}"
        )
    key = home.master_key(settings) if key_file is None else MasterKey.load(key_file)
    archive = Archive(path, key, progress)
    with (
        interrupts.held(),
        _damage_set_aside(home, settings) as set_aside,
        home.furnished(settings) as (store, undo),
    ):
        if not home.has_master_key(settings):
            home.keep_master_key(settings, key, undo)
        try:
            return _merge(store, archive, set_aside, progress)
        except _MISFITS as error:
            raise GatewayError(
                f"{path} is authentic, but holds a row that does not fit its table "
                f"({type(error).__name__}); nothing was restored, so use an earlier backup"
            ) from error
