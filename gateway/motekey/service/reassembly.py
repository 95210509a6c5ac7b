"""Block1 and Block2 outside OSCORE (RFC 7959; RFC 8613, 4.1.3.4.2; RFC 9668, 3.3.2).

Nothing here is authentic, so it is held in memory, under quotas like those of handshakes. EDHOC
and OSCORE refuse a message whose blocks were altered or mixed.
"""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from motekey import _native
from motekey.service import blocks, coap
from motekey.service.admission import Echoes, Limits, Places
from motekey.service.blocks import Block, BlockError
from motekey.service.coap import Exchange, Reply
from motekey.service.log import EventLog

EDHOC_MAX = 8192


@dataclass(slots=True)
class _Transfer:
    host: str
    verified: bool
    started: float
    request: bytes = b""
    response: Reply | None = None


def _key(exchange: Exchange) -> Hashable:
    request = exchange.request
    protection = request.kid, request.partial_iv
    return exchange.source, request.path, request.request_tags, protection


class Reassembly:
    """No open transfer is pushed out by another. A finished one stays for retransmissions."""

    def __init__(self, limits: Limits, echoes: Echoes, log: EventLog) -> None:
        self._limits, self._echoes, self._log = limits, echoes, log
        self._open: OrderedDict[Hashable, _Transfer] = OrderedDict()
        self._finished: OrderedDict[Hashable, _Transfer] = OrderedDict()
        per_source = limits.transfers_per_source
        self._places = Places(per_source, per_source, limits.transfers_per_pool)

    def __len__(self) -> int:
        return len(self._open) + len(self._finished)

    def expire(self, now: float) -> None:
        for held in (self._open, self._finished):
            while held:
                key, oldest = next(iter(held.items()))
                # The clock may also have been set back.
                if abs(now - oldest.started) <= self._limits.handshake_lifetime_s:
                    break
                self._forget(key)

    def take(self, exchange: Exchange, now: float) -> bool:
        """True if the exchange now has a whole request to serve. Otherwise it has its reply."""
        request = exchange.request
        try:
            if blocks.wanted(request).number > 0:
                exchange.reply = self._later_block(exchange)
            elif request.block1 is not None:
                exchange.reply = self._gather(exchange, now)
        except BlockError as error:
            self._log.warn("bad-block", reason=str(error), source=exchange.origin)
            exchange.reply = error.reply
        return exchange.reply is None

    def answer(self, exchange: Exchange, whole: Reply, now: float) -> Reply:
        """The reply to a whole request: all of it, or its first block."""
        request = exchange.request
        if request.block2 is None and request.block1 is not None:
            # A client that sends small blocks has no room for larger ones.
            size = Block.of(request.block1).size
            if len(whole.payload) > size:
                request = blocks.changed(request, block2=Block(0, False, size).value)
        if len(whole.payload) > blocks.wanted(request).size:
            transfer = self._place(exchange, now)
            if isinstance(transfer, Reply):
                return transfer
            transfer.response = whole
        else:
            self._finish(_key(exchange))
        return blocks.acknowledging(
            request, blocks.sliced(request, whole) if whole.payload else whole
        )

    def _gather(self, exchange: Exchange, now: float) -> Reply | None:
        request, key = exchange.request, _key(exchange)
        limit = EDHOC_MAX if request.kid is None or request.edhoc else _native.DATAGRAM_MAX
        block = blocks.block_of(request, limit)
        start, end = block.offset, block.offset + len(request.payload)
        if start == 0 and not block.more:
            return None
        transfer = self._open.get(key) or self._finished.get(key)
        held = transfer.request if transfer else b""
        if start > len(held):
            raise BlockError(coap.INCOMPLETE, f"the bytes from {len(held)} to {start} are missing")
        # A copy of an earlier block changes nothing; other bytes belong to the next message.
        if held[start:end] != request.payload:
            place = self._place(exchange, now)
            if isinstance(place, Reply):
                return place
            place.request = held = held[:start] + request.payload
            place.response = None
        if block.more:
            return blocks.acknowledging(request)
        exchange.request = blocks.changed(request, payload=held[:end])
        return None

    def _later_block(self, exchange: Exchange) -> Reply:
        key = _key(exchange)
        transfer = self._open.get(key) or self._finished.get(key)
        if transfer is None or transfer.response is None:
            raise BlockError(coap.INCOMPLETE, "no response is under way")
        block, total = blocks.wanted(exchange.request), len(transfer.response.payload)
        if block.offset + block.size >= total:
            self._finish(key)
        if block.offset >= total:
            reason = f"block {block.number} of size {block.size} is past the end, at {total}"
            raise BlockError(coap.BAD_REQUEST, reason)
        return blocks.sliced(exchange.request, transfer.response)

    def _place(self, exchange: Exchange, now: float) -> _Transfer | Reply:
        """The exchange's open transfer, or the reply that says why it gets none."""
        key, host = _key(exchange), exchange.source[0]
        if key in self._open:
            return self._open[key]
        verified = not self._places.has_room(host, verified=False)
        if verified and (reply := self._places.turn_away(exchange, self._echoes, self._log, now)):
            return reply
        earlier = self._finished.pop(key, None)
        self._open[key] = _Transfer(host, verified, now, earlier.request if earlier else b"")
        self._places.take(host, verified)
        return self._open[key]

    def _finish(self, key: Hashable) -> None:
        if transfer := self._open.get(key):
            self._forget(key)
            self._finished[key] = transfer
            if len(self._finished) > self._limits.transfers_per_pool:
                self._finished.popitem(last=False)

    def _forget(self, key: Hashable) -> None:
        self._finished.pop(key, None)
        if transfer := self._open.pop(key, None):
            self._places.give_back(transfer.host, transfer.verified)
