"""Keeps Home Assistant's entities in step with the fleet, and their values with the readings."""

import json
from collections.abc import Mapping
from itertools import islice, takewhile

from motekey.errors import GatewayError
from motekey.fleet import readings
from motekey.fleet.survey import Condition, Survey
from motekey.mqtt.broker import Broker
from motekey.mqtt.duty import BATCH, POLL_S, Duty
from motekey.mqtt.entities import Entities
from motekey.mqtt.link import Link
from motekey.mqtt.memory import Memory, RetainedTopics
from motekey.service.log import EventLog
from motekey.store.database import Store, StoreError

VALUES_MAX = 32  # for one device

_RECENT_READINGS = 20
_DEVICES_A_STEP = _READINGS_A_STEP = 100


def _passed_over(_: object) -> None:
    """The duty of the readings logs a damaged one."""


def _labels(fleet: Mapping[str, Condition]) -> dict[str, object]:
    return {key: (one.name, one.board, one.firmware) for key, one in fleet.items()}


class HomeAssistant(Duty):
    name = "home-assistant"

    def __init__(
        self, broker: Broker, store: Store, survey: Survey, log: EventLog, commands: bool
    ) -> None:
        super().__init__(broker, store, survey, log)
        self._entities = Entities(broker, self.client_id(broker.prefix)[-8:], commands)
        self._names = Memory(self, "value names")

    def begin(self, link: Link) -> None:
        self._topics = RetainedTopics(self, link, "a message for Home Assistant")
        self._remembered = self._names.recall()
        # A value is None if it is too old to find again. The broker may still retain it.
        self._latest: dict[str, dict[str, str | None]] = {}
        self._fleet: Mapping[str, Condition] | None = None
        self._keys: dict[str, str] = {}
        self._wanted: dict[str, str | None] = {}
        self._stale = self._behind = False
        # What was missed meanwhile is not played back: automations would take it for the present.
        self._last_reading = readings.last_id(self.store)

    def step(self, link: Link) -> float:
        if (fleet := self.survey.latest(fresh=self._fleet is None)) is not self._fleet:
            self._stale |= self._fleet is None or _labels(fleet) != _labels(self._fleet)
            self._fleet = fleet
        if self._stale:
            if self._meet_devices(fleet):
                return 0
            self._describe(fleet)
        self._behind = self._behind and self._topics.approach(self._wanted)
        return 0 if self._behind or self._follow_readings() else POLL_S

    def _meet_devices(self, fleet: Mapping[str, Condition]) -> bool:
        """Finds the values of some that are new on this connection. False once none is."""
        new = list(islice((key for key in fleet if key not in self._latest), _DEVICES_A_STEP))
        for key in new:
            self._latest[key] = dict.fromkeys(json.loads(self._remembered.get(key, "[]")))
            for reading in self._recent(fleet[key].name):
                self._keep(key, reading)
        gone = list(islice((key for key in self._remembered if key not in fleet), BATCH))
        for key in gone:
            del self._remembered[key]
        self._names.note(dict.fromkeys(gone))
        self._remember(new)
        return bool(new or gone)

    def _recent(self, device: str) -> list[readings.Reading]:
        which = readings.Filter(device)
        try:
            found = readings.newest(self.store, which, _RECENT_READINGS, _passed_over)
        except StoreError:
            raise
        except GatewayError:  # it was renamed or removed since the survey
            return []
        return [reading for reading in found if reading.id <= self._last_reading]

    def _keep(self, key: str, reading: readings.Reading) -> dict[str, str]:
        latest, kept = self._latest[key], {}
        for name, number in reading.values.items():
            if name in latest or len(latest) < VALUES_MAX:
                latest[name] = kept[name] = json.dumps(number)
        return kept

    def _remember(self, keys: list[str]) -> None:
        names = {key: json.dumps(list(self._latest[key])) for key in keys}
        grown = {
            key: text for key, text in names.items() if text != self._remembered.get(key, "[]")
        }
        self._names.note(grown)
        self._remembered |= grown
        self._stale = self._stale or bool(grown)

    def _describe(self, fleet: Mapping[str, Condition]) -> None:
        self._latest = {key: self._latest[key] for key in fleet}
        self._keys = {device.name: key for key, device in fleet.items()}
        self._wanted = {}
        for key, device in fleet.items():
            self._wanted.update(self._entities.of(key, device, self._latest[key]))
            for name, number in self._latest[key].items():
                self._wanted[self._entities.value_topic(device.name, name)] = number
        self._stale, self._behind = False, True

    def _follow_readings(self) -> bool:
        found = readings.page(
            self.store,
            readings.EVERYTHING,
            self._last_reading,
            _READINGS_A_STEP,
            on_damage=_passed_over,
        )
        # The others wait until a survey has their device.
        known = list(takewhile(lambda reading: reading.device in self._keys, found))
        values = [
            (self._entities.value_topic(reading.device, name), number)
            for reading in known
            for name, number in self._keep(self._keys[reading.device], reading).items()
        ]
        self._remember([self._keys[reading.device] for reading in known])
        self._topics.publish(values)
        self._last_reading = known[-1].id if known else self._last_reading
        return bool(known)
