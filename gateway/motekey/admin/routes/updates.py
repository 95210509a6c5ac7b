"""Pushing, following and cancelling firmware updates."""

from collections import Counter

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from motekey.admin import models
from motekey.admin.routes.common import FILE_AS_BODY, Limit, Text, known_if_given, next_after
from motekey.admin.status import Status
from motekey.fleet import rollouts, updates
from motekey.store.database import Store
from motekey_common.errors import MotekeyError, UsageError
from motekey_fw import update_image


def _push(store: Store, content: bytes, device: str, tag: str, force: bool) -> models.Pushed:
    if bool(device) == bool(tag):
        raise UsageError("give either `device` or `tag`")
    try:
        image = update_image.parse(content)
    except MotekeyError as error:
        raise UsageError(str(error)) from None
    pushed = updates.push(store, image, known_if_given(store, device), tag or None, force)
    return models.Pushed(
        version=str(image.version),
        count=len(pushed.devices),
        unreported=len(pushed.unreported),
        skipped=Counter(pushed.skipped.values()),
    )


def add(routes: APIRouter, store: Store, status: Status) -> None:
    @routes.get("/updates")
    def list_updates(
        device: str | None = None,
        state: models.UpdateState | None = None,
        after: Text = "",
        limit: Limit = 100,
    ) -> models.UpdatePage:
        """Each device's latest, in order of name. `troubled` chooses the stalled and the failed."""
        name = known_if_given(store, device)
        found = rollouts.page(store, status.silent_before, name, state, after, limit + 1)
        following = next_after([one.device for one in found], limit)
        return models.UpdatePage(updates=found[:limit], next=following)

    @routes.get("/rollouts")
    def count_updates() -> dict[str, dict[str, int]]:
        """For each version, how many devices are in each state of its update."""
        return rollouts.totals(store)

    @routes.post("/updates", status_code=201, openapi_extra=FILE_AS_BODY)
    async def push_update(
        request: Request, device: Text = "", tag: Text = "", force: bool = False
    ) -> models.Pushed:
        """The body is a file from `motekey firmware sign`.

        Without `force`, it skips the devices that are expected to refuse it.
        """
        return await run_in_threadpool(_push, store, await request.body(), device, tag, force)

    @routes.delete("/updates")
    def cancel_updates(device: Text = "", tag: Text = "", every: bool = False) -> models.Affected:
        """Those that are not yet downloaded."""
        if bool(device) + bool(tag) + every != 1:
            raise UsageError("give one of `device`, `tag` and `every=true`")
        stopped = updates.cancel(store, known_if_given(store, device), tag or None)
        return models.Affected(count=len(stopped))
