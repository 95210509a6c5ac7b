"""What the meter needs from an ELF file: its memory image, sizes and symbols."""

import io
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from motekey.files import read_small
from motekey_cores.errors import CoreError
from motekey_fw.elf import section_bytes

MAX_FILE_BYTES = 64 << 20


@dataclass(frozen=True)
class Section:
    address: int  # at run time
    data: bytes
    stored: bool  # takes space in flash
    writable: bool


@dataclass(frozen=True)
class Image:
    machine: str
    sections: tuple[Section, ...]
    symbols: dict[str, int]
    sizes: dict[str, int]
    functions: tuple[tuple[int, str], ...]  # by address

    @property
    def flash_bytes(self) -> int:
        return sum(len(section.data) for section in self.sections if section.stored)

    @property
    def static_ram_bytes(self) -> int:
        return sum(len(section.data) for section in self.sections if section.writable)

    def locate(self, address: int) -> str:
        """An address as function+offset."""
        index = bisect_right(self.functions, address, key=lambda function: function[0])
        if index == 0:
            return f"{address:#x}"
        start, name = self.functions[index - 1]
        return f"{name}+{address - start:#x}"


def _parse(elf: ELFFile) -> Image:
    machine = elf["e_machine"]
    sections, code = [], set()
    for index, section in enumerate(elf.iter_sections()):
        flags, stored = section["sh_flags"], section["sh_type"] != "SHT_NOBITS"
        if flags & SH_FLAGS.SHF_ALLOC and 0 < section["sh_size"] <= MAX_FILE_BYTES:
            writable = bool(flags & SH_FLAGS.SHF_WRITE)
            sections.append(Section(section["sh_addr"], section_bytes(section), stored, writable))
        if flags & SH_FLAGS.SHF_EXECINSTR:
            code.add(index)
    symbols, sizes, functions = {}, {}, {}
    table = elf.get_section_by_name(".symtab")
    # Globals come last in the table, so they win over locals of the same name or address.
    for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
        kind, address = symbol["st_info"]["type"], symbol["st_value"]
        if not symbol.name or kind == "STT_FILE" or symbol["st_shndx"] == "SHN_UNDEF":
            continue
        if machine == "EM_ARM" and kind == "STT_FUNC":
            address &= ~1
        symbols[symbol.name], sizes[symbol.name] = address, symbol["st_size"]
        exported_label = kind == "STT_NOTYPE" and symbol["st_info"]["bind"] == "STB_GLOBAL"
        if symbol["st_shndx"] in code:
            if kind == "STT_FUNC":
                functions[address] = symbol.name
            elif exported_label:
                functions.setdefault(address, symbol.name)
    return Image(machine, tuple(sections), symbols, sizes, tuple(sorted(functions.items())))


def read_image(path: Path) -> Image:
    content = read_small(path, MAX_FILE_BYTES, "strip its debug sections")
    try:
        elf = ELFFile(io.BytesIO(content))
        if elf["e_type"] == "ET_REL":
            raise CoreError(f"{path} is an object file; link it first")
        return _parse(elf)
    except (ELFError, ValueError, OverflowError) as error:
        raise CoreError(f"{path} is not a whole ELF file ({error}); link it again") from error
