"""What a device may be called, and how a name is found again from a keyboard."""

import unicodedata

from sqlalchemy import ColumnElement, func

from motekey_common.errors import UsageError

NAME_MAX = 64

# Unicode's other spaces (category Zs), such as the no-break and the ideographic one.
_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# Persian, Indic scripts and emoji are spelled with the first two.
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}\N{WORD JOINER}"
_TYPED = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_JOINERS, "")
_TO_TYPED = str.maketrans(_TYPED)
# Unicode gives control characters no names.
_CONTROLS = {"\t": "TAB", "\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\x1b": "ESCAPE"}
_KINDS = {"Cc": "CONTROL CHARACTER", "Co": "PRIVATE USE", "Cs": "NOT VALID TEXT"}


def as_typed(name: str) -> str:
    """With plain spaces, and no joiners."""
    return name if name.isascii() else name.translate(_TO_TYPED)


def column_as_typed(column: ColumnElement[str]) -> ColumnElement[str]:
    typed = column
    for unseen, plain in _TYPED.items():
        typed = func.replace(typed, unseen, plain)
    return typed


def is_like(column: ColumnElement[str], name: str) -> ColumnElement[bool]:
    return column_as_typed(column) == as_typed(name)


def with_kid(name: str, kid: bytes) -> str:
    """For a device whose name is another's."""
    suffix = f"-{kid.hex()}"
    return name[: NAME_MAX - len(suffix)] + suffix


def _described(character: str) -> str:
    kind = _CONTROLS.get(character) or _KINDS.get(unicodedata.category(character), "UNASSIGNED")
    return f"U+{ord(character):04X} {unicodedata.name(character, kind)}"


def checked_name(name: str, what: str = "device name") -> str:
    """Composed, so that a name is the same however a keyboard spells its accents."""
    name = unicodedata.normalize("NFC", name)
    typed = as_typed(name)
    if not typed or len(name) > NAME_MAX:
        problem = f"use 1 to {NAME_MAX} printable characters"
    elif not typed.isprintable():
        refused = next(character for character in typed if not character.isprintable())
        problem = f"it holds {_described(refused)}; use printable characters"
    elif typed != typed.strip():
        problem = "it has a space at one end; remove that"
    else:
        return name
    raise UsageError(f"bad {what} {name[: NAME_MAX + 1]!r}: {problem}")
