"""A gateway for one run: a throw-away site, served by the real `motekey gateway run`."""

import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from motekey.home import Home
from motekey.settings import Settings
from motekey_cores.children import child, last_words
from motekey_fw import tools
from motekey_sim.errors import SimulatorError
from motekey_sim.scenario.model import Scenario

_LISTENING = re.compile(rb"listening on \S+:(\d+)\s")


def _seeded(seed: str) -> list[str]:
    return ["-m", "motekey_sim.site.seeded", seed]


def _environment() -> dict[str, str]:
    """The user's own settings must not lead this gateway to a real site."""
    return {name: value for name, value in os.environ.items() if not name.startswith("MOTEKEY_")}


def found(home: Home, scenario: Scenario) -> None:
    """Makes the site. On the physical medium, the gateway's keys follow from the seed."""
    if not scenario.is_physical:
        home.create(Settings(interval_s=scenario.interval_s))
        return
    kinds = sorted({f"{node.suite}:{node.method}" for node in scenario.nodes})
    arguments = ["found", str(home.path), str(scenario.interval_s), *kinds]
    command = [sys.executable, "-P", *_seeded(str(scenario.seed)), *arguments]
    tools.run(command, "making the gateway's keys")


class Gateway(ExitStack):
    def __init__(
        self,
        home: Path,
        log: Path,
        keylog: Path,
        patience_s: float,
        enter: Sequence[str] = (),
        seed: int | None = None,
        clock: Path | None = None,
    ) -> None:
        """`enter` leads into a network namespace. With a `seed` its random numbers repeat.

        `clock` is the file of a `VirtualClock`.
        """
        super().__init__()
        self._clock = clock
        self._enter, self._seed, self._starts = enter, seed, 0
        self._home, self._log, self._patience_s = home, log, patience_s
        self._command: list[str | Path] = ["--home", home]
        # The scenario chose its suites, and this site protects nothing.
        self._command += ["gateway", "run", "--allow-weak", "--keylog", keylog.absolute()]
        # Its clock is the wall's, on which an AVR in a large crowd takes many minutes to answer.
        self._command += ["--handshake-timeout", "1d"]
        # And on which a day of virtual time may pass in minutes.
        self._command += ["--quota-readings", str(10**12), "--quota-bytes", str(10**12)]

    def start(self, host: str, port: int = 0) -> int:
        """Returns the port that it listens on."""
        log = self._log
        earlier = log.stat().st_size if log.exists() else 0
        self._starts += 1
        program = (
            ["-m", "motekey"] if self._seed is None else _seeded(f"{self._seed} {self._starts}")
        )
        if self._clock:
            program = ["-m", "motekey_sim.site.virtual_time", str(self._clock), *program[1:]]
        command = [
            *self._enter,
            sys.executable,
            *program,
            *self._command,
            "--listen",
            f"{host}:{port}",
        ]
        self._process = self.enter_context(
            child(command, log=log, cwd=self._home, environment=_environment(), grace_s=5)
        )
        deadline = time.monotonic() + self._patience_s
        while not (listening := _LISTENING.search(log.read_bytes(), earlier)):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise SimulatorError(f"the gateway did not start: {last_words(log)} (see {log})")
            time.sleep(0.05)
        self._address = host, int(listening[1])
        return self._address[1]

    def restart(self) -> None:
        """As after a crash: the old process gets no chance to save anything."""
        self._process.kill()
        self._process.wait()
        self.close()
        self.start(*self._address)
