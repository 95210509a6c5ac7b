"""What has happened to the devices, found by comparing each with what the broker was last told."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from sqlalchemy import func, select

from motekey import times
from motekey.fleet.survey import Condition
from motekey.mqtt.duty import BATCH, POLL_S, Duty
from motekey.mqtt.link import Link
from motekey.mqtt.memory import Memory
from motekey.store.schema import refusals

Event = dict[str, object]

_NEW = Condition("", None, None, 0, 0, None, None, None, False, False, False)
_LAST_REFUSAL = "last refusal"


def changes(was: Condition | None, now: Condition | None) -> Iterator[Event]:
    if now is None:
        yield {"event": "removed"}
        return
    if was is None:
        yield {"event": "enrolled"}
        was = _NEW
    elif was.name != now.name:
        yield {"event": "renamed", "was": was.name}
    if now.handshakes > was.handshakes:
        yield {"event": "joined"}
    if now.revoked and not was.revoked:
        yield {"event": "revoked"}
    if now.online != was.online:
        yield {"event": "online" if now.online else "offline"}
    if now.cloned and not was.cloned:
        yield {"event": "clone-alarm"}
    if (lost := now.readings_dropped - was.readings_dropped) > 0:
        yield {"event": "readings-dropped", "count": lost, "total": now.readings_dropped}
    version, state = now.update_version, now.update_state
    if state and (version, state) != (was.update_version, was.update_state):
        yield {"event": "update", "version": version, "state": state, "reason": now.update_reason}


class Events(Duty):
    name = "events"

    def begin(self, link: Link) -> None:
        self._conditions, self._places = Memory(self, "conditions"), Memory(self, "events")
        self._told = {
            key: Condition(*json.loads(text)) for key, text in self._conditions.recall().items()
        }
        # Until there is a place, the site is new to this broker, and its past is no news.
        place = self._places.recall().get(_LAST_REFUSAL)
        self._last_refusal = None if place is None else int(place)
        self._fleet: Mapping[str, Condition] | None = None
        self._changed: deque[str] = deque()

    def step(self, link: Link) -> float:
        if not self._changed:
            self._compare()
        self._tell_changes(link, self._fleet or {})
        if self._last_refusal is not None:
            self._tell_refusals(link, self._last_refusal)
        elif not self._changed:
            with self.store.read() as connection:
                last = connection.scalar(select(func.max(refusals.c.id)))
            self._pass_refusal(last or 0)
        return 0 if self._changed else POLL_S

    def _compare(self) -> None:
        if (fleet := self.survey.latest(fresh=self._fleet is None)) is not self._fleet:
            self._fleet = fleet
            self._changed.extend(key for key in self._told if key not in fleet)
            self._changed.extend(key for key, one in fleet.items() if one != self._told.get(key))

    def _tell_changes(self, link: Link, fleet: Mapping[str, Condition]) -> None:
        keys = [self._changed.popleft() for _ in range(min(BATCH, len(self._changed)))]
        if self._last_refusal is not None:
            at = times.iso(datetime.now(UTC))
            events = [
                event | {"device": (fleet.get(key) or self._told[key]).name, "at": at}
                for key in keys
                for event in changes(self._told.get(key), fleet.get(key))
            ]
            self._publish(link, events)
        self._conditions.note(
            {key: json.dumps(fleet[key]) if key in fleet else None for key in keys}
        )
        for key in keys:
            if key in fleet:
                self._told[key] = fleet[key]
            else:
                del self._told[key]

    def _tell_refusals(self, link: Link, after: int) -> None:
        query = select(refusals).where(refusals.c.id > after).order_by(refusals.c.id).limit(BATCH)
        with self.store.read() as connection:
            rows = connection.execute(query).all()
        events: list[Event] = [
            {
                "event": "refused",
                "device": row.device,
                "at": times.iso(times.from_stored(row.at)),
                "kid": row.kid and row.kid.hex(),
                "reason": row.reason,
                "source": row.source,
            }
            for row in rows
        ]
        if rows:
            self._publish(link, events)
            self._pass_refusal(rows[-1].id)

    def _pass_refusal(self, number: int) -> None:
        self._places.note({_LAST_REFUSAL: str(number)})
        self._last_refusal = number

    def _publish(self, link: Link, events: list[Event]) -> None:
        topic = f"{self.broker.prefix}/events"
        link.publish(((topic, json.dumps(event)) for event in events), "an event")
