"""Queues what is published to PREFIX/commands/NAME, and tells on PREFIX/results/NAME how it fares.

The broker keeps one session for the whole site, and a message is acknowledged only once its command
is in the store. A receipt commits with the command, so one that comes again is known.
"""

import hashlib
import json
import time
from urllib.parse import unquote

from paho.mqtt.client import MQTTMessage
from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, true, update

from motekey.fleet import audit, commands, devices, survey
from motekey.mqtt.duty import BATCH, POLL_S, Duty
from motekey.mqtt.link import Link, LinkError, Message, Session
from motekey.mqtt.memory import Memory
from motekey.store import schema
from motekey.store.database import StoreError
from motekey.store.schema import broker_commands as followed
from motekey_common.errors import MotekeyError, UsageError

CORRELATION_MAX = 256

_SESSION_KEPT_S = 86400
_RECEIPT = "receipt"
_STATE = case(
    (schema.commands.c.confirmed_at.is_not(None), "confirmed"),
    (schema.commands.c.cancelled_at.is_not(None), "cancelled"),
    (schema.commands.c.sent_at.is_not(None), "sent"),
    else_="queued",
)
_NEWS = (
    select(followed, schema.devices.c.name, schema.commands.c.payload, _STATE.label("now"))
    .select_from(followed.join(schema.commands).join(schema.devices))
    .where(followed.c.state != _STATE)
    .order_by(followed.c.device_id, followed.c.id)
    .limit(BATCH)
)


def _receipt_of(message: MQTTMessage) -> str:
    return hashlib.sha256(repr((message.mid, message.topic, message.payload)).encode()).hexdigest()


def _correlation_of(message: MQTTMessage) -> bytes:
    return getattr(message.properties, "CorrelationData", b"")


class Commands(Duty):
    name = "commands"

    def session(self) -> Session:
        return Session(self.client_id(self.broker.prefix), kept_s=_SESSION_KEPT_S)

    def begin(self, link: Link) -> None:
        self._memory = Memory(self, "commands")
        self._receipt = self._memory.recall().get(_RECEIPT)
        self._report_due = 0.0
        self._subscribe(link)

    def _subscribe(self, link: Link) -> None:
        link.subscribe(f"{self.broker.prefix}/commands/#")

    def step(self, link: Link) -> float:
        if link.inbox:
            self._take(link, link.inbox.popleft())
        if link.discarded:
            self.log.warn(
                "mqtt-commands-discarded", count=link.discarded, reason="too fast at QoS 0"
            )
            link.discarded = 0
        if (began := time.monotonic()) >= self._report_due and self._report(link, true()) < BATCH:
            self._report_due = time.monotonic() + survey.rest_s(began)
        return POLL_S

    def _take(self, link: Link, message: MQTTMessage) -> None:
        levels = message.topic.removeprefix(f"{self.broker.prefix}/commands")
        name, result_topic = unquote(levels[1:]), f"{self.broker.prefix}/results{levels}"
        repeated = message.dup and _receipt_of(message) == self._receipt
        if repeated or (message.retain and not message.payload):  # that only clears the topic
            link.acknowledge(message)
            # Any answer shows that the broker has that, before the next receipt replaces this one.
            self._subscribe(link)
            return
        try:
            self._check(message, levels)
            device_id = self._queue(message, name, result_topic)
        except StoreError:
            raise
        except MotekeyError as error:
            link.acknowledge(message)
            self.log.warn("mqtt-command-rejected", topic=message.topic[:300], error=str(error))
            result = json.dumps({"device": name, "state": "rejected", "error": str(error)})
            link.publish(
                [Message(result_topic, result, False, _correlation_of(message))], "a result"
            )
            return
        link.acknowledge(message)
        # A broker that has taken the result has the acknowledgement, and may use its number again.
        self._report(link, followed.c.device_id == device_id, settles_receipt=True)

    def _check(self, message: MQTTMessage, levels: str) -> None:
        if message.retain:
            raise UsageError("a retained message is never queued; publish it without that flag")
        if levels.count("/") != 1:
            topic = f"{self.broker.prefix}/commands/NAME"
            raise UsageError(f"publish to {topic}, with any / in the name written as %2F")
        if not 1 <= len(message.payload) <= commands.PAYLOAD_MAX:
            size = "too long" if message.payload else "empty"
            raise UsageError(f"the command is {size}; give 1 to {commands.PAYLOAD_MAX} bytes")
        if len(_correlation_of(message)) > CORRELATION_MAX:
            raise UsageError(f"its correlation data is over {CORRELATION_MAX} bytes")

    def _queue(self, message: MQTTMessage, name: str, result_topic: str) -> int:
        # The search for a name that is not there is slow, so it must not hold the write lock.
        device = devices.named(self.store, name)

        def follow(connection: Connection, device_id: int, command_id: int) -> None:
            if not self.claim.stands(connection):
                raise LinkError("another gateway has taken over")
            self._memory.note_in(connection, {_RECEIPT: _receipt_of(message)})
            connection.execute(
                insert(followed).values(
                    device_id=device_id,
                    id=command_id,
                    broker=self.broker.label,
                    result_topic=result_topic,
                    correlation=_correlation_of(message),
                    state="",
                )
            )

        with audit.acting_as(self.broker.label):
            commands.queue(self.store, device.name, bytes(message.payload), follow)
        self._receipt = None
        return device.id

    def _report(self, link: Link, which: ColumnElement[bool], settles_receipt: bool = False) -> int:
        """Publishes the state of each command that has moved on, and gives how many those were."""
        with self.store.read() as connection:
            ours = followed.c.broker == self.broker.label
            rows = connection.execute(_NEWS.where(ours, which)).all()
        if not rows:
            return 0
        results = []
        for row in rows:
            result = {"device": row.name, "id": row.id, "state": row.now}
            text = json.dumps(result | {"payload_hex": row.payload.hex()})
            results.append(Message(row.result_topic, text, False, row.correlation))
        link.publish(results, "a result")
        with self.store.write() as connection:
            for row in rows:
                own = followed.c.device_id == row.device_id, followed.c.id == row.id
                if row.now in ("confirmed", "cancelled"):
                    connection.execute(delete(followed).where(*own))
                else:
                    connection.execute(update(followed).where(*own).values(state=row.now))
            if settles_receipt and self.claim.stands(connection):
                self._memory.note_in(connection, {_RECEIPT: None})
        return len(rows)
