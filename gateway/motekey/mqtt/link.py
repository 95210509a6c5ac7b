"""One connection to a broker. MQTT 5, as an earlier broker acknowledges even what it refuses."""

import secrets
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, error_string
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from motekey.mqtt.broker import Broker

_KEEPALIVE_S = 30
_CONNECT_S = 3
_PATIENCE_S = 30
_IN_FLIGHT_MAX = 200
_UNACKNOWLEDGED_MAX = 20
_INBOX_MAX = 1000  # nothing paces a sender at QoS 0
# Longer payloads are cut. Asked to drop them itself, Mosquitto 2.0 soon sends nothing more.
_PAYLOAD_KEPT = 1024


class LinkError(Exception):
    pass


class Message(NamedTuple):
    topic: str
    payload: str
    retain: bool = False
    correlation: bytes | None = None


@dataclass(frozen=True)
class Session:
    """A connection with the same `client_id` ends this one, and inherits what waits for it."""

    client_id: str
    will: Message | None = None  # the broker publishes it however the connection ends
    kept_s: int = 0


class Link:
    """It queues and retries nothing: the store is the queue, and a new link starts from there."""

    def __init__(
        self, broker: Broker, tls: ssl.SSLContext | None, session: Session | None = None
    ) -> None:
        self.acknowledged = 0  # how many of the last `publish`, counting from its first
        self.inbox: deque[MQTTMessage] = deque()
        self.discarded = 0  # for want of room in the inbox
        self._broker = broker
        self._session = session or Session(f"motekey{secrets.token_hex(8)}")
        self._window = 0
        self._what = ""
        self._subscribed = False
        self._failure: str | None = None
        self._unanswered: dict[int, int] = {}
        self._client = Client(
            CallbackAPIVersion.VERSION2, self._session.client_id, protocol=MQTTv5, manual_ack=True
        )
        self._client.on_connect, self._client.on_publish = self._on_connect, self._on_publish
        self._client.on_subscribe, self._client.on_message = self._on_subscribe, self._on_message
        self._client.connect_timeout = _CONNECT_S
        self._client.max_inflight_messages_set(_IN_FLIGHT_MAX)
        if will := self._session.will:
            self._client.will_set(will.topic, will.payload, 1, will.retain)
        if broker.user is not None:
            self._client.username_pw_set(broker.user, broker.password)
        if tls is not None:
            self._client.tls_set_context(tls)

    def _on_connect(
        self, _: Client, __: object, ___: object, reason: ReasonCode, offer: Properties | None
    ) -> None:
        if reason.is_failure:
            self._failure = f"the broker refused the connection: {reason}"
        elif getattr(offer, "MaximumQoS", 1) < 1:
            self._failure = "the broker does not offer QoS 1"
        self._window = min(_IN_FLIGHT_MAX, getattr(offer, "ReceiveMaximum", _IN_FLIGHT_MAX))

    def _on_publish(
        self, _: Client, __: object, number: int, reason: ReasonCode, ___: object
    ) -> None:
        if reason.is_failure:
            self._failure = f"the broker refused {self._what}: {reason}"
        else:
            self._unanswered.pop(number, None)

    def _on_subscribe(
        self, _: Client, __: object, ___: int, reasons: list[ReasonCode], ____: object
    ) -> None:
        self._subscribed = True
        if reasons[0].is_failure:
            self._failure = f"the broker refused the subscription: {reasons[0]}"

    def _on_message(self, _: Client, __: object, message: MQTTMessage) -> None:
        message.payload = message.payload[:_PAYLOAD_KEPT]
        if message.qos or len(self.inbox) < _INBOX_MAX:
            self.inbox.append(message)
        else:
            self.discarded += 1

    def attend(self, wait_s: float) -> None:
        status = self._client.loop(wait_s)
        if self._failure or status:
            raise LinkError(self._failure or error_string(status).rstrip("."))

    def _await(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise LinkError("the broker does not answer")
            self.attend(1)

    def connect(self) -> None:
        terms = _properties(
            PacketTypes.CONNECT,
            SessionExpiryInterval=self._session.kept_s,
            ReceiveMaximum=_UNACKNOWLEDGED_MAX,
        )
        afresh = not self._session.kept_s
        host, port = self._broker.endpoint
        self._client.connect(host, port, _KEEPALIVE_S, clean_start=afresh, properties=terms)
        if isinstance(stream := self._client.socket(), socket.socket):
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._await(lambda: self._window)

    def subscribe(self, topics: str) -> None:
        """A message that was published as retained keeps that flag, however it gets here."""
        once = SubscribeOptions.RETAIN_SEND_IF_NEW_SUB
        options = SubscribeOptions(qos=1, retainAsPublished=True, retainHandling=once)
        self._subscribed = False
        self._client.subscribe(topics, options=options)
        self._await(lambda: self._subscribed)

    def acknowledge(self, message: MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def publish(
        self, messages: Iterable[Message | tuple[str, str]], what: str = "a reading"
    ) -> None:
        """Returns once the broker has acknowledged them all."""
        sent, self._what = 0, what
        try:
            for message in messages:
                self._await(lambda: len(self._unanswered) < self._window)
                self._unanswered[self._send(Message(*message))] = sent
                sent += 1
            self._await(lambda: not self._unanswered)
        finally:
            self.acknowledged = min(self._unanswered.values(), default=sent)

    def _send(self, message: Message) -> int:
        topic, payload, retain, correlation = message
        extra = correlation and _properties(PacketTypes.PUBLISH, CorrelationData=correlation)
        return self._client.publish(topic, payload, 1, retain, extra or None).mid

    def close(self) -> None:
        if self._session.will is None:
            self._client.disconnect()
        if (stream := self._client.socket()) is not None:
            stream.close()


def _properties(packet: int, **values: object) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties
