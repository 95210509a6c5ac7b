"""The sizes of the generator's table and the pinned one, as `--tables` names them."""

from motekey_common.errors import UsageError
from motekey_fw import description

SIZES = ("small", "default", "large")
LARGE_CURVE = "p256"


def check(size: str, curve: str) -> None:
    if size not in SIZES:
        raise UsageError(f"there are no {size!r} tables; choose one of {', '.join(SIZES)}")
    if size == "large" and curve != LARGE_CURVE:
        raise UsageError(f"only {LARGE_CURVE} has large tables; leave out --tables for {curve}")


def flags(size: str, curve: str) -> list[str]:
    """For every file of the library."""
    check(size, curve)
    return description.flags(f"TABLE.{size}")
