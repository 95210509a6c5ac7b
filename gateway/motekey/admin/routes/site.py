"""The site as a whole: its troubles, refusals, keys and audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from motekey.admin import access, models
from motekey.admin.routes.common import Id, Limit, Text, known, next_after
from motekey.admin.status import Status
from motekey.fleet import attention, audit, refusals, rotation
from motekey.store.database import Store
from motekey_common.errors import UsageError

Kid = Annotated[str, Query(pattern=r"^([0-9a-fA-F]{2}){1,16}$")]


def add(routes: APIRouter, store: Store, status: Status) -> None:
    @routes.get("/token")
    def show_token(request: Request) -> models.Token:
        """The one that this request came with."""
        return models.Token.model_validate(request.scope[access.HOLDER])

    @routes.get("/site")
    def site() -> models.Site:
        """Its counts may be a few seconds old."""
        return status.site()

    @routes.get("/attention")
    def show_attention() -> models.Attention:
        """How many there are of each trouble, and the first five. It is as fresh as /site."""
        return models.Attention.model_validate(status.attention())

    @routes.post("/dismiss-losses")
    def dismiss_losses(given: models.Dismissal) -> models.Affected:
        """Takes dropped readings out of /attention, until more are dropped. Counts them."""
        name = None if given.device is None else known(store, given.device)
        return models.Affected(count=attention.dismiss_losses(store, name))

    @routes.get("/refusals")
    def list_refusals(device: str | None = None, limit: Limit = 100) -> list[models.Refusal]:
        """Why handshakes failed, newest first."""
        return [models.Refusal.model_validate(r) for r in refusals.recent(store, limit, device)]

    @routes.get("/refusals/causes")
    def list_causes(device: str | None = None, limit: Limit = 100) -> list[models.Cause]:
        """One for each sender and reason: enrolled devices first, and then newest first."""
        return [models.Cause.model_validate(c) for c in refusals.causes(store, device)[:limit]]

    @routes.get("/gateway-keys")
    def list_gateway_keys() -> list[models.GatewayKey]:
        return [models.GatewayKey.model_validate(key) for key in rotation.listed(store)]

    @routes.get("/gateway-keys/needing")
    def list_needing(kid: Kid, after: Text = "", limit: Limit = 100) -> models.NamePage:
        """The devices whose next handshake may fail without this key."""
        found = rotation.needing(store, bytes.fromhex(kid), after, limit + 1)
        return models.NamePage(names=found[:limit], next=next_after(found, limit))

    @routes.get("/audit")
    def list_audit(
        subject: Text = "", device: Text = "", before: Id = None, limit: Limit = 100
    ) -> list[audit.NumberedEntry]:
        """The newest entries, or those before the id `before`; oldest first.

        `device` is another word for `subject`.
        """
        if subject and device:
            raise UsageError("give `subject` or `device`, not both")
        return audit.page(store, limit, subject or device or None, before)
