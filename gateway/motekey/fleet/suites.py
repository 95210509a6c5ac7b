"""The EDHOC cipher suites and methods that the gateway speaks."""

import re
from collections import ChainMap
from dataclasses import dataclass, replace
from functools import cached_property

from motekey import _native
from motekey.crypto import domains
from motekey.crypto.strength import Rated
from motekey_common.errors import UsageError
from motekey_fw.suites import CURVES, cose_curve

SIGNATURE = 0
STATIC_DH = 3
METHODS = (SIGNATURE, STATIC_DH)  # every site has keys for these
NODE_METHODS = (SIGNATURE, 1, STATIC_DH)
SERVED_METHODS = (0, 1, 2, 3)

COSE_X25519, COSE_ED25519 = 4, 6
_LONG_TAG_SUITES = (1, 3)


@dataclass(frozen=True)
class Suite(Rated):
    name: str
    number: int
    cose_curve: int
    element_bytes: int
    security_bits: int

    @property
    def is_25519(self) -> bool:
        """Its keys are X25519 or Ed25519, and it has no `parameters` or `curve`."""
        return self.cose_curve == COSE_X25519

    @property
    def tag_bytes(self) -> int:
        """In EDHOC's own messages. OSCORE's tags are 8 bytes on every suite."""
        return 16 if self.number in _LONG_TAG_SUITES else 8

    @cached_property
    def parameters(self) -> bytes:
        """DER, as OpenSSL takes it."""
        return domains.der(self.name.partition("-")[0])

    @cached_property
    def curve(self) -> _native.Curve:
        return _native.Curve(self.parameters)


# Those that a node can be built for: by number, most preferred first.
SUITES = {
    number: Suite(name, number, cose_curve(number), entry["element_bytes"], entry["security_bits"])
    for name, entry in CURVES.items()
    if (number := entry.get("suite")) is not None
}


def suite_named(name: str) -> Suite:
    """One of a node's."""
    for suite in SUITES.values():
        if suite.name == name.lower().replace("-", ""):
            return suite
    known = ", ".join(suite.name for suite in SUITES.values())
    raise UsageError(f"there is no suite {name!r}; choose from {known}")


P256, B283, B191, B163, P160 = map(suite_named, ("p256", "b283", "b191", "b163", "p160"))
CURVE25519 = Suite("curve25519", 0, COSE_X25519, 32, 128)

_FOR_OTHER_CLIENTS = (
    replace(P256, name="p256-tag16", number=3),
    CURVE25519,
    replace(CURVE25519, name="curve25519-tag16", number=1),
)
# All that the gateway speaks, a node's first.
SERVED_SUITES = ChainMap({suite.number: suite for suite in _FOR_OTHER_CLIENTS}, SUITES)
_OTHER_NAMES = dict.fromkeys(("secp256r1", "prime256v1", "nistp256"), "p256")
_OTHER_NAMES |= dict.fromkeys(("ed25519", "x25519"), "curve25519")


def served_suite(text: str) -> Suite:
    """By its name or number."""
    name = re.sub(r"[\s_-]", "", text).lower()
    name = _OTHER_NAMES.get(name, name)
    for suite in SERVED_SUITES.values():
        if text.strip() == str(suite.number) or name == suite.name.replace("-", ""):
            return suite
    known = ", ".join(f"{suite.name} ({suite.number})" for suite in SERVED_SUITES.values())
    raise UsageError(f"there is no suite {text!r}; choose from {known}")


def device_signs(method: int) -> bool:
    """If not, it has a static DH key (RFC 9528, 3.2)."""
    return method in (0, 1)


def gateway_signs(method: int) -> bool:
    return method in (0, 2)


def check_method(method: int) -> None:
    if method not in SERVED_METHODS:
        raise UsageError(
            f"there is no method {method}; choose 0 (signatures), 3 (static DH), "
            "1 (only the device signs) or 2 (only the gateway does)"
        )


def check_fits_node(suite: Suite, method: int) -> None:
    check_method(method)
    if suite.number not in SUITES:
        raise UsageError(f"a node has no suite {suite.name}; choose p256, or leave out --board")
    if method not in NODE_METHODS:
        raise UsageError(
            f"a node has no method {method}; "
            "choose 0 (signatures), 1 (only the node signs) or 3 (static DH)"
        )
