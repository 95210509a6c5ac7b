"""A stranger's chain. Each step is the signed part of a certificate, which the harness signs."""

from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from motekey.fleet import certificates, chains
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import ECDSA, KEYS, NOW, certificate
from tests.fuzz.scripts import chosen, script, step, steps_of

ROOT, ISSUER, DEVICE, STRANGER = range(4)  # a step's action is its signer

_ANCHOR = certificate(ROOT, ROOT, is_ca=True).public_bytes(Encoding.DER)
_ECDSA_WITH_SHA256 = bytes.fromhex("300a06082a8648ce3d040302")


def _signed(part, key):
    signature = key.sign(part, ECDSA)
    body = part + _ECDSA_WITH_SHA256 + bytes([3, len(signature) + 1, 0]) + signature
    return b"\x30\x82" + len(body).to_bytes(2) + body


def _descends_from_root(chain, signers):
    """By signatures and CA flags alone, which every valid chain must satisfy."""
    vouched = {ROOT}
    for _ in chain:
        for der, signer in zip(chain[1:], signers[1:], strict=True):
            with suppress(ValueError, x509.ExtensionNotFound):
                issuer = x509.load_der_x509_certificate(der)
                limits = issuer.extensions.get_extension_for_class(x509.BasicConstraints).value
                if signer in vouched and limits.ca:
                    vouched |= {
                        n for n, k in enumerate(KEYS) if k.public_key() == issuer.public_key()
                    }
    return signers[0] in vouched


def fuzz(data):
    steps = steps_of(data)[: certificates.CHAIN_MAX]
    chain = [_signed(part, chosen(KEYS, signer)) for signer, _, part in steps]
    certificates.name_in(chain[0])
    with suppress(MotekeyError):
        certificates.key_of(chain[0])
    with suppress(MotekeyError):
        chains.check_anchor(chain[-1], NOW)
    try:
        anchor = chains.validate(chain, [_ANCHOR], not steps[0][1] & 1, NOW)
    except chains.ChainError:
        return
    assert anchor == _ANCHOR
    signers = [signer % len(KEYS) for signer, _, _ in steps]
    assert signers[0] == ROOT or _descends_from_root(chain, signers)


def seeds():
    def issued(subject, issuer, **options):
        return step(issuer, certificate(subject, issuer, **options).tbs_certificate_bytes)

    return [
        issued(DEVICE, ROOT),
        issued(DEVICE, ROOT, until=2021),
        issued(ISSUER, ROOT, is_ca=True),
        issued(STRANGER, STRANGER),
        script(issued(DEVICE, ISSUER), issued(ISSUER, ROOT, is_ca=True)),
        script(issued(STRANGER, DEVICE), issued(DEVICE, ROOT)),
    ]
