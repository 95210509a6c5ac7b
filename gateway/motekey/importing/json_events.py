"""ijson's events for a file, each with its line.

ijson takes strict JSON and counts no lines. So it is fed a line at a time, without what editors
and scripts add: comments, Markdown fences, commas that nothing follows, and Python's NaN.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from motekey.errors import GatewayError
from motekey_common.errors import MotekeyError

VALUE_MAX = 1 << 17  # characters
TOO_LONG = f"holds a value of over {VALUE_MAX:,} characters"
NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

_PIECE = re.compile(
    r"""(?P<gap> [\s\ufeff\x1a]+ | ```\w* | //[^\n]* | /\*.*?\*/ )
      | (?P<comma> , )
      | (?P<constant> NaN | -?Infinity )
      | (?P<strict> (?: [][{}:\ \t0-9a-zE.+]+ | -(?!I) | ,(?=\ ?["0-9])
                      | " (?> (?: [^"\\\x00-\x1f]+ | \\(?!u[dD]). )* ) " )+ )
      | (?P<string> " (?> (?: [^"\\]+ | \\. )* ) " )
      | .""",
    re.VERBOSE | re.DOTALL,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


Event = tuple[int, str, Any]  # its line, and ijson's kind and value


def _not_json(line: int, cause: str) -> MotekeyError:
    return GatewayError(f"line {line} is not JSON: {cause}")


def _pieces(text: TextIO) -> Iterator[tuple[int, str | None, str]]:
    buffer, at, line = "", 0, 1
    while True:
        if len(buffer) - at < VALUE_MAX and (more := text.read(VALUE_MAX)):
            buffer, at = buffer[at:] + more, 0
        if (match := _PIECE.match(buffer, at)) is None:
            return
        kind, piece = match.lastgroup, match[0]
        if kind is None and piece == '"' and len(buffer) - at >= VALUE_MAX:
            raise GatewayError(f"line {line} {TOO_LONG}")
        if kind is None:
            raise _not_json(line, "the file is cut short" if piece == '"' else f"found {piece!r}")
        at = match.end()
        if kind != "gap":  # a space tells ijson that a number has ended
            yield line, kind, piece + " " * (at < len(buffer))
        line += piece.count("\n")


def _strict(kind: str | None, piece: str) -> str:
    if kind == "string":  # it holds a raw tab or line end, or a surrogate, which may lack its twin
        return json.dumps(_SURROGATE.sub("\ufffd", json.loads(piece, strict=False)))
    return "false " if kind == "constant" else piece


def events(text: TextIO) -> Iterator[Event]:
    """Of every document in it, so JSON Lines too."""
    found = ijson.sendable_list()
    parser = ijson.basic_parse_coro(found, multiple_values=True)
    line, depth, unparsed, comma = 1, 0, 0, False
    try:
        for line, kind, piece in _pieces(text):
            if kind == "comma" and not comma:
                comma = True
                continue
            joint = "," if comma and depth and piece[0] not in "]}" else ""
            parser.send((joint + _strict(kind, piece)).encode())
            comma, unparsed = False, 0 if found else unparsed + len(piece)
            if unparsed > VALUE_MAX:
                raise GatewayError(f"line {line} {TOO_LONG}")
            for event, value in found:
                depth += NESTING.get(event, 0)
                yield line, event, value
            found.clear()
        if depth:
            raise _not_json(line, "the file is cut short")
        parser.close()
        yield from ((line, event, value) for event, value in found)  # a number that ends the file
    except ijson.JSONError as error:
        raise _not_json(line, str(error).splitlines()[0].rpartition("error: ")[2]) from None
    except (ValueError, ArithmeticError, SystemError):  # the last is ijson's, for 4,300 digits
        raise _not_json(line, "it has a bad escape, or a number that is too long") from None
