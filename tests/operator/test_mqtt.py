import pytest

from motekey.fleet import cursors, retention, uploads
from motekey.mqtt import broker as brokers
from tests.gateway.initiator import uplink
from tests.operator.servers import Gateway, Subscriber, certificate, eventually


def unpublished(site):
    return sum(reader.waiting for reader in retention.readers(site.store))


def test_every_reading_arrives_through_an_outage_and_a_crash(any_site, broker):
    site, name = any_site, "hall/+/# Süd"
    client = site.connect(name)
    site.post(client, uplink(0))
    broker.start()
    with Subscriber(broker.port, prefix="plant/7") as subscriber:
        with Gateway(site.home, "--mqtt", f"{broker.url}/plant/7") as gateway:
            topic, reading = subscriber.next()
            assert topic == "plant/7/readings/hall%2F%2B%2F%23%20S%C3%BCd"
            assert (reading["device"], reading["values"]) == (name, {"n": 0})
            assert (reading["epoch"], reading["sequence"]) == (b"epoch-01".hex(), 0)
            eventually(lambda: unpublished(site) == 0)

            broker.stop()
            for first in range(1, 1201, 60):
                site.post(client, uplink(first, 60))
            eventually(lambda: "mqtt-failed" in gateway.log)
            assert unpublished(site) == 1200
            broker.start()
            assert [n for n in subscriber.numbers_until(1200) if n] == list(range(1, 1201))
            eventually(lambda: unpublished(site) == 0)

        site.post(client, uplink(1201))  # while the gateway is dead
        with Gateway(site.home, "--mqtt", f"{broker.url}/plant/7") as gateway:
            assert subscriber.next()[1]["sequence"] == 1201
            assert gateway.stop() == 0


def test_uploads_are_announced_through_an_outage(any_site, broker):
    site, client = any_site, any_site.connect("hall/2")
    site.upload(client, "first", bytes(2000))
    broker.start()
    with Subscriber(broker.port) as subscriber, Gateway(site.home, "--mqtt", broker.url) as gateway:
        [first] = map(uploads.record, uploads.listed(site.store))
        assert subscriber.next() == ("motekey/uploads/hall%2F2", first)
        eventually(lambda: cursors.upload_position(site.store, f"{broker.url}/motekey") == 1)
        broker.stop()
        site.upload(client, "second", b"x")
        eventually(lambda: "mqtt-failed" in gateway.log)
        broker.start()
        while (name := subscriber.next()[1]["name"]) == "first":
            pass
        assert name == "second"


def test_a_reading_that_the_broker_forbids_is_not_skipped(site, broker):
    for number, name in enumerate(("open", "barred", "open")):
        site.post(site.connect(name), uplink(number))
    (broker.folder / "acl").write_text("topic readwrite motekey/readings/open\n")
    broker.start(f"acl_file {broker.folder}/acl")
    with Gateway(site.home, "--mqtt", broker.url) as gateway:
        eventually(lambda: "refused a reading: Not authorized" in gateway.log)
        assert unpublished(site) == 2
        broker.stop()
        broker.start()
        eventually(lambda: unpublished(site) == 0)


def test_a_broker_that_allows_only_readings_gets_them_all(site, broker):
    client = site.connect()
    (broker.folder / "acl").write_text("topic readwrite motekey/readings/#\n")
    broker.start(f"acl_file {broker.folder}/acl")
    with Subscriber(broker.port) as subscriber, Gateway(site.home, "--mqtt", broker.url) as gateway:
        eventually(lambda: 'duty="status" reason="the broker refused a status' in gateway.log)
        site.post(client, uplink(0, 3))
        assert subscriber.numbers_until(2) == [0, 1, 2]
        assert 'duty="readings" reason' not in gateway.log


@pytest.mark.parametrize("flag", ["--mqtt-commands", "--home-assistant"])
def test_the_further_duties_need_a_broker(site, cli, flag):
    assert "go with --mqtt URL" in cli.fails(2, "gateway", "run", flag)


def test_tls_trusts_only_the_given_authority(site, broker):
    site.post(site.connect(), uplink(0))
    pem = certificate(broker.folder)
    broker.start(f"certfile {pem}", f"keyfile {pem}")
    url = f"mqtts://user:s3cret@127.0.0.1:{broker.port}"
    with Gateway(site.home, "--mqtt", url) as gateway:
        eventually(lambda: "certificate verify failed" in gateway.log)
        assert unpublished(site) == 1
    with Gateway(site.home, "--mqtt", url, "--mqtt-ca", pem) as gateway:
        eventually(lambda: unpublished(site) == 0)
        assert "s3cret" not in gateway.said + gateway.log


@pytest.mark.parametrize(
    "rest", ["@127.0.0.1/a/+", "@127.0.0.1/#", "@127.0.0.1/$SYS", "@127.0.0.1:x", "@", "/x@[::1]"]
)
def test_a_bad_url_is_refused_without_its_password(site, cli, rest):
    error = cli.fails(2, "gateway", "run", "--mqtt", f"mqtt://user:s3cret{rest}")
    assert "bad --mqtt" in error
    assert "s3cret" not in error


def test_a_url_gives_its_parts():
    broker = brokers.parse("mqtts://a%40b:p%2Fq@[::1]", password="unused")
    assert (broker.user, broker.password) == ("a@b", "p/q")
    assert broker.label == "mqtts://[::1]:8883/motekey"
    assert "p/q" not in repr(broker)
