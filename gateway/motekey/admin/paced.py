"""Keeps a costly answer for a time that follows its cost."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

# Counting a large fleet takes a while, so it gets at most this share of the time.
_SHARE_OF_TIME = 0.02
_OLDEST_S = 30

Answer = TypeVar("Answer")


class Paced(Generic[Answer]):
    def __init__(self, work: Callable[[], Answer]) -> None:
        self._work, self._lock = work, threading.Lock()
        self._changes = 0
        self._kept: tuple[Answer, int, float] | None = None

    def forget(self) -> None:
        """Never waits. An answer that is being worked out does not count as fresh either."""
        self._changes += 1

    def __call__(self) -> Answer:
        with self._lock:
            start, changes = time.monotonic(), self._changes
            if self._kept is not None:
                answer, changes_then, fresh_until = self._kept
                if changes_then == changes and start <= fresh_until:
                    return answer
            answer = self._work()
            fresh_until = start + min(_OLDEST_S, (time.monotonic() - start) / _SHARE_OF_TIME)
            self._kept = answer, changes, fresh_until
            return answer
