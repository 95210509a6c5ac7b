"""P-256 multiplication and squaring for ARMv6-M, whose only product is 32 bits wide.

As on the Cortex-M3, one level of Karatsuba leaves three products of 128 bits, made from 16-bit
halves: those of an even and an odd half are summed first and shifted up by 16 bits, so that every
product fills exactly one word. Here one factor's halves stay in registers, six of them in the high
ones, and the other's come from the stack. The sum slides through four registers.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from motekey_fw.curves import PrimeCurve
from motekey_fw.generate.cortex_m import ACCUMULATOR, Listing
from motekey_fw.generate.thumb1 import Routine, Value

Words = list[Value]

_OPERAND = 48  # from sp to where a product keeps its operand's address


def _chain(code: Routine, first: str, words: Sequence[Value], others: Iterable[Value]) -> Words:
    """Combines them word by word, with the carry running through."""
    rest = {"adds": "adcs", "subs": "sbcs"}.get(first, first)
    pairs = enumerate(zip(words, others, strict=False))
    return [code(rest if index else first, *pair) for index, pair in pairs]


def _zeros(count: int) -> Words:
    return [Value(constant=0)] * count


def _add_products(
    code: Routine, words: Words, start: int, products: Iterable[Value], carried: bool = False
) -> None:
    """Adds to consecutive words. A product has room for carries, so a new word passes none on."""
    for index, product in enumerate(products, start):
        if index < len(words):
            words[index] = code("adcs" if carried else "adds", words[index], product)
            carried = True
        else:
            words.append(code("adcs", product, Value(constant=0)) if carried else product)
            carried = False


def _row(code: Routine, kept: Sequence[Value], half: Value) -> Iterable[Value]:
    return (code("muls", factor, half) for factor in kept)


def _halves(code: Routine, words: Sequence[Value]) -> tuple[Words, Words]:
    """The even and the odd ones. The top word's stay in low registers, as each ends a row."""
    even: Words = []
    odd: Words = []
    for word in words:
        for halves, operation in ((even, ("uxth", word)), (odd, ("lsrs", word, 16))):
            halves.append(code(*operation))
            if word is not words[-1]:
                code.park(halves[-1])
    return even, odd


def _shift_up(code: Routine, words: Sequence[Value], bits: int, in_registers: int) -> Words:
    """Into eight words. All but the lowest few wait on the stack."""
    shifted = []
    for index in reversed(range(8)):
        parts = [code("lsls", words[index], bits)] if index < len(words) else []
        parts += [code("lsrs", words[index - 1], 32 - bits)] if index else []
        shifted.append(code("orrs", *parts) if len(parts) == 2 else parts[0])
        if index >= in_registers:
            code.store(shifted[-1])
    return shifted[::-1]


def _multiply_128(code: Routine, kept: Words, streamed: int, addend: Words) -> Words:
    """`streamed` is an offset from sp. The addend has four words, or none."""
    even, odd = _halves(code, kept)
    between: Words = []
    for row in range(4):
        _add_products(code, between, row, _row(code, even, code.half(streamed + 4 * row + 2)))
        _add_products(code, between, row, _row(code, odd, code.half(streamed + 4 * row)))
        between.append(code.carry())
        if row < 3:
            code.store(between[row])
    shifted = _shift_up(code, between, 16, 4)
    words, carried = shifted[:4], False
    for row in range(5):
        if row:
            products = _row(code, odd, code.half(streamed + 4 * row - 2))
            _add_products(code, words, row, products, carried)
        if row < 4:
            _add_products(code, words, row, _row(code, even, code.half(streamed + 4 * row)))
            words.append(code.carry())
            if addend:
                words[row], carried = code("adds", words[row], addend[row]), True
            code.store(words[row])
    return words[:4] + _chain(code, "adds", words[4:], shifted[4:])


def _square_128(code: Routine, factor: Words, addend: Words) -> Words:
    even, odd = _halves(code, factor)

    def products(halves: Words, *pairs: tuple[int, int]) -> Iterable[Value]:
        return (code("muls", halves[i], halves[j]) for i, j in pairs)

    between: Words = []
    for row in range(4):
        _add_products(code, between, row, _row(code, even, odd[row]))
    shifted = _shift_up(code, between, 17, 0)

    # Words 1 to 6 of the products of two different halves, both even or both odd.
    outer = (0, 1), (0, 2), (0, 3), (1, 3), (2, 3)
    cross = list(products(even, *outer))
    _add_products(code, cross, 1, products(odd, *outer))
    inner = (code("muls", halves[1], halves[2]) for halves in (even, odd))
    cross[2:] = _chain(code, "adds", cross[2:], chain(inner, _zeros(2)))
    doubled = [*_chain(code, "adds", cross, cross), code.carry()]

    squares = (code("muls", it, it) for pair in zip(even, odd, strict=True) for it in pair)
    words = [next(squares), *_chain(code, "adds", doubled, squares)]
    if addend:
        words = _chain(code, "adds", words, [*addend, *_zeros(4)])
    return _chain(code, "adds", words, shifted)


