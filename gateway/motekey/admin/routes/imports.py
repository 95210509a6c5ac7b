"""Importing a list of devices, which is the request's body."""

import asyncio
import re
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from motekey.admin import models
from motekey.admin.routes.common import FILE_AS_BODY
from motekey.errors import GatewayError
from motekey.fleet import enrolment, tags
from motekey.fleet.suites import served_suite
from motekey.importing import manifests
from motekey.importing.fields import Defaults
from motekey.importing.run import Outcome, import_list
from motekey.store.database import Store, StoreError
from motekey_common.errors import MotekeyError, UsageError

_FAULTS_SHOWN = 100
_NAME_BYTES = 200


def _file_name(given: str) -> str:
    """Safe as the last part of a path. It shows only in messages and the audit log."""
    name = "".join(c if c.isprintable() else "_" for c in re.split(r"[/\\]", given)[-1])
    return name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ") or "list"


def _defaults(options: models.ImportOptions, folder: Path) -> Defaults:
    signers = []
    if options.signer:
        signers.append(folder / "signer")
        signers[0].write_text(options.signer, "utf-8")
    return Defaults(
        served_suite(options.suite),
        options.method,
        extras=enrolment.Extras(tags.checked(options.tag), options.message_4),
        signers=manifests.load_signers(signers),
        certificates=options.certificates,
        require_proofs=options.require_proofs,
    )


def _result(outcome: Outcome, dry_run: bool) -> models.Imported:
    return models.Imported(
        dry_run=dry_run,
        new=outcome.new.total(),
        already_enrolled=outcome.known,
        kinds=outcome.new,
        notes=outcome.notes,
        first=[
            models.ImportedRow(
                name=one.name,
                eui64=one.eui64.hex(":") if one.eui64 else None,
                kid=one.credential.kid.hex(),
                suite=one.credential.suite.name,
                method=one.method,
            )
            for one in outcome.first
        ],
    )


class _Importer:
    """One at a time, so that imports take bounded memory and disk."""

    def __init__(self, store: Store) -> None:
        self._store, self._turn = store, asyncio.Lock()
        self.progress: models.ImportProgress | None = None

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        self.progress = models.ImportProgress(stage=stage, done=done, total=total)

    def _run(self, path: Path, options: models.ImportOptions) -> models.Imported | models.BadRows:
        faults: list[models.BadRow] = []

        def report(line: int, cause: str) -> None:
            if len(faults) < _FAULTS_SHOWN:
                faults.append(models.BadRow(line=line, cause=cause))

        folder = path.parents[1]
        how = options.dry_run, options.encoding or None, options.sheet or None
        try:
            defaults = _defaults(options, folder)
            outcome = import_list(self._store, path, defaults, report, *how, self._note_progress)
        except StoreError:
            raise
        except MotekeyError as error:
            detail = str(error).replace(f"{path.parent}/", "").replace(f"{folder}/", "the ")
            if not faults:
                raise UsageError(detail) from None
            return models.BadRows(detail=detail, rows=faults)
        return _result(outcome, options.dry_run)

    async def take(
        self, request: Request, options: models.ImportOptions
    ) -> models.Imported | models.BadRows:
        if self._turn.locked():
            raise GatewayError("another import is under way; try again when it has ended")
        async with self._turn:
            try:
                with tempfile.TemporaryDirectory() as folder:
                    path = Path(folder, "list", _file_name(options.name))
                    path.parent.mkdir()
                    with path.open("wb") as file:
                        async for chunk in request.stream():
                            file.write(chunk)
                    return await run_in_threadpool(self._run, path, options)
            except OSError as error:
                raise StoreError(f"the temporary folder failed: {error.strerror}") from None
            finally:
                self.progress = None


def add(routes: APIRouter, store: Store) -> None:
    importer = _Importer(store)

    @routes.post("/imports", openapi_extra=FILE_AS_BODY)
    async def import_devices(
        request: Request, response: Response, options: Annotated[models.ImportOptions, Query()]
    ) -> models.Imported | models.BadRows:
        """All of the list or none, as `motekey device import`. Bad rows come with 422."""
        result = await importer.take(request, options)
        response.status_code = 422 if isinstance(result, models.BadRows) else 200
        return result

    @routes.get("/imports")
    def import_progress() -> models.ImportProgress | None:
        """Of the import that this port is working on, if there is one."""
        return importer.progress
