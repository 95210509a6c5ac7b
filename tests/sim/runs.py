"""Runs the simulator as a user does, and reads what it leaves."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

MOTEKEY = [sys.executable, "-m", "motekey"]
APPS = Path(__file__).parent / "apps"


@dataclass
class Run:
    out: Path
    status: int
    stdout: str
    stderr: str

    @property
    def report(self):
        assert (self.out / "report.json").exists(), self.stderr
        return json.loads((self.out / "report.json").read_text())

    def node(self, name):
        return next(node for node in self.report["nodes"] if node["name"] == name)

    def console(self, name):
        return (self.out / f"{name}.console.log").read_text()

    def assert_passed(self):
        assert (self.status, self.stderr) == (0, ""), self.stdout[-3000:] + self.stderr
        assert self.report["ok"] is True


def simulate(scenario, folder, *options):
    """`scenario` is a bundled name, or the contents of a file."""
    if isinstance(scenario, dict):
        path = folder / "plan.yaml"
        path.write_text(yaml.safe_dump({"version": 1, **scenario}))
        scenario = str(path)
    out = folder / "the results"
    command = [*MOTEKEY, "sim", "run", scenario, "--out", out, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return Run(out, done.returncode, done.stdout, done.stderr)


def tshark(capture, display_filter, *fields, configuration=None):
    """A row of `fields` for each matching frame. `configuration` holds oscore_contexts."""
    command = ["tshark", "-n", "-r", capture, "-Y", display_filter, "-T", "fields"]
    command += ["-o", "6lowpan.context0:fd00::/64", "-o", "udp.check_checksum:TRUE"]
    command += [option for field in fields for option in ("-e", field)]
    folder = configuration or capture.parent / "no configuration"
    environment = {**os.environ, "WIRESHARK_CONFIG_DIR": str(folder)}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    return [line.split("\t") for line in done.stdout.splitlines()]
