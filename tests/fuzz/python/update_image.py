"""An update image, whose hash the harness repairs; or the lines that end a build's Intel HEX."""

import hashlib
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path

from motekey_common.errors import MotekeyError
from motekey_fw import updatable, update_image
from motekey_fw.boards import BOARDS
from motekey_fw.image import hex_text
from tests.fuzz.python.material import KEYS, file_of
from tests.fuzz.scripts import first_step, step

IMAGE, HEX = range(2)

_SIGNER = update_image.Signer(b"key", lambda _: b"signature")
_IMAGE = update_image.assemble(b"code", "cc2538", update_image.Version(1, 2, 3), _SIGNER)
_SHA256_ENTRY = struct.pack("<HH", 0x10, 32)
_SLOTS = BOARDS["cc2538"].slots


@cache
def prepare():
    """A build without its last line."""
    policy = updatable.policy(KEYS[0].public_key(), "cc2538", bytes(32))
    return hex_text([(_SLOTS.policy, policy), (_SLOTS.active, _IMAGE)]).encode().splitlines()[:-1]


def _with_right_hash(content):
    start, entry, rest = content.partition(_SHA256_ENTRY)
    return start + entry + hashlib.sha256(start[:-4]).digest()[: len(rest)] + rest[32:]


def _with_right_checksum(line):
    with suppress(ValueError):
        return line + b"%02X" % (-sum(bytes.fromhex(line[1:].decode())) & 0xFF)
    return line


def fuzz(data):
    action, _, content = first_step(data)
    if action % 2 == HEX:
        lines = [*prepare(), *map(_with_right_checksum, content.split(b"\n"))]
        file_of(b"\n".join(lines), "firmware.hex")
        with suppress(MotekeyError):
            assert updatable.read_build(Path()).board in BOARDS
        return
    content = _with_right_hash(content)
    try:
        image = update_image.parse(content)
    except MotekeyError:
        return
    assert content.startswith(image.content)
    assert update_image.parse(image.content) == image
    assert update_image.Version.parse(str(image.version)) == image.version
    update_image.board_of(image.class_id)


def seeds():
    # Without the gap before the code, where most mutations would land.
    short = _IMAGE[:8] + struct.pack("<H", 32) + _IMAGE[10:32] + _IMAGE[update_image.CODE_OFFSET :]
    records = b":020000040021\n:0400000001020304\n:0400000500200000\n:00000001"
    return [step(IMAGE, short), step(IMAGE, short[:-1]), step(IMAGE), step(HEX, records)]
