"""Statuses, events and Home Assistant's entities."""

import json
import time

import pytest

from motekey.fleet import devices, editing, removal
from motekey.fleet.survey import Condition
from motekey.mqtt import events, home_assistant
from motekey.wire.motekey_pb2 import Reading, Uplink, Value
from tests.gateway.initiator import decoded
from tests.operator.servers import Gateway, Subscriber, eventually


def post(site, client, sequence, values, **fields):
    reading = Reading(values=[Value(name=name, mantissa=n) for name, n in values.items()])
    uplink = Uplink(epoch=bytes(8), first_sequence=sequence, readings=[reading], **fields)
    assert site.post(client, uplink.SerializeToString()).is_successful()


def test_each_device_is_judged_by_its_own_interval(any_site, broker):
    site = any_site
    site.now = time.time() - 1000
    clients = {name: site.connect(name) for name in ("quick", "slow/2", "stolen")}
    site.enrol("boxed")
    for name in ("slow/2", "stolen"):
        editing.edit(site.store, name, editing.Changes(interval_s=600))
    broker.start()

    def await_statuses(**wanted):
        topics = {f"motekey/status/{name}": status for name, status in wanted.items()}
        eventually(lambda: broker.retained("motekey/status/#") == topics)

    steady = {"slow%2F2": "online", "boxed": "offline"}
    with Gateway(site.home, "--mqtt", broker.url):
        await_statuses(quick="offline", stolen="online", **steady)
        site.now = time.time()
        site.report(clients["quick"])
        devices.revoke(site.store, "stolen")
        await_statuses(quick="online", stolen="offline", **steady)
        assert broker.retained("motekey/gateway") == {"motekey/gateway": "online"}
    eventually(lambda: broker.retained("motekey/gateway") == {"motekey/gateway": "offline"})

    removal.remove(site.store, "stolen")
    editing.edit(site.store, "quick", editing.Changes(name="fast"))
    with Gateway(site.home, "--mqtt", broker.url):
        await_statuses(fast="online", **steady)
        broker.stop()
        (broker.folder / "mosquitto.db").unlink()
        broker.start()
        await_statuses(fast="online", **steady)


def test_events_tell_what_is_new_also_across_a_restart(any_site, broker):
    site = any_site
    site.now = time.time()
    site.connect("old")
    broker.start()

    def heard(count):
        found = [subscriber.next()[1] for _ in range(count)]
        assert all(event.pop("at").endswith("Z") for event in found)
        return [tuple(event.values()) for event in found]

    with Subscriber(broker.port, topics=["events"]) as subscriber:
        with Gateway(site.home, "--mqtt", broker.url) as gateway:
            eventually(lambda: 'duty="events"' in gateway.log)
            client = site.connect("new")
            assert heard(3) == [("enrolled", "new"), ("joined", "new"), ("online", "new")]
            post(site, client, 0, {"n": 1}, dropped=4)
            assert heard(1) == [("readings-dropped", 4, 4, "new")]
            assert gateway.stop() == 0
        devices.revoke(site.store, "new")
        with Gateway(site.home, "--mqtt", broker.url) as gateway:
            assert heard(2) == [("revoked", "new"), ("offline", "new")]
            again = site.initiator("new")
            again.take_message_2(decoded(gateway.send(again.hello())).payload)
            gateway.send(again.message_3_alone())
            refused = subscriber.next()[1]
            assert [refused[field] for field in ("event", "device")] == ["refused", "new"]
            assert "revoked" in refused["reason"]
            removal.remove(site.store, "new")
            assert heard(1) == [("removed", "new")]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"board": "cc2538", "readings_dropped": 0}, []),
        ({"name": "b"}, [{"event": "renamed", "was": "a"}]),
        ({"cloned": True}, [{"event": "clone-alarm"}]),
        ({"readings_dropped": 5}, [{"event": "readings-dropped", "count": 3, "total": 5}]),
        (
            {"update_state": "failed", "update_reason": "why"},
            [{"event": "update", "version": "1.1.0", "state": "failed", "reason": "why"}],
        ),
    ],
)
def test_a_change_gives_its_event(change, told):
    was = Condition("a", None, "1.0.0", 1, 2, "1.1.0", "waiting", None, False, False, True)
    assert list(events.changes(was, was._replace(**change))) == told


def entities(broker):
    """By their unique ids: each one's device, name and state, as Home Assistant would find them."""
    retained = broker.retained()
    configs = [json.loads(text) for topic, text in retained.items() if topic.endswith("/config")]
    return {
        one["unique_id"]: (
            one["device"]["name"],
            one.get("name", "status"),
            retained.get(one.get("state_topic"), one.get("command_topic")),
        )
        for one in configs
    }


def test_home_assistant_follows_values_a_renaming_and_a_removal(site, broker):
    name, odd = "{{ 1 }}/#", "{{ 7*7 }}/+"
    site.now = time.time()
    client = site.connect(name)
    post(site, client, 0, {"temperature": 4, odd: 1})
    broker.start()
    options = "--mqtt", broker.url, "--home-assistant"

    def await_entities(device, states):
        wanted = {(device, *state) for state in (states | {"status": "online"}).items()}
        return eventually(lambda: set((found := entities(broker)).values()) == wanted and found)

    with Gateway(site.home, *options, "--mqtt-commands") as gateway:
        command = {"Command": "motekey/commands/%7B%7B%201%20%7D%7D%2F%23"}
        before = await_entities(name, {"temperature": "4", odd: "1"} | command)
        with Subscriber(broker.port, topics=["values/+/open"]) as subscriber:
            for sequence, level in enumerate((1, 0, 1), 1):
                post(site, client, sequence, {"open": level})
            assert [subscriber.next()[1] for _ in range(3)] == [1, 0, 1]
        await_entities(name, {"temperature": "4", odd: "1", "open": "1"} | command)
        assert not any("template" in text for text in broker.retained().values())
        assert gateway.stop() == 0

    for sequence in range(4, 30):
        post(site, client, sequence, {"temperature": sequence})
    with Gateway(site.home, *options):
        await_entities(name, {"temperature": "29", odd: "1", "open": "1"})
        editing.edit(site.store, name, editing.Changes(name="cellar"))
        after = await_entities("cellar", {"temperature": "29", odd: None, "open": None})
        assert len(before.keys() & after.keys()) == 3
        for sequence in range(30, 70):
            post(site, client, sequence, {f"v{sequence}": 1})
        eventually(lambda: len(entities(broker)) == 1 + home_assistant.VALUES_MAX)
        removal.remove(site.store, "cellar")
        eventually(lambda: list(broker.retained()) == ["motekey/gateway"])
