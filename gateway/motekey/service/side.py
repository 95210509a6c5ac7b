"""Services beside the datagram loop, such as the admin port.

Each has a process of its own: a thread would hold the interpreter's lock while nodes wait. It ends
when its connection to the gateway closes, so it outlives no gateway, however that one ends.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Protocol

from motekey.errors import GatewayError
from motekey.home import Home
from motekey.service import log
from motekey.service.engine import Engine
from motekey.service.log import EventLog
from motekey.service.metrics import SharedCounts
from motekey_common.errors import MotekeyError

_START_WAIT_S = 120
_STOP_WAIT_S = 5
_RESTART_WAIT_S = 5
_ENTRY = "from motekey.service.side import child_main; child_main()"


class _TimedLog(EventLog):
    """For several threads, and with no loop to tell it the time."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()

    def _write(self, level: int, event: str, fields: dict[str, log.Field]) -> None:
        with self._lock:
            self.advance(time.time())
            super()._write(level, event, fields)


@dataclass(frozen=True)
class SideContext:
    home: Home
    stopping: threading.Event
    counts: Callable[[], dict[str, float]]
    log: EventLog
    report: Callable[[object], None]

    def ready(self, line: str | None = None) -> None:
        """Lets the gateway start. It prints `line` after its own."""
        self.report(line)


class SideService(Protocol):
    """It is pickled on its way to its process."""

    @property
    def name(self) -> str: ...

    def run(self, context: SideContext) -> None:
        """Calls `context.ready`, and returns once `context.stopping` is set."""


class _Child:
    def __init__(self, service: SideService, home: Home, counts: SharedCounts) -> None:
        self.service = service
        self.started = time.monotonic()
        self.link, far_end = Pipe()
        with far_end:
            descriptors = far_end.fileno(), counts.descriptor
            # -P: no module is looked for in the working folder.
            command = [sys.executable, "-P", "-c", _ENTRY, *map(str, descriptors)]
            # Its own session spares it the terminal's Ctrl-C; the gateway stops it in good order.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=descriptors, start_new_session=True
            )
        self.link.send((service, home))

    def await_ready(self) -> str | None:
        silence = GatewayError(f"the {self.service.name} service did not start")
        try:
            report = self.link.recv() if self.link.poll(_START_WAIT_S) else silence
        except (EOFError, OSError):
            report = silence
        if isinstance(report, MotekeyError):
            raise report
        return None if report is None else str(report)

    def stop(self) -> None:
        self.link.close()
        try:
            self.process.wait(_STOP_WAIT_S + 1)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Supervisor:
    def __init__(self, home: Home, engine: Engine) -> None:
        self._home = home
        self._engine = engine
        self._counts = SharedCounts.create()
        self._children: list[_Child] = []

    def start(self, services: Sequence[SideService]) -> list[str]:
        """Gives their lines once all are ready."""
        self._counts.publish(self._engine)
        for service in services:
            self._children.append(_Child(service, self._home, self._counts))
        lines = [line for child in self._children if (line := child.await_ready())]
        self._counts.publish(self._engine)
        return lines

    def attend(self) -> None:
        """Publishes the counts, and starts again any service that has died."""
        self._counts.publish(self._engine)
        for index, child in enumerate(self._children):
            status = child.process.poll()
            if status is None or time.monotonic() - child.started < _RESTART_WAIT_S:
                continue
            name = child.service.name
            self._engine.log.warn("service-restarted", service=name, status=status)
            child.stop()
            child.started = time.monotonic()
            try:
                self._children[index] = _Child(child.service, self._home, self._counts)
            except OSError as error:
                self._engine.log.warn("service-failed", service=name, reason=error.strerror)

    def close(self) -> None:
        for child in self._children:
            child.link.close()
        while self._children:
            self._children.pop().stop()


def _stop_with_gateway(link: Connection, stopping: threading.Event) -> None:
    with suppress(EOFError, OSError):
        link.recv_bytes()
    stopping.set()
    time.sleep(_STOP_WAIT_S)
    os._exit(1)


def child_main() -> None:
    atexit.register(gc.freeze)  # as `motekey` does, to end sooner
    link, counts = Connection(int(sys.argv[1])), SharedCounts(int(sys.argv[2]))
    service, home = link.recv()
    stopping, started = threading.Event(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    threading.Thread(target=_stop_with_gateway, args=(link, stopping), daemon=True).start()

    def report(message: object) -> None:
        started.set()
        with suppress(OSError):
            link.send(message)

    context = SideContext(home, stopping, counts.read, _TimedLog(), report)
    with log.to_standard_error():
        try:
            service.run(context)
        except Exception as error:
            # Another error's text might quote a secret.
            reason = str(error) if isinstance(error, MotekeyError) else type(error).__name__
            if started.is_set():
                context.log.warn("service-failed", service=service.name, reason=reason)
            else:
                own = isinstance(error, MotekeyError)
                report(error if own else GatewayError(f"{service.name} failed: {reason}"))
            if os.environ.get("MOTEKEY_DEBUG"):
                raise
            sys.exit(1)
