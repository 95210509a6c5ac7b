"""The SHA-256 core, on each kind of unit and each width of bus."""

import hashlib
import random
import struct

import pytest

from motekey_cores.ise.model import SHA256_CYCLES, SHA256_INITIAL, Opcode, sha256_compress
from motekey_fw import ise
from tests.hw.bench import DATA, HAS_SHA, KIND, STATUS, Bench

BUILDS = [
    ("alu+sha", "p256", "avr"),
    ("alu+sha", "p256", "cortex-m4"),
    ("alu+sha", "b283", "avr"),
    ("flexible+sha", "b163", "msp430"),
]


@pytest.fixture(params=BUILDS, ids="-".join)
def bench(request):
    return Bench(ise.unit_for(*request.param))


def words_in(bench, state, block):
    def words(data):
        size = bench.word_bytes
        return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]

    return words(struct.pack("<8I", *state))[::-1] + words(block)


def send(bench, words):
    bench.command(Opcode.HASH)
    for word in words:
        bench.rtl.write(DATA, word)


def receive(bench):
    size = bench.word_bytes
    data = b"".join(bench.rtl.read(DATA).to_bytes(size) for _ in range(32 // size))
    return struct.unpack(">8I", data)[::-1]


def compress(bench, state, block):
    send(bench, words_in(bench, state, block))
    assert bench.wait() == SHA256_CYCLES
    return receive(bench)


def test_the_model_and_the_core_agree_with_hashlib(bench):
    message = bytes(range(119))
    padded = message + b"\x80" + (8 * len(message)).to_bytes(8)
    expected = struct.unpack(">8I", hashlib.sha256(message).digest())
    assert sha256_compress(sha256_compress(SHA256_INITIAL, padded[:64]), padded[64:]) == expected
    assert compress(bench, compress(bench, SHA256_INITIAL, padded[:64]), padded[64:]) == expected


def test_any_chaining_value_and_block_take_the_same_time(bench):
    rng = random.Random(4)
    for data in (bytes(96), b"\xff" * 96, *(rng.randbytes(96) for _ in range(30))):
        state, block = struct.unpack("8I", data[:32]), data[32:]
        assert compress(bench, state, block) == sha256_compress(state, block)


def test_accesses_out_of_turn_are_ignored(bench):
    block = bytes(range(64))
    first, *others = words_in(bench, SHA256_INITIAL, block)
    send(bench, [first])
    for word in others:
        assert bench.rtl.read(DATA) == 0
        bench.rtl.write(DATA, word)
    assert bench.rtl.read(DATA) == 0
    for _ in range(SHA256_CYCLES + 5):
        bench.rtl.write(DATA, 0x5A)
    assert receive(bench) == sha256_compress(SHA256_INITIAL, block)


@pytest.mark.parametrize("ending", ["read", "wipe", "reset"])
@pytest.mark.parametrize("waits", [0, 30, SHA256_CYCLES])
def test_no_flip_flop_keeps_anything_of_a_block(bench, ending, waits):
    def state_after(secret):
        send(bench, words_in(bench, struct.unpack("8I", secret[:32]), secret))
        for _ in range(waits):
            bench.rtl.read(STATUS)
        assert bench.rtl.read(KIND) == bench.unit.kind
        midway = bench.rtl.snapshot()
        if ending == "read":
            bench.wait()
            receive(bench)
        elif ending == "wipe":
            bench.command(Opcode.WIPE)
        else:
            bench.rtl.reset()
        bench.wait()
        bench.rtl.write(7, 0)  # the bus itself still has the last word
        return midway, bench.rtl.snapshot()

    state_after(bytes(64))
    one, other = (state_after(random.Random(seed).randbytes(64)) for seed in (1, 2))
    assert one[0] != other[0]
    assert one[1] == other[1]


@pytest.mark.parametrize("build", BUILDS[:3], ids="-".join)
def test_hashing_leaves_an_alu_as_it_was(build):
    bench = Bench(ise.unit_for(*build))
    bench.put(9, 12345)
    bench.shift_in(678)
    compress(bench, SHA256_INITIAL, b"\xff" * 64)
    assert (bench.shift_out(), bench.get(9)) == (678, 12345)


def test_the_status_tells_whether_the_core_is_there():
    for mode, expected in (("alu+sha", HAS_SHA), ("alu", 0)):
        assert Bench(ise.unit_for(mode, "b283", "avr")).rtl.read(STATUS) & HAS_SHA == expected
