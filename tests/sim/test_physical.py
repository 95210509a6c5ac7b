"""The physical medium in Renode: airtime, collisions, walls, latency and repeatability."""

from itertools import pairwise

import pytest

from motekey_meter.bench import measure
from motekey_meter.subject import Subject
from tests.sim.runs import simulate, tshark

pytestmark = pytest.mark.renode

CROWD = {
    "version": 2,
    "duration_s": 25,
    "loss": 0.05,
    "nodes": [
        {"name": "a", "board": "cc2538", "count": 6, "ring": {"radius_m": 45}},
        {"name": "b", "board": "nrf52840", "count": 2, "ring": {"radius_m": 10}, "method": 3},
        {"name": "c", "board": "msp430f2618", "at": [0, 20]},
        {"name": "d", "board": "nrf52840dk", "count": 2, "ring": {"radius_m": 25}},
    ],
    "expect": [{"established": True}],
}


def captured(run):
    return tshark(
        run.out / "air.pcap", "wpan", "frame.time_epoch", "frame.len", "wpan.seq_no", "wpan.src64"
    )


def frames(rows):
    """Each frame's start and end in microseconds, its sequence number, and whether it is an ACK."""
    starts = [(round(float(at) * 1e6), int(length), int(number)) for at, length, number, _ in rows]
    return [(at, at + 32 * (6 + length), number, length == 5) for at, length, number in starts]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return simulate(CROWD, tmp_path_factory.mktemp("crowd"))


@pytest.fixture(scope="module")
def rows(crowd):
    return captured(crowd)


def test_a_crowd_collides_backs_off_and_joins(crowd, rows):
    crowd.assert_passed()
    radios = [node["radio"] for node in crowd.report["nodes"]]
    assert sum(radio["collisions"] for radio in radios) > 0
    assert sum(radio["channel_busy"] for radio in radios) > 0
    assert crowd.report["medium"] == "physical" and "joined last" in crowd.report["last_join"]
    airtime_s = sum(end - start for start, end, _, _ in frames(rows)) / 1e6
    assert sum(crowd.report["channel_use"]) * 25 / 200 == pytest.approx(airtime_s, rel=0.01)


def test_an_ack_follows_a_turnaround_after_its_frame_and_accepted_frames_never_overlap(crowd, rows):
    on_air = frames(rows)
    assert on_air == sorted(on_air, key=lambda frame: frame[0])
    acks = {(start, number) for start, _, number, is_ack in on_air if is_ack}
    assert acks <= {(end + 192, number) for _, end, number, is_ack in on_air if not is_ack}
    to_router = tshark(
        crowd.out / "air.pcap", "wpan.dst64 == 02:00:00:00:00:00:00:01", "frame.number"
    )
    offered = [on_air[int(number) - 1] for [number] in to_router]
    accepted = [frame for frame in offered if (frame[1] + 192, frame[2]) in acks]
    assert len(accepted) > 40 and any(one[1] > other[0] for one, other in pairwise(offered))
    assert all(one[1] < other[0] for one, other in pairwise(accepted))


def test_a_seed_repeats_every_frame_and_loss_and_another_does_not(crowd, rows, tmp_path):
    other = simulate(CROWD | {"duration_s": 2}, tmp_path, "--seed", "2")
    assert frames(captured(other))[:40] != frames(rows)[:40]

    again = simulate(CROWD, tmp_path)  # over the other's files
    again.assert_passed()
    assert captured(again) == rows
    assert [n["radio"] for n in again.report["nodes"]] == [
        n["radio"] for n in crowd.report["nodes"]
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scenario = {
        "version": 2,
        "duration_s": 32,
        "shadowing_db": 0,
        "gateway_latency_ms": 200,
        "walls": [{"from": [-5, -5], "to": [-5, 5], "loss_db": 40}],
        "nodes": [
            {"name": "cortex-m3", "board": "cc2538", "at": [10, 0]},
            {"name": "cortex-m4", "board": "nrf52840", "at": [0, 10]},
            {"name": "walled", "board": "cc2538", "at": [-10, 0]},
        ],
    }
    return simulate(scenario, tmp_path_factory.mktemp("site"))


def test_a_wall_cuts_a_node_off_and_the_run_says_so(site):
    margins = [node["radio"]["margin_db"] for node in site.report["nodes"]]
    assert margins == [26.8, 26.8, -13.2]
    assert site.status == 1 and [f.split(":")[0] for f in site.report["failures"]] == ["walled"]
    assert "out of range: its link to the router has a margin of -13.2 dB" in site.stderr


def test_a_node_listens_through_its_handshakes_round_trips_and_dozes_through_later_ones(site):
    node = site.node("cortex-m3")
    assert node["readings_stored"] == 4
    assert 2 * 200 < node["radio"]["on_ms"] < 3 * 200


@pytest.mark.parametrize(("number", "megahertz"), [(1, 32), (2, 64)])
def test_a_cortex_m_computes_for_as_long_as_the_meter_says(site, number, megahertz):
    """The driver also spins while it sends, and while its receiver starts and turns around."""
    node = site.report["nodes"][number - 1]
    own = (
        f"wpan.src64 == 02:00:00:00:00:01:00:0{number} && frame.time_epoch < {node['joined_at_s']}"
    )
    lengths = tshark(site.out / "air.pcap", own, "frame.len")
    sending_us = sum(320 + 192 + 32 * (6 + int(length)) for [length] in lengths)
    sending_us += 2 * (192 + 32 * 11)  # the ACK of each answer, before the radio goes off
    metered = measure(Subject(node["name"], "p256"), "handshake", None).costs["handshake"].cycles
    computed = node["handshake_cycles"] - sending_us * megahertz
    print(f"{node['name']}: {computed / metered:.3f} of the meter's cycles")
    assert computed == pytest.approx(metered, rel=0.1)
