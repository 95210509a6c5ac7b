"""A sealed file, for the key that the step names. With flags, the harness seals it first."""

import io
from functools import cache

from motekey.crypto import key_files, sealing
from tests.fuzz.python.material import CRYPTO_FILES
from tests.fuzz.scripts import chosen, first_step, step

_FILES = sorted(CRYPTO_FILES.glob("*.sealed"))


@cache
def prepare():
    return [(key_files.load_private(f.with_suffix(".key")), f.read_bytes()) for f in _FILES]


def _opened(key, content):
    try:
        return b"".join(sealing.opened(key, io.BytesIO(content)))
    except sealing.UnopenableError:
        return None


def fuzz(data):
    number, cut, content = first_step(data)
    key, genuine = chosen(prepare(), number)
    if cut:
        sealed = b"".join(sealing.sealed(key.public, io.BytesIO(content), chunk_bits=6))
        assert _opened(key, sealed) == content
        assert _opened(key, sealed[:-cut]) is None
    else:
        assert (_opened(key, content) is not None) == (content == genuine)


def seeds():
    genuine = [step(number, file.read_bytes()) for number, file in enumerate(_FILES)]
    return [*genuine, step(0, bytes(128), flags=16), step(2, b"short", flags=1), step(0)]
