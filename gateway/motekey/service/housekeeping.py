"""Work on the store that no response waits for, at a rate that no sender controls."""

import math
from collections import deque
from collections.abc import Mapping

from motekey import times
from motekey.fleet import refusals, renewal, stream_keys
from motekey.service.log import Field
from motekey.store import transfers, trial
from motekey.store.database import Store

_WRITE_PERIOD_S = 1.0
_LOOK_PERIOD_S = 2.0
_SWEEP_PERIOD_S = 300.0
# The log lets far fewer through between two writes, so only an outage of the store loses any.
_UNRECORDED_MAX = 5000
# Batches may fail where a trial write passes, as over one damaged table. Once they have, only
# stored readings make the store healthy again, or this long without another failure.
_DISTRUST_S = 300.0

# The events that end a handshake, with a reason for those whose log line has none.
_REFUSALS = {
    "refused": "",
    "bad-handshake": "",
    "unknown-gateway-key": "it trusts a gateway key that is retired, or of another site",
    "over-quota": "too many unfinished handshakes from this address",
}


class Housekeeper:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unrecorded: deque[tuple[str, Mapping[str, Field]]] = deque(maxlen=_UNRECORDED_MAX)
        self._written_at = self._swept_at = self._looked_at = self._misled_at = -math.inf
        self._failing = self._batch_failed = self._trial_passed = False

    def witness(self, event: str, fields: Mapping[str, Field]) -> None:
        if event in _REFUSALS:
            self._unrecorded.append((event, fields))

    def note_failure(self, now: float, of_batch: bool) -> None:
        self._failing = True
        if of_batch:
            if self._batch_failed and self._trial_passed:
                self._misled_at = now
            elif not self._batch_failed:
                self._batch_failed, self._trial_passed = True, False

    def note_readings_stored(self) -> None:
        self._failing = self._batch_failed = False
        self._misled_at = -math.inf

    def attend(self, now: float, probe: bool) -> bool:
        """True if `probe` was asked for, and the store has now shown that it takes writes."""
        if abs(now - self._swept_at) >= _SWEEP_PERIOD_S:
            self._swept_at = now
            renewal.sweep(self._store, now)
            stream_keys.sweep(self._store, now)
            transfers.sweep(self._store, times.to_stored(now))
        if probe or abs(now - self._looked_at) >= _LOOK_PERIOD_S:
            self._looked_at = now
            with self._store.read():  # even an idle gateway notices that its store has gone
                pass
        if not (probe or self._unrecorded) or abs(now - self._written_at) < _WRITE_PERIOD_S:
            return False
        self._written_at = now
        events = list(self._unrecorded)
        self._unrecorded.clear()
        if events:
            refusals.record(self._store, [_refusal(*event, now) for event in events])
        if not probe or abs(now - self._misled_at) < _DISTRUST_S:
            return False
        trial.write(
            self._store, trial.FULL_BATCH_BYTES if self._failing else trial.ONE_READING_BYTES
        )
        self._failing, self._trial_passed = False, True
        return True


def _refusal(event: str, fields: Mapping[str, Field], now: float) -> refusals.Refusal:
    device, kid = fields.get("device"), fields.get("kid")
    return refusals.Refusal(
        at=times.from_stored(times.to_stored(now)),
        event=event,
        device=device if isinstance(device, str) else None,
        kid=kid if isinstance(kid, bytes) else None,
        reason=str(fields.get("reason", _REFUSALS[event])),
        source=str(fields.get("source") or fields.get("address")),
    )
