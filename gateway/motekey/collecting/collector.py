"""Picks credentials and proofs out of whatever comes from a console."""

import re
from collections.abc import Callable

from motekey.collecting.listing import Listing, Novelty
from motekey.fleet import credentials, proofs
from motekey.fleet.enrolment import parse_eui64
from motekey.fleet.proofs import Proof
from motekey_common.errors import MotekeyError

_LINE_MAX = 2048  # over three times the longest that a node prints
_LINE_END = re.compile(rb"[\r\n]")
_OPENING = b"enrol credential="
_FIELDS = re.compile(rb"((?:[0-9a-f]{2})+) proof=((?:[0-9a-f]{2})+)")
_HALT = re.compile(rb"motekey: halted reason=([a-z-]{1,20})$")
_BOOT = b"motekey: boot "
_ADVICE = {
    "unsupported": "build its firmware with --generate-key, for the template's suite and method",
    "identity": "flash the template beside the firmware",
    "entropy": "its noise source failed the health tests; it will try again",
    "copied": "its flash is a copy of another node's; flash the template itself",
}


class Collector:
    def __init__(
        self,
        listing: Listing,
        say: Callable[[str], None],
        warn: Callable[[str], None],
        recorded: bool = False,
    ) -> None:
        self.listing, self._say, self._warn = listing, say, warn
        self._recorded = recorded
        self.added: list[Proof] = []
        self.shared_keys = 0
        self._unfinished = b""
        self._last: object = None  # a node repeats itself, and the operator need not hear it again

    def feed(self, data: bytes) -> None:
        *lines, rest = _LINE_END.split(self._unfinished + data)
        self._unfinished = rest[-_LINE_MAX:]
        for line in lines:
            self._take_line(line)

    def end_line(self) -> None:
        """When the port has gone. What was on its way may have been whole."""
        self.feed(b"\n")

    def _take_line(self, line: bytes) -> None:
        # Noise may have eaten a line's end, and a reset may have cut one short.
        start, *announcements = line.split(_OPENING)
        if _BOOT in start:
            self._last = None
        for announcement in announcements:
            self._take_announcement(announcement)
        if (halt := _HALT.search(line)) and self._is_news(halt[0]):
            reason = halt[1].decode()
            advice = _ADVICE.get(reason, "see the console's lines in docs/firmware.md")
            self._warn(f"a node halted for the reason {reason!r}: {advice}")

    def _is_news(self, what: object) -> bool:
        last, self._last = self._last, what
        return what != last

    def _take_announcement(self, text: bytes) -> None:
        if (fields := _FIELDS.match(text)) is None:
            self._warn("passed over a line that was damaged; the node will print it again")
            return
        credential, encoded = (bytes.fromhex(field.decode()) for field in fields.groups())
        try:
            proof = proofs.verify(credentials.parse(credential), encoded)
            parse_eui64(proof.eui64.hex())
        except MotekeyError as error:
            self._warn(f"passed over a line: {error}. If this repeats, flash that node again")
            return
        self._report(proof, self.listing.add(proof, self._recorded))

    def _report(self, proof: Proof, novelty: Novelty) -> None:
        node, is_news = proof.eui64.hex(":"), self._is_news(proof.encoded)
        if novelty is Novelty.LISTED:
            if is_news:
                self._say(f"{node} is listed already.")
            return
        if novelty is Novelty.OUTDATED:
            if is_news:
                self._warn(
                    f"passed over a key of {node} that was replaced. If the node still has it, "
                    "collect it from its port, or delete the list's remark on it"
                )
            return
        self.added.append(proof)
        if novelty is Novelty.SHARED_KEY:
            self.shared_keys += 1
            self._warn(
                f"{node} has the same key as another node, so their noise is not random. "
                "Use neither, and stop the batch. An import will refuse this list"
            )
            return
        what = "has a new key, and its earlier row is now a remark"
        self._say(
            f"{node} {what if novelty is Novelty.NEW_KEY else 'is new'}: "
            f"kid {proof.credential.kid.hex()}, {len(self.listing):,} in the list."
        )
