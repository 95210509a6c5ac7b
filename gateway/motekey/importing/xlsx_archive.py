"""An xlsx file's zip and XML, within limits: openpyxl itself would hold whatever it is given."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser
from xml.parsers import expat

from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from motekey.errors import GatewayError
from motekey.importing import table
from motekey.importing.text import CHUNK

NOT_XLSX = "it is not a readable xlsx workbook; open it and save it as xlsx or CSV"

_PARTS_MAX = 10_000
_RATIO_MAX = 100  # keys do not compress, so real lists stay near 5
_SMALL_BYTES = 8_000_000
_RECORD_MAX = 1 << 20  # bytes of XML that are held together
_RECORDS_MAX = 10 * table.ROWS_MAX
_DEPTH_MAX = 32
_NAMES_MAX = 1000  # a parser remembers each name that it has met
_NAME_MAX = 256
_FEED = 1 << 14
# openpyxl does not know the namespaces of what Excel calls a Strict Open XML Spreadsheet.
_STRICT = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS.encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS.encode(),
}


def _refuse(*_: object) -> None:
    raise GatewayError(NOT_XLSX)


def _checked_start(xml: bytes) -> bytes:
    """The root must open here, with no document type, whose entities could swell without bound."""
    opened: list[str] = []
    prolog = expat.ParserCreate()
    prolog.StartDoctypeDeclHandler = _refuse
    prolog.StartElementHandler = lambda tag, _: opened.append(tag)
    with suppress(expat.ExpatError):
        prolog.Parse(xml[:_FEED])
    if not opened:
        _refuse()
    for strict, usual in _STRICT.items():
        xml = xml.replace(strict, usual)
    return xml


class Archive(zipfile.ZipFile):
    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        """For the small parts, which openpyxl parses whole."""
        for _ in self.records(name, depth=0):
            pass
        return _checked_start(super().read(name))

    def records(self, part: str, depth: int) -> Iterator[tuple[str, Element]]:
        """Each element `depth` below the root, or nearer, as it ends, after its parent's tag."""
        parser: Any = XMLPullParser(("start", "end", "start-ns"))
        path: list[Element] = []
        names: set[str] = set()
        held = count = 0
        with self.open(part) as xml:
            chunk = _checked_start(xml.read(_FEED))
            while chunk:
                parser.feed(chunk)
                for event, element in parser.read_events():
                    if event == "start":
                        path.append(element)
                        names.update(element.keys(), (element.tag,))
                    elif event == "start-ns":
                        names.update(element)
                    elif path.pop() is not None and len(path) <= depth:
                        held, count = 0, count + 1
                        yield path[-1].tag if path else "", element
                        if path:
                            del path[-1][:]
                if len(path) > _DEPTH_MAX:
                    raise GatewayError(f"its XML is nested over {_DEPTH_MAX} deep; save it as CSV")
                if (held := held + len(chunk)) > _RECORD_MAX:
                    raise GatewayError(
                        f"its part {part!r} has a row or entry of over {_RECORD_MAX >> 20} MiB; "
                        "save it as CSV"
                    )
                too_many = count > _RECORDS_MAX or len(names) > _NAMES_MAX
                if too_many or max(map(len, names), default=0) > _NAME_MAX:
                    _refuse()
                chunk = xml.read(_FEED)
        parser.close()


def opened(path: Path) -> Archive:
    with path.open("rb") as file:
        parts = sum(chunk.count(b"PK\x01\x02") for chunk in iter(partial(file.read, CHUNK), b""))
    if parts > _PARTS_MAX:
        _refuse()
    return Archive(path)


def check_size(archive: Archive, packed: int) -> None:
    members = archive.infolist()
    usual = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    if any(member.flag_bits & 1 or member.compress_type not in usual for member in members):
        _refuse()
    if not all(0 <= member.header_offset < packed for member in members):
        _refuse()
    # zipfile inflates no further than a declared size, so a false one gains nothing.
    unpacked = sum(member.file_size for member in members)
    limit = min(table.BYTES_MAX, max(_SMALL_BYTES, _RATIO_MAX * packed))
    if unpacked > limit:
        raise GatewayError(
            f"it unpacks to {unpacked:,} bytes, and the limit for a workbook of its size is "
            f"{limit:,}; save it as CSV"
        )
