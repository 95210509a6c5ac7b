"""Puts the admin port together."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.registry import CollectorRegistry
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from motekey.admin import api, models, page
from motekey.admin.guard import Guard
from motekey.admin.status import Status
from motekey.fleet.applicants import NoSuchApplicantError
from motekey.fleet.uploads import NoSuchUploadError
from motekey.service.side import SideContext
from motekey.store.database import Store, StoreError
from motekey_common.errors import MotekeyError, UsageError

_STATUSES = {
    NoSuchApplicantError: 404,
    NoSuchUploadError: 404,
    UsageError: 422,
    StoreError: 503,
    MotekeyError: 409,
}
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def _explain_errors(app: FastAPI, context: SideContext) -> None:
    @app.exception_handler(MotekeyError)
    def refused(_: Request, error: MotekeyError) -> Response:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        place = ascii(".".join(map(str, first["loc"])))
        return JSONResponse({"detail": f"bad {place}: {first['msg']}"}, 422)

    @app.exception_handler(ClientDisconnect)
    def cut_short(_: Request, __: ClientDisconnect) -> Response:
        return JSONResponse({"detail": "the body was cut short"}, 400)

    @app.exception_handler(Exception)
    def failed(request: Request, error: Exception) -> Response:
        # The error's own text might quote a secret.
        context.log.warn("admin-failed", path=request.url.path, reason=type(error).__name__)
        return JSONResponse({"detail": "internal error; the gateway's log has its kind"}, 500)


def build(store: Store, context: SideContext, token: str) -> ASGIApp:
    status = Status(store, context.counts, context.home.settings().interval_s)
    registry = CollectorRegistry()
    registry.register(status)
    app = FastAPI(
        title="motekey gateway",
        version="1",
        # FastAPI's own viewers load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(api.router(store, status, context.log))
    app.add_api_route("/", page.response, include_in_schema=False)
    app.add_api_route("/static/{name:path}", page.file, include_in_schema=False)
    _explain_errors(app, context)

    @app.get("/health", responses={503: {"model": models.Health}})
    def health(response: Response) -> models.Health:
        """Needs no token."""
        found = status.health()
        response.status_code = 200 if found.status == "ok" else 503
        return found

    @app.get("/metrics", dependencies=[api.TOKEN], response_class=PlainTextResponse)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=_METRICS_TYPE)

    return Guard(app, token, context.log, store)
