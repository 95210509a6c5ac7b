"""The cycle model, on sequences whose cost follows from the table in docs/benchmarking.md."""

from functools import cache

import pytest

from motekey_common.errors import MotekeyError
from motekey_meter.build import build_program
from motekey_meter.machine import Machine

RETURN = 3
# Each sequence, with its cycles on the M3 and the M4. r0 is a buffer, and r1 is 1.
SEQUENCES = {
    "adds r2, r1, r1; eor r2, r1, r1, lsl #3; muls r2, r1; movw r2, #999": (4, 4),
    "ldr r2, [r0]": (2, 2),
    "ldr r2, [r0]; ldrb r3, [r0, r1]; ldrsh.w r12, [r0, #2]": (4, 4),
    "ldr r2, [r0]; nop; ldr r3, [sp]": (5, 5),
    "str r1, [r0]; strb r1, [r0, r1]; strh.w r1, [r0, #2]": (3, 3),
    "ldrd r2, r3, [r0]; strd r2, r3, [r0, #8]": (6, 6),
    "ldm r0!, {r1-r3}; stmdb r0, {r1-r3}": (8, 8),
    "push {r4-r11}; pop {r4-r11}": (18, 18),
    "mla r2, r1, r1, r1; mul r12, r1, r1": (3, 2),
    "umull r2, r3, r1, r1; smull r2, r3, r1, r1": (10, 2),
    "umlal r2, r3, r1, r1; smlal r2, r3, r1, r1": (14, 2),
    "udiv r2, r1, r1": (12, 12),
    "cmp r1, #1; beq 1f; nop; 1:": (4, 4),
    "cmp r1, #1; bne.w 1f; nop; 1:": (3, 3),
    "cbnz r1, 1f; nop; nop; 1:": (3, 3),
    "b 1f; 1:": (3, 3),
    "mov r3, lr; bl 1f; 1: mov lr, r3": (5, 5),
    "cmp r1, #1; itete eq; moveq r2, r1; ldrne r2, [r0]; ldreq r2, [r0]; movne r2, r1": (7, 7),
    "cmp r1, #1; itt ne; movne r2, r1; bxne lr": (4, 4),
    "cmp r1, #1; ite ne; movne r2, r1; beq 1f; nop; 1:": (6, 6),
    "movs r2, #9; 1: subs r2, #1; bne 1b": (35, 35),
}
UNALIGNED = "adds r0, #2; ldrd r2, r3, [r0]"
UMAAL = ".inst.w 0xfbe12361"

M0_RETURN = 2
M0_SEQUENCES = {
    "adds r2, r1, r1; muls r2, r1; mov r12, r2; uxth r2, r2": 4,
    "ldr r2, [r0]; ldrb r3, [r0, r1]; ldrh r3, [r0, #2]; ldr r3, [sp]": 8,
    "str r1, [r0]; strb r1, [r0, r1]; strh r1, [r0, #2]": 6,
    "ldm r0!, {r1-r3}; stm r0!, {r1, r2}": 7,
    "push {r4-r7}; pop {r4-r7}": 10,
    "mov r3, lr; bl 1f; b 2f; 1: push {r4, lr}; pop {r4, pc}; 2: mov lr, r3": 15,
    "cmp r1, #1; beq 1f; nop; 1:": 3,
    "cmp r1, #1; bne 1f; nop; 1:": 3,
    "b 1f; 1:": 2,
    "movs r2, #9; 1: subs r2, #1; bne 1b": 27,
    "mrs r2, primask; dmb": 6,
}
# The assembler refuses these for an M0+, so they are spelled as numbers.
ONLY_ARMV7 = {
    "cbz": ".inst.n 0xb101; nop",
    "it": ".inst.n 0xbf08; nop",
    "movw": ".inst.w 0xf2400201",
    "umull": ".inst.w 0xfba12301",
    "udiv": ".inst.w 0xfbb1f2f1",
    "ldr.w": ".inst.w 0xf8d02000",
    "b.w": ".inst.w 0xf000b800",
}
UNALIGNED_ONLY_ON_ARMV7 = [
    "ldr r2, [r0, r1]",
    "ldrsh r2, [r0, r1]",
    "adds r0, #2; str r1, [r0, #4]",
    "adds r0, #1; strh r1, [r0]",
]
FOR_M0 = [*M0_SEQUENCES, *ONLY_ARMV7.values(), *UNALIGNED_ONLY_ON_ARMV7]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    texts = dict.fromkeys([*FOR_M0, *SEQUENCES, UNALIGNED, UMAAL])
    names = {text: f"case_{index}" for index, text in enumerate(texts)}

    @cache
    def machine(target):
        chosen = {names[text]: text for text in (FOR_M0 if target == "cortex-m0plus" else names)}
        source = tmp_path_factory.mktemp("model") / "sequences.S"
        functions = (
            f".global {name}\n.thumb_func\n{name}: {text}; bx lr\n" for name, text in chosen.items()
        )
        source.write_text(".syntax unified\n" + "".join(functions))
        return Machine(target, build_program(target, [source], list(chosen)))

    return lambda target, text: machine(target).call(names[text], bytearray(32), 1)


@pytest.mark.parametrize("text", SEQUENCES)
def test_cycles(run, text):
    measured = tuple(run(target, text).cycles - RETURN for target in ("cortex-m3", "cortex-m4"))
    assert measured == SEQUENCES[text]


def test_an_unaligned_double_load_faults(run):
    with pytest.raises(MotekeyError, match="unaligned"):
        run("cortex-m4", UNALIGNED)


def test_the_m3_lacks_umaal(run):
    assert run("cortex-m4", UMAAL).cycles == 1 + RETURN
    with pytest.raises(MotekeyError, match=r"(?i)invalid instruction"):
        run("cortex-m3", UMAAL)


@pytest.mark.parametrize("text", M0_SEQUENCES)
def test_cycles_of_the_m0_plus(run, text):
    assert run("cortex-m0plus", text).cycles - M0_RETURN == M0_SEQUENCES[text]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        *((text, "that ARMv6-M lacks") for text in ONLY_ARMV7.values()),
        *((text, "unaligned access") for text in UNALIGNED_ONLY_ON_ARMV7),
    ],
)
def test_the_m0_plus_refuses_what_only_the_m3_can_do(run, text, complaint):
    assert run("cortex-m3", text).cycles > RETURN
    with pytest.raises(MotekeyError, match=complaint):
        run("cortex-m0plus", text)
