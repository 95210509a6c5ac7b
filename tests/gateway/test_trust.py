"""Devices that come with a chain from a manufacturer's CA."""

import random
import time
from dataclasses import replace
from pathlib import Path

import pytest
from aiocoap import CHANGED
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import utils

from motekey import times
from motekey.backup.restore import restore
from motekey.fleet import applicants, audit, certificates, chains, devices
from motekey.home import Home
from motekey_common.reference.encoding import compact, items_of
from tests.gateway.any_client import (
    ECDSA,
    AnyClient,
    Authority,
    Party,
    gateway_party,
    greet,
    new_key,
)
from tests.gateway.initiator import EDHOC_PATH, datagram, uplink
from tests.gateway.site import on_both_databases

YEAR_S = 366 * 86400
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def usage(*allowed):
    names = "digital_signature content_commitment key_encipherment data_encipherment key_agreement"
    names += " key_cert_sign crl_sign encipher_only decipher_only"
    return x509.KeyUsage(**{name: name in allowed for name in names.split()})


class Maker:
    def __init__(self, site, cli):
        site.now = time.time()
        self.site, self.cli, self.ca = site, cli, Authority()
        self.gateways = {}
        Path("ca.pem").write_bytes(certificates.as_pem(self.ca.der))

    def trust(self, *options):
        self.cli.ok("trust", "add", "ca.pem", *options)

    def device(self, name="meter", issuer=None, suite=2, method=0, **options):
        party = Party.new(suite, method, "x5chain", name, issuer or self.ca, **options)
        return replace(party, issuers=(issuer.der,) if issuer else ())

    def knock(self, party, suite=2, method=0):
        """True if it got a session."""
        if (suite, method) not in self.gateways:
            self.gateways[suite, method] = gateway_party(self.cli, suite, method)
        self.client = greet(
            self.site, AnyClient(party, self.gateways[suite, method], suite, method)
        )
        self.answer = self.site.ask(self.client.message_3_alone())
        return self.answer.payload == self.client.message_4


@pytest.fixture
def maker(site, cli):
    return Maker(site, cli)


@on_both_databases
@pytest.mark.parametrize(("suite", "method"), [(2, 0), (0, 3)])
def test_a_valid_chain_is_enrolled_at_first_contact(site, maker, cli, suite, method):
    party = maker.device(issuer=Authority("Line 1", maker.ca), suite=suite, method=method)
    assert not maker.knock(party, suite, method)
    maker.trust("--auto", "--tag", "acme")
    by_reference = replace(party, form="x5t")
    assert not maker.knock(by_reference, suite, method)
    assert [*items_of(maker.answer.payload)] == [3, True]
    assert maker.knock(party, suite, method)
    assert site.post(maker.client, uplink(1)) == CHANGED
    assert maker.knock(by_reference, suite, method)
    twin = maker.device(suite=suite, method=method)
    assert maker.knock(twin, suite, method)
    second = f"meter-{certificates.thumbprint(twin.data).hex()}"
    assert [(d.name, d.tags) for d in devices.listed(site.store)] == [
        ("meter", ("acme",)),
        (second, ("acme",)),
    ]
    assert audit.listed(site.store, subject="meter")[0].actor == "gateway"
    assert cli.json("trust", "remove", "ca.pem")["devices"] == ["meter", second]
    assert maker.knock(party, suite, method)
    assert not maker.knock(maker.device("late", suite=suite, method=method), suite, method)


def test_a_certificate_named_after_another_s_kid_does_not_fail_the_store(maker, cli, log):
    maker.trust()
    nameless = maker.device(" ")
    kid = certificates.thumbprint(nameless.data).hex()
    assert not maker.knock(maker.device(kid)) and not maker.knock(nameless)
    assert "has no name that is free" in log.text
    assert [one["name"] for one in cli.json("device", "pending")] == [kid]


@on_both_databases
def test_without_auto_it_waits_in_a_bounded_list(site, maker, cli, log, monkeypatch):
    monkeypatch.setattr(applicants, "WAITING_MAX", 2)
    maker.trust()
    parties = [maker.device(name) for name in "abc"]
    assert not any(maker.knock(party) for party in [*parties, parties[0]])
    assert [one["name"] for one in cli.json("device", "pending")] == ["a", "b"]
    assert "too many devices wait" in log.text and devices.count(site.store) == (0, 0)
    assert "no device 'c' waits" in cli.fails(1, "device", "approve", "c")
    cli.ok("device", "approve", "a", "--tag", "roof")
    assert maker.knock(parties[0])
    assert [(one["name"], one["devices"]) for one in cli.json("trust", "list")] == [("Maker", 1)]
    assert "\na\n" in cli.ok("trust", "remove", "Maker", "--revoke")
    assert not maker.knock(parties[0])
    assert cli.json("device", "pending") == []


