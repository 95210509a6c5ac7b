"""Stands before every route: the token and its role, a body's size, and a response's headers."""

import asyncio
import time

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from motekey.admin import access, guesses
from motekey.admin.access import Holder
from motekey.fleet import audit, tokens, updates
from motekey.importing import table
from motekey.service.log import EventLog
from motekey.store.database import Store, StoreError

BODY_MAX = 16384

_FILES_MAX = {
    ("POST", "/api/v1/imports"): table.BYTES_MAX,
    ("POST", "/api/v1/updates"): updates.FILE_LIMIT,
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_CHALLENGE = {"WWW-Authenticate": "Bearer", "Connection": "close"}


class _RefusedError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.response = JSONResponse(
            {"detail": detail}, status, _CHALLENGE if status == 401 else None
        )


def _check_body(scope: Scope, headers: Headers) -> None:
    if "transfer-encoding" in headers:
        raise _RefusedError(411, "send a Content-Length")
    most = _FILES_MAX.get((scope["method"], scope["path"]), BODY_MAX)
    if int(headers.get("content-length", 0)) > most:
        raise _RefusedError(413, f"a body is at most {most} bytes")


class Guard:
    """There is no cookie, so another site cannot make a browser act here."""

    def __init__(self, app: ASGIApp, token: str, log: EventLog, store: Store | None = None) -> None:
        self.app = app
        self._token, self._log, self._store = token, log, store
        self._guesses = guesses.Guesses()

    async def _named(self, offered: str) -> tokens.Token | None:
        if self._store is None or not tokens.is_well_formed(offered):
            return None
        try:
            return await run_in_threadpool(tokens.find, self._store, offered)
        except StoreError:
            raise _RefusedError(503, "the store failed, so the token cannot be checked") from None

    async def _identify(self, scope: Scope, headers: Headers, address: str) -> Holder:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        offered = offered.strip() if scheme.lower() == "bearer" else ""
        named = await self._named(offered)
        if holder := access.holder_of(offered, self._token, named):
            scope[access.HOLDER] = holder
        if offered and named is None:
            if holder is None:
                self._guesses.note_wrong(address, offered, time.monotonic())
            # The gateway's own token may have been chosen by a person. It waits too, or a guesser
            # would take the wait itself for the answer, and hang up.
            if self._guesses.is_guessing(address, time.monotonic()):
                await asyncio.sleep(guesses.DELAY_S)
        if holder is not None:
            return holder
        if named is not None:
            self._log.warn("admin-refused", address=address, token=named.name, reason=named.state)
            raise _RefusedError(401, f"this token is {named.state}; ask for a new one")
        self._log.warn("admin-refused", address=address)
        raise _RefusedError(401, "send a token of this gateway as `Authorization: Bearer TOKEN`")

    async def _admit(self, scope: Scope) -> str:
        """Gives the actor."""
        headers, address = Headers(scope=scope), (scope.get("client") or ["unknown"])[0]
        actor = f"stranger {address}"
        if not access.is_open(scope["path"]):
            holder = await self._identify(scope, headers, address)
            actor = holder.actor(address)
            if not holder.may_act_as(role := access.role_needed(scope["method"], scope["path"])):
                self._log.warn("admin-refused", address=address, token=holder.name, reason="role")
                raise _RefusedError(403, f"this takes the role {role}, not {holder.role}")
        _check_body(scope, headers)
        return actor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            actor = await self._admit(scope)
        except _RefusedError as refusal:
            await refusal.response(scope, receive, send_with_headers)
            return
        with audit.acting_as(actor):
            await self.app(scope, receive, send_with_headers)
