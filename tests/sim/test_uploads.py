"""Real firmware uploads over a bad radio link."""

import hashlib
import re

import pytest

from motekey_fw.paths import NODE_FW
from tests.sim.runs import APPS, simulate

pytestmark = pytest.mark.renode

CAPTURE = bytes(n % 251 for n in range(65536))
EXAMPLE = str(NODE_FW / "apps" / "capture")
RESTART_AT_S = 10
PLAN = {
    "version": 2,
    "duration_s": 240,
    "interval_s": 60,
    "loss": 0.2,
    "nodes": [
        {"name": "large", "board": "nrf52840", "app": str(APPS / "uploads")},
        {"name": "small", "board": "atmega1284p", "app": EXAMPLE},
    ],
    "events": [{"at_s": RESTART_AT_S, "do": "restart-gateway", "for_s": 5}],
}


def test_64_kb_arrive_intact_under_loss_and_a_gateway_restart(tmp_path):
    run = simulate(PLAN, tmp_path)
    run.assert_passed()
    assert run.node("large")["uploads"] == [
        {"name": "capture", "bytes": 65536, "sha256": hashlib.sha256(CAPTURE).hexdigest()}
    ]
    [ended_at_s] = re.findall(r"([0-9.]+)\W+motekey: uploaded bytes=65536", run.console("large"))
    assert run.node("large")["joined_at_s"] < RESTART_AT_S < float(ended_at_s)
    first, second, *_ = run.node("small")["uploads"]
    assert (first["name"], second["name"], first["bytes"]) == ("stream-00", "stream-01", 512)