@on_both_databases
def test_a_rejected_device_stays_out_until_it_is_approved(site, maker, cli, log, monkeypatch):
    monkeypatch.setattr(applicants, "WAITING_MAX", 1)
    maker.trust()
    stray, wanted = maker.device("stray"), maker.device("wanted")
    assert not maker.knock(stray)
    cli.ok("device", "reject", "stray")
    assert "already" in cli.ok("device", "reject", "stray")
    assert "no device 'other' waits" in cli.fails(1, "device", "reject", "other")
    assert not maker.knock(stray) and not maker.knock(wanted)
    assert "it was rejected" in log.text
    assert [one["name"] for one in cli.json("device", "pending")] == ["wanted"]
    assert [one["name"] for one in cli.json("device", "pending", "--rejected")] == ["stray"]
    assert [entry.action for entry in audit.listed(site.store, subject="stray")] == ["reject"]
    maker.trust("--auto")
    assert not maker.knock(stray)
    cli.ok("device", "approve", "stray")
    assert maker.knock(stray)


def self_signed(maker):
    own = Authority("meter", extensions=[])
    return Party(own.der, "x5chain", own.key)


def under(**options):
    return lambda maker: maker.device(issuer=Authority("Line 1", maker.ca, **options))


def too_deep(maker):
    line = Authority("Line", maker.ca, extensions=[x509.BasicConstraints(True, 0)])
    cell = Authority("Cell", line)
    return replace(maker.device(issuer=cell), issuers=(cell.der, line.der))


def assembled(signed, signature):
    """A certificate from its signed part, and an ECDSA signature in DER."""
    with_sha256 = bytes.fromhex("300a06082a8648ce3d040302")
    body = signed + with_sha256 + bytes([3, len(signature) + 1, 0]) + signature
    return b"\x30\x82" + len(body).to_bytes(2) + body


def from_year_zero(maker):
    """X.509 can spell that year, and Python cannot."""
    party = maker.device(years=(2080, 2090))
    signed = certificates.parse(party.data).tbs_certificate_bytes.replace(b"20800101", b"00000101")
    return replace(party, data=assembled(signed, maker.ca.key.sign(signed, ECDSA)))


def from_year_zero_by_a_device(maker):
    maker.ca, root = Authority("meter", maker.ca, extensions=[]), maker.ca
    party = replace(from_year_zero(maker), issuers=(maker.ca.der,))
    maker.ca = root
    return party


UNKNOWN = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.999.1"), b"\5\0")
BAD_CHAINS = {
    "expired": (lambda m: m.device(years=(2020, 2021)), "a certificate has expired"),
    "early": (lambda m: m.device(years=(2080, 2090)), "not valid yet"),
    "expired issuer": (under(years=(2020, 2021)), "a certificate has expired"),
    "foreign": (lambda m: m.device(issuer=Authority("Other")), "not from a trusted CA"),
    "namesake of the CA": (lambda m: m.device(issuer=Authority()), "not from a trusted CA"),
    "self-signed": (self_signed, "is self-signed"),
    "the CA itself": (lambda m: Party(m.ca.der, "x5chain", m.ca.key), "is a CA's"),
    "issued by a device": (under(extensions=[x509.BasicConstraints(False, None)]), "invalid"),
    "issued by a plain certificate": (under(extensions=[]), "the chain is invalid"),
    "issuer may not": (
        under(extensions=[x509.BasicConstraints(True, None), usage("crl_sign")]),
        "key usage",
    ),
    "year zero": (from_year_zero, "not well formed"),
    "year zero, by a device": (from_year_zero_by_a_device, "is not a CA's"),
    "too deep": (too_deep, "the chain is invalid"),
    "wrong usage": (lambda m: m.device(extensions=[usage("key_agreement")]), "digitalSignature"),
    "critical extension": (lambda m: m.device(extensions=[UNKNOWN]), "the chain is invalid"),
    "other curve": (lambda m: replace(m.device(suite=0), private=new_key(2, True)), "does not fit"),
    "too long": (lambda m: replace(m.device(), issuers=(b"",) * 4), "over 4 certificates"),
    "rubbish": (lambda m: replace(m.device(), data=b"\x30\x03abc"), "not well formed"),
    "stolen": (lambda m: replace(m.device(), private=new_key(2, True)), "wrong signature"),
}


def test_a_bad_chain_is_refused_with_its_cause(site, maker, cli, log):
    maker.trust("--auto")
    for name, (make, cause) in BAD_CHAINS.items():
        log.clear()
        site.now += 11
        assert not maker.knock(make(maker)), name
        assert [*items_of(maker.answer.payload)] == [1, "refused"], name
        assert cause in log.text, name
    assert devices.count(site.store) == (0, 0)


