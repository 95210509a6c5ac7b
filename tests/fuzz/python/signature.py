"""A signature file, for the key that the step names. Only the genuine r is valid."""

import base64
import io
from functools import cache

from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from motekey.crypto import key_files, signatures
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import CRYPTO_FILES, file_of
from tests.fuzz.scripts import chosen, first_step, step

_MESSAGE = (CRYPTO_FILES / "message.txt").read_bytes()
_FILES = sorted(CRYPTO_FILES.glob("*.sig"))


@cache
def prepare():
    return [(key_files.load_public(f.with_suffix(".pub")), signatures.load(f)) for f in _FILES]


def fuzz(data):
    number, _, content = first_step(data)
    key, genuine = chosen(prepare(), number)
    try:
        signature = signatures.load(file_of(content))
    except MotekeyError:
        return
    if signatures.is_valid(key, io.BytesIO(_MESSAGE), signature):
        assert decode_dss_signature(signature)[0] == decode_dss_signature(genuine)[0]
    else:
        assert signature != genuine


def seeds():
    genuine = [step(number, file.read_bytes()) for number, file in enumerate(_FILES)]
    return [*genuine, step(0, base64.b64encode(_FILES[0].read_bytes()))]
