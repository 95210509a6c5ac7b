"""A whole node on each CPU: where its keys come from, and that none outlives its use in RAM."""

import hmac
import struct
from types import SimpleNamespace

import pytest

from motekey_common.reference import edhoc
from motekey_fw.identity import BANK_BYTES
from motekey_meter.handshake import Handshake
from motekey_meter.responder import make_party
from motekey_meter.subject import Subject
from motekey_meter.workloads import Reference
from tests.support.hmac_states import midstates, padded_blocks

CURVE = Reference("p256")
PRIVATE_KEY = CURVE.encode(make_party(CURVE, "bench-node").secret)
SEED = ENTROPY = bytes(range(32))  # as the meter's node has them
K_3, PRK_OUT, PRK_EXPORTER = 3, 7, 10


def mac(key, *parts):
    return hmac.digest(key, b"".join(parts), "sha256")


def draw(key, index):
    return mac(key, b"\1", index.to_bytes(4), b"\1")


# The generator of docs/protocol.md. Draw 1 is for tokens and jitter.
AT_BOOT = mac(SEED, b"\0", ENTROPY)
NEXT_SEED = draw(AT_BOOT, 0)
AFTER_BOOT = mac(AT_BOOT, b"\0")
FOR_EPHEMERAL = mac(AFTER_BOOT, b"\0", ENTROPY)
EPHEMERAL = draw(FOR_EPHEMERAL, 2)
HEDGE = draw(mac(FOR_EPHEMERAL, b"\0"), 3)


def hedged_nonce(digest):
    """RFC 6979, sections 3.2 and 3.6."""
    key, value = bytes(32), b"\1" * 32
    for separator in (b"\0", b"\1"):
        key = mac(key, value, separator, PRIVATE_KEY, digest, HEDGE)
        value = mac(key, value)
    return mac(key, value)


def last_schedule(block):
    """SHA-256's last 16 schedule words, which can be run backwards to the block."""

    def sigma(word, first, second, shift):
        twice = word << 32 | word
        return twice >> first ^ twice >> second ^ word >> shift

    w = list(struct.unpack(">16I", block))
    while len(w) < 64:
        w.append((w[-16] + sigma(w[-15], 7, 18, 3) + w[-7] + sigma(w[-2], 17, 19, 10)) % 2**32)
    return struct.pack(">16I", *w[-16:])


def traces(secret):
    """Every four bytes of it, in either order, also as HMAC and SHA-256 hold a key."""
    blocks = padded_blocks(secret)
    forms = [secret, *(block[: len(secret)] for block in blocks), *map(last_schedule, blocks)]
    forms += midstates(secret)
    words = [form[at : at + 4] for form in forms for at in range(0, len(form), 4)]
    return words + [word[::-1] for word in words]


def found(secrets, ram):
    """Two traces, as one may be there by chance."""
    return [name for name, secret in secrets.items() if sum(w in ram for w in traces(secret)) > 1]


def ram_of(machine):
    """Without the banks, which stand for flash."""
    start, banks = machine.chip.ram.start, machine.image.symbols["banks"]
    ram = machine.core.read(start, len(machine.chip.ram))
    return ram[: banks - start] + ram[banks - start + 2 * BANK_BYTES :]


@pytest.fixture(
    scope="module",
    params=["cortex-m0plus", "cortex-m3", "cortex-m4", "avr", "msp430", "avr alu+sha"],
)
def run(request):
    target, _, unit = request.param.partition(" ")
    subject = Subject(target, "p256", ise=unit or None)
    machine = subject.node()
    seen = SimpleNamespace(derived={}, stacks=[])
    call, sections = machine.call, machine.image.sections
    stack = max(s.address + len(s.data) for s in sections if s.address in machine.chip.ram)
    kdf, agree, verifies = edhoc.kdf, Reference.agree, Reference.verifies

    def noting_call(*arguments, **options):
        result = call(*arguments, **options)
        seen.stacks.append(machine.core.read(stack, machine.chip.ram.stop - stack))
        return result

    def noting_kdf(prk, label, context, length):
        if not seen.derived:
            seen.prk_2e = prk
        seen.derived[label, length] = kdf(prk, label, context, length)
        return seen.derived[label, length]

    def noting_agree(self, secret, g_x):
        seen.g_x, seen.g_xy = g_x, agree(self, secret, g_x)
        return seen.g_xy

    def noting_verifies(self, secret, digest, signature):
        seen.digest, seen.signature = digest, signature
        return verifies(self, secret, digest, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine, "call", noting_call)
        patch.setattr(edhoc, "kdf", noting_kdf)
        patch.setattr(Reference, "agree", noting_agree)
        patch.setattr(Reference, "verifies", noting_verifies)
        handshake = Handshake(CURVE, subject.table_for)
        handshake.boot(machine)
        seen.after_boot = ram_of(machine)
        handshake.run(machine)
        seen.after_handshake = ram_of(machine)
    return seen


def test_the_ephemeral_key_and_the_nonce_take_both_seed_and_entropy(run):
    assert run.g_x == CURVE.point(int.from_bytes(EPHEMERAL))[:32]
    assert run.signature[:32] == CURVE.point(int.from_bytes(hedged_nonce(run.digest)))[:32]


def test_boot_leaves_only_the_generator(run):
    secrets = {"before": AT_BOOT, "next seed": NEXT_SEED, "private": PRIVATE_KEY, "now": AFTER_BOOT}
    assert found(secrets, run.after_boot) == ["now"]


def handshake_secrets(run):
    return {
        "next seed": NEXT_SEED,
        "generator at boot": AFTER_BOOT,
        "generator of the ephemeral key": FOR_EPHEMERAL,
        "ephemeral key": EPHEMERAL,
        "private key": PRIVATE_KEY,
        "nonce": hedged_nonce(run.digest),
        "G_XY": run.g_xy,
        "PRK_2e": run.prk_2e,
        "K_3": run.derived[K_3, 16],
        "PRK_out": run.derived[PRK_OUT, 32],
        "master secret": run.derived[0, 16],
        "PRK_exporter": run.derived[PRK_EXPORTER, 32],
    }


def test_a_handshake_leaves_only_the_session(run):
    assert found(handshake_secrets(run), run.after_handshake) == ["PRK_exporter"]


def test_no_call_leaves_a_secret_on_the_stack(run):
    assert found(handshake_secrets(run), b"".join(set(run.stacks))) == []
