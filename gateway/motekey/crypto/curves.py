"""The node library's curves, and its arithmetic on them. Numbers are big-endian bytes."""

from dataclasses import dataclass, field
from functools import cache

from motekey import _crypto
from motekey.crypto.strength import Rated
from motekey_common.errors import UsageError
from motekey_fw.suites import CURVES


@dataclass(frozen=True)
class Curve(Rated):
    name: str
    size: int = field(repr=False)  # of a scalar or a coordinate, in bytes
    security_bits: int = field(repr=False)

    @property
    def follows_dams(self) -> bool:
        """Whether it has Tiger, and the signature and key transport of Dams's paper."""
        return self.name == "b191"

    def run(self, operation: str, *inputs: bytes) -> bytes:
        """Raises `_crypto.Refused` where the library's job fails."""
        return _crypto.run(self.name, operation, *inputs)


@cache
def every_curve() -> dict[str, Curve]:
    return {
        name: Curve(name, entry["element_bytes"], entry["security_bits"])
        for name, entry in CURVES.items()
    }


def curve_named(name: str) -> Curve:
    curves = every_curve()
    if curve := curves.get(name.lower().replace("-", "")):
        return curve
    raise UsageError(f"unknown curve {name!r}; choose one of {', '.join(curves)}")
