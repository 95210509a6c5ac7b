"""Corrects what is known of a device. Its key and readings stay."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import audit, credentials, keys, tags
from motekey.fleet.devices import Device, checked_name, end_sessions, find, named
from motekey.fleet.suites import check_method
from motekey.store import reservation
from motekey.store.database import Store
from motekey.store.schema import device_tags, devices, refusals, sessions
from motekey_common.errors import UsageError


@dataclass(frozen=True)
class Changes:
    """None leaves a thing as it is."""

    name: str | None = None
    method: int | None = None
    interval_s: int | None = None
    message_4: bool | None = None
    tag: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()
    clear_alarm: bool = False


def _rename(connection: Connection, device: Device, name: str) -> None:
    if connection.scalar(select(devices.c.id).where(devices.c.name == name)) is not None:
        raise GatewayError(f"another device is called {name!r}; choose another name")
    reservation.make_way(connection, name=[name])
    connection.execute(update(refusals).where(refusals.c.device == device.name).values(device=name))
    audit.record(connection, "rename", device.name, f"to {name}")


def _new_tags(device: Device, changes: Changes) -> tuple[str, ...]:
    added, dropped = set(tags.checked(changes.tag)), set(tags.checked(changes.untag))
    if both := added & dropped:
        raise UsageError(f"{min(both)!r} is both added and taken away; choose one")
    return tags.checked((set(device.tags) | added) - dropped)


def edit(store: Store, name: str, changes: Changes) -> Device:
    """A new method ends the device's sessions."""
    if changes.method is not None:
        device = named(store, name)
        check_method(changes.method)
        credentials.check_use(credentials.parse(device.credential), changes.method)
        keys.serving(store, device.suite, changes.method)
    wanted: dict[str, object] = {
        "name": None if changes.name is None else checked_name(changes.name),
        "method": changes.method,
        "interval_s": changes.interval_s,
        "message_4": changes.message_4,
    }
    with store.write() as connection:
        old = find(connection, name)
        row = {key: new for key, new in wanted.items() if new not in (None, getattr(old, key))}
        said = [f"{key} {getattr(old, key)} to {new}" for key, new in row.items()]
        if (new_tags := _new_tags(old, changes)) != old.tags:
            connection.execute(delete(device_tags).where(device_tags.c.device_id == old.id))
            tags.attach(connection, [old.id], new_tags)
            said.append(f"tags {list(old.tags)} to {list(new_tags)}")
        if changes.clear_alarm and old.cloned_at is not None:
            row["cloned_at"] = None
            said.append("clone alarm cleared")
        if not said:
            return old
        name = str(row.get("name", old.name))
        if name != old.name:
            _rename(connection, old, name)
        if changes.method is not None and "method" in row:
            end_sessions(connection, sessions.c.device_id == old.id)
            met = keys.oldest_id(connection, old.suite, changes.method)
            row |= {"gateway_key_id": met, "offered_key_id": None}
        own = devices.c.id == old.id
        before = connection.scalar(select(devices.c.edited_at).where(own))
        row["edited_at"] = times.stamp_after(before)
        connection.execute(update(devices).where(own).values(row))
        audit.record(connection, "edit", name, "; ".join(said))
        return find(connection, name)
