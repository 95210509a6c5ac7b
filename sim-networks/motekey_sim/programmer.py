"""Writes HEX and ELF images to a simulated chip, erasing as a programming adapter would."""

from io import StringIO
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from intelhex import IntelHex, IntelHexError

from motekey import files
from motekey_common.errors import UsageError
from motekey_cores.chips import CHIPS
from motekey_fw.boards import Board, Region
from motekey_fw.elf import flash_contents
from motekey_sim.renode.link import Link

Image = list[tuple[int, bytes]]

_HEX_MAX_BYTES = 4 << 20


def read_image(path: Path) -> Image:
    return parse_image(path.read_text())


def parse_image(text: str) -> Image:
    image = IntelHex(StringIO(text))
    return [(start, image.gets(start, end - start)) for start, end in image.segments()]


def read_hex(path: Path, board: Board) -> Image:
    """A user's own file."""
    try:
        image = parse_image(files.text_of(files.read_small(path, _HEX_MAX_BYTES)))
    except (IntelHexError, ValueError):
        image = []
    if not image:
        raise UsageError(f"{path} is not an Intel HEX file; give firmware.hex or an identity image")
    for start, contents in image:
        last = start + len(contents) - 1
        if not all(any(at in region for region in _memories(board)) for at in (start, last)):
            raise UsageError(f"{path} loads at {start:#x}, so it is not for {board.name}")
    return image


def read_elf(path: Path, board: Board) -> Image:
    """A user's own firmware, which must leave room for the identity and the seed."""
    try:
        with path.open("rb") as stream:
            machine = ELFFile(stream)["e_machine"]
        image = flash_contents(path)
    except (ELFError, OverflowError, ValueError) as error:
        raise UsageError(f"{path} is not a whole ELF file; give the linker's output") from error
    if machine != CHIPS[board.target].elf_machine or not image:
        raise UsageError(f"{path} is not a program for the CPU of {board.name}; check `board`")
    for start, contents in image:
        end = start + len(contents)
        if start not in board.flash or end > board.flash.end:
            raise UsageError(
                f"{path} loads at {start:#x}, outside the flash of {board.name}; check `board`"
            )
        for kept in (board.identity, *board.banks):
            if start < kept.end and kept.start < end:
                raise UsageError(
                    f"{path} overlaps the identity and seed at {kept.start:#x}; link it around them"
                )
    return image


def _memories(board: Board) -> list[Region]:
    return [board.flash, *board.banks, *([board.key.region] if board.key else [])]


def erase_chip(link: Link, node: int, board: Board) -> None:
    for region in _memories(board):
        link.erase(node, region.start, region.size)


def program(link: Link, node: int, board: Board, image: Image) -> None:
    """Erases the flash pages that the image touches, and no others, then writes it."""
    for start, contents in image:
        if start in board.flash:
            end = start + len(contents)
            first = max(start - start % board.page_bytes, board.flash.start)
            link.erase(node, first, end + -end % board.page_bytes - first)
    for start, contents in image:
        link.load(node, start, contents)
