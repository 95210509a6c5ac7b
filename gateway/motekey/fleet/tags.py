"""Tags, which make groups of devices."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, select

from motekey.errors import GatewayError
from motekey.fleet.names import as_typed, checked_name
from motekey.store.prepared import bulk_insert
from motekey.store.schema import device_tags, devices
from motekey_common.errors import UsageError

PER_DEVICE = 32

_INSERT = bulk_insert(device_tags)


def checked(tags: Iterable[str] | None) -> tuple[str, ...]:
    """As they are stored: sorted, and each once."""
    found = sorted({as_typed(checked_name(tag, "tag")) for tag in tags or ()})
    if len(found) > PER_DEVICE:
        raise UsageError(f"a device may have {PER_DEVICE} tags, not {len(found)}; leave some out")
    return tuple(found)


def carrying(tag: str) -> ColumnElement[bool]:
    """A condition on `devices`."""
    [tag] = checked([tag])
    return devices.c.id.in_(select(device_tags.c.device_id).where(device_tags.c.tag == tag))


def group(connection: Connection, tag: str) -> ColumnElement[bool]:
    """Like `carrying`, but a tag that no device has is an error, as it is likely mistyped."""
    members = carrying(tag)
    if connection.scalar(select(devices.c.id).where(members).limit(1)) is None:
        raise GatewayError(f"no device has the tag {tag!r}; `motekey device list` shows the tags")
    return members


def attach(connection: Connection, device_ids: Iterable[int], tags: Collection[str]) -> None:
    """`tags` are from `checked`, and the devices have none of them yet."""
    rows = [{"device_id": device_id, "tag": tag} for device_id in device_ids for tag in tags]
    _INSERT.apply(connection, rows)
