"""Every method, standard suite and credential form, set up with the commands that a user has."""

from dataclasses import replace
from pathlib import Path

import cbor2
import pytest
from aiocoap import BAD_REQUEST, CHANGED, GET
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

from motekey.backup.restore import restore
from motekey.fleet import certificates, keys, rotation, sessions
from motekey.fleet.suites import CURVE25519, P256
from motekey.home import Home
from motekey.service.admission import Limits
from motekey_common.reference.encoding import items_of, sequence
from tests.gateway.any_client import (
    FORMS,
    AnyClient,
    Authority,
    Party,
    enrol,
    gateway_party,
    greet,
    new_key,
    sha256,
)
from tests.gateway.initiator import EDHOC_PATH, Initiator, datagram, uplink
from tests.gateway.shell import add_node
from tests.gateway.site import on_both_databases


def finish(site, client):
    return site.ask(client.message_3_alone())


@pytest.mark.parametrize("method", range(4))
@pytest.mark.parametrize("suite", range(4))
def test_each_form_joins_and_a_thief_of_the_credential_does_not(site, cli, log, suite, method):
    for number, form in enumerate(FORMS):
        gateway = gateway_party(cli, suite, method, FORMS[(number + method) % 4], "--force")
        own = Party.new(suite, method, form, name=form)
        enrol(cli, form, own, suite, method)
        thief = replace(own, private=new_key(suite, method < 2))
        assert (
            finish(site, greet(site, AnyClient(thief, gateway, suite, method))).code == BAD_REQUEST
        )
        assert f'refused device="{form}" reason="wrong signature or MAC"' in log.text
        client = greet(site, AnyClient(own, gateway, suite, method))
        if combined := number % 2 == 0:
            assert sessions.count(site.store) == number
        else:
            assert finish(site, client).payload == client.message_4
        assert site.post(client, uplink(number), combined=combined) == CHANGED
    assert site.numbers() == [0, 1, 2, 3]


@pytest.fixture
def meter(site, cli):
    """An enrolled certificate's handshake, with message 3 still to send."""
    own = Party.new(2, 0, "x5t")
    enrol(cli, "meter", own, 2, 0)
    return greet(site, AnyClient(own, gateway_party(cli, 2, 0), 2, 0))


@pytest.mark.parametrize(
    "id_cred",
    [
        lambda der: {34: [-16, sha256(der)]},
        lambda der: {33: [der]},
        lambda der: {33: [der, Authority().der]},
        lambda der: {35: "coap://example.invalid/c", 34: [-15, sha256(der)[:8]]},
    ],
)
def test_other_spellings_of_a_certificate(site, meter, id_cred):
    meter.write_message_3(id_cred=cbor2.dumps(id_cred(meter.own.data)))
    assert finish(site, meter).payload == meter.message_4


@pytest.mark.parametrize(
    ("id_cred", "cause"),
    [
        (lambda der: {32: der}, "unsupported credential form x5bag"),
        (lambda der: {35: "coap://example.invalid/c"}, "unsupported credential form x5u"),
        (lambda der: {13: [der]}, "unsupported credential form kcwt"),
        (lambda der: {"c5c": der}, "unsupported credential form with a text label"),
        (lambda der: {34: [-44, bytes(64)]}, "unsupported x5t hash algorithm -44"),
        (lambda der: {34: [-16, sha256(der)[:8]]}, "hash has the wrong length"),
        (lambda der: {34: [-16, sha256(der)[:8] + bytes(24)]}, "differs from the enrolled"),
        (lambda der: {14: {8: {1: {2: sha256(der)[:8]}}}}, "differs from the enrolled"),
        (lambda der: {33: [der, b"", b"", b"", b""]}, "over 4 certificates"),
        (lambda der: {33: []}, "malformed message"),
    ],
)
def test_what_is_unsupported_is_named(site, meter, log, id_cred, cause):
    meter.write_message_3(id_cred=cbor2.dumps(id_cred(meter.own.data)))
    assert [*items_of(finish(site, meter).payload)] == [1, "refused"]
    assert cause in log.text
    meter.write_message_3()
    assert finish(site, meter).code == BAD_REQUEST


def test_a_missing_key_and_a_critical_item_are_named(site, meter, log):
    meter.write_message_3(ead=sequence(7, b"", -5, b"x"))
    finish(site, meter)
    site.ask(site.initiator(ead=sequence(-300)).hello())
    site.ask(AnyClient(None, None, 0, 0).hello())
    site.ask(AnyClient(None, None, 2, 1).hello())
    for cause in (
        'critical EAD item 5"',
        'critical EAD item 300"',
        "suite 0 is not acceptable for method 0: there is no gateway key",
        "unsupported method 1: there is no gateway key",
    ):
        assert cause in log.text


