"""What a broker has been told, kept in the store so that any gateway can go on from there."""

from collections.abc import Iterable, Mapping
from itertools import islice

from sqlalchemy import Connection, delete, insert, select

from motekey.mqtt.duty import BATCH, Duty
from motekey.mqtt.link import Link, Message
from motekey.store.schema import told


class Memory:
    """Texts by key. Only the holder of the duty writes them."""

    def __init__(self, duty: Duty, kind: str) -> None:
        self._store = duty.store
        self._place = {"broker": duty.broker.label, "kind": kind}

    def recall(self) -> dict[str, str]:
        query = select(told.c.key, told.c.value).filter_by(**self._place)
        with self._store.read() as connection:
            return {row.key: row.value for row in connection.execute(query)}

    def note(self, changes: Mapping[str, str | None]) -> None:
        """At most a batch of them. None forgets a key."""
        if changes:
            with self._store.write() as connection:
                self.note_in(connection, changes)

    def note_in(self, connection: Connection, changes: Mapping[str, str | None]) -> None:
        connection.execute(delete(told).filter_by(**self._place).where(told.c.key.in_(changes)))
        rows = [{"key": key, "value": text} for key, text in changes.items() if text is not None]
        if rows:
            connection.execute(insert(told).values(**self._place), rows)


class RetainedTopics:
    """Make one for each connection: a broker may have lost them all, so each is published again."""

    def __init__(self, duty: Duty, link: Link, what: str) -> None:
        self._link, self._what = link, what
        self._memory = Memory(duty, f"{duty.name} topics")
        self._published: dict[str, str | None] = dict.fromkeys(self._memory.recall())

    def approach(self, wanted: Mapping[str, str | None]) -> bool:
        """Publishes or clears up to a batch; False once none differs. None leaves a topic alone."""
        unwanted = (topic for topic in self._published if topic not in wanted)
        if cleared := list(islice(unwanted, BATCH)):
            self._link.publish((Message(topic, "", retain=True) for topic in cleared), self._what)
            self._memory.note(dict.fromkeys(cleared))
            for topic in cleared:
                del self._published[topic]
            return True
        differing = (
            (topic, text)
            for topic, text in wanted.items()
            if text is not None and self._published.get(topic) != text
        )
        self.publish(changed := list(islice(differing, BATCH)))
        return bool(changed)

    def publish(self, messages: Iterable[tuple[str, str]]) -> None:
        retained = [Message(topic, text, retain=True) for topic, text in messages]
        # Noted first, so that a crash leaves no topic that nobody would clear.
        new = {one.topic: "" for one in retained if one.topic not in self._published}
        self._memory.note(new)
        self._link.publish(retained, self._what)
        self._published.update((one.topic, one.payload) for one in retained)
