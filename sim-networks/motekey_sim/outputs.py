"""The files that a run leaves in its output folder."""

import json
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from motekey.fleet import readings
from motekey.home import Home
from motekey_sim.errors import SimulatorError
from motekey_sim.history import History


class Outputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.report_json, self.report_html = folder / "report.json", folder / "report.html"
        self.capture, self.keylog = folder / "air.pcap", folder / "oscore_contexts"
        self.gateway_log, self.renode_log = folder / "gateway.log", folder / "renode.log"
        self.tunslip_log = folder / "tunslip6.log"
        self.false_gateway_log = folder / "false-gateway.log"
        self.readings, self.collected = folder / "readings.jsonl", folder / "collected.csv"
        self.consoles = folder / "consoles.log"

    def prepare(self, own_gateway: bool = True) -> None:
        """Removes an earlier run's files, so that none is taken for this run's, and no others."""
        own = [self.report_json, self.report_html, self.capture, self.renode_log, self.tunslip_log]
        own += [self.false_gateway_log, self.readings, self.collected, self.consoles]
        if own_gateway:  # the user's may be writing to files of these names
            own += [self.keylog, self.gateway_log]
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in [*own, *self.folder.glob("*.console.log")]:
                path.unlink(missing_ok=True)
            if own_gateway or not os.path.lexists(self.keylog):
                os.close(os.open(self.keylog, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except OSError as error:
            raise SimulatorError(
                f"cannot write to {self.folder}: {error.strerror}. Name another folder with --out."
            ) from error

    def write_readings(self, home: Home, virtual_s: Callable[[datetime], float]) -> None:
        with home.open() as store, self.readings.open("w", encoding="utf-8") as file:
            for reading in readings.listed(store):
                virtual = {
                    "measured_at_s": virtual_s(reading.measured_at),
                    "received_at_s": virtual_s(reading.received_at),
                }
                print(json.dumps(readings.identified_record(reading) | virtual), file=file)

    def write_consoles(self, histories: Iterable[History]) -> None:
        for history in histories:
            text = "".join(f"[{at_s:10.6f}] {line}\n" for at_s, line in history.console)
            (self.folder / f"{history.node.name}.console.log").write_text(text, encoding="utf-8")
