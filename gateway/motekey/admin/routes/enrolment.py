"""Enrolling one device, and deciding on those that wait."""

from fastapi import APIRouter

from motekey.admin import models
from motekey.admin.routes.common import PAGE_MAX
from motekey.admin.routes.devices import shown
from motekey.admin.status import Status
from motekey.fleet import applicants, enrolment, tags
from motekey.fleet.suites import P256
from motekey.importing import fields
from motekey.store.database import Store
from motekey_common.errors import MotekeyError, UsageError


def add(routes: APIRouter, store: Store, status: Status) -> None:
    @routes.post("/devices", status_code=201)
    def enrol(given: models.NewDevice) -> models.Device:
        """By its public key or credential. Private keys never pass through this port."""
        cells = given.model_dump(exclude={"method", "interval_s", "message_4", "tags"})
        extras = enrolment.Extras(tags.checked(given.tags), given.message_4)
        try:
            new = fields.device(cells, fields.Defaults(P256, given.method), None)
        except MotekeyError as error:
            raise UsageError(str(error)) from None
        device = enrolment.enrol_credential(
            store,
            new.name,
            new.credential,
            new.method,
            new.eui64,
            interval_s=given.interval_s,
            extras=extras,
        )
        return shown(store, status, device)

    @routes.get("/pending")
    def list_pending(rejected: bool = False) -> list[models.Applicant]:
        """Devices with a valid chain that wait for approval, or that were rejected."""
        found = applicants.waiting(store, rejected)[:PAGE_MAX]
        return [models.Applicant.model_validate(one) for one in found]

    @routes.post("/approve")
    def approve(given: models.Approval) -> models.Device:
        """It joins with its next handshake."""
        device = applicants.approve(store, given.device, tags.checked(given.tags))
        return shown(store, status, device)

    @routes.post("/reject")
    def reject(given: models.Rejection) -> models.Affected:
        """It stays refused and out of the list, until it is approved after all."""
        return models.Affected(count=applicants.reject(store, given.device))
