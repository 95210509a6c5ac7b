"""Remembers which addresses are guessing at tokens."""

import hashlib
from collections import OrderedDict

FREE = 5  # different wrong tokens, before an address counts as guessing
DELAY_S = 1.0

_REMEMBERED_S = 600.0
_ADDRESSES_MAX = 4096


class Guesses:
    """A program that keeps sending one stale token is not guessing, and slows nobody."""

    def __init__(self) -> None:
        self._wrong: OrderedDict[str, tuple[float, set[bytes]]] = OrderedDict()

    def _of(self, address: str, now: float) -> set[bytes]:
        last, digests = self._wrong.get(address, (now, set()))
        return digests if now - last < _REMEMBERED_S else set()

    def note_wrong(self, address: str, token: str, now: float) -> None:
        digests, digest = self._of(address, now), hashlib.sha256(token.encode()).digest()
        if digest in digests:
            return
        if len(digests) <= FREE:
            digests.add(digest)
        self._wrong[address] = now, digests
        self._wrong.move_to_end(address)
        if len(self._wrong) > _ADDRESSES_MAX:
            self._wrong.popitem(last=False)

    def is_guessing(self, address: str, now: float) -> bool:
        return len(self._of(address, now)) > FREE
