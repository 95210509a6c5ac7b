"""Readings and notices of uploads. Their place moves only past what the broker has acknowledged."""

import json
import math
from collections.abc import Callable
from functools import partial

from motekey.fleet import cursors, readings, uploads
from motekey.fleet.damage import Damage
from motekey.mqtt.duty import BATCH, POLL_S, Duty
from motekey.mqtt.link import Link
from motekey.service.log import EventLog


class Readings(Duty):
    name = "readings"

    def step(self, link: Link) -> float:
        most = max(self._publish_next(link), self._announce_next(link))
        return POLL_S if most < BATCH else 0

    def _publish_next(self, link: Link) -> int:
        # Read each time, because another gateway may have moved it.
        place = cursors.position(self.store, self.broker.label)
        damaged: list[Damage] = []
        found = readings.page(
            self.store, readings.EVERYTHING, place, BATCH, on_damage=damaged.append
        )
        messages = {
            one.id: (self.broker.topic(one.device), json.dumps(readings.identified_record(one)))
            for one in found
        }
        advance = partial(cursors.advance, self.store, self.broker.label)
        _deliver(link, "reading", messages, damaged, advance, self.log)
        return len(found)

    def _announce_next(self, link: Link) -> int:
        place = cursors.upload_position(self.store, self.broker.label)
        damaged: list[Damage] = []
        found = uploads.page(self.store, None, place, BATCH, damaged.append)
        messages = {
            one.id: (self.broker.topic(one.device, "uploads"), json.dumps(uploads.record(one)))
            for one in found
        }
        advance = partial(cursors.advance_in_uploads, self.store, self.broker.label)
        _deliver(link, "upload", messages, damaged, advance, self.log)
        return len(found)


def _deliver(
    link: Link,
    kind: str,
    messages: dict[int, tuple[str, str]],
    damaged: list[Damage],
    advance: Callable[[int], None],
    log: EventLog,
) -> None:
    """`messages` are topics and payloads, by the ids of their rows."""
    ids = list(messages)
    try:
        link.publish(messages.values(), "an upload's notice" if kind == "upload" else "a reading")
    finally:
        # The place also moves past the damaged rows before the first that is still owed.
        owed = ids[link.acknowledged] if link.acknowledged < len(ids) else math.inf
        passed_over = [damage for damage in damaged if damage.id < owed]
        for damage in passed_over:
            log.warn(f"damaged-{kind}", **vars(damage))
        if done := ids[: link.acknowledged] + [damage.id for damage in passed_over]:
            advance(max(done))
