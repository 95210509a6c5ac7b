"""Whole handshakes on each CPU, with the other methods and the other table sizes."""

import hashlib
import itertools
import json
from dataclasses import replace
from functools import cache

import pytest

from motekey_cores.chips import CHIPS, TIMINGS
from motekey_meter.handshake import Handshake
from motekey_meter.leaks import find_leak
from motekey_meter.subject import Subject
from motekey_meter.workloads import Reference
from tests.meter.command import motekey
from tests.meter.test_node_secrets import ENTROPY, draw, mac

CURVE = Reference("p256")
BUILDS = pytest.mark.parametrize(("method", "tables"), [(1, "large"), (3, "small")])


@cache
def node_of(subject):
    return subject.node()


def calls_of(subject, table_for, secret=None, seed=bytes(32)):
    handshake = Handshake(CURVE, table_for, subject.method, secret)
    return [handshake.boot(node_of(subject), seed), *handshake.run(node_of(subject))]


def seeds_with_one_jitter():
    """The wait before message 1 is public, and the node divides it into seconds."""
    for seed in (hashlib.sha256(number.to_bytes(4)).digest() for number in itertools.count()):
        if draw(mac(mac(seed, b"\0", ENTROPY), b"\0"), 1)[-3] == 0x55:
            yield seed


@BUILDS
@pytest.mark.parametrize("target", CHIPS)
def test_a_handshake_takes_one_path_in_short_slices(target, method, tables):
    """Neither method verifies a signature, so all from boot to the acknowledgement is traced."""
    subject = Subject(target, "p256", method=method, tables=tables)
    secrets = list(zip([CURVE.n // 3, 1, CURVE.n - 2], seeds_with_one_jitter(), strict=False))

    def run(secret):
        calls = calls_of(subject, subject.table_for, *secret)
        assert max(call.cycles for call in calls) <= 100 * TIMINGS[target].cycles_per_ms
        return calls

    assert find_leak(node_of(subject), run, secrets) is None


def test_the_trace_of_a_handshake_shows_a_verification():
    subject = Subject("cortex-m4", "p256")

    def run(seed):
        handshake, node = Handshake(CURVE, subject.table_for), node_of(subject)
        return [handshake.boot(node, seed), *handshake.run(node)]

    assert find_leak(node_of(subject), run, [bytes(32), b"\xff" * 32]) is not None


@BUILDS
def test_every_build_uses_a_pinned_table_of_every_size(method, tables):
    subject = Subject("cortex-m4", "p256", method=method, tables=tables)

    def cycles(table_for):
        return sum(call.cycles for call in calls_of(subject, table_for)[1:])

    unpinned = cycles(lambda _: b"")
    for size in ("small", "default", "large"):
        assert cycles(replace(subject, tables=size).table_for) < 0.9 * unpinned, size


def test_bench_measures_the_method_and_the_tables_that_it_is_given():
    def bench(*options):
        result = motekey("bench", "--target", "cortex-m4", "--only=handshake", "--json", *options)
        return json.loads(result.stdout)

    large = bench("--method", 1, "--tables", "large", "--profile")
    small = bench("--method", 3, "--tables", "small", "--profile")
    assert (large["method"], large["tables"], large["table_bytes"]) == (1, "large", 8200)
    assert (small["method"], small["tables"], small["table_bytes"]) == (3, "small", 1032)
    assert large["flash_bytes"] > small["flash_bytes"] + 32768
    ran = [{entry["name"] for entry in it["profile"]["handshake"]} for it in (large, small)]
    assert ["finish_signature" in names for names in ran] == [True, False]
    assert ["mk_stage_kept_comb" in names for names in ran] == [False, True]
