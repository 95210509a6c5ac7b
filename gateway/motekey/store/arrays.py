"""Writes a column of values as one PostgreSQL array, several times faster than the driver does."""

from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import ARRAY, BindParameter, Cast, Text, bindparam, cast
from sqlalchemy.types import TypeEngine

Speller = Callable[[Iterable[Any]], str]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _hex(data: bytes) -> str:
    return "\\\\x" + data.hex()


_ELEMENTS: dict[type, Callable[[Any], str]] = {
    int: "{:d}".format,
    bool: "{:d}".format,
    str: _quoted,
    bytes: _hex,
}


def speller(kind: TypeEngine[Any]) -> Speller:
    element = _ELEMENTS[kind.python_type]
    return lambda values: "{%s}" % ",".join(["NULL" if v is None else element(v) for v in values])  # noqa: UP031


def parameter(name: str, kind: TypeEngine[Any]) -> Cast[Any]:
    """It takes what `speller` gives."""
    text: BindParameter[str] = bindparam(name, type_=Text())
    return cast(text, ARRAY(kind))
