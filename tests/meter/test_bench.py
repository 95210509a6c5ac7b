import json
import re
from functools import cache

import pytest

from motekey_common.errors import MotekeyError
from motekey_cores.chips import CHIPS
from motekey_meter.bench import measure
from motekey_meter.build import build_with_library
from motekey_meter.handshake import Handshake
from motekey_meter.responder import Responder, make_party
from motekey_meter.subject import Subject
from motekey_meter.workloads import Reference
from tests.meter.command import motekey

CONTRACT = {
    *("field_mul", "field_sqr", "field_inv", "scalar_mult", "fixed_mult", "keygen", "ecdh"),
    *("sign", "verify", "verify_pinned", "decompress", "handshake_ecc", "handshake"),
}
M4 = Subject("cortex-m4", "p256")


@cache
def bench(target, *options):
    result = motekey("bench", "--target", target, "--curve", "p256", "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("target", CHIPS)
def test_every_figure_is_reported_and_no_slice_is_long(target):
    report = bench(target, "--profile")
    cycles = report["cycles"]
    assert (report["target"], report["curve"], report["ise"]) == (target, "p256", None)
    assert report["counted"] == ("modelled" if target.startswith("cortex") else "simulated")
    assert all(cycles[name] > 0 for name in CONTRACT)
    common = sum(cycles[name] for name in ("keygen", "decompress", "ecdh", "sign"))
    assert cycles["handshake_ecc"] == common + cycles["verify_pinned"]
    assert cycles["handshake_ecc_unpinned"] == common + cycles["verify"]
    assert cycles["handshake"] > cycles["handshake_ecc"]
    assert sum(entry["cycles"] for entry in report["profile"]["handshake"]) == cycles["handshake"]
    assert report["milliseconds"]["sign"] == pytest.approx(
        1000 * cycles["sign"] / report["clock_hz"], abs=1e-3
    )
    assert report["flash_bytes"] > report["table_bytes"] > 0
    assert report["ram_bytes"] > report["stack_bytes"] > 0
    assert report["longest_slice_ms"] <= 100


def test_the_host_has_times_and_no_cycles():
    report = bench("host")
    assert report["counted"] is report["flash_bytes"] is report["ram_bytes"] is None
    assert {report["cycles"][name] for name in CONTRACT} == {None}
    assert report["milliseconds"]["handshake"] > 0


def test_only_links_one_operation():
    whole, alone = bench("cortex-m4", "--profile"), bench("cortex-m4", "--only", "decompress")
    measured = {name: count for name, count in alone["cycles"].items() if count is not None}
    assert measured == {"decompress": whole["cycles"]["decompress"]}
    assert alone["flash_bytes"] < whole["flash_bytes"] / 2


def test_the_table_for_people():
    result = motekey("bench", "--target", "cortex-m4", "--only", "keygen", "--profile")
    assert "p256 on cortex-m4 at 64 MHz, modelled" in result.stdout
    assert f"{measure(M4, 'keygen').costs['keygen'].cycles:,}" in result.stdout
    assert "own cycles" in result.stdout and "  mk_" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "z80"], "cortex-m3"),
        (["--target", "avr", "--method", "2"], "unknown method 2"),
        (["--target", "avr", "--tables", "huge"], "small, default, large"),
        (["--target", "avr", "--tables", "large", "--curve", "b283"], "only p256"),
        (["--target", "avr", "--curve", "p999"], "p256"),
        (["--target", "avr", "--only", "dance"], "verify_pinned"),
        (["--target", "avr", "--build", "tiny"], "fast, small"),
        (["--target", "avr", "--ise", "digit4"], "binary curve"),
        (["--target", "host", "--profile"], "other than host"),
    ],
)
def test_wrong_usage_exits_2(options, message):
    result = motekey("bench", *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("command", ["bench", "vectors"])
def test_the_help_says_which_units_take_p256(command):
    words = " ".join(re.findall(r"[\w,.-]+", motekey(command, "--help").stdout))
    assert "Each takes the binary curves, and alu and alu-serial take p256 too." in words


FOREIGN = """
#include "pk/pk.h"
int bench_keygen(uint8_t *out, const uint8_t *in)
{
    mk_pk_job job;
    mk_pk_start_keygen(&job, in);
    while (mk_pk_step(&job, out) == MOTEKEY_AGAIN) {
    }
    return 0;
}
int bench_ecdh(void) { return 0; }
int bench_sign(void) { return 0; }
int bench_verify(void) { return 0; }
"""


@pytest.fixture(scope="module")
def foreign_elf(tmp_path_factory):
    source = tmp_path_factory.mktemp("foreign") / "foreign.c"
    source.write_text(FOREIGN)
    roots = [f"bench_{name}" for name in ("keygen", "ecdh", "sign", "verify")]
    return build_with_library("cortex-m4", "p256", roots, [source])


def test_any_elf_that_follows_the_convention_is_measured(foreign_elf):
    report = bench("cortex-m4", "--elf", foreign_elf, "--only", "keygen")
    ours = measure(M4, "keygen").costs["keygen"].cycles
    assert report["cycles"]["keygen"] == report["longest_slice_cycles"]
    assert report["cycles"]["keygen"] == pytest.approx(ours, rel=0.001)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ("ecdh", "wrong result"),
        ("sign", "wrong result"),
        ("verify", "accepted a forged signature"),
        ("decompress", "lacks bench_decompress"),
    ],
)
def test_a_shortcut_earns_no_figure(foreign_elf, operation, message):
    with pytest.raises(MotekeyError, match=message):
        measure(M4, operation, foreign_elf)


@pytest.mark.parametrize("length", [0, 3, 60, 5000])
def test_a_truncated_elf_is_explained(foreign_elf, tmp_path, length):
    path = tmp_path / "cut.elf"
    path.write_bytes(foreign_elf.read_bytes()[:length])
    with pytest.raises(MotekeyError, match="not a whole ELF file"):
        measure(M4, None, path)


def test_the_responder_checks_the_nodes_signature(monkeypatch):
    curve, program = Reference("p256"), M4.node()
    handshake = Handshake(curve, M4.table_for)

    def expecting_another_key(curve, gateway, node):
        other = type(node)(make_party(curve, "other").secret, node.kid, node.credential)
        return Responder(curve, gateway, other)

    monkeypatch.setattr("motekey_meter.handshake.Responder", expecting_another_key)
    handshake.boot(program)
    with pytest.raises(MotekeyError, match="lacks the node's signature"):
        handshake.run(program)
