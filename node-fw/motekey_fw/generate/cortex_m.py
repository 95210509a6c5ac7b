"""What the generators of Cortex-M assembly share.

Each writes mk_acc_mul and mk_acc_sqr (see arch/cortex-m/accumulator.inc) for P-256, which make the
16 words of a product T and reduce it by Montgomery's method. The multiple m of p that clears T's
low half needs no multiplication, as p + 1 = 2^96 + 2^192 + (2^32 - 1) 2^224: word k of m is word k
of T + m (p + 1).
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

ACCUMULATOR = [f"r{number}" for number in range(8)]
SPARE = ["r8", "r9", "r10", "r11", "r12", "lr"]


def register_list(registers: Iterable[str]) -> str:
    return "{" + ", ".join(registers) + "}"


class Listing:
    def __init__(self, macros: str = "thumb.inc") -> None:
        self._lines = [f'#include "{macros}"']

    def __call__(self, instruction: str, *operands: str | int) -> None:
        spelled = ", ".join(f"#{op}" if isinstance(op, int) else op for op in operands)
        self._lines.append(f"    {instruction} {spelled}")

    def extend(self, other: "Listing") -> None:
        self._lines += other._lines[1:]

    def comment(self, text: str) -> None:
        self._lines.append(f"    /* {text} */")

    def label(self, name: str) -> None:
        self._lines.append(f"{name}:")

    def chain(self, first: str, rest: str, pairs: Iterable[tuple[str, str | int]]) -> None:
        """Words combined in place, with the carry running through them."""
        for index, (word, operand) in enumerate(pairs):
            self(rest if index else first, word, word, operand)

    @contextmanager
    def function(self, name: str) -> Iterator[None]:
        self._lines += ["", f"function {name}"]
        yield
        self._lines.append(f"end_function {name}")

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"


def finish_reduction(out: Listing) -> None:
    """The accumulator and the carry hold r + 2^256 - p - 1, for an r below 2p that is not p.

    (Reduced operands give r = 0 mod p only when T is 0, and then r is 0.)
    """
    out.comment("With a carry, add 1 to get r - p. Without, add p + 1 to get r.")
    out("sbc", "r8", "r8")
    low_bit = "r8, lsr #31"
    addends: list[str | int] = [0, 0, 0, low_bit, 0, 0, low_bit, "r8"]
    out.chain("adcs", "adcs", zip(ACCUMULATOR, addends, strict=True))
    out("pop", "{pc}")
