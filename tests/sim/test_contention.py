"""The physical medium against ns-3, in one experiment that both run."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.sim.runs import APPS, simulate

pytestmark = pytest.mark.renode

HERE = Path(__file__).parent
ROUNDS = 200
LIBRARIES = ("core", "network", "lr-wpan", "mobility", "propagation", "spectrum")
# By name: the senders, the window in microseconds, and whether a wall hides them from each other.
CROWDS = {
    "two": (2, 100_000, False),
    "ten": (10, 100_000, False),
    "thirty": (30, 100_000, False),
    "rivals": (2, 4000, False),
    "hidden": (2, 4000, True),
}


@pytest.fixture(scope="module")
def ns3(tmp_path_factory):
    program = tmp_path_factory.mktemp("ns3") / "contention"
    command = ["g++", "-std=c++17", HERE / "ns3" / "contention.cpp", "-o", program]
    subprocess.run([*command, *(f"-lns3-{name}" for name in LIBRARIES)], check=True)

    def shares(senders, window_us, hidden):
        arguments = [senders, window_us, 5 * ROUNDS, *["hidden"] * hidden]
        return [
            float(word) for word in subprocess.check_output([program, *map(str, arguments)]).split()
        ]

    return shares


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The crowds stand ten kilometres apart, so one run serves them all."""
    nodes, walls = [], []
    for index, (name, (senders, window_us, hidden)) in enumerate(CROWDS.items(), 1):
        x, app = 10_000 * index, "contends" if window_us == 100_000 else "contends_at_once"
        sender = {"name": name, "at": [x, 0], "count": senders, "ring": {"radius_m": 5}, "app": app}
        nodes += [sender, {"name": f"{name}.sink", "at": [x, 2 * hidden], "app": "acknowledges"}]
        walls += [{"from": [x, -1], "to": [x, 1], "loss_db": 100}] * hidden
    for node in nodes:
        node |= {"board": "cc2538", "app": str(APPS / node["app"])}
    scenario = {"version": 2, "duration_s": 61, "shadowing_db": 0, "nodes": nodes, "walls": walls}
    return simulate(scenario, tmp_path_factory.mktemp("contention"))


def shares(run, name):
    """As the ns-3 program prints them."""
    senders = [f"{name}-{number + 1}" for number in range(CROWDS[name][0])]
    consoles = "".join(map(run.console, senders))
    counts = [re.findall(rf"(?m)\] {label}=(\d+)$", consoles) for label in "ab"]
    assert list(map(len, counts)) == [len(senders)] * 2, run.stderr
    acknowledged, without_access = (sum(map(int, found)) for found in counts)
    offered, sent = len(senders) * ROUNDS, sum(run.node(one)["frames_sent"] for one in senders)
    return [acknowledged / offered, without_access / offered, 1 - acknowledged / sent]


@pytest.mark.parametrize("name", CROWDS)
def test_as_many_frames_get_through_and_find_no_clear_channel_as_in_ns3(run, ns3, name):
    ours, theirs = shares(run, name), ns3(*CROWDS[name])
    print(f"{name}: {ours}, and in ns-3 {theirs}")
    assert ours[:2] == pytest.approx(theirs[:2], abs=0.05)
    # In a crowd the simulators are further apart on unanswered transmissions; see simulator.md.
    assert ours[2] == pytest.approx(theirs[2], abs=0.1 if name == "thirty" else 0.05)


def test_the_experiment_tells_a_crowd_and_a_wall_from_their_absence(run):
    assert shares(run, "thirty")[0] < shares(run, "two")[0] - 0.3
    assert shares(run, "hidden")[2] > shares(run, "rivals")[2] + 0.2
