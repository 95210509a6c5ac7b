"""Shows a long command's progress on standard error. A short command shows none."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from motekey.progress import Progress

QUIET_S = 2.0

_TERMINAL_PERIOD_S, _LOG_PERIOD_S = 0.2, 5.0
_ERASE_LINE = "\r\x1b[K"


def _write(text: str) -> None:
    with suppress(OSError):  # the work goes on if its watcher has gone
        print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def shown() -> Iterator[Progress]:
    """A terminal gets one line that is rewritten, and a file or pipe a line now and then."""
    on_terminal, written = sys.stderr.isatty(), False
    due = time.monotonic() + QUIET_S

    def show(stage: str, done: int, total: int) -> None:
        nonlocal due, written
        if (now := time.monotonic()) >= due:
            due, written = now + (_TERMINAL_PERIOD_S if on_terminal else _LOG_PERIOD_S), True
            text = f"{stage}: {min(100, 100 * done // total)}%" if total else stage
            _write(f"{_ERASE_LINE}{text}\r" if on_terminal else f"{text}\n")

    try:
        yield show
    finally:
        if written and on_terminal:
            _write(_ERASE_LINE)
