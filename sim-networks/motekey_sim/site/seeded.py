"""Runs a simulation's throw-away gateway with random numbers that follow from a seed.

The time that a node takes to verify a signature depends on the signature, and on the physical
medium that time decides which frames collide. Whoever knows the seed knows this gateway's keys, so
it is only ever a process of its own, on loopback, for a site that is deleted after the run.

    python -m motekey_sim.site.seeded SEED found HOME INTERVAL [SUITE:METHOD]...
    python -m motekey_sim.site.seeded SEED ARGUMENT...     # those of `motekey`
"""

import atexit
import ctypes
import gc
import hashlib
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

from motekey import _native
from motekey.cli.main import run
from motekey.fleet import keys
from motekey.fleet.suites import suite_named
from motekey.home import Home
from motekey.settings import Settings

_Fill = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)


class _RandMethod(ctypes.Structure):
    """OpenSSL's RAND_METHOD."""

    _fields_ = (
        ("seed", ctypes.c_void_p),
        ("bytes", _Fill),
        ("cleanup", ctypes.c_void_p),
        ("add", ctypes.c_void_p),
        ("pseudorand", _Fill),
        ("status", ctypes.c_void_p),
    )


def _found(home: Home, interval_s: str, kinds: Sequence[str]) -> int:
    home.create(Settings(interval_s=int(interval_s)))
    with home.open() as store:
        for suite, method in (kind.split(":") for kind in kinds):
            keys.serving(store, suite_named(suite), int(method))
    return 0


def _main(seed: str, *arguments: str) -> int:
    draws = itertools.count()

    def fill(address: int, length: int) -> int:
        drawn = hashlib.shake_128(f"{seed} {next(draws)}".encode()).digest(length)
        ctypes.memmove(address, drawn, length)
        return 1

    method, openssl = (
        _RandMethod(bytes=_Fill(fill), pseudorand=_Fill(fill)),
        ctypes.CDLL(_native.__file__),
    )
    openssl.RAND_set_rand_method(ctypes.byref(method))
    try:
        if arguments[0] == "found":
            return _found(Home(Path(arguments[1])), arguments[2], arguments[3:])
        return run(arguments)
    finally:
        openssl.RAND_set_rand_method(None)


if __name__ == "__main__":
    atexit.register(gc.freeze)  # as `motekey` does, to end sooner
    sys.exit(_main(*sys.argv[1:]))