@pytest.mark.parametrize(
    ("padding", "cause"),
    [([2049], "a certificate is over 2048 bytes"), ([2000, 2000], "message 3 is too long")],
)
def test_an_oversized_chain_is_refused(site, maker, log, padding, cause):
    maker.trust("--auto")
    party = replace(maker.device(), issuers=tuple(map(bytes, padding)))
    client = greet(site, AnyClient(party, gateway_party(maker.cli, 2, 0), 2, 0))
    whole = compact(client.c_r) + client.message_3
    for number, start in enumerate(range(0, len(whole), 1024)):
        block = number, start + 1024 < len(whole), 6
        answer = site.ask(datagram(whole[start : start + 1024], EDHOC_PATH, block1=block))
    assert [*items_of(answer.payload)] == [1, "refused"]
    assert cause in log.text and devices.count(site.store) == (0, 0)


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_no_damage_to_a_chain_passes_or_escapes_as_another_error():
    root, dice = Authority(), random.Random(1)
    line = Authority("Line", root)
    chain = [line.issue("meter", new_key(2, True).public_key()), line.der]
    now = times.from_stored(1_800_000_000_000)
    assert chains.validate(chain, [root.der], True, now) == root.der
    for place in (0, 1):
        for offset in range(len(chain[place])):
            damaged = bytearray(chain[place])
            damaged[offset] ^= dice.randrange(1, 256)
            with pytest.raises(chains.ChainError):
                chains.validate(
                    [*chain[:place], bytes(damaged), *chain[place + 1 :]], [root.der], True, now
                )


def test_the_holder_of_a_device_cannot_choose_keys_for_the_gateway_to_compute_with(monkeypatch):
    root = Authority()
    device = Authority("meter", root, extensions=[x509.BasicConstraints(False, None)])
    chosen = Authority("slow", device)
    chain = [chosen.issue("leaf", new_key(2, True).public_key()), chosen.der, device.der]
    used, issued = set(), chains._issued
    monkeypatch.setattr(
        chains, "_issued", lambda one, issuer: used.add(issuer) or issued(one, issuer)
    )
    with pytest.raises(chains.ChainError):
        chains.validate(chain, [root.der], True, times.from_stored(1_800_000_000_000))
    assert used == {certificates.parse(root.der)}


@on_both_databases
def test_a_device_cannot_fill_the_audit_log_by_changing_between_certificates(site, maker):
    maker.trust("--auto")
    first = maker.device(years=(2020, 2080))
    parsed = certificates.parse(first.data)
    r, s = utils.decode_dss_signature(parsed.signature)
    # Anyone can make this one, without the CA.
    twin = assembled(parsed.tbs_certificate_bytes, utils.encode_dss_signature(r, P256_ORDER - s))
    later = maker.ca.issue("meter", first.public, years=(2021, 2070))
    for der in (first.data, twin, first.data, later, first.data, twin, later):
        assert maker.knock(replace(first, data=der))
        assert site.post(maker.client, uplink(1)) == CHANGED
    actions = sorted(entry.action for entry in audit.listed(site.store, subject="meter"))
    assert actions == ["admit", "renew-certificate"]
    assert devices.named(site.store, "meter").kid == certificates.thumbprint(later)


def test_a_revoked_key_does_not_return_with_a_new_certificate(site, maker, cli):
    maker.trust("--auto")
    party = maker.device()
    again = replace(party, data=maker.ca.issue("other", party.public))
    assert maker.knock(party)
    cli.ok("device", "revoke", "meter")
    assert not maker.knock(party) and not maker.knock(again)
    cli.ok("device", "remove", "meter")
    assert not maker.knock(party) and not maker.knock(again)
    assert devices.count(site.store) == (0, 0)


def test_a_certificate_that_expires_later_must_be_renewed(site, maker, log):
    maker.trust("--auto")
    party = maker.device(years=(2020, time.gmtime().tm_year + 2))
    assert maker.knock(party)
    site.now += 3 * YEAR_S
    assert not maker.knock(party)
    assert 'device="meter" reason="a certificate has expired"' in log.text
    assert maker.knock(replace(party, data=maker.ca.issue("meter", party.public)))
    assert devices.count(site.store) == (1, 0)


def test_a_restore_keeps_the_trust_but_does_not_bring_back_a_removed_ca(site, maker, cli):
    maker.trust()
    maker.knock(party := maker.device())
    cli.ok("backup", "site.gz")
    restore(Home(Path("new")), Path("site.gz"), site.home.path / "master.key")
    cli.ok("device", "approve", "meter", "--home", "new")
    cli.ok("trust", "remove", "Maker")
    restore(site.home, Path("site.gz"))
    assert cli.json("trust", "list") == cli.json("device", "pending") == []
    assert not maker.knock(party)


def test_only_a_usable_ca_is_trusted(maker, cli):
    for der, cause in (
        (maker.device().data, "not a CA's"),
        (Authority(years=(2020, 2021)).der, "expired on 2021-01-01"),
        (b"\x30\x82 rubbish", "not a usable certificate"),
    ):
        Path("given").write_bytes(der)
        assert cause in cli.fails(1, "trust", "add", "given")
    assert "no trusted CA" in cli.fails(1, "trust", "remove", "Maker")
