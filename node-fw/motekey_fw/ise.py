"""The units of node-fw/hw, and how firmware is built for one."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from motekey_common.errors import UsageError
from motekey_fw import description
from motekey_fw.paths import NODE_FW
from motekey_fw.suites import CURVES

RTL = NODE_FW / "hw" / "rtl"
DRIVER = NODE_FW / "hw" / "driver"

# The exponents of a trinomial or pentanomial, highest first.
Polynomial = tuple[int, ...]


@dataclass(frozen=True)
class Mode:
    kind: str  # "multiplier" or "alu"
    digit: int
    flexible: bool = False
    sha: bool = False  # it has the SHA-256 core too


MODES = {
    "serial": Mode("multiplier", 1),
    "digit4": Mode("multiplier", 4),
    "flexible": Mode("multiplier", 4, flexible=True),
    "alu": Mode("alu", 4),
    "alu-serial": Mode("alu", 1),
}
# The flexible multiplier is built for this curve's field, and serves all shorter ones.
_LONGEST_CURVE = "b283"
# On this curve the ALU's modes name the prime-field ALU.
PRIME_CURVE = "p256"
# After a mode, wherever one is named, this adds the SHA-256 core.
_SHA = "+sha"


@dataclass(frozen=True)
class Bus:
    bits: int
    base: int  # of the unit's registers, as in driver/registers.h


_CORTEX_M_BUS = Bus(32, 0xA000_0000)
BUSES = {
    "avr": Bus(8, 0x80_002C),
    "msp430": Bus(16, 0x100),
    "cortex-m3": _CORTEX_M_BUS,
    "cortex-m4": _CORTEX_M_BUS,
}


@dataclass(frozen=True)
class Unit:
    """One configuration of the Verilog."""

    mode: Mode
    polynomial: Polynomial  # empty for the prime-field ALU
    bus_bits: int

    @property
    def kind(self) -> int:
        """What its register 2 reads."""
        if self.mode.kind == "alu":
            return 0xA3 if self.polynomial else 0xA4
        return 0xA2 if self.mode.flexible else 0xA1

    @property
    def top_module(self) -> str:
        if self.mode.sha:
            return "motekey_unit_with_sha"
        return f"motekey_{self.mode.kind}" if self.polynomial else "motekey_prime_alu"

    @property
    def parameters(self) -> dict[str, int]:
        terms = (*self.polynomial, 0) if self.polynomial else ()
        exponents = dict(zip(("M", "K3", "K2", "K1"), terms, strict=False))
        values = {**exponents, "DIGIT": self.mode.digit, "BUS": self.bus_bits}
        if self.mode.sha:
            return {**values, "KIND": self.kind}
        return {**values, "FLEXIBLE": 1} if self.mode.flexible else values


@cache
def polynomials() -> dict[str, Polynomial]:
    """Of every binary curve."""
    return {name: tuple(it["poly"]) for name, it in CURVES.items() if it["kind"] == "binary"}


def with_sha(mode: str | None, sha: bool) -> str | None:
    """The name of a mode, with the SHA-256 core if that is asked for."""
    if not sha:
        return mode
    if mode is None:
        raise UsageError(f"the SHA-256 core sits on a unit; choose an ISE mode: {', '.join(MODES)}")
    return mode.removesuffix(_SHA) + _SHA


def mode_named(name: str) -> Mode:
    if (mode := MODES.get(name.removesuffix(_SHA))) is None:
        unknown = name.removesuffix(_SHA)
        raise UsageError(f"unknown ISE mode {unknown!r}; choose one of {', '.join(MODES)}")
    return replace(mode, sha=name.endswith(_SHA))


def curves_of(mode: str) -> list[str]:
    return [*([PRIME_CURVE] if mode_named(mode).kind == "alu" else []), *polynomials()]


def unit_for(mode: str, curve: str, target: str) -> Unit:
    """The unit that firmware for this curve and CPU expects."""
    chosen, curves = mode_named(mode), curves_of(mode)
    if curve not in curves:
        also = f" or {PRIME_CURVE}" if PRIME_CURVE in curves else ""
        other = "the alu" if curve == PRIME_CURVE else "do without the unit"
        raise UsageError(
            f"the {mode.removesuffix(_SHA)} unit needs a binary curve{also}, which {curve} is not; "
            f"choose one of {', '.join(curves)}, or {other}"
        )
    if target not in BUSES:
        raise UsageError(f"{target} has no bus for the unit; choose one of {', '.join(BUSES)}")
    field = _LONGEST_CURVE if chosen.flexible else curve
    return Unit(chosen, polynomials().get(field, ()), BUSES[target].bits)


def rtl_sources() -> list[Path]:
    return sorted(RTL.glob("*.v"))


def _parts(mode: str, curve: str) -> list[str]:
    """Of generated/description.mk."""
    option = f"ISE.{mode.removesuffix(_SHA)}"
    return [option, f"SHA.{mode_named(mode).sha:d}", f"SUITE.{curve}.{option}"]


def driver_sources(mode: str, curve: str = _LONGEST_CURVE) -> list[Path]:
    return sorted(path for part in _parts(mode, curve) for path in description.sources(part))


def driver_flags(mode: str, curve: str, target: str) -> list[str]:
    """For every file of the library, before its own include path."""
    unit_for(mode, curve, target)  # refuses what does not go together
    return [flag for part in _parts(mode, curve) for flag in description.flags(part)]


def modes_help() -> str:
    prime = [mode for mode in MODES if PRIME_CURVE in curves_of(mode)]
    return (
        f"A hardware unit: {', '.join(MODES)}. Each takes the binary curves, "
        f"and {' and '.join(prime)} take {PRIME_CURVE} too."
    )