@pytest.mark.parametrize("u", [0, 1, 2**255 - 20, 2**255 - 19])
def test_an_x25519_key_of_small_order_is_refused(site, cli, log, u):
    keys.serving(site.store, CURVE25519, 3)
    key = u.to_bytes(32, "little")
    assert site.ask(datagram(b"\xf5" + sequence(3, 0, key, 1), EDHOC_PATH)).code == BAD_REQUEST
    assert "invalid ephemeral key" in log.text
    for method in (0, 3):
        add = "device", "add", "weak", "--suite", 0, "--method", method, "--public-key", key.hex()
        assert "not a sound" in cli.fails(1, *add)


def test_a_key_serves_only_what_its_type_and_suite_allow(site, cli, log):
    own = Party.new(0, 3, "kid")
    assert isinstance(own.public, X25519PublicKey)
    enrol(cli, "meter", own, 0, 3)
    assert "does not fit this key" in cli.fails(1, "device", "edit", "meter", "--method", 0)
    client = greet(site, AnyClient(own, gateway_party(cli, 1, 3), 1, 3))
    assert finish(site, client).code == BAD_REQUEST
    assert "enrolled for suite 0, but used 1" in log.text
    assert "a node has no suite" in cli.fails(2, *add_node("n", "--suite", 0))


@on_both_databases
def test_a_certificate_is_for_clients_without_a_hint_and_outlives_a_rotation(site, cli):
    gateway, own = gateway_party(cli, 2, 0, "x5t"), Party.new(2, 0, "x5t")
    enrol(cli, "meter", own, 2, 0)
    assert finish(site, greet(site, AnyClient(own, gateway, 2, 0))).code == CHANGED
    hint = sequence(32768, site.gateway[0].kid)
    greet(site, Initiator(site.enrol(), site.gateway[0], 0, ead=hint))
    assert "--force" in cli.fails(1, "gateway", "credential", "--format", "ccs", "--out", "ccs")

    [new] = rotation.rotate(site.store, P256, 0)
    cli.ok("gateway", "credential", "--kid", new.kid.hex(), "--out", "next.pem")
    rotation.retire(site.store, site.gateway[0].kid, force=True)
    greet(site, AnyClient(own, Party(certificates.load(Path("next.pem"))[0], "x5t"), 2, 0))


def test_the_form_stays_as_it_was_if_its_file_cannot_be_written(site, cli):
    cli.ok("gateway", "credential", "--out", "taken")
    for out, complaint in (("taken", "already exists"), ("no/folder", "cannot write")):
        assert complaint in cli.fails(1, "gateway", "credential", "--format", "x509", "--out", out)
        assert {key["presented_as"] for key in cli.json("gateway", "keys")} == {"kid"}


def test_the_gateway_sends_a_chain_that_a_ca_issued_and_a_restore_keeps_it(site, cli):
    issuer = Authority("Site", Authority())
    leaf = issuer.issue("gateway", gateway_party(cli, 0, 1).public)
    Path("chain.pem").write_bytes(certificates.as_pem(leaf) + certificates.as_pem(issuer.der))
    install = "gateway", "credential", "--certificate", "chain.pem", "--by-value", "--out", "leaf"
    assert "not for the gateway key" in cli.fails(1, *install)
    cli.ok(*install, "--suite", 0, "--method", 1)
    cli.ok("backup", "site.gz")
    restore(Home(Path("new")), Path("site.gz"), site.home.path / "master.key")
    site.home = Home(Path("new"))
    site.restart()
    greet(
        site, AnyClient(Party.new(0, 1, "kid"), Party(leaf, "x5chain", issuers=(issuer.der,)), 0, 1)
    )


def test_a_block_size_cuts_message_2_unasked_but_not_for_a_node(site):
    site.restart(limits=Limits(block_bytes=64))
    client = site.initiator()
    first = site.ask(client.hello())
    assert (len(first.payload), first.opt.block2.more) == (64, True)
    client.take_message_2(first.payload + site.ask(client.hello(block2=(1, False, 2))).payload)
    assert finish(site, client).payload == client.message_4
    site.greet(site.initiator(ead=sequence(32768, site.gateway[0].kid)))


def test_discovery_lists_what_has_a_key(site, cli):
    gateway_party(cli, 0, 1)
    links = site.ask(datagram(path=(".well-known", "core"), code=GET)).payload.decode()
    assert "ed-method=0;ed-method=1;ed-method=3;ed-csuite=2;ed-csuite=-21;ed-csuite=0," in links


def test_gateway_kids_are_integers_until_none_is_left(site):
    with site.store.write() as connection:
        for _ in range(47):
            keys.add(connection, site.store.vault, P256, 0)
    kids = [key.kid for key in rotation.listed(site.store)]
    assert len({cbor2.loads(kid) for kid in kids[:47]} & set(range(-24, 24))) == 47
    assert [len(kid) for kid in kids[47:]] == [2, 2]
