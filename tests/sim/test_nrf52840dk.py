"""The nRF52840 DK's radio driver, LEDs and buttons, and what its model will not let pass."""

import re

import pytest

from tests.sim.runs import APPS, simulate, tshark

pytestmark = pytest.mark.renode

# The frames of apps/dk_calls, by their numbers.
BROADCAST, LONGEST, WITHOUT_REQUEST = 0, 1, 2
DURING_A_HANDLER, WHILE_MASKED = 11, 13
UNREAD = list(range(15, 24))
# Button 2 bounces, and button 4 is pressed while 2 is held.
LEVELS = [(3.5, 12, 0), (3.502, 12, 1), (3.504, 12, 0), (3.7, 25, 0), (3.8, 12, 1), (3.9, 12, 0)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    places = {"answers": [0, 5], "calls": [10, 5], "blunders": [5, 0]}
    nodes = [
        {"name": name, "board": "nrf52840dk", "app": str(APPS / f"dk_{name}"), "at": at}
        for name, at in places.items()
    ]
    events = [{"at_s": 0.01, "do": "sensor", "name": "temperature", "value": 60}]
    events += [{"at_s": at, "do": "pin", "pin": f"P0.{n}", "level": to} for at, n, to in LEVELS]
    events = [event | {"node": "answers"} for event in events]
    scenario = {"version": 2, "duration_s": 4.2, "shadowing_db": 0}
    return simulate(scenario | {"nodes": nodes, "events": events}, tmp_path_factory.mktemp("dk"))


def shown(run, label):
    lines = re.findall(rf"\] {label}=(..)$", run.console("answers"), re.MULTILINE)
    return [int(value) for value in lines]


def test_it_keeps_the_data_frames_for_itself_that_it_has_room_for(run):
    assert "busy" not in run.console("calls")
    assert shown(run, "f") == [BROADCAST, LONGEST, WITHOUT_REQUEST, *range(10, 15), *UNREAD[:7]]


def test_an_ack_leaves_on_time_or_not_at_all(run):
    during = "frame.time_epoch > 1 && frame.time_epoch < 2.4"
    rows = tshark(run.out / "air.pcap", during, "frame.time_epoch", "frame.len", "wpan.seq_no")
    frames = [(round(float(at) * 1e6), int(length), int(number)) for at, length, number in rows]
    ends, delays = {}, {}
    for start, length, number in frames:
        if number in ends:
            delays[number] = start - ends[number]
        ends[number] = start + 32 * (6 + length)
    assert len(ends) == 24
    acknowledged = [LONGEST, 10, DURING_A_HANDLER, 12, 14, *UNREAD[:7]]
    assert WHILE_MASKED not in delays
    assert delays == dict.fromkeys(acknowledged, 192)


def test_the_signal_strength_is_true_in_the_heat(run):
    assert set(shown(run, "s")) == {70}  # 0 dBm, less 40.2 dB for a metre and 30 for the rest


def test_the_converter_is_on_and_the_crystal_runs_only_with_the_radio(run):
    assert (shown(run, "d"), shown(run, "x")) == ([1], [0, 1, 0])


def test_each_press_ends_a_wait_once_and_lights_its_led(run):
    assert shown(run, "b") == [2, 4, 2]
    assert shown(run, "l") == [0b0010, 0b1010, 0b1010]


def test_the_model_names_what_a_real_radio_would_not_work_with(run):
    radios = [failure for failure in run.report["failures"] if "the radio" in failure]
    assert all(failure.startswith("blunders: ") for failure in radios)
    for cause in ("crystal was not running", "MODE is 0x0", "CRCCNF is 0x0", "FREQUENCY is 2"):
        assert any(cause in failure for failure in radios), radios