def _distance(code: Routine, words: Words) -> tuple[Words, Value]:
    """Between the halves of eight words, and a mask of whether the lower half is the smaller."""
    difference = _chain(code, "subs", words[:4], words[4:])
    sign = code.borrow_mask()
    flipped = [code("eors", word, sign) for word in difference]
    return _chain(code, "subs", flipped, [sign] * 4), sign


def _stored(code: Routine, words: Words) -> Words:
    for word in words:
        code.store(word)
    return words


def _join(code: Routine, low: Words, high: Words, middle: Words, top: Value) -> Words:
    """`high` includes the upper half of `low`. `middle` is `high` and the signed third product."""
    middle = _chain(code, "adds", middle, low[:4] + high[:4])
    top = code("adcs", top, Value(constant=0))
    return low[:4] + middle + _chain(code, "adds", high[4:], [top, *[code("asrs", top, 31)] * 3])


def _reduce(code: Routine, product: Words) -> Words:
    """A carry waits as its borrow mask, which NEGS turns back into the flag."""
    m, (zero, one) = product[:8], (Value(constant=it) for it in (0, 1))
    upper = _stored(code, product[8:])
    m[3:6] = _chain(code, "adds", m[3:6], m)
    m[6:] = _chain(code, "adcs", m[6:], m[3:])
    carry_96 = code.borrow_mask()
    m[6:] = _chain(code, "adds", m[6:], m)
    carry_192 = code.borrow_mask()
    m[7] = code("subs", m[7], m[0])
    # The high half of m (p + 1) is m - (m >> 32) + (m >> 64) + (m >> 160).
    words = _chain(code, "sbcs", m, [*m[1:], zero])
    code("negs", carry_192)
    words = _chain(code, "adcs", words, [*m[2:], zero, zero])
    # This chain also adds the complement of p, whose upper words are -1, -1, -1, -2 and 0.
    code("negs", carry_96)
    words[:3] = _chain(code, "adcs", words[:3], m[5:])
    words[3:7] = _chain(code, "sbcs", words[3:7], [zero, zero, zero, one])
    words[7] = code("adcs", words[7], zero)
    words = _chain(code, "adds", words, upper)
    # As in cortex_m.finish_reduction.
    mask = code.borrow_mask()
    bit = code("muls", mask, mask)
    return _chain(code, "adcs", words, [zero, zero, zero, bit, zero, zero, bit, mask])


def _multiply(code: Routine) -> Words:
    operand = Value(offset=_OPERAND)
    first_sign = code.given("r8")
    distance, second_sign = _distance(code, [code.given(register) for register in ACCUMULATOR])
    subtracts = code("mvns", code("eors", first_sign, second_sign))
    code.store(subtracts)
    third = _stored(code, _multiply_128(code, distance, 0, []))
    low = _stored(code, _multiply_128(code, code.load(operand, 0), 16, []))
    high = _multiply_128(code, code.load(operand, 16), 32, low[4:])
    code("lsrs", subtracts, 1)  # into the carry
    middle = _chain(code, "adcs", high, (code("eors", word, subtracts) for word in third))
    return _join(code, low, high, middle, code("adcs", subtracts, Value(constant=0)))


def _square(code: Routine) -> Words:
    """The stack holds the accumulator."""
    distance, _ = _distance(code, [code.given(register) for register in ACCUMULATOR])
    third = _stored(code, _square_128(code, distance, []))
    low = _stored(code, _square_128(code, code.load(None, 0), []))
    high = _square_128(code, code.load(None, 16), low[4:])
    return _join(code, low, high, _chain(code, "subs", high, third), code.borrow_mask())


def _enter_multiply(out: Listing) -> None:
    """Stacks the operand's address and the accumulator, and then the distance between its halves.

    Leaves that distance's sign in r8, and the operand in r0-r7.
    """
    low, high = ACCUMULATOR[:4], ACCUMULATOR[4:]
    out("push", "{r7}")
    out("mov", "r7", "r8")
    out("push", "{r0-r7}")
    out.chain("subs", "sbcs", zip(low, high, strict=True))
    out("sbcs", "r4", "r4")
    for word in low:
        out("eors", word, "r4")
    out.chain("subs", "sbcs", ((word, "r4") for word in low))
    out("push", "{r0-r3}")
    out("mov", "r8", "r4")
    out("ldr", "r7", f"[sp, #{_OPERAND}]")
    out("ldm", "r7", "{r0-r7}")


def _enter_square(out: Listing) -> None:
    out("push", "{r0-r7}")


def files(curve: PrimeCurve) -> dict[str, str]:
    if curve.name != "p256":
        return {}
    out = Listing("frames.inc")
    for name, enter, pushed, product in (
        ("mul", _enter_multiply, _OPERAND + 4, _multiply),
        ("sqr", _enter_square, 32, _square),
    ):
        code = Routine(pushed)
        spilled = code.finish(_reduce(code, product(code)))
        with out.function(f"mk_acc_{name}"):
            out("push", "{lr}")
            out("sub", "sp", spilled)
            enter(out)
            out.extend(code.listing)
            out("add", "sp", pushed + spilled)
            out("pop", "{pc}")
    return {"cortex-m0plus/multiply.S": out.text()}
