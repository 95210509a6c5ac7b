"""Gathers the routes under /api/v1."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, Request, Security
from fastapi.security import HTTPBearer

from motekey.admin import models
from motekey.admin.routes import (
    commands,
    devices,
    enrolment,
    imports,
    readings,
    site,
    updates,
    uploads,
)
from motekey.admin.status import Status
from motekey.service.log import EventLog
from motekey.store.database import Store

# Only describes what the guard enforces.
TOKEN = Security(HTTPBearer(auto_error=False))


def router(store: Store, status: Status, log: EventLog | None = None) -> APIRouter:
    async def recount_after_a_change(request: Request) -> AsyncIterator[None]:
        yield
        if request.method != "GET":
            status.forget()

    routes = APIRouter(
        prefix="/api/v1",
        dependencies=[TOKEN, Depends(recount_after_a_change, scope="function")],
        responses={"default": {"model": models.Problem, "description": "The cause and remedy."}},
    )
    log = log or EventLog()
    site.add(routes, store, status)
    devices.add(routes, store, status)
    enrolment.add(routes, store, status)
    imports.add(routes, store)
    commands.add(routes, store)
    readings.add(routes, store, log)
    uploads.add(routes, store, log)
    updates.add(routes, store, status)
    return routes
