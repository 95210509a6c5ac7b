"""JSON text. Where the standard library takes it, the lenient reader finds the same values."""

import io
import json
from decimal import Decimal

import ijson

from motekey.importing.json_events import events
from motekey_common.errors import MotekeyError


def fuzz(data):
    text, built = data.decode(errors="replace"), ijson.ObjectBuilder()
    try:
        for _, kind, value in events(io.StringIO(text)):
            built.event(kind, value)
    except MotekeyError:
        built = None
    try:
        expected = json.loads(text, parse_float=Decimal, parse_constant=lambda _: False)
        json.dumps(expected, ensure_ascii=False, default=str).encode()  # no lone surrogate
    except (ValueError, ArithmeticError, RecursionError):
        return
    assert built is not None
    assert built.value == expected


def seeds():
    return [
        b"3",
        b'{"a": [1, -2.5e3, true, null, NaN, -Infinity],\n "b\\u00e9\\ud83d\\ude00": "\\"\\\\"}',
    ]
