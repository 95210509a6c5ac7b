"""Real firmware loses readings in each way that it can, and the run accounts for every one."""

import pytest

from tests.sim.runs import APPS, simulate

pytestmark = pytest.mark.renode

FATES = ("stored", "waiting", "dropped", "wiped", "rejected")
DEAF = {"do": "drop", "direction": "received", "frames": "data"}
# The sensor's queue holds nine readings. Each node takes one at 0, 5, 10 s and so on.
PLAN = {
    "duration_s": 158,
    "interval_s": 5,
    "nodes": [
        *({"name": name, "board": "cc2538"} for name in ("dead", "outage", "deaf", "wiped")),
        {"name": "retries", "board": "cc2538", "app": str(APPS / "retries")},
        {"name": "data", "board": "cc2538", "app": str(APPS / "posts_data")},
    ],
    "events": [
        {"at_s": 18, "node": "dead", "do": "cut-link"},
        {"at_s": 3, "node": "outage", "do": "cut-link", "for_s": 60},
        {"at_s": 22, "node": "wiped", "do": "reboot"},
    ],
    "faults": [
        DEAF | {"node": "deaf", "from_s": 138},
        DEAF | {"node": "wiped", "from_s": 8, "until_s": 22},
        DEAF | {"node": "data", "from_s": 3, "until_s": 103},
    ],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return simulate(PLAN, tmp_path_factory.mktemp("run"))


def fates(node):
    return {fate: node[f"readings_{fate}"] for fate in FATES if node[f"readings_{fate}"]}


def failures(run, name):
    return [text for text in run.report["failures"] if text.startswith(f"{name}: ")]


def test_the_counts_add_up_to_what_each_application_took(run):
    taken = {node["name"]: node["readings_taken"] for node in run.report["nodes"]}
    assert taken == {"dead": 32, "outage": 32, "deaf": 32, "wiped": 33, "retries": 60, "data": 32}
    assert taken == {node["name"]: sum(fates(node).values()) for node in run.report["nodes"]}


def test_a_dead_link_fails_the_run_and_says_what_was_lost(run):
    assert run.status == 1 and "Passed" not in run.stdout
    assert fates(run.node("dead")) == {"stored": 4, "waiting": 9, "dropped": 19}
    silent, lost = failures(run, "dead")
    assert silent.startswith("dead: went silent: nothing was acknowledged in the last 138 s")
    assert lost == (
        "dead: lost 19 readings, dropped for want of room (32 taken, 4 stored, 9 waiting) "
        "[link cut since 18 s]"
    )
    assert lost in run.stderr
    row = next(line for line in run.stdout.splitlines() if line.startswith("dead  "))
    assert row.split()[-6:] == ["32", "4", "9", "19", "0", "silent"]


def test_an_outage_that_ended_still_fails_for_what_it_cost(run):
    node = run.node("outage")
    assert node["state"] == "delivering" and fates(node).keys() == {"stored", "dropped"}
    (lost,) = failures(run, "outage")
    assert f"lost {node['readings_dropped']} readings" in lost
    assert lost.endswith("[link cut from 3 to 63 s]")


def test_a_reading_whose_acknowledgement_was_lost_is_stored_and_not_waiting(run):
    node = run.node("deaf")
    assert node["readings_acknowledged"] == 28 and fates(node) == {"stored": 29, "waiting": 3}
    assert (node["state"], failures(run, "deaf")) == ("stalled", [])
    (warning,) = (text for text in run.report["warnings"] if text.startswith("deaf"))
    assert warning.startswith("deaf: nothing was acknowledged in the last 18 s")
    assert f"Warning: {warning}" in run.stdout


def test_what_a_reboot_wiped_is_shown_and_does_not_fail_the_run(run):
    # Of the readings of 10, 15 and 20 s, the first had reached the gateway.
    assert fates(run.node("wiped")) == {"stored": 31, "wiped": 2}
    assert failures(run, "wiped") == [] and "2 wiped by a reboot" in run.stdout


def test_a_reading_that_was_offered_again_is_not_dropped(run):
    assert "queue-full" in run.console("retries")
    assert (fates(run.node("retries")), failures(run, "retries")) == ({"stored": 60}, [])


def test_an_application_that_has_stopped_measuring_gets_a_warning(run):
    (warning,) = (text for text in run.report["warnings"] if "took no reading" in text)
    assert warning.startswith("retries took no reading in the last 15")


def test_a_post_to_data_that_was_stored_twice_counts_once(run):
    node = run.node("data")
    assert node["duplicates"] >= 1 and fates(node) == {"stored": 32}


def test_battery_life_comes_from_all_the_energy_that_was_spent_after_the_first_join(run):
    for name in ("dead", "outage", "deaf", "wiped"):
        energy = run.node(name)["energy_estimate"]
        after_join_mj = energy["total_mj"] - energy["handshake_mj"]
        implied_ua = 1000 * after_join_mj / 3 / PLAN["duration_s"]
        assert energy["average_ua"] == pytest.approx(implied_ua, rel=0.05)
        assert energy["battery_days"] == pytest.approx(2400e3 / implied_ua / 24, rel=0.05)
