"""A device's values over a period, in buckets that keep the extremes.

Nothing is summed up as readings arrive, which would slow the gateway. Instead a summary says how
far it got, and buckets can be merged. So a caller gets a huge period in instalments, and later
asks only for what has arrived since.
"""

import json
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Self

from sqlalchemy import func, select

from motekey.fleet import damage
from motekey.fleet.devices import find
from motekey.fleet.reading_search import Search
from motekey.store.database import Store
from motekey.store.schema import readings
from motekey_common.errors import UsageError

BUCKETS_MAX = 2000
VALUES_MAX = 128  # as many as the shapes of one session can name
INSTALMENT_S = 0.5

_CHUNK = 10_000
# The first instalment gives something to look at. Later ones are longer, as each costs a redrawing.
_LATER_FACTOR = 5
_ROWS = select(
    readings.c.id, readings.c.measured_at, readings.c.values_json, readings.c.time_unknown
)


class Bucket(NamedTuple):
    first: int  # the stored times of its first and last reading
    last: int
    lowest: float
    highest: float
    total: float
    readings: int

    def merged(self, other: Self) -> "Bucket":
        return Bucket(
            min(self.first, other.first),
            max(self.last, other.last),
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.total + other.total,
            self.readings + other.readings,
        )


@dataclass
class Summary:
    last_id: int  # it covers the readings up to this one
    complete: bool = True
    # For each value, its buckets by their number: the time divided by the width.
    values: dict[str, dict[int, Bucket]] = field(default_factory=dict)
    readings: int = 0
    undated: int = 0  # left out, as their time is not known
    more_values: bool = False  # than VALUES_MAX
    damaged: list[damage.Damage] = field(default_factory=list)

    def add(self, name: str, number: int, new: Bucket) -> None:
        if name not in self.values and len(self.values) == VALUES_MAX:
            self.more_values = True
            return
        buckets = self.values.setdefault(name, {})
        buckets[number] = new.merged(buckets[number]) if number in buckets else new


def _buckets(rows: Sequence[Any], width_ms: int) -> list[tuple[str, int, Bucket]]:
    """It parses many rows at once, and raises if any is damaged."""
    by_bucket: defaultdict[int, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for _, moment, text, _ in rows:
        moments, texts = by_bucket[moment // width_ms]
        moments.append(moment)
        texts.append(text)
    found = []
    for number, (moments, texts) in by_bucket.items():
        parsed, first, last = json.loads(f"[{','.join(texts)}]"), min(moments), max(moments)
        by_name = defaultdict(list)
        for _, values in zip(texts, parsed, strict=True):
            for name, value in values.items():
                by_name[name].append(value)
        for name, seen in by_name.items():
            total = sum(seen)
            if not (name.isascii() and name.isprintable() and math.isfinite(total)):
                raise ValueError(name)
            found.append(
                (name, number, Bucket(first, last, min(seen), max(seen), total, len(seen)))
            )
    return found


def _take(summary: Summary, device: str, rows: Sequence[Any], width_ms: int) -> None:
    dated = [row for row in rows if not row[3]]
    summary.undated += len(rows) - len(dated)
    try:
        found = _buckets(dated, width_ms)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        bad = {row.id for row in dated if damage.parse_values(row.values_json) is None}
        summary.damaged += [damage.Damage(one, device, "values_json") for one in sorted(bad)]
        dated = [row for row in dated if row.id not in bad]
        found = _buckets(dated, width_ms)
    summary.readings += len(dated)
    for name, number, bucket in found:
        summary.add(name, number, bucket)


def summarise(
    store: Store, name: str, since: int, until: int, width_ms: int, after: int = 0
) -> Summary:
    """Of the readings whose ids are above `after`. `since` and `until` are stored times."""
    if since >= until:
        raise UsageError("the period must start before it ends")
    if until - since > BUCKETS_MAX * width_ms:
        raise UsageError(f"that makes over {BUCKETS_MAX} buckets; choose wider ones")
    deadline = time.monotonic() + INSTALMENT_S * (_LATER_FACTOR if after else 1)
    with store.read() as connection, damage.tolerating_bad_text(connection):
        device = find(connection, name)
        summary = Summary(max(after, connection.scalar(select(func.max(readings.c.id))) or 0))
        search = Search(device.id, since, until, None, newest_first=False)
        rows = search.rows(connection, _ROWS, after, None, _CHUNK)
        while chunk := list(islice(rows, _CHUNK)):
            _take(summary, device.name, chunk, width_ms)
            if len(chunk) == _CHUNK and time.monotonic() >= deadline:
                summary.last_id, summary.complete = chunk[-1].id, False
                break
    return summary
