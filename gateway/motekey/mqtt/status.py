"""Whether the gateway and each device are online, as retained messages."""

from collections.abc import Mapping

from motekey.fleet.survey import Condition
from motekey.mqtt.broker import Broker
from motekey.mqtt.duty import POLL_S, Duty
from motekey.mqtt.link import Link, Message, Session
from motekey.mqtt.memory import RetainedTopics

ONLINE, OFFLINE = "online", "offline"


def gateway_topic(broker: Broker) -> str:
    return f"{broker.prefix}/gateway"


class Status(Duty):
    name = "status"

    def session(self) -> Session:
        # With one client id, the last holder's will comes before its successor's "online".
        will = Message(gateway_topic(self.broker), OFFLINE, retain=True)
        return Session(self.client_id(self.broker.label), will)

    def begin(self, link: Link) -> None:
        link.publish([Message(gateway_topic(self.broker), ONLINE, retain=True)], "a status")
        self._topics = RetainedTopics(self, link, "a status")
        self._fleet: Mapping[str, Condition] | None = None
        self._wanted: dict[str, str] = {}
        self._behind = False

    def step(self, link: Link) -> float:
        if (fleet := self.survey.latest(fresh=self._fleet is None)) is not self._fleet:
            self._fleet, self._behind = fleet, True
            self._wanted = {
                self.broker.topic(one.name, "status"): ONLINE if one.online else OFFLINE
                for one in fleet.values()
            }
        self._behind = self._behind and self._topics.approach(self._wanted)
        return 0 if self._behind else POLL_S
