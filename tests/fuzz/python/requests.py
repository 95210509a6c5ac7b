"""Requests to the gateway's engine. The harness has a session, and protects what it is given."""

import json
from functools import cache

import aiocoap

from motekey.fleet import readings, uploads
from motekey.service.admission import Limits
from motekey.service.engine import Engine
from motekey.wire.motekey_pb2 import EarlierBoot, FirmwareReport, Reading, Uplink, Value
from tests.fuzz.python.sites import UPDATE, Snapshot, busy_site
from tests.fuzz.scripts import script, step, steps_of
from tests.gateway.initiator import EDHOC_PATH, datagram, decoded, in_blocks, uplink

UPLINK, PROTECTED, IN_OUTER_BLOCKS, UPLOAD, DATAGRAM, WAIT = range(6)

_STEPS_MAX = 8
_BLOCKS_MAX = 6
_LIMITS = Limits(transfers_per_source=2, transfers_per_pool=2)


@cache
def prepare():
    site, client = busy_site()
    return Snapshot(site.home), site.now, client.next_sequence


def _check_readings(store):
    listed = [json.dumps(readings.record(one), allow_nan=False) for one in readings.listed(store)]
    assert len(listed) == readings.count(store), "a stored reading counts as damaged"


def _post_uplink(site, client, payload):
    """All of it is stored or none, and a repeat gets the same answer."""
    request, before = client.request(payload), site.engine.tally["readings"]
    response = site.send(request)
    accepted = client.open(request, response).code == aiocoap.CHANGED
    assert site.send(request) == response
    expected = len(Uplink.FromString(payload).readings) if accepted else 0
    assert site.engine.tally["readings"] - before == expected


def _send_protected(site, client, plaintext):
    """A long answer to a short request comes only after an Echo challenge."""
    request = client.seal(plaintext)
    response = site.send(request)
    if echo := decoded(response).opt.echo:
        sealed = decoded(request)
        response = site.send(datagram(sealed.payload, oscore=sealed.opt.oscore, echo=echo))
    client.open(request, response)


def _send_in_outer_blocks(site, client, plaintext, exponent):
    """The engine's answer opens only if it has put the request together rightly."""
    request = client.seal(plaintext)
    option, ciphertext = decoded(request).opt.oscore, decoded(request).payload
    for block, piece in in_blocks(ciphertext, exponent)[:_BLOCKS_MAX]:
        response = site.ask(datagram(piece, oscore=option, block1=block))
    whole = response.payload
    while response.opt.block2 and response.opt.block2.more:
        following = response.opt.block2.block_number + 1, False, exponent
        response = site.ask(datagram(oscore=option, block2=following))
        whole += response.payload
    if response.code == aiocoap.CHANGED:
        client.open(request, datagram(whole, code=aiocoap.CHANGED, oscore=b""))
    else:  # it is unfinished, or has no place
        assert response.code != aiocoap.BAD_REQUEST


def _upload(site, client, content, exponent):
    codes = site.upload(client, "whole", content, only=slice(_BLOCKS_MAX), exponent=exponent)
    if codes[-1:] == [aiocoap.CHANGED]:
        newest = max(one.id for one in uploads.listed(site.store))
        assert uploads.fetch(site.store, newest)[1] == content


def fuzz(data):
    (site, client), (snapshot, site.now, client.next_sequence) = busy_site(), prepare()
    snapshot.put_back()
    site.engine = Engine(site.store, limits=_LIMITS)
    for action, flags, content in steps_of(data)[:_STEPS_MAX]:
        action, fitting = action % 6, content[:1100]  # with the rest, in one datagram
        if action == UPLINK:
            _post_uplink(site, client, fitting)
        elif action == PROTECTED:
            _send_protected(site, client, fitting or b"\0")
        elif action == IN_OUTER_BLOCKS:
            _send_in_outer_blocks(site, client, fitting or b"\0", flags % 7)
        elif action == UPLOAD:
            _upload(site, client, content, flags % 7)
        elif action == DATAGRAM:
            site.send(content)
        else:
            site.now += 4 * flags
        assert site.engine.store_ok
    _check_readings(site.store)


def seeds():
    def plain(*arguments, **options):
        encoded = datagram(*arguments, **options)
        return step(DATAGRAM, encoded[:2] + b"idTK" + encoded[6:])

    def protected(*arguments, action=PROTECTED, **options):
        encoded = datagram(*arguments, **options)
        return step(action, encoded[1:2] + encoded[6:])

    def sent(**fields):
        return step(UPLINK, Uplink(**fields).SerializeToString())

    def report(**fields):
        fields = {"image": bytes(8), "release": 1 << 24, "key": bytes(8)} | fields
        return protected(FirmwareReport(**fields).SerializeToString(), ["fw"])

    def blocks(send, content, path, **options):
        return [send(piece, path, block1=b, **options) for b, piece in in_blocks(content, 0)]

    image, get = UPDATE.digest[:8], {"code": aiocoap.GET}
    shape = Reading(values=[Value(name="t", mantissa=5, exponent=-1)], shape=1, defines_shape=True)
    short, boot = Reading(mantissas=[7], shape=1, age=5), EarlierBoot(clock=1_700_000_000)
    upload = blocks(protected, bytes(20), ["u", "a"], uri_query=["id=1", f"session={'0' * 16}"])
    return [
        script(
            sent(epoch=b"epoch-02", keep_epoch=True, wants_time=True, readings=[shape], dropped=1),
            sent(first_sequence=1, readings=[short, shape], earlier_boot=boot),
            sent(epoch=b"epoch-03", keep_epoch=True),
        ),
        script(sent(readings=[short]), sent(epoch=bytes(8), readings=[short]), step(UPLINK, b"\1")),
        script(*blocks(protected, uplink(2, 2), ["r"]), protected(b"", ["r"], block2=(1, 0, 0))),
        script(*upload, *upload, protected(b"", ["u"]), protected(b"x", ["data"])),
        script(step(UPLOAD, bytes(40)), protected(b"", ["x"]), protected(b"", ["r"], **get)),
        script(
            report(),
            protected(b"", ["fw", image.hex()], block2=(1, False, 2), **get),
            protected(b"", ["fw", image.hex()], **get),
            report(state=2, subject=image),
            report(state=17),
            report(image=image, state=3),
        ),
        script(protected(uplink(2), ["r"], action=IN_OUTER_BLOCKS), step(WAIT, flags=99), step(0)),
        script(*blocks(plain, bytes(20), EDHOC_PATH), plain(b"", EDHOC_PATH, block2=(1, 0, 0))),
        script(
            *(
                plain(bytes(16), EDHOC_PATH, block1=(0, 1, 0), request_tag=[t])
                for t in (b"a", b"b", b"c")
            )
        ),
        plain(b"", [".well-known", "core"], block2=(1, False, 0), **get),
    ]
