"""Reads what an ELF file puts in flash."""

from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section


def section_bytes(section: Section) -> bytes:
    """For a section that is loaded. The library would believe any size that the file states."""
    end = 0 if section["sh_type"] == "SHT_NOBITS" else section["sh_offset"] + section["sh_size"]
    if section.compressed or end > section.elffile.stream_len:
        raise ELFError(f"the section {section.name} is damaged")
    return bytes(section.data())


def flash_contents(elf: Path) -> list[tuple[int, bytes]]:
    """The load address and bytes of each section that is stored in flash."""
    with elf.open("rb") as stream:
        file = ELFFile(stream)
        return [
            (
                segment["p_paddr"] + section["sh_offset"] - segment["p_offset"],
                section_bytes(section),
            )
            for segment in file.iter_segments("PT_LOAD")
            for section in file.iter_sections()
            if section["sh_type"] != "SHT_NOBITS"
            and section["sh_size"]
            and segment.section_in_segment(section)
        ]
