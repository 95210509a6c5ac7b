import threading
from contextlib import contextmanager

import pytest

from motekey.fleet import audit, commands, devices, removal
from motekey.fleet.survey import Survey
from motekey.mqtt import broker as brokers
from motekey.mqtt.commands import Commands
from motekey.mqtt.link import Link, LinkError
from motekey.service.log import EventLog
from motekey.store import duties
from tests.gateway.site import PATIENCE_S
from tests.operator.servers import Gateway, Subscriber, eventually

TOPIC = "motekey/commands/node"


@pytest.fixture
def user(broker):
    broker.start()
    with Subscriber(broker.port, topics=["results"]) as subscriber:
        yield subscriber


@contextmanager
def taking_commands(site, broker, standby=False):
    """The duty as one gateway would do it, in this process."""
    log, stopping = EventLog(), threading.Event()
    duty = Commands(brokers.parse(broker.url), site.store, Survey(site.store, 60), log)
    thread = threading.Thread(target=duty.perform, args=(None, stopping))
    thread.start()
    try:
        eventually(lambda: standby or log.counts["mqtt-connected"])
        yield log
    finally:
        stopping.set()
        thread.join()


def queued(site, name="node"):
    return [command.payload for command in commands.listed(site.store, name)]


def await_result(user, payload):
    while user.next()[1].get("payload_hex") != payload.hex():
        pass


def test_a_command_is_followed_to_its_confirmation_with_two_gateways(any_site, broker, user):
    site, name, level = any_site, "hall/+/# Süd", "hall%2F%2B%2F%23%20S%C3%BCd"
    client, options = site.connect(name), ("--mqtt", broker.url, "--mqtt-commands")
    with Gateway(site.home, *options) as first:
        eventually(lambda: 'duty="commands"' in first.log)
        with Gateway(site.home, *options):
            user.publish(f"motekey/commands/{level}", b"\x00\xff", correlation=b"mine")
            message = user.message()
            assert message.topic == f"motekey/results/{level}"
            assert message.properties.CorrelationData == b"mine"
            [command] = commands.listed(site.store, name)
            result = {"device": name, "id": command.id, "payload_hex": "00ff"}

            assert site.report(client).command.payload == b"\x00\xff"
            assert user.next()[1] == result | {"state": "sent"}
            assert first.stop() == 0
            user.publish(f"motekey/commands/{level}", "in between")
            assert user.next()[1]["state"] == "queued"
            site.report(client, confirmed_command=command.id)
            assert user.next()[1] == result | {"state": "confirmed"}
    assert queued(site, name) == [b"\x00\xff", b"in between"]
    assert audit.listed(site.store, 1)[0].actor == f"{broker.url}/motekey"


def test_nothing_is_queued_unless_asked_for(site, broker, user):
    site.enrol()
    with Gateway(site.home, "--mqtt", broker.url) as gateway:
        eventually(lambda: gateway.log.count("mqtt-connected") == 3)
        assert user.publish(TOPIC, "open") == "No matching subscribers"


def test_a_bad_command_gets_an_error_and_is_not_queued(site, broker, user, monkeypatch):
    for name in ("node", "gone", "busy"):
        site.enrol(name)
    devices.revoke(site.store, "gone")
    monkeypatch.setattr(commands, "WAITING_MAX", 1)
    commands.queue(site.store, "busy", b"first")
    user.publish(TOPIC, "left behind", retain=True)
    with taking_commands(site, broker):
        assert "retained" in user.next()[1]["error"]
        user.publish(TOPIC, "", retain=True)
        for _ in range(25):  # more than the broker may have unacknowledged
            user.publish(TOPIC, bytes(200_000))
            assert "too long" in user.next()[1]["error"]
        for level, payload, options, cause in (
            ("/node", "open", {"retain": True}, "retained"),
            ("/nobody", "open", {}, "no device 'nobody'"),
            ("/gone", "open", {}, "is revoked"),
            ("/busy", "open", {}, "already wait"),
            ("/node", bytes(65), {}, "too long"),
            ("/node", "", {}, "empty"),
            ("/node", "open", {"correlation": bytes(257)}, "correlation"),
            ("/hall/2", "open", {}, "%2F"),
            ("", "open", {}, "commands/NAME"),
            ("/a%00b", "open", {}, "U+0000"),
            ("/" + "x" * 60_000, "open", {}, "1 to 64"),
        ):
            user.publish(f"motekey/commands{level}", payload, **options)
            topic, result = user.next()
            assert (topic, result["state"]) == (f"motekey/results{level}", "rejected")
            assert cause in result["error"]
    with taking_commands(site, broker):  # the broker still retains one
        user.publish(TOPIC, "good")
        await_result(user, b"good")
    assert (queued(site), queued(site, "gone"), queued(site, "busy")) == ([b"good"], [], [b"first"])


def test_a_command_whose_acknowledgement_was_lost_is_queued_once(site, broker, user, monkeypatch):
    site.enrol()
    acknowledge = Link.acknowledge

    def crash_once(*_):
        monkeypatch.setattr(Link, "acknowledge", acknowledge)
        raise LinkError("cut")

    monkeypatch.setattr(Link, "acknowledge", crash_once)
    with taking_commands(site, broker) as log:
        for payload in ("open", "open", "last"):
            user.publish(TOPIC, payload)
        await_result(user, b"last")
        assert log.counts["mqtt-failed"] == 1
    assert queued(site) == [b"open", b"open", b"last"]


def test_a_gateway_that_thaws_does_not_queue_what_another_has(any_site, broker, user, monkeypatch):
    any_site.enrol()
    frozen, thaw, queue = threading.Event(), threading.Event(), commands.queue

    def freeze_once(*arguments):
        if not frozen.is_set():
            frozen.set()
            thaw.wait(PATIENCE_S)
        return queue(*arguments)

    monkeypatch.setattr(commands, "queue", freeze_once)
    monkeypatch.setattr(duties, "ANSWER_S", 1)
    with taking_commands(any_site, broker) as first:
        user.publish(TOPIC, "open")
        assert frozen.wait(PATIENCE_S)
        with taking_commands(any_site, broker, standby=True):
            await_result(user, b"open")
            thaw.set()
            eventually(lambda: first.counts["mqtt-failed"])
    assert queued(any_site) == [b"open"]


def test_a_holder_that_answers_keeps_its_duty(any_site, monkeypatch):
    monkeypatch.setattr(duties, "_LOOK_PERIOD_S", 0)
    monkeypatch.setattr(duties, "_CHALLENGE_PERIOD_S", 0)
    monkeypatch.setattr(duties, "ANSWER_S", 0)
    first, second = (duties.Claim(any_site.store, "duty") for _ in range(2))
    assert [claim.held() for claim in (first, second) * 3] == [True, False] * 3
    assert [second.held(), first.held()] == [True, False]
    second.give_up()
    assert first.held()


def test_commands_wait_at_the_broker_and_results_in_the_store(site, broker, user):
    site.enrol()
    site.enrol("doomed")
    with taking_commands(site, broker):
        for topic in (TOPIC, "motekey/commands/doomed"):
            user.publish(topic, "first")
            assert user.next()[1]["state"] == "queued"
    commands.cancel(site.store, "node")
    removal.remove(site.store, "doomed")
    user.publish(TOPIC, "second")
    with taking_commands(site, broker):
        results = {(one["payload_hex"], one["state"]) for _, one in (user.next(), user.next())}
    assert results == {(b"first".hex(), "cancelled"), (b"second".hex(), "queued")}
