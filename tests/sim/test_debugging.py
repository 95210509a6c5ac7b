"""What a firmware engineer gets: the place of a crash, and GDB."""

import re
import shlex
import subprocess

import pytest
import yaml

from motekey_fw.boards import BOARDS
from tests.sim.runs import APPS, MOTEKEY, Run, simulate

pytestmark = pytest.mark.renode


def test_a_crash_and_a_stall_name_their_cause_function_and_line(tmp_path):
    nodes = [
        {"name": f"{app}-{board}", "board": board, "app": str(APPS / app)}
        for app in ("calls_null", "stalls")
        for board in BOARDS
    ]
    run = simulate({"version": 2, "duration_s": 6, "nodes": nodes}, tmp_path)
    failures = "\n".join(run.report["failures"])
    for board in BOARDS:
        crash = r"the CPU crashed on a call through a null pointer.* read_sensor \(main.c:8\)"
        assert re.search(f"calls_null-{board}: {crash}", failures), failures
        assert re.search(
            rf"stalls-{board}: the watchdog reset the chip in main \(main.c:[78]\)", failures
        )


@pytest.mark.parametrize("board", ["cc2538", "nrf52840", "atmega1284p"])
def test_gdb_stops_at_a_breakpoint_and_reads_and_changes_a_variable(tmp_path, board):
    nodes = [{"name": "a", "board": board, "app": str(APPS / "counts"), "method": 3}]
    plan = {"version": 2, "duration_s": 7, "interval_s": 1, "nodes": nodes}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    command = [*MOTEKEY, "sim", "run", "plan.yaml", "--gdb", "a", "--gdb-port", "0", "--out", "out"]
    orders = ["break accumulate", "continue", "continue", "continue", "print amount", "print total"]
    orders += ["backtrace", "finish", "print total", "set var total = 1000", "delete", "detach"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as simulator:
        try:
            offer = next(line for line in simulator.stdout if line.startswith("Waiting for GDB"))
            gdb = [*shlex.split(offer.partition(": ")[2]), "-nx", "-batch"]
            said = subprocess.check_output(
                [*gdb, *(f"-ex={order}" for order in orders)], cwd=tmp_path, text=True
            )
            rest = simulator.communicate()[0]
        finally:
            simulator.kill()
    assert re.findall(r"(?m)^\$\d = (\d+)", said) == ["3", "3", "6"], said
    assert re.search(r"#1 .* main \(\) at .*main.c:17", said), said
    run = Run(tmp_path / "out", simulator.returncode, rest, "")
    assert run.node("a")["established"] and run.node("a")["last_reading"]["total"] >= 1000


def test_gdb_is_refused_for_a_node_that_it_cannot_serve(tmp_path):
    plan = {"duration_s": 1, "nodes": [{"name": "cellar", "board": "msp430f2618"}]}
    assert "did you mean cellar" in simulate(plan, tmp_path, "--gdb", "celar").stderr
    assert "Cortex-M and AVR" in simulate(plan, tmp_path, "--gdb", "cellar").stderr
