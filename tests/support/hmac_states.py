"""The forms in which a node holds an HMAC key, for tests that search its RAM."""

import ctypes
from ctypes.util import find_library
from functools import cache


@cache
def _libcrypto():
    return ctypes.CDLL(find_library("crypto"))


def padded_blocks(key):
    return [bytes(byte ^ pad for byte in key.ljust(64, b"\0")) for pad in (0x36, 0x5C)]


def midstates(key):
    """SHA-256's state after each pad, which is as good as the key. hashlib does not show it."""
    states = []
    for block in padded_blocks(key):
        context = ctypes.create_string_buffer(256)
        _libcrypto().SHA256_Init(context)
        _libcrypto().SHA256_Transform(context, block)
        states.append(context.raw[:32])
    return states


def holds(ram, secret):
    return any(form in ram for form in (secret, secret[::-1], *midstates(secret)))
