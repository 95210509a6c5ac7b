"""A list that is text, opened as a stream however large it is."""

import codecs
import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from motekey import files
from motekey.errors import GatewayError
from motekey_common.errors import UsageError

CHUNK = 1 << 16

_BLOCK = 4096
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    guessed: bool = False

    def open(self) -> io.TextIOWrapper:
        """Any line end reads as one newline. A bad byte matters only in a cell that is used."""
        return self.path.open(encoding=self.encoding, errors="replace")

    def occurrences(self, character: str) -> int:
        with self.open() as text:
            return sum(chunk.count(character) for chunk in iter(partial(text.read, CHUNK), ""))


def _sample(path: Path) -> bytes:
    """A list may not fit in memory, and its long runs of ASCII say nothing of its encoding."""
    with path.open("rb") as file:
        sample = bytearray(file.read(_BLOCK))
        while len(sample) < 2 * _SAMPLE_BYTES and (block := file.read(_BLOCK)):
            if not block.isascii():
                sample += block
                if len(sample) > _SAMPLE_BYTES and block[-2:].isascii():  # between characters
                    break
    return bytes(sample)


def recognised(path: Path, encoding: str | None) -> TextFile:
    """A byte-order mark overrules `encoding`."""
    found = files.decoded(_sample(path))
    if encoding is not None and not found.bom:
        try:
            b"a".decode(encoding, "replace")
        except (LookupError, ValueError):
            raise UsageError(f"unknown encoding {encoding!r}; try cp1250 or gb18030") from None
        if (name := codecs.lookup(encoding).name) in ("utf-16", "utf-32"):
            raise UsageError(f"it has no byte-order mark; give --encoding {name}-le or {name}-be")
        return TextFile(path, encoding)
    if "\0" in str(found)[:_BLOCK]:
        raise GatewayError("it is not text or xlsx; save it as CSV, xlsx or JSON")
    return TextFile(path, found.encoding, guessed=found.encoding in files.WESTERN)
