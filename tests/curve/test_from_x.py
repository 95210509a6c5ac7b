"""ECDH that is given only x, and the comb that it can keep for a second secret."""

import itertools

import pytest

from motekey_fw.curves import curve_named
from motekey_fw.curves.comb import Comb, Shape
from motekey_fw.generate.constants import run_chain
from tests.curve.test_exceptional import doubling_scalars


def xs_off_the_curve(node):
    return itertools.islice((x for x in itertools.count() if node.decompress(x, 0) == "POINT"), 3)


def check_ecdh_x(node):
    curve = node.curve
    peer = curve.multiply(77, curve.generator)
    for secret in (1, curve.n // 3):
        assert node.ecdh_x(secret, peer[0]) == curve.multiply(secret, peer)[0]
    for x in [*xs_off_the_curve(node), 256**curve.element_bytes - 1]:
        assert node.ecdh_x(5, x) == "POINT"
    assert node.ecdh_x(0, peer[0]) == "ARGUMENT"


def test_x_alone_gives_the_shared_secret_or_is_refused(every_node):
    check_ecdh_x(every_node)


def test_the_same_on_binary_curves(binary_node):
    check_ecdh_x(binary_node)


def test_an_x_of_zero_and_small_ones(host_p256):
    curve = host_p256.curve
    for x in range(12):
        point = host_p256.decompress(x, 0)
        expected = point if point == "POINT" else curve.multiply(9, point)[0]
        assert host_p256.ecdh_x(9, x) == host_p256.ecdh_keeping(9, x) == expected
        if point != "POINT":
            assert host_p256.ecdh_kept(9) == expected


def test_no_scalar_is_exceptional_in_a_kept_comb():
    comb = Comb(curve_named("p256"), Shape(4, 1))
    assert comb.guarded() == 1
    assert doubling_scalars(comb) == []


def test_a_kept_comb_serves_extreme_scalars(host):
    curve, n = host.curve, host.curve.n
    peer = curve.multiply(77, curve.generator)
    secrets = [1, 2, 3, n - 1, n - 2, n // 2, 1 << 255, 1 << 192, (1 << 64) - 1]
    for first, second in zip(secrets, reversed(secrets), strict=True):
        assert host.ecdh_keeping(first, peer[0]) == curve.multiply(first, peer)[0]
        assert host.ecdh_kept(second) == curve.multiply(second, peer)[0]


def test_a_comb_that_was_not_kept_gives_no_result(host):
    assert host.ecdh_keeping(0, host.curve.generator[0]) == "ARGUMENT"
    assert host.ecdh_kept(5) == "POINT"


@pytest.mark.parametrize("tail", ["", "1", "0" * 70 + "1", "0110111" * 9, "1" * 95 + "0" * 33])
def test_a_chain_of_runs_reaches_its_exponent(tail):
    exponent, reached = int("1" * 32 + tail, 2), 1
    for squarings, i in run_chain(exponent):
        assert squarings <= 32
        reached = (reached << squarings) + ((1 << (1 << i)) - 1 if i < 6 else 0)
    assert reached == exponent
