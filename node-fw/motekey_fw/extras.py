"""What a user adds to a build: definitions, compiler flags, the log, key generation and tables."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from motekey_common.errors import UsageError
from motekey_fw.boards import NATIVE, Board, Region

_DEFINITION = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(=.*)?")
_HAVE_OPTIONS = {
    "MOTEKEY_SUITE": "--suite",
    "MOTEKEY_METHOD": "--method",
    "MOTEKEY_LOG": "--log",
    "MOTEKEY_GENERATE_KEY": "--generate-key",
}
_SETTINGS_CALLS = (b"motekey_app_save", b"motekey_app_load")


@dataclass(frozen=True)
class Extras:
    defines: tuple[str, ...] = ()  # each NAME or NAME=VALUE
    cflags: tuple[str, ...] = ()
    log: bool = False
    generate_key: bool = False
    tables: str = "default"

    def __post_init__(self) -> None:
        for define in self.defines:
            if not _DEFINITION.fullmatch(define):
                raise UsageError(f"bad definition {define[:40]!r}; write NAME or NAME=VALUE")
            if option := _HAVE_OPTIONS.get(name := define.partition("=")[0]):
                raise UsageError(f"{name} is not for -D; use {option}")
        if self.log and self.sets("MOTEKEY_CORE_ONLY"):
            raise UsageError("MOTEKEY_CORE_ONLY leaves out the log; drop one of the two")
        if any(flag.startswith(("-DMOTEKEY_", "-UMOTEKEY_")) for flag in self.cflags):
            raise UsageError("--cflags does not reach the library; give MOTEKEY_ options with -D")

    @classmethod
    def parse(
        cls, defines: Iterable[str], cflags: Iterable[str], log: bool, generate_key: bool = False
    ) -> "Extras":
        try:
            words = [word for text in cflags for word in shlex.split(text)]
        except ValueError as error:
            raise UsageError(f"cannot split --cflags into words: {error}") from None
        return cls(tuple(defines), tuple(words), log, generate_key)

    def sets(self, name: str) -> bool:
        return any(define.partition("=")[0] == name for define in self.defines)

    @property
    def shared_flags(self) -> list[str]:
        """For every file. Other names stay out of the library, where they could clash."""
        ours = [define for define in self.defines if define.startswith("MOTEKEY_")]
        return [f"-D{define}" for define in ours + ["MOTEKEY_GENERATE_KEY"] * self.generate_key]

    @property
    def port_flags(self) -> list[str]:
        return ["-DMOTEKEY_LOG"] if self.log else []

    @property
    def application_flags(self) -> list[str]:
        theirs = (define for define in self.defines if not define.startswith("MOTEKEY_"))
        return [*(f"-D{define}" for define in theirs), *self.cflags]

    def check(self, board: Board) -> None:
        if self.log and board.log is None and board is not NATIVE:
            raise UsageError(f"{board.name} has no room for a log; build without one")
        if self.generate_key and board.key is None:
            raise UsageError(
                f"a {board.name} node makes no key of its own; leave out --generate-key"
            )


NONE = Extras()


def storage_flags(board: Board) -> list[str]:
    """Tells the port where the settings, the log and a key of its own are."""
    numbers = {"ERASE_BYTES": board.erase_bytes or board.page_bytes}
    if board.settings:
        numbers["SETTINGS_START"] = board.settings.start
        numbers["SETTINGS_SLOT_BYTES"] = board.settings.size // 2
    if key := board.key:
        numbers["KEY_START"] = key.region.start
        numbers["KEY_BYTES"] = key.region.size
        numbers["KEY_ERASE_BYTES"] = key.erase_bytes
    if log := board.log:
        numbers["LOG_AREA_START"] = log.region.start
        numbers["LOG_PAGES"] = log.region.size // log.page_bytes
        numbers["LOG_PAGE_BYTES"] = log.page_bytes
        numbers["WRITE_BYTES"] = log.write_bytes
    return [f"-DMK_{name}={number:#x}U" for name, number in numbers.items()]


def leaving_room(board: Board, extras: Extras, application: Sequence[Path]) -> Board:
    """The board, less the flash that this firmware stores things in. Other firmware may fill it."""
    kept = [board.log.region] if extras.log and board.log else []
    objects = [unit.read_bytes() for unit in application]
    if board.settings and any(name in unit for name in _SETTINGS_CALLS for unit in objects):
        kept.append(board.settings)
    start, end = board.code.start, board.code.end
    for region in kept:
        if region.start == start:
            start = region.end
        elif start < region.start < end:
            end = region.start
    return replace(board, code=Region(start, end - start))
