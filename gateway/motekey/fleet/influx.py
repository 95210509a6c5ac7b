"""Readings in InfluxDB's line protocol."""

from collections.abc import Iterator

from motekey import times
from motekey.fleet.readings import Reading

_NS_PER_MS = 1_000_000
# The protocol has no way to write a backslash at the end of a tag.
_ESCAPES = str.maketrans({",": r"\,", "=": r"\=", " ": r"\ ", "\\": "%5C"})


def lines(reading: Reading) -> Iterator[str]:
    """A point for each value. Its name is a tag, because a field may not be called `time`."""
    series = f"motekey,device={reading.device.translate(_ESCAPES)}"
    # InfluxDB keeps one point of a series for each time, so the id sets those of one instant apart.
    at = times.to_stored(reading.measured_at.timestamp()) * _NS_PER_MS + reading.id % _NS_PER_MS
    for name, number in reading.values.items():
        yield f"{series},name={name.translate(_ESCAPES)} value={number} {at}\n"
