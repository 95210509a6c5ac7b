"""Listing and fetching what devices have uploaded."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Response

from motekey.admin import models
from motekey.admin.routes.common import BINARY, BYTES, Id, Limit, known_if_given
from motekey.fleet import uploads
from motekey.service.log import EventLog
from motekey.store.database import Store


def add(routes: APIRouter, store: Store, log: EventLog) -> None:
    @routes.get("/uploads")
    def list_uploads(
        device: str | None = None, after: Id = None, newest_first: bool = False, limit: Limit = 100
    ) -> list[models.Upload]:
        """In order of arrival or its reverse, those that follow the id `after`."""
        found = uploads.page(
            store,
            known_if_given(store, device),
            after or (uploads.ID_MAX if newest_first else 0),
            limit,
            lambda damage: log.warn("damaged-upload", **vars(damage)),
            newest_first,
        )
        return [models.Upload.model_validate(uploads.record(one)) for one in found]

    @routes.get("/uploads/{upload_id}", response_class=Response, responses={200: BYTES})
    def get_upload(upload_id: Annotated[int, Path(ge=1, le=uploads.ID_MAX)]) -> Response:
        """Its bytes, after their SHA-256 has been checked."""
        upload, content = uploads.fetch(store, upload_id)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(upload.name, safe='')}",
            "ETag": f'"{upload.sha256.hex()}"',
        }
        return Response(content, media_type=BINARY, headers=headers)
