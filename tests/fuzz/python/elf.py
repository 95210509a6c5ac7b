"""A user's firmware, for the simulator's programmer and for the cycle meter."""

import struct
from contextlib import suppress

from elftools.elf.constants import SH_FLAGS

from motekey_common.errors import MotekeyError
from motekey_cores import elf
from motekey_fw.boards import BOARDS
from motekey_sim import programmer
from tests.fuzz.python.material import file_of

_BOARD = BOARDS["cc2538"]
_CODE = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR


def fuzz(data):
    path = file_of(data)
    with suppress(MotekeyError):
        for start, _ in programmer.read_elf(path, _BOARD):
            assert start in _BOARD.flash
    with suppress(MotekeyError):
        image = elf.read_image(path)
        assert image.flash_bytes >= 0
        image.locate(_BOARD.flash.start)


def program(code, flags=_CODE, missing=0):
    """An ELF32 for Arm with one segment, one section of code, and a function's symbol."""
    start, names, size = _BOARD.flash.start, b"\0.text\0.symtab\0main\0", len(code)
    stated = size + missing
    header = b"\x7fELF\1\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIIIIIHHHHHH", 2, 40, 1, start, 52, 136 + size, 0, 52, 32, 1, 40, 4, 3)
    segment = struct.pack("<8I", 1, 84, start, start, stated, stated, 5, 4)
    symbols = bytes(16) + struct.pack("<IIIBBH", 15, start + 1, size, 0x12, 0, 1)
    sections = (
        (0,) * 10,
        (1, 1, flags, start, 84, stated, 0, 0, 4, 0),
        (7, 2, 0, 0, 84 + size, 32, 3, 1, 4, 16),
        (0, 3, 0, 0, 116 + size, len(names), 0, 0, 1, 0),
    )
    table = b"".join(struct.pack("<10I", *section) for section in sections)
    return header + segment + code + symbols + names + table


def seeds():
    not_zlib = struct.pack("<3I", 1, 4, 4) + b"code"
    compressed = program(not_zlib, _CODE | SH_FLAGS.SHF_COMPRESSED)
    return [program(b"code"), compressed, program(b"code", missing=1000)]
