"""The servers under load: each a process of its own, whose CPU time and memory Linux counts."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from motekey.errors import GatewayError
from motekey.fleet import credentials, enrolment, keys
from motekey.fleet.credentials import Credential, KeyPair
from motekey.fleet.suites import P256, STATIC_DH
from motekey.home import Home
from motekey.load import cpu
from motekey.load.client import Handshake
from motekey.load.database import Database
from motekey.load.link import HOST, Link
from motekey.settings import Settings

AIOCOAP_SESSIONS = 48

_LISTENING = re.compile(rf"listening on {re.escape(HOST)}:(\d+)\n")


class Server:
    def __init__(self, stack: ExitStack, log: Path, arguments: Sequence[str]) -> None:
        self._stack, self._log = stack, log
        # The user's own settings must not lead it to a real site.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MOTEKEY_")}
        with log.open("w") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                text=True,
                bufsize=1,
            )
        stack.enter_context(self._process)
        stack.callback(self._process.kill)
        self._port = 0
        self._links: dict[int, Link] = {}

    def _await_port(self) -> None:
        assert self._process.stdout
        if not (listening := _LISTENING.fullmatch(self._process.stdout.readline())):
            last_words = "".join(self._log.read_text(errors="replace").splitlines()[-1:])
            raise GatewayError(f"a server for the benchmark did not start: {last_words}")
        self._port = int(listening[1])

    def link(self, window: int) -> Link:
        if window not in self._links:
            self._links[window] = self._stack.enter_context(closing(Link(self._port, window)))
        return self._links[window]

    def cpu_s(self) -> float:
        return cpu.of_process(self._process.pid)

    def peak_memory_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def _key_pairs(names: Sequence[str]) -> list[KeyPair]:
    return [credentials.generate(P256, name) for name in names]


class Gateway(Server):
    """`motekey gateway run` on a new site."""

    def __init__(self, stack: ExitStack, folder: Path, database: Database | None = None) -> None:
        self.database = database
        home = Home(folder)
        home.create(Settings(database=database.url if database else None))
        self.store = stack.enter_context(home.open())
        arguments = ["motekey", "--home", str(folder), "gateway", "run", "--listen", f"{HOST}:0"]
        super().__init__(stack, folder / "log", arguments)
        self._await_port()
        self._enrolled = 0

    def cpu_s(self) -> float:
        return super().cpu_s() + (self.database.cpu_s() if self.database else 0)

    def admit(self, count: int, method: int) -> list[Handshake]:
        names = [f"device {self._enrolled + number}" for number in range(count)]
        self._enrolled += count
        pairs = _key_pairs(names)
        new = [
            enrolment.NewDevice(n, p.credential, method) for n, p in zip(names, pairs, strict=True)
        ]
        with self.store.write() as connection:
            enrolment.insert_many(connection, new)
        own = keys.current(self.store, P256, method)
        return [Handshake(pair, own, method) for pair in pairs]


class Aiocoap(Server):
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        super().__init__(stack, folder / "aiocoap.log", ["motekey.load.aiocoap_server"])
        self._own = credentials.generate(P256, "gateway", credentials.GATEWAY_KID_BYTES)

    def admit(self) -> list[Handshake]:
        """As many as it can hold, in place of the last."""
        pairs = _key_pairs([f"device {number}" for number in range(AIOCOAP_SESSIONS)])
        known: list[Credential] = [pair.credential for pair in (self._own, *pairs)]
        words = [self._own.private_key, *(credential.encoded for credential in known)]
        print(*(word.hex() for word in words), file=self._process.stdin, flush=True)
        self._await_port()
        return [Handshake(pair, self._own.credential, STATIC_DH) for pair in pairs]
