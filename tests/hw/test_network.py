"""Whole firmware in Renode, beside the Verilated unit."""

import pytest

from motekey_common.errors import UsageError
from motekey_fw.boards import board_named
from motekey_fw.firmware import build_firmware
from motekey_sim.scenario import reader
from tests.sim.runs import simulate


@pytest.mark.renode
def test_nodes_join_on_their_units_and_halt_without_them(tmp_path):
    def prebuilt(board):
        return str(build_firmware(board_named(board), "b283", out=tmp_path / board, ise="alu").elf)

    def standard(board):
        built = build_firmware(board_named(board), out=tmp_path / f"p256-{board}", ise="alu+sha")
        return {"board": board, "elf": str(built.elf)}

    avr_p256, nrf_p256 = standard("atmega1284p"), standard("nrf52840")
    avr, nrf = ({"board": board, "suite": "b283"} for board in ("atmega1284p", "nrf52840"))
    nodes = [
        {"name": "avr", **avr, "ise": "alu"},
        {"name": "nrf", **nrf, "ise": "serial"},
        {"name": "avr-absent", **avr, "elf": prebuilt("atmega1284p")},
        {"name": "avr-other", **avr, "elf": prebuilt("atmega1284p"), "ise": "flexible"},
        {"name": "avr-p256", **avr_p256, "ise": "alu", "sha": True},
        {"name": "nrf-p256", **nrf_p256, "ise": "alu", "sha": True, "method": 3},
        {"name": "avr-signs", **avr_p256, "ise": "alu", "sha": True, "method": 1},
        {"name": "nrf-absent", **nrf_p256},
        {"name": "avr-no-core", **avr_p256, "ise": "alu"},
    ]
    run = simulate({"duration_s": 3, "nodes": nodes}, tmp_path)
    for name, mode in {"avr": "alu", "nrf": "serial", "avr-p256": "alu", "nrf-p256": "alu"}.items():
        node = run.node(name)
        assert (node["ise"], node["established"], node["readings_stored"]) == (mode, True, 1)
        assert node["sha"] == (node["suite"] == "p256")
    assert run.node("avr-signs")["readings_stored"] == 1
    assert run.status == 1
    for name in ("avr-absent", "nrf-absent", "avr-other", "avr-no-core"):
        reason = "no-unit" if name.endswith("absent") else "wrong-unit"
        assert f"motekey: halted reason={reason}" in run.console(name)
        assert run.node(name)["frames_sent"] == 0
    assert "b283 on alu" in (run.out / "report.html").read_text().split("Handshake times")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [("ise: serial", "ise: .* binary curve"), ("sha: true", "sha: .* ISE mode")],
)
def test_a_scenario_names_the_line_of_a_unit_that_cannot_work(tmp_path, line, message):
    path = tmp_path / "plan.yaml"
    path.write_text(f"version: 1\nduration_s: 1\nnodes:\n- name: a\n  board: cc2538\n  {line}\n")
    with pytest.raises(UsageError, match=f"plan.yaml:6: {message}"):
        reader.load(path)
