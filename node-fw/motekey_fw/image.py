"""Writes the Intel HEX files that are flashed: a node's identity, and the common firmware."""

import io
import secrets
from collections.abc import Iterable

from intelhex import IntelHex

from motekey_fw.boards import Board
from motekey_fw.errors import FirmwareError
from motekey_fw.identity import BANK_BYTES, SEED_BYTES, Identity, Template

# Spelled out, so that a programmer erases what an earlier identity left there.
_BLANK_BANK = b"\xff" * BANK_BYTES


def hex_text(pieces: Iterable[tuple[int, bytes]]) -> str:
    image = IntelHex()
    for address, data in pieces:
        image.puts(address, data)
    text = io.StringIO()
    image.write_hex_file(text)
    return text.getvalue()


def _node_hex(board: Board, encoded: bytes, record: bytes) -> str:
    if len(encoded) > board.identity.size:
        raise FirmwareError(
            f"the identity takes {len(encoded)} bytes and {board.name} has room for "
            f"{board.identity.size}; choose a smaller suite or another board"
        )
    return hex_text(
        [
            (board.identity.start, encoded),
            (board.banks[0].start, record),
            (board.banks[1].start, _BLANK_BANK),
        ]
    )


def identity_hex(board: Board, identity: Identity, seed: bytes | None = None) -> str:
    """An identity image, which holds the node's private key. Only a simulation gives `seed`."""
    record = identity.first_record(seed or secrets.token_bytes(SEED_BYTES))
    return _node_hex(board, identity.encode(), record)


def template_hex(board: Board, template: Template) -> str:
    """It holds no secret. Its blank banks have the node make a new key, whatever it had before."""
    return _node_hex(board, template.encode(), _BLANK_BANK)
