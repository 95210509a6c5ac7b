"""A message on the commands topic: the rest of the topic, and then its payload."""

import json
import re
from collections import deque
from functools import cache

from paho.mqtt.client import MQTTMessage

from motekey.fleet import commands
from motekey.mqtt import broker
from motekey.mqtt.commands import Commands
from motekey.service.log import EventLog
from tests.fuzz.python.sites import Snapshot, busy_site
from tests.fuzz.scripts import script, step, steps_of

RETAINED = 1


class _Link:
    """Stands for the connection to the broker."""

    def __init__(self, message):
        self.inbox, self.discarded = deque([message]), 0
        self.acknowledgements, self.results = [], []
        self.acknowledge = self.acknowledgements.append

    def subscribe(self, _):
        pass

    def publish(self, messages, _):
        self.results += messages


@cache
def prepare():
    site, _ = busy_site()
    duty = Commands(broker.parse("mqtt://localhost"), site.store, None, EventLog())
    assert duty.claim.held()
    commands.clock_id = lambda: 2**32 - 2  # or one would wait for the next second
    return duty, Snapshot(site.home)


def fuzz(data):
    (duty, snapshot), steps = prepare(), steps_of(data)
    snapshot.put_back()
    (_, flags, rest), (_, _, payload) = steps[0], steps[-1]
    levels = re.sub("[\0+#]", "", rest.decode(errors="ignore"))  # as no broker lets these pass
    message = MQTTMessage(topic=f"motekey/commands/{levels}".encode())
    message.payload, message.retain = payload, bool(flags & RETAINED)
    duty.begin(link := _Link(message))
    duty.step(link)

    assert len(link.acknowledgements) == 1
    assert len(link.results) == (not message.retain or bool(payload))
    for result in link.results:
        assert result.topic == f"motekey/results/{levels}"
        if (told := json.loads(result.payload))["state"] != "rejected":
            assert not message.retain
            assert commands.find(duty.store, told["device"], told["id"]).payload == payload


def seeds():
    cases = (b"a%2Fb", 0), (b"a/b", 0), (b"nobody%00", 0), (b"node", RETAINED)
    return [script(step(0, name, flags), step(0, b"on")) for name, flags in cases]
