"""A key file of `motekey crypto`. A key that is read is written, and read again, unchanged."""

from functools import cache

from cryptography.hazmat.primitives import serialization

from motekey.crypto import key_files
from motekey.crypto.keys import PrivateKey
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import CRYPTO_FILES, KEYS, file_of

# b163.key under the passphrase below, with one iteration. Made anew, it would have a random salt.
_ENCRYPTED = (
    "MIHSMF4GCSqGSIb3DQEFDTBRMDAGCSqGSIb3DQEFDDAjBBBxM2i6g6VDPfz81nQbbJHWAgEBMAwGCCqGSIb3DQIJ"
    "BQAwHQYJYIZIAWUDBAEqBBD4b1Y3v+u1A29CPEJDUiQ9BHCp1G8pQsGGzvKlj/wTLvs08di+1UklYCg7sFx/915A"
    "2y3dDXwBG7bT3VQwuqNy8xWjz3M5rzgzOZeNiEZ4yGFwo3pdJ0OOc7yN0og5UcXThFrnBwd/qQ441v+6ZNwKomKf"
    "EpukBvgjZcc134+P36Qa"
)


@cache
def prepare():
    key_files.ITERATIONS_MAX = 100  # the real limit allows seconds of work


def fuzz(data):
    try:
        key = key_files.load(file_of(data), lambda: b"passphrase")
    except MotekeyError:
        return
    if isinstance(key, PrivateKey):
        assert key_files.parse(key_files.dump_private(key, der=True)).secret == key.secret
    else:
        assert key_files.parse(key_files.dump_public(key)) == key


def seeds():
    keys = [key_files.load_private(file) for file in sorted(CRYPTO_FILES.glob("*.key"))]
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    sec1 = KEYS[0].private_bytes(*form, serialization.NoEncryption())
    headers = b"-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC," + b"00" * 16 + b"\n\n"
    return [
        *(key_files.dump_private(key, der=True) for key in keys),
        *(key_files.dump_public(key.public, der=True) for key in keys),
        (CRYPTO_FILES / "p256.pub").read_bytes(),
        sec1,
        sec1.replace(b"-\n", headers, 1),
        _ENCRYPTED.encode(),
        key_files.from_base64(_ENCRYPTED),
    ]
