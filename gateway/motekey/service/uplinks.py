"""Turns an Uplink into rows: spells out its short forms, and works out when each was measured."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from google.protobuf.message import DecodeError

from motekey import _native
from motekey.service import coap
from motekey.service.batch import Batch
from motekey.store.ledger import NewReading, Session
from motekey.wire.motekey_pb2 import Downlink, Reading, Uplink, Value

SHAPES_MAX = 8
SHAPE_VALUES_MAX = 16

_EPOCH_BYTES = 8
_VALUE_NAME = re.compile(r"[ -~]{1,15}")
_EXPONENTS = range(-128, 128)
# How far a node's idea of the time may run ahead: a stale response, and its crystal's drift.
_CLOCK_SLACK_MS = 120_000
_DRIFT_MS_PER_S = 1
_NAMES_REMEMBERED = 1024


class BadUplinkError(Exception):
    code = coap.BAD_REQUEST


class _ForgottenError(BadUplinkError):
    """After this code a node keeps its readings, and spells them out in a new session."""

    code = coap.UNAUTHORIZED


class _Shorthand:
    """What a session keeps. Nothing in it is ever replaced, so a late request does no harm."""

    def __init__(self, stored: bytes | None) -> None:
        try:
            self._kept = Uplink.FromString(stored or b"")
        except (DecodeError, TypeError):
            raise _ForgottenError("what its session kept is damaged") from None
        self._shapes = {reading.shape: reading.values for reading in self._kept.readings}
        self.asked_to_keep = False

    def encoded(self) -> bytes:
        return self._kept.SerializeToString()

    def epoch_of(self, uplink: Uplink) -> bytes:
        epoch = uplink.epoch or self._kept.epoch
        if len(epoch) != _EPOCH_BYTES and (uplink.readings or uplink.dropped or uplink.keep_epoch):
            raise BadUplinkError(f"the epoch is not {_EPOCH_BYTES} bytes")
        if uplink.keep_epoch:
            if self._kept.epoch not in (b"", epoch):
                raise BadUplinkError("its session has another epoch")
            self._kept.epoch, self.asked_to_keep = epoch, True
        return epoch

    def values_json(self, reading: Reading) -> str:
        if not (mantissas := reading.mantissas):
            if reading.defines_shape:
                self._define(reading)
            return _values_json((value, value.mantissa) for value in reading.values)
        if (shape := self._shapes.get(reading.shape)) is None:
            raise _ForgottenError(f"its session has no shape {reading.shape}")
        if reading.values or len(shape) != len(mantissas):
            raise BadUplinkError(f"a reading does not have the values of shape {reading.shape}")
        return _values_json(zip(shape, mantissas, strict=True))

    def _define(self, reading: Reading) -> None:
        shape = [Value(name=value.name, exponent=value.exponent) for value in reading.values]
        if reading.shape >= SHAPES_MAX or len(shape) > SHAPE_VALUES_MAX:
            raise BadUplinkError(f"a session has {SHAPES_MAX} shapes of {SHAPE_VALUES_MAX} values")
        if reading.shape not in self._shapes:
            kept = self._kept.readings.add(shape=reading.shape, values=shape)
            self._shapes[reading.shape] = kept.values
        elif list(self._shapes[reading.shape]) != shape:
            raise BadUplinkError(f"its session has another shape {reading.shape}")
        self.asked_to_keep = True


def parse(payload: bytes) -> Uplink:
    try:
        return Uplink.FromString(payload)
    except DecodeError:
        raise BadUplinkError("not an Uplink message") from None


def take(uplink: Uplink, session: Session, batch: Batch) -> bytes:
    """Stores all of it or, raising, none. Gives the encoded Downlink fields that it asked for."""
    ledger = batch.ledger
    shorthand = _Shorthand(session.shorthand)
    epoch = shorthand.epoch_of(uplink)
    carrier = _native.session_name(session.secrets)
    rows: list[NewReading] = []
    for sequence, reading in enumerate(uplink.readings, uplink.first_sequence):
        measured_at, time_unknown = _time_of(reading, uplink, ledger.now)
        rows.append(
            {
                "device_id": session.device_id,
                "epoch": epoch,
                "sequence": sequence,
                "measured_at": measured_at,
                "received_at": ledger.now,
                "values_json": shorthand.values_json(reading),
                "payload": reading.payload,
                "time_unknown": time_unknown,
                "session": reading.session if len(reading.session) == len(carrier) else carrier,
            }
        )
    ledger.readings += rows
    if uplink.dropped:
        ledger.drops.note(session.device_id, epoch, uplink.dropped)
    if shorthand.asked_to_keep:
        session.shorthand = shorthand.encoded()
    elif not uplink.wants_time:
        return b""
    time = round(ledger.now / 1000) if uplink.wants_time else 0
    return Downlink(kept=shorthand.asked_to_keep, time=time).SerializeToString()


def _time_of(reading: Reading, uplink: Uplink, now: int) -> tuple[int, bool]:
    """When it was measured; or, with True, the latest time at which it can have been."""
    latest = now - 1000 * reading.age
    if not uplink.HasField("earlier_boot"):
        return latest, False
    claimed = 1000 * (uplink.earlier_boot.clock - reading.age)
    # A time that is too late was learnt while the gateway's own clock was wrong.
    if not 0 < claimed <= latest + _CLOCK_SLACK_MS + _DRIFT_MS_PER_S * reading.age:
        return latest, True
    return min(claimed, latest), False


@lru_cache(_NAMES_REMEMBERED)
def _json_key(name: str) -> str | None:
    return json.dumps(name) if _VALUE_NAME.fullmatch(name) else None


def _values_json(named_mantissas: Iterable[tuple[Value, int]]) -> str:
    members: dict[str, str] = {}
    for value, mantissa in named_mantissas:
        key, exponent = _json_key(value.name), value.exponent
        if key is None or key in members:
            raise BadUplinkError("a value's name is repeated, or not 1 to 15 ASCII characters")
        if exponent not in _EXPONENTS:
            raise BadUplinkError("a value's exponent is out of range")
        # A double holds the mantissa's ten digits, so it prints as the decimal that was sent.
        members[key] = f"{key}:{float(f'{mantissa}e{exponent}') if exponent else mantissa!r}"
    return "{" + ",".join(members.values()) + "}"
