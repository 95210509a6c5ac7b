"""`motekey readings`."""

import io
import json
import sys
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

from motekey.cli import common
from motekey_common.errors import UsageError

if TYPE_CHECKING:
    from motekey.fleet.damage import Damage
    from motekey.fleet.readings import Filter, Reading
    from motekey.store.database import Store

_HEADINGS = ("DEVICE", "MEASURED_AT", "VALUES", "PAYLOAD_HEX")
_POLL_S = 0.25
_ALIGNED_ROWS = 10_000
_FOLLOWED_FROM = 10


def warn_of_damage(damage: "Damage") -> None:
    print(f"motekey: warning: {damage}", file=sys.stderr)


def _cells(reading: "Reading") -> tuple[str, ...]:
    from motekey.fleet.readings import when_measured

    values = " ".join(f"{name}={value}" for name, value in reading.values.items())
    return reading.device, when_measured(reading), values, reading.payload.hex()


def _print_table(found: Iterator["Reading"], filtered: bool) -> None:
    rows = [_cells(reading) for reading in islice(found, _ALIGNED_ROWS)]
    if not rows:
        print("No readings match." if filtered else "No readings yet.")
        return
    common.print_table([_HEADINGS, *rows])
    while rows := [_cells(reading) for reading in islice(found, _ALIGNED_ROWS)]:
        common.print_table(rows)


def _arrivals(store: "Store", which: "Filter", after: int) -> Iterator["Reading"]:
    """For ever, through any outage of the store."""
    from motekey.fleet.readings import between, last_id
    from motekey.store.database import StoreError

    failing = False
    while True:
        sys.stdout.flush()
        time.sleep(_POLL_S)
        try:
            if (newest := last_id(store)) > after:
                for reading in between(store, which, after, newest, warn_of_damage):
                    after = reading.id
                    yield reading
                after = newest
            failing = False
        except StoreError as error:
            if not failing:
                print(f"motekey: {error}; waiting for it", file=sys.stderr)
            failing = True


def readings(
    context: typer.Context,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="Only this device's.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Measured from then: 2027-01-15, or 2h.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Measured before then.")] = None,
    value: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only those that have this value.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=0, max=100_000, metavar="N", help="Only the newest N.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing them as they arrive.")
    ] = False,
    as_json: common.JsonFlag = False,
    as_lines: Annotated[bool, typer.Option("--jsonl", help="Print a JSON object a line.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_influx: Annotated[
        bool, typer.Option("--influx", help="Print InfluxDB's line protocol.")
    ] = False,
) -> None:
    """Print stored readings, in order of arrival."""
    from motekey.fleet import devices, influx, reading_csv
    from motekey.fleet import readings as stored

    if as_json + as_csv + as_lines + as_influx > 1:
        raise UsageError("choose --json or --csv or --jsonl or --influx, not several")
    if as_json and follow:
        raise UsageError("one JSON document would never end; follow with --jsonl")
    start, end = (None if text is None else stored.parse_time(text) for text in (since, until))
    if start and end and start >= end:
        raise UsageError("--since must be earlier than --until")
    which = stored.Filter(device, start, end, value)
    if follow and last is None and since is None:
        last = _FOLLOWED_FROM

    with common.home_of(context).open() as store:
        if device is not None:
            devices.named(store, device)  # fail before anything is printed
        seen = stored.last_id(store)
        if last is None:
            found = stored.between(store, which, 0, seen, warn_of_damage)
        else:
            newest = stored.newest(store, which, last, warn_of_damage)
            found, seen = iter(newest), max([seen, *(reading.id for reading in newest)])
        if follow:
            found = chain(found, _arrivals(store, which, seen))

        if (as_csv or as_influx) and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale
        if as_json:
            common.print_json_list(map(stored.record, found))
        elif as_csv:
            sys.stdout.writelines(reading_csv.lines(found))
        elif as_lines:
            for reading in found:
                print(json.dumps(stored.identified_record(reading)))
        elif as_influx:
            sys.stdout.writelines(chain.from_iterable(map(influx.lines, found)))
        elif follow:
            for reading in found:
                print("  ".join(_cells(reading)).rstrip())
        else:
            _print_table(found, filtered=bool(start or end or value or last == 0))
