"""Finding, correcting, rekeying and revoking devices."""

from fastapi import APIRouter

from motekey.admin import models
from motekey.admin.routes.common import PAGE_MAX, Limit, Text, known, next_after
from motekey.admin.status import Status
from motekey.fleet import devices, editing, overview, sessions
from motekey.store.database import Store


def shown(store: Store, status: Status, device: devices.Device) -> models.Device:
    state = overview.state_of(store, device, status.silent_before)
    return models.Device.model_validate(vars(device) | {"state": state})


def add(routes: APIRouter, store: Store, status: Status) -> None:
    @routes.get("/devices")
    def list_devices(
        search: Text = "",
        state: overview.State | None = None,
        tag: Text = "",
        after: Text = "",
        limit: Limit = 100,
    ) -> models.DevicePage:
        """In order of name. `search` is part of a name, or four digits of an EUI-64 or kid."""
        found = overview.page(
            store, status.silent_before, search.strip(), state, after, limit + 1, tag or None
        )
        following = next_after([one.name for one in found], limit)
        return models.DevicePage(devices=found[:limit], next=following)

    @routes.get("/device")
    def show_device(name: str) -> models.Device:
        return shown(store, status, devices.named(store, known(store, name)))

    @routes.patch("/device")
    def edit_device(given: models.Edit) -> models.Device:
        """It keeps its key and readings. A new method ends its sessions."""
        changes = editing.Changes(**given.model_dump(exclude={"device"}))
        return shown(store, status, editing.edit(store, known(store, given.device), changes))

    @routes.get("/tags")
    def list_tags() -> dict[str, int]:
        """How many devices carry each of the first 1,000 tags."""
        return overview.tag_counts(store, PAGE_MAX)

    @routes.post("/revoke")
    def revoke(given: models.Revocation) -> models.Device:
        """No gateway serves the device once this has answered."""
        devices.revoke(store, known(store, given.device))
        return show_device(given.device)

    @routes.post("/groups/revoke")
    def revoke_group(given: models.Group) -> models.Affected:
        """Counts the devices that were not revoked already."""
        return models.Affected(count=devices.revoke_tagged(store, given.tag))

    @routes.post("/rekey")
    def rekey(given: models.Rekey) -> models.Affected:
        """Counts the sessions that it had."""
        return models.Affected(count=sessions.rekey(store, known(store, given.device), given.now))

    @routes.post("/groups/rekey")
    def rekey_group(given: models.GroupRekey) -> models.Affected:
        """Counts the devices that had a session."""
        return models.Affected(count=sessions.rekey_tagged(store, given.tag, given.now))
