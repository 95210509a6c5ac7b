"""Queueing, following and cancelling commands."""

from fastapi import APIRouter

from motekey.admin import models
from motekey.admin.routes.common import known
from motekey.fleet import commands
from motekey.store.database import Store
from motekey_common.errors import UsageError


def _payload(given: models.Payload) -> bytes:
    if (given.text is None) == (given.payload_hex is None):
        raise UsageError("give the command as `text`, or its bytes as `payload_hex`")
    return bytes.fromhex(given.payload_hex or "") if given.text is None else given.text.encode()


def add(routes: APIRouter, store: Store) -> None:
    @routes.post("/commands", status_code=201)
    def queue_command(given: models.NewCommand) -> models.Command:
        """The node gets it when it next reports."""
        queued = commands.queue(store, known(store, given.device), _payload(given))
        return models.Command.model_validate(queued)

    @routes.post("/groups/commands", status_code=201)
    def queue_group_command(given: models.GroupCommand) -> models.Affected:
        """For every device with the tag that is not revoked, or for none."""
        return models.Affected(count=len(commands.queue_tagged(store, given.tag, _payload(given))))

    @routes.get("/commands")
    def list_commands(device: str) -> list[models.Command]:
        found = commands.listed(store, known(store, device))
        return [models.Command.model_validate(one) for one in found]

    @routes.delete("/commands")
    def cancel_commands(device: str) -> models.Affected:
        """Those that wait. One that was sent may have arrived."""
        return models.Affected(count=commands.cancel(store, known(store, device)))
