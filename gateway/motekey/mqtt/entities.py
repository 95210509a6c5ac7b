"""The discovery messages that describe one device to Home Assistant.

Each value has a topic that holds just its number. So no message needs a template, in which Home
Assistant would run a user's text.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from motekey.fleet.commands import PAYLOAD_MAX
from motekey.fleet.survey import Condition
from motekey.mqtt.broker import Broker
from motekey.mqtt.status import OFFLINE, ONLINE, gateway_topic

_DIAGNOSTIC = {"entity_category": "diagnostic"}
# The values of the stock sensor.
_KINDS = {
    "temperature": {"device_class": "temperature", "unit_of_measurement": "°C"},
    "supply": {"device_class": "voltage", "unit_of_measurement": "V"} | _DIAGNOSTIC,
    "uptime": {"device_class": "duration", "unit_of_measurement": "s"} | _DIAGNOSTIC,
}


@dataclass(frozen=True)
class Entities:
    broker: Broker
    site: str
    commands: bool

    def value_topic(self, device: str, value: str) -> str:
        return f"{self.broker.topic(device, 'values')}/{quote(value, safe='')}"

    def of(self, key: str, device: Condition, values: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Topics and payloads."""
        node = f"motekey_{self.site}_{key}"
        about = {
            "identifiers": [node],
            "name": device.name,
            "model": device.board,
            "sw_version": device.firmware,
        }
        shared = {
            "device": {field: value for field, value in about.items() if value is not None},
            "origin": {"name": "motekey"},
            "availability": [{"topic": gateway_topic(self.broker)}],
        }
        for component, entity, own in self._entities(device.name, values):
            config = shared | {"unique_id": f"{node}_{entity}"} | own
            yield f"homeassistant/{component}/{node}/{entity}/config", json.dumps(config)

    def _entities(
        self, device: str, values: Iterable[str]
    ) -> Iterator[tuple[str, str, dict[str, object]]]:
        status = self.broker.topic(device, "status")
        connectivity: dict[str, object] = {
            "device_class": "connectivity",
            "state_topic": status,
            "payload_on": ONLINE,
            "payload_off": OFFLINE,
        }
        yield "binary_sensor", "status", connectivity | _DIAGNOSTIC
        if self.commands:
            topic = self.broker.topic(device, "commands")
            command = {"name": "Command", "command_topic": topic, "qos": 1}
            yield "text", "command", command | {"min": 1, "max": PAYLOAD_MAX}
        for value in values:
            sensor: dict[str, object] = {
                "name": value,
                "state_topic": self.value_topic(device, value),
                "state_class": "measurement",
                "availability": [{"topic": gateway_topic(self.broker)}, {"topic": status}],
                "availability_mode": "all",
            }
            yield "sensor", value.encode().hex(), sensor | _KINDS.get(value, {})
