"""Real firmware and a real gateway, on bad air and among impostors."""

import re

import pytest

from tests.sim.runs import simulate, tshark

pytestmark = pytest.mark.renode

NODE = {"name": "a", "board": "cc2538"}


def test_lossy_ends_established_with_each_reading_stored_once(tmp_path):
    run = simulate("lossy", tmp_path)
    run.assert_passed()
    for node in run.report["nodes"]:
        assert node["established"] and len(node["boots"]) == 2 and node["duplicates"] == 0
        assert node["readings_stored"] >= node["readings_acknowledged"] >= 20
    log = (run.out / "gateway.log").read_text()
    assert (log.count("listening on"), log.count(" stopped")) == (2, 1)


@pytest.mark.parametrize(
    ("scenario", "barred", "stored"),
    [
        ("wrong-key", ["impostor-0", "impostor-3", "stranger"], 0),
        ("revoked", ["stolen"], 3),
        ("false-gateway", ["misled-0", "misled-3"], 0),
    ],
)
def test_impostors_get_nowhere_beside_an_honest_node(tmp_path, scenario, barred, stored):
    run = simulate(scenario, tmp_path)
    run.assert_passed()
    assert run.node("honest")["established"] and run.node("honest")["readings_stored"] >= 3
    for name in barred:
        assert (run.node(name)["established"], run.node(name)["readings_stored"]) == (False, stored)
        assert "handshake-failed" in run.console(name)


def test_a_false_gateway_misleads_a_node_that_has_yet_to_make_its_key_and_address(tmp_path):
    plan = {
        "duration_s": 20,
        "nodes": [{"name": "a", "board": "msp430f2618", "key": "generated", "method": 3}],
        "events": [{"at_s": 0, "node": "a", "do": "false-gateway", "for_s": 6}],
        "expect": [{"console": "handshake-failed reason=auth", "joined_at_s": {"min": 6}}],
    }
    simulate(plan, tmp_path).assert_passed()


def test_replayed_frames_arrive_and_change_nothing(tmp_path):
    run = simulate("replay", tmp_path)
    run.assert_passed()
    assert [node["readings_stored"] for node in run.report["nodes"]] == [12, 5, 4]
    assert (run.out / "gateway.log").read_text().count(" established ") == 4
    # Nothing of that node's own gets through after 18 s, so these answer the copies.
    late = "frame.time_epoch > 18 && coap && wpan.dst64 == 02:00:00:00:00:01:00:02"
    codes = {code for (code,) in tshark(run.out / "air.pcap", late, "coap.code")}
    changed, bad_request, unauthorized = "68", "128", "129"
    assert codes == {changed, bad_request, unauthorized}


def test_corrupted_frames_reach_the_cryptography_and_are_refused(tmp_path):
    plan = {
        "duration_s": 60,
        "interval_s": 3,
        "nodes": [NODE],
        "faults": [{"do": "corrupt", "rate": 0.3, "from_s": 2}],
        "expect": [{"frames_corrupted": {"min": 3}, "gateway_log": "it does not decrypt"}],
    }
    simulate(plan, tmp_path).assert_passed()


def test_readings_wait_out_a_cut_link_and_a_false_expectation_exits_1(tmp_path):
    plan = {
        "duration_s": 39,
        "interval_s": 5,
        "nodes": [NODE],
        "events": [
            {"at_s": 2, "node": "a", "do": "cut-link"},
            {"at_s": 12, "node": "a", "do": "restore-link"},
        ],
        "expect": [{"readings_stored": 8, "retries": {"min": 5}, "battery_days": {"min": 1e6}}],
    }
    run = simulate(plan, tmp_path)
    assert (run.status, run.report["ok"]) == (1, False)
    assert "a: battery_days should be at least 1000000, but is" in run.stderr
    assert {one["check"]: one["ok"] for one in run.report["expectations"]} == {
        **dict.fromkeys(["established", "delivering", "stored_once", "silent"], True),
        **dict.fromkeys(["readings_dropped", "readings_rejected"], True),
        **{"readings_stored": True, "retries": True, "battery_days": False},
    }
    times = [float(at) for at in re.findall(r"\[ *(\S+)\] motekey: acknowledged", run.console("a"))]
    assert times[0] < 2 and times[1] > 12


def test_the_seed_decides_the_faults_and_the_option_replaces_the_files(tmp_path):
    def pattern(name, seed, *options):
        (tmp_path / name).mkdir()
        # With method 3 the node's timing does not depend on the run's keys.
        plan = {"duration_s": 12, "interval_s": 1, "loss": 0.3, "nodes": [NODE | {"method": 3}]}
        run = simulate(plan | {"seed": seed}, tmp_path / name, *options)
        rows = tshark(run.out / "air.pcap", "wpan", "wpan.frame_type", "wpan.seq_no")
        return run.report["seed"], rows

    first, again = pattern("first", 5), pattern("again", 6, "--seed", "5")
    assert first == again and len(first[1]) > 50
    assert pattern("other", 6)[1] != first[1]
