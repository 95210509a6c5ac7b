"""Options and output that several commands share."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from motekey import times
from motekey_common.errors import UsageError

if TYPE_CHECKING:
    from motekey.home import Home

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
AllowWeak = Annotated[
    bool, typer.Option("--allow-weak", help="Accept suites with under 112 bits of security.")
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The device's name.")]
Channel = Annotated[int | None, typer.Option(help="The 802.15.4 channel, 11 to 26.")]
Pan = Annotated[str | None, typer.Option(metavar="ID", help="The PAN id, such as 0xabcd.")]
Prefix = Annotated[str | None, typer.Option(metavar="NET/64", help="The network's IPv6 prefix.")]
GatewayAddress = Annotated[
    str | None, typer.Option("--gateway", metavar="[ADDRESS]:PORT", help="Where nodes send.")
]
Interval = Annotated[int | None, typer.Option(metavar="SECONDS", help="Time between readings.")]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TAG", help="Add this tag; may be repeated.")
]
NameUnlessGroup = Annotated[
    str | None, typer.Argument(metavar="NAME", help="The device's name, unless --tag is given.")
]
Group = Annotated[
    str | None, typer.Option("--tag", metavar="TAG", help="Every device with this tag.")
]
Tables = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="The image's pinned table: small, default or large."),
]
METHOD_HELP = "0: signatures. 3: static DH. 1: only the device signs. 2: only the gateway does."
MESSAGE_4_HELP = "Whether the device expects EDHOC's message 4 after a message 3 sent alone."
Message4 = Annotated[bool, typer.Option("--message-4/--no-message-4", help=MESSAGE_4_HELP)]


def name_or_tag(name: str | None, tag: str | None) -> str:
    """Whichever was given."""
    if (name is None) == (tag is None):
        raise UsageError("give either a device's NAME, or --tag TAG for a group")
    return name or tag or ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def home_of(context: typer.Context) -> "Home":
    from motekey.home import Home

    return Home.with_environment(context.obj, os.environ)


def time_text(moment: datetime | None) -> str | None:
    return None if moment is None else times.iso(moment)


def print_json_list(items: Iterable[object]) -> None:
    """One item a line, holding only one in memory."""
    separator = "["
    for item in items:
        sys.stdout.write(f"{separator}\n  {json.dumps(item)}")
        separator = ","
    print("[]" if separator == "[" else "\n]")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Plain columns: no cell is wrapped, cut short or read as markup."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ",".join(map(str, value)) or "-"
    return "-" if value is None else str(value)


def print_records(records: Sequence[Mapping[str, object]], as_json: bool, if_none: str) -> None:
    if as_json:
        print_json_list(records)
    elif records:
        rows = [[cell(value) for value in record.values()] for record in records]
        print_table([[column.upper() for column in records[0]], *rows])
    else:
        print(if_none)
