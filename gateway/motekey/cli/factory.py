"""`motekey device template` and `collect`: nodes that make their own keys."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from motekey import interrupts
from motekey.cli import common
from motekey.errors import GatewayError


def template(
    context: typer.Context,
    board: Annotated[str, typer.Option(help="The board of the whole batch.")],
    out: Annotated[Path, typer.Option(metavar="FILE.hex", help="Where to write the template.")],
    suite: Annotated[str, typer.Option(help="The cipher suite.")] = "p256",
    method: Annotated[
        int,
        typer.Option(metavar="0|1|3", help="0: signatures. 1: only the node signs. 3: static DH."),
    ] = 0,
    channel: common.Channel = None,
    pan: common.Pan = None,
    prefix: common.Prefix = None,
    gateway: common.GatewayAddress = None,
    interval: common.Interval = None,
    allow_weak: common.AllowWeak = False,
    tables: common.Tables = None,
) -> None:
    """Write an identity image with no secret, from which each node makes its own key."""
    from motekey import files
    from motekey.fleet import templates
    from motekey.fleet.suites import served_suite
    from motekey_fw.boards import board_named

    chosen_board, chosen_suite = board_named(board, tables), served_suite(suite)
    home = common.home_of(context)
    settings = home.settings().overridden(
        channel=channel, pan=pan, prefix=prefix, gateway=gateway, interval_s=interval
    )
    with home.open() as store:
        made = templates.make(store, chosen_board, settings, chosen_suite, method, allow_weak)
        files.write_new(out, made.text.encode(), files.PUBLIC)
        templates.record(store, made)
    options = f"--board {chosen_board.name}"
    options += "" if chosen_suite.name == "p256" else f" --suite {chosen_suite.name}"
    options += "" if tables is None else f" --tables {tables}"
    print(f"Wrote {out}. It holds no secret, and trusts the gateway key {made.gateway.kid.hex()}.")
    print(f"Flash it beside: motekey firmware build {options} --generate-key --out DIR")
    print("Then read each node's console: motekey device collect --port DEV --out LIST.csv")


def collect(
    port: Annotated[
        Path, typer.Option(metavar="DEV", help="The nodes' console, or a recording of it.")
    ],
    out: Annotated[Path, typer.Option(metavar="LIST.csv", help="The list to start or add to.")],
    baud: Annotated[
        int, typer.Option(min=50, max=4_000_000, help="38400 for an atmega1284p.")
    ] = 115_200,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N new rows.")
    ] = None,
) -> None:
    """List new nodes' credentials and proofs for `device import`. It needs no site."""
    from motekey.collecting import sources
    from motekey.collecting.collector import Collector
    from motekey.collecting.listing import Listing
    from motekey.router.port import Port

    def warn(text: str) -> None:
        print(f"motekey: {text}", file=sys.stderr)

    say = partial(print, flush=True)
    recording = sources.is_recording(port)
    if recording:
        chunks = sources.recorded(port)
    else:
        chunks = sources.live(Port(str(port), baud), port, baud, say)
    collector = Collector(Listing(out), say, warn, recording)
    if not recording:
        say(f"Listening on {port} at {baud} baud. Power up each node; Ctrl-C ends this.")
    with suppress(KeyboardInterrupt):
        for chunk in chunks:
            with interrupts.held():
                if chunk:
                    collector.feed(chunk)
                else:
                    collector.end_line()
            if count is not None and len(collector.added) >= count:
                break
    interrupts.forget()
    added, listed = len(collector.added), len(collector.listing)
    say(f"Added {common.counted(added, 'row')} to {out}, which lists {listed:,}.")
    if collector.shared_keys:
        raise GatewayError(f"{out} has nodes that share a key; do not use this batch")
    if count is not None and added < count:
        raise GatewayError(f"only {added:,} of {count:,} nodes were collected; run it again")
    if recording and not listed:
        raise GatewayError(f"{port} holds no node's credential; is it a recording of a console?")
