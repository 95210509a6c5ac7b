"""`motekey backup` and `motekey restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from motekey import interrupts, times
from motekey.cli import common, progress, uploads
from motekey.cli.readings import warn_of_damage
from motekey.cli.site import Database

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup file.")]


@interrupts.held()
def backup(context: typer.Context, file: File) -> None:
    """Write all but sessions and the master key to a new file. Gateways keep serving."""
    from motekey.backup import archive
    from motekey.store.database import StoreError

    with common.home_of(context).open() as store:
        with progress.shown() as show:
            counts = archive.write(store, file, warn_of_damage, uploads.warn_of_damage, show)
        try:
            archive.record(store, file)
        except StoreError as error:  # a full disk is just when a backup is wanted
            print(f"motekey: warning: not in the audit log, as {error}", file=sys.stderr)
    print(f"Wrote {file}: {counts['devices']} devices, {counts['readings']} readings.")
    if counts["uploads"]:
        print(f"It also holds {counts['uploads']} uploads.")
    print("Restoring it needs the master key, which it does not hold.")


@interrupts.held()
def restore(
    context: typer.Context,
    file: File,
    master_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The backup's, if it is not this home's.")
    ] = None,
    database: Database = None,
) -> None:
    """Bring back a backup's devices, keys and readings. What the store knows beyond it is kept."""
    from motekey.backup.restore import restore

    with progress.shown() as show:
        outcome = restore(common.home_of(context), file, master_key, database, show)
    made_at = times.iso(outcome.made_at)
    print(f"Brought back {outcome.devices} devices and {outcome.readings} readings of {made_at}.")
    if outcome.uploads:
        print(f"Brought back {outcome.uploads} uploads too.")
    print("Every session has ended; nodes will make new ones by themselves.")
    if outcome.cancelled_commands:
        print(f"Commands cancelled, as they may have been obeyed: {outcome.cancelled_commands}.")
    for name in outcome.namesakes:
        print(f"A later device has taken an earlier one's name, so that is now {name!r}, revoked.")
    if outcome.set_aside:
        print(f"The damaged store is now {outcome.set_aside}.")
    if not outcome.survivor:
        print(
            f"motekey: warning: no store survived, so devices revoked and keys replaced after "
            f"{made_at} are accepted again. Repeat those changes before serving.",
            file=sys.stderr,
        )
