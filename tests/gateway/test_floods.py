"""What unauthenticated senders can cost the gateway, and its log."""

from unittest.mock import Mock, patch

import pytest
from aiocoap import BAD_REQUEST, CHANGED, SERVICE_UNAVAILABLE, UNAUTHORIZED

from motekey.fleet import credentials, devices, refusals
from motekey.fleet.suites import P256
from motekey.service import log as event_log
from motekey.service import resources
from motekey.service.admission import Limits
from motekey.service.coap import CONTENT, Reply
from motekey.store.database import StoreError
from motekey_common.reference.encoding import sequence
from tests.gateway.initiator import EDHOC_PATH, Initiator, datagram, decoded, uplink

FLOODER = ("127.0.0.66", 666)
SMALL = Limits(per_source=4, per_verified_source=2, per_pool=10)


def stranger(site):
    return Initiator(credentials.generate(P256, "stranger"), site.gateway[0], 0)


def flood(site, count, source=FLOODER, answer_echo=False):
    codes = []
    for _ in range(count):
        client = stranger(site)
        response = site.ask(client.hello(), source)
        if answer_echo and response.code == UNAUTHORIZED:
            response = site.ask(client.hello(echo=response.opt.echo), source)
        codes.append(response.code)
    return codes


def test_a_flood_that_answers_echo_is_bounded_and_harms_no_slow_node(site):
    limits = Limits()
    slow = site.greet(site.initiator("slow"))
    codes = flood(site, 400, answer_echo=True)
    admitted = limits.per_source + limits.per_verified_source
    assert codes == [CHANGED] * admitted + [SERVICE_UNAVAILABLE] * (400 - admitted)
    assert site.engine.unfinished_handshakes == admitted + 1
    site.connect("prompt")
    site.now += limits.handshake_lifetime_s
    assert site.post(slow, uplink(0), combined=True) == CHANGED
    site.now += 1
    site.send_all([])
    assert site.engine.unfinished_handshakes == 0
    assert flood(site, 1) == [CHANGED]


def test_the_quota_is_for_an_address_whatever_the_port(site):
    site.restart(limits=SMALL)
    codes = [flood(site, 1, (FLOODER[0], port))[0] for port in range(1, 7)]
    assert codes == [CHANGED] * 4 + [UNAUTHORIZED] * 2


def test_forged_addresses_cannot_shut_out_a_node_that_answers_echo(site):
    site.restart(limits=SMALL)
    for host in range(30):
        flood(site, 1, (f"127.0.2.{host}", 1))
    assert site.engine.unfinished_handshakes == SMALL.per_pool
    client = site.initiator()
    echo = site.ask(client.hello()).opt.echo
    client.take_message_2(site.ask(client.hello(echo=echo)).payload)
    assert site.post(client, uplink(0), combined=True) == CHANGED


@pytest.mark.parametrize("change", ["address", "age", "value"])
def test_an_echo_holds_only_for_its_address_and_time(site, change):
    site.restart(limits=Limits(per_source=0))
    client = stranger(site)
    echo = site.ask(client.hello(), FLOODER).opt.echo
    source = ("127.0.0.67", 666) if change == "address" else FLOODER
    site.now += 121 if change == "age" else 0
    echo = echo[:-1] + bytes([echo[-1] ^ (change == "value")])
    assert site.ask(client.hello(echo=echo), source).code == UNAUTHORIZED


def test_failing_a_handshake_frees_no_place(site):
    site.restart(limits=SMALL)
    for _ in range(SMALL.per_source):
        client = site.greet(stranger(site), FLOODER)
        assert site.ask(client.message_3_alone(), FLOODER).code == BAD_REQUEST
    assert flood(site, 1) == [UNAUTHORIZED]


def test_an_invalid_point_takes_a_place(site):
    site.restart(limits=SMALL)
    for last in range(SMALL.per_source):
        beyond_the_field = b"\xff" * 31 + bytes([last])
        hello = datagram(b"\xf5" + sequence(0, 2, beyond_the_field, 1), EDHOC_PATH)
        assert site.ask(hello, FLOODER).code == site.ask(hello, FLOODER).code == BAD_REQUEST
    assert flood(site, 1) == [UNAUTHORIZED]


def test_an_expired_handshake_is_refused_even_when_its_id_is_in_use_again(site):
    late = site.greet(site.initiator())
    site.now += 301
    assert any(site.greet(stranger(site)).c_r == late.c_r for _ in range(40))
    assert site.ask(late.message_3_alone()).code == BAD_REQUEST


def test_a_long_response_needs_a_verified_address(site, monkeypatch):
    monkeypatch.setattr(resources, "discovery", lambda *_: Reply(CONTENT, (), bytes(400)))
    path = (".well-known", "core")
    challenge = site.ask(datagram(path=path, code=1))
    assert (challenge.code, challenge.payload) == (UNAUTHORIZED, b"")
    assert len(site.ask(datagram(path=path, code=1, echo=challenge.opt.echo)).payload) == 400


def test_a_flood_neither_fills_the_log_nor_hides_a_refusal(site, log):
    revoked = site.greet(site.initiator('tank "7"'))
    devices.revoke(site.store, 'tank "7"')
    for method in range(4, 500):
        site.send(Initiator(None, None, method).hello(), ("127.0.0.66", method))
    for _ in range(60):
        site.send(site.greet(stranger(site)).message_3_alone())
    site.send(revoked.message_3_alone())
    assert len(log.messages) == 2 * event_log.LINES_PER_PERIOD + 1
    assert log.messages[-1].startswith(r'refused device="tank \"7\"" reason="revoked"')
    site.now += event_log.PERIOD_S
    site.send_all([])
    assert "suppressed event=bad-handshake lines=446" in log.messages


def test_the_log_holds_no_secret(site, log):
    client = site.connect()
    request = client.request(b"\xff")
    assert decoded(site.send(request)).code == CHANGED
    assert len(log.messages) == 2
    for secret in (client.secret, client.salt, client.prk_exporter):
        assert secret.hex() not in log.text
        assert repr(secret)[2:-1] not in log.text


def test_refusals_do_not_pile_up_while_the_store_is_down(site, monkeypatch):
    monkeypatch.setattr(refusals, "record", record := Mock())
    junk = [datagram(b"", EDHOC_PATH, content_format=100 + n) for n in range(50)]
    with patch.object(site.store, "read", side_effect=StoreError("down")):
        for _ in range(200):
            site.now += event_log.PERIOD_S
            site.send_all(junk)
    site.send_all([])
    [(_, waited)] = (call.args for call in record.call_args_list)
    assert refusals.KEPT <= len(waited) <= 5000
