"""Adds a backup's rows to a store. Where both know a thing, the later or stricter word holds.

Row ids are not trusted to agree: the store may have been rolled back, and have gone on from there.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Table,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from motekey.backup import kept_keys
from motekey.backup.archive import Row
from motekey.errors import GatewayError
from motekey.fleet import ageing, credentials, names
from motekey.fleet.damage import tolerating_bad_text
from motekey.fleet.devices import revoke_all
from motekey.store import counters, schema, updates
from motekey.store.schema import audit, commands, devices, former_keys, gateway_keys, readings
from motekey.store.upserts import insert_new, keep_highest
from motekey.store.vault import Vault, gateway_key_place
from motekey_common.errors import MotekeyError

_ENTRY = ("at", "actor", "action", "subject", "detail")
_READING = ("device_id", "epoch", "sequence", "received_at", "payload")
# What `device edit` changes, apart from the name, the method and the tags.
_EDITABLE = ("interval_s", "message_4", "edited_at")


def _without_id(row: Row) -> Row:
    return {name: value for name, value in row.items() if name != "id"}


def _diverged(what: str) -> MotekeyError:
    return GatewayError(f"{what}; restore this backup into a new home")


def _is_one_device(own: Any, row: Row) -> bool:
    """Of two with one name and different keys. A new key leaves the time of enrolment as it was."""
    return bool(
        own.enrolled_at == row["enrolled_at"]
        or own.kid == row["kid"]
        or (own.eui64 is not None and own.eui64 == row["eui64"])
        or credentials.negated_key(own.public_key) == row["public_key"]
    )


class Merge:
    def __init__(self, connection: Connection, source: Vault, target: Vault, now: int) -> None:
        self._connection = connection
        self._source, self._target = source, target
        self._now = now
        self._key_ids: dict[int | None, int | None] = {None: None}
        self._device_ids: dict[int, int] = {}
        self._claimed: set[int] = set()
        self._tags_wanted: set[int] = set()  # for these devices the backup's word holds
        self._moved_posts: Counter[tuple[object, ...]] = Counter()
        self.added: Counter[str] = Counter()
        self.cancelled_commands = 0
        self.namesakes: list[str] = []  # their new names

    def take(self, table: str, rows: list[Row]) -> None:
        mergers: dict[str, Callable[[list[Row]], None]] = {
            "gateway_keys": self._gateway_keys,
            "devices": self._devices,
            "device_tags": self._device_tags,
            "resting_ids": lambda rows: self._add_missing(schema.resting_ids, rows),
            "authorities": self._authorities,
            "applicants": self._applicants,
            "barred_keys": lambda rows: self._add_missing(schema.barred_keys, rows),
            "former_keys": lambda rows: self._add_missing(former_keys, rows),
            "commands": self._commands,
            "device_firmware": self._device_firmware,
            "updates": self._updates,
            "update_parts": lambda rows: self._add_missing(schema.update_parts, rows),
            "readings": self._readings,
            "pruned_readings": lambda rows: self._raise(schema.pruned_readings.c.sequence, rows),
            "dropped_readings": lambda rows: self._raise(schema.dropped_readings.c.total, rows),
            "pruned_uploads": lambda rows: self._add_missing(schema.pruned_uploads, rows),
            "key_policies": lambda rows: kept_keys.merge_policies(self._connection, rows),
            "kept_keys": lambda rows: kept_keys.merge_keys(
                self._connection, self._source, self._target, self._now, rows
            ),
            "cursors": lambda rows: self._add_missing(schema.cursors, rows),
            "counters": self._counters,
            "tokens": lambda rows: self._add_with_refusals(schema.tokens.c.revoked_at, rows),
            "audit": self._audit,
        }
        mergers[table](self.with_own_device_ids(rows))

    def pass_over(self, device_ids: Collection[int]) -> None:
        """For devices whose rows are left out, as the store has the same under the same ids."""
        self._device_ids.update(zip(device_ids, device_ids, strict=True))
        self._claimed.update(device_ids)

    def with_own_device_ids(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            if "device_id" in row:
                row["device_id"] = self._device_ids[row["device_id"]]
        return rows

    def _add_missing(self, table: Table, rows: list[Row]) -> None:
        self.added[table.name] += insert_new(self._connection, table, rows)

    def _raise(self, column: Column[int], rows: list[Row]) -> None:
        keep_highest(self._connection, column, rows)

    def _gateway_keys(self, rows: list[Row]) -> None:
        for row in rows:
            same = gateway_keys.c.kid == row["kid"]
            known = self._connection.execute(select(gateway_keys).where(same)).first()
            if known and known.credential != row["credential"]:
                raise _diverged(f"the store has another gateway key with kid {known.kid.hex()}")
            if row["private_key"] is not None:
                place = gateway_key_place(row["credential"])
                secret = self._source.open(row["private_key"], place)
                row["private_key"] = self._target.seal(secret, place)
            if known is None:
                self._add_missing(gateway_keys, [_without_id(row)])
            elif known.retired_at is None:
                state = {name: row[name] for name in ("private_key", "retired_at")}
                if known.certificates is None and row.get("certificates"):
                    state |= {name: row[name] for name in ("presented_as", "certificates")}
                self._connection.execute(update(gateway_keys).where(same).values(state))
            self._key_ids[row["id"]] = self._connection.scalar(
                select(gateway_keys.c.id).where(same)
            )

    def _devices(self, rows: list[Row]) -> None:
        for row in rows:
            for name in ("gateway_key_id", "offered_key_id"):
                row[name] = self._key_ids[row[name]]
        by_key = self._holders([row["public_key"] for row in rows])
        for row in rows:
            if own := by_key.get(row["public_key"]):
                self._merge_device(own, row)
        # Only now, as the renaming of one device may have freed its name for another.
        rest = [row for row in rows if row["public_key"] not in by_key]
        self._part_namesakes(rest)
        named = devices.c.name.in_([row["name"] for row in rest])
        by_name = {own.name: own for own in self._connection.execute(select(devices).where(named))}
        missing = [row for row in rest if row["name"] not in by_name]
        self._check_unclaimed(missing)
        self._add_missing(devices, [_without_id(row) for row in missing])
        found = self._connection.execute(select(devices.c.name, devices.c.id).where(named))
        ids = {row.name: row.id for row in found}
        self._device_ids |= {row["id"]: ids[row["name"]] for row in missing}
        self._tags_wanted |= {ids[row["name"]] for row in missing}
        for row in rest:
            if own := by_name.get(row["name"]):
                self._merge_device(own, row)

    def _part_namesakes(self, rows: list[Row]) -> None:
        """A name stays with the device that took it over. The other had been removed by then."""
        by_name = {row["name"]: row for row in rows}
        holders = select(devices).where(devices.c.name.in_(by_name))
        for own in self._connection.execute(holders).all():
            if _is_one_device(own, row := by_name[own.name]):
                continue
            if own.id in self._claimed or own.enrolled_at > row["enrolled_at"]:
                name = names.with_kid(own.name, row["kid"])
                row |= {"name": name, "revoked_at": row["revoked_at"] or self._now}
            else:
                name, earlier = names.with_kid(own.name, own.kid), devices.c.id == own.id
                self._connection.execute(update(devices).where(earlier).values(name=name))
                revoke_all(self._connection, earlier)
                self._claimed.add(own.id)
            self.namesakes.append(name)

    def _holders(self, public_keys: list[bytes]) -> dict[bytes, Any]:
        """The devices that have or had these keys, whatever they are called by now."""
        found: dict[bytes, Any] = {}
        for key, owner in (
            (former_keys.c.public_key, devices.join(former_keys)),
            (devices.c.public_key, devices),
        ):
            query = select(devices, key.label("held")).select_from(owner)
            rows = self._connection.execute(query.where(key.in_(public_keys)))
            found |= {own.held: own for own in rows}
        return found

    def _merge_device(self, own: Any, row: Row) -> None:
        if own.id in self._claimed:
            raise _diverged(f"two devices of the backup have the name or key of {own.name!r}")
        self._claimed.add(own.id)
        self._device_ids[row["id"]] = own.id
        changes = self._reconcile(own, row | {"name": own.name})
        if (row.get("edited_at") or 0) > (own.edited_at or own.enrolled_at - 1):
            changes |= self._later_edits(own, row)
        if changes:
            self._connection.execute(update(devices).where(devices.c.id == own.id).values(changes))

    def _later_edits(self, own: Any, row: Row) -> Row:
        tags = schema.device_tags
        self._connection.execute(delete(tags).where(tags.c.device_id == own.id))
        self._tags_wanted.add(own.id)
        changes = {name: row[name] for name in _EDITABLE}
        if own.public_key == row["public_key"] and own.method != row["method"]:
            changes |= {name: row[name] for name in ("method", "gateway_key_id", "offered_key_id")}
        if not self._connection.scalar(select(func.count()).where(devices.c.name == row["name"])):
            changes["name"] = row["name"]
        return changes

    def _authorities(self, rows: list[Row]) -> None:
        self._add_missing(known := schema.authorities, rows)
        for row in rows:
            older = (
                known.c.fingerprint == row["fingerprint"],
                known.c.changed_at < row["changed_at"],
            )
            self._connection.execute(update(known).where(*older).values(row))

    def _applicants(self, rows: list[Row]) -> None:
        enrolled = self._holders([row["public_key"] for row in rows])
        waiting = [row for row in rows if row["public_key"] not in enrolled]
        self._add_with_refusals(schema.applicants.c.rejected_at, waiting)

    def _add_with_refusals(self, refused_at: Column[int], rows: list[Row]) -> None:
        """What either side has refused stays refused."""
        self._add_missing(table := refused_at.table, rows)
        [key] = table.primary_key
        for row in rows:
            if (moment := row.get(refused_at.name)) is not None:
                allowed = update(table).where(key == row[key.name], refused_at.is_(None))
                self._connection.execute(allowed.values({refused_at: moment}))

    def _device_tags(self, rows: list[Row]) -> None:
        wanted = [row for row in rows if row["device_id"] in self._tags_wanted]
        self._add_missing(schema.device_tags, wanted)

    def _check_unclaimed(self, rows: list[Row]) -> None:
        taken = (
            devices.c[column].in_([row[column] for row in rows if row[column] is not None])
            for column in ("kid", "public_key", "eui64")
        )
        others = devices.c.name.not_in([row["name"] for row in rows])
        if name := self._connection.scalar(select(devices.c.name).where(or_(*taken), others)):
            raise _diverged(f"the backup has the key or EUI-64 of {name!r} under another name")

    def _reconcile(self, own: Any, row: Row) -> Row:
        """What must change in the store's row."""
        if own.public_key != row["public_key"]:
            ours_is_later = own.keyed_at >= row["keyed_at"]
            loser = row if ours_is_later else own._asdict()
            former = {"public_key": loser["public_key"], "kid": loser["kid"], "device_id": own.id}
            replaced_at = max(own.keyed_at, row["keyed_at"])
            self._add_missing(former_keys, [former | {"replaced_at": replaced_at}])
            if not ours_is_later:
                self._check_unclaimed([row])
            changes = {} if ours_is_later else _without_id(row)
            # Only a key that came after a revocation undoes it.
            if (loser["revoked_at"] or 0) >= replaced_at:
                changes["revoked_at"] = loser["revoked_at"]
            return changes
        changes = {}
        if own.revoked_at is None and row["revoked_at"] is not None:
            changes["revoked_at"] = row["revoked_at"]
        if own.interval_s is None and row["interval_s"] is not None:
            changes["interval_s"] = row["interval_s"]
        reached = max(row["gateway_key_id"], row["offered_key_id"] or 0)
        if own.method == row["method"] and reached > max(
            own.gateway_key_id, own.offered_key_id or 0
        ):
            changes["offered_key_id"] = reached
        return changes

    def _commands(self, rows: list[Row]) -> None:
        owners = commands.c.device_id.in_({row["device_id"] for row in rows})
        found = self._connection.execute(select(commands).where(owners))
        known = {(row.device_id, row.id): row for row in found}
        missing, closed = [], []
        for row in rows:
            own = known.get((row["device_id"], row["id"]))
            waits = row["confirmed_at"] is None and row["cancelled_at"] is None
            if own is None:
                # The node may have obeyed it since, and would not know it again.
                missing.append(row | {"cancelled_at": self._now} if waits else row)
                self.cancelled_commands += waits
            elif not waits and own.confirmed_at is None and own.cancelled_at is None:
                ends = {name: row[name] for name in ("sent_at", "confirmed_at", "cancelled_at")}
                closed.append(ends | {"device": own.device_id, "command": own.id})
        self._add_missing(commands, missing)
        if closed:
            one = commands.c.device_id == bindparam("device"), commands.c.id == bindparam("command")
            self._connection.execute(update(commands).where(*one), closed)

    def _replace_earlier(
        self, time: Column[int], rows: list[Row], *only_if: ColumnElement[bool]
    ) -> None:
        """For a table with one row for each device."""
        earlier = time.table.c.device_id == bindparam("device"), time < bindparam("time")
        times = [{"device": row["device_id"], "time": row[time.name]} for row in rows]
        self._connection.execute(delete(time.table).where(*earlier, *only_if), times)
        self._add_missing(time.table, rows)

    def _device_firmware(self, rows: list[Row]) -> None:
        self._replace_earlier(schema.device_firmware.c.reported_at, rows)

    def _updates(self, rows: list[Row]) -> None:
        """What the store has cancelled stays so, whichever machine's clock was ahead."""
        own = schema.updates.c
        self._replace_earlier(own.changed_at, rows, own.state != updates.CANCELLED)

    def _readings(self, rows: list[Row]) -> None:
        span = readings.c.id.in_([row["id"] for row in rows])
        columns = (readings.c[name] for name in ("id", *_READING))
        with tolerating_bad_text(self._connection):
            found = self._connection.execute(select(*columns).where(span))
            known = {row[0]: tuple(row[1:]) for row in found}
        self._add_missing(readings, [row for row in rows if row["id"] not in known])
        moved = [
            _without_id(row)
            for row in rows
            if row["id"] in known
            and known[row["id"]] != (identity := tuple(row[name] for name in _READING))
            and (row["epoch"] is not None or self._lacks_post(identity))
        ]
        self._add_missing(readings, moved)

    def _lacks_post(self, identity: tuple[object, ...]) -> bool:
        """A post to /data has no id of its own, and may have twins."""
        self._moved_posts[identity] += 1
        alike = (readings.c[name] == value for name, value in zip(_READING, identity, strict=True))
        stored: int = self._connection.execute(select(func.count()).where(*alike)).scalar_one()
        return stored < self._moved_posts[identity]

    def _counters(self, rows: list[Row]) -> None:
        # Another store's running time says nothing of the readings that have those ids here.
        rows = [row for row in rows if not row["name"].startswith(ageing.PREFIX)]
        self._add_missing(schema.counters, rows)
        for row in rows:
            if row["name"] in (counters.CONNECTION_ID, counters.COMMAND_FLOOR):
                counters.raise_to(self._connection, row["name"], row["value"])

    def _audit(self, rows: list[Row]) -> None:
        moments = audit.c.at.in_({row["at"] for row in rows})
        found = self._connection.execute(select(*(audit.c[n] for n in _ENTRY)).where(moments))
        known = set(map(tuple, found))
        missing = [_without_id(row) for row in rows if tuple(row[n] for n in _ENTRY) not in known]
        if missing:
            self._connection.execute(insert(audit), missing)
