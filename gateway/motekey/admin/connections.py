"""Drops clients that dawdle, and keeps strangers from taking every connection."""

import asyncio
import time

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from motekey.admin.access import HOLDER

CONNECTIONS_MAX = 256
PATIENCE_S = 10.0

_BYTES_PER_S = 4096  # a client that sends this fast never runs out of time
_LOOK_S = 0.5


class Connection(H11Protocol):
    """Uvicorn itself waits for ever for a request, and for a response to be taken."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._opened_at, self._left_s = time.monotonic(), PATIENCE_S
        super().connection_made(transport)
        self._timer = self.loop.call_later(_LOOK_S, self._look)
        if len(self.connections) > CONNECTIONS_MAX:
            self._drop_oldest_stranger()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._left_s = min(PATIENCE_S, self._left_s + len(data) / _BYTES_PER_S)
        super().data_received(data)

    def resume_writing(self) -> None:
        self._left_s = PATIENCE_S
        super().resume_writing()

    def on_response_complete(self) -> None:
        self._left_s = PATIENCE_S
        super().on_response_complete()

    def _drop_oldest_stranger(self) -> None:
        """That is this very one, if all others have shown a token."""
        strangers = (
            one
            for one in self.connections
            if isinstance(one, Connection) and HOLDER not in (one.scope or {})
        )
        oldest = min(strangers, key=lambda one: one._opened_at)
        self.connections.discard(oldest)
        oldest.transport.abort()

    def _look(self) -> None:
        unfinished = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        if (unfinished and not self.flow.read_paused) or self.transport.get_write_buffer_size():
            self._left_s -= _LOOK_S
        if self._left_s > 0:
            self._timer = self.loop.call_later(_LOOK_S, self._look)
        else:
            self.transport.abort()
