"""`motekey retention`."""

import json
import time
from typing import Annotated

import typer

from motekey.cli import common
from motekey_common.errors import UsageError


def retention(
    context: typer.Context,
    keep: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 90d; or forever, the default.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how many --keep would delete; change nothing.")
    ] = False,
    release: Annotated[
        str | None, typer.Option(metavar="BROKER", help="Stop holding readings for this broker.")
    ] = None,
    as_json: common.JsonFlag = False,
    trust_clock: Annotated[
        bool, typer.Option("--trust-clock", help="The clock is right: let all that is due go.")
    ] = False,
) -> None:
    """Show or set how long readings and uploads are kept. A running gateway deletes the rest."""
    from motekey import durations
    from motekey.fleet import retention, upload_retention

    if dry_run and (keep is None or release is not None or trust_clock):
        raise UsageError("--dry-run goes with --keep alone")
    length_s = None
    if keep is not None and keep.strip().lower() != "forever":
        length_s = durations.seconds(keep)
        retention.check(length_s)
    with common.home_of(context).open() as store:
        if release is not None:
            retention.release(store, release)
        if keep is None:
            length_s = retention.kept_s(store)
        elif not dry_run:
            retention.keep(store, length_s)
        now = time.time()
        if trust_clock:
            retention.trust_clock(store, now)
        due = retention.due(store, length_s, now) if length_s else 0
        held = retention.held(store, length_s, now) if length_s and retention.kept_s(store) else 0
        uploads_due = upload_retention.due(store, length_s, now) if length_s else 0
        waiting = {reader.name: reader.waiting for reader in retention.readers(store)}
    if as_json:
        state = {"keep_s": length_s, "due": due, "held": held, "unpublished": waiting}
        state |= {"uploads_due": uploads_due} if uploads_due else {}
        print(json.dumps(state, indent=2))
        return
    length = f"for {durations.text(length_s)}. Due for deletion: {due:,}" if length_s else "forever"
    print(f"Readings {'would be' if dry_run else 'are'} kept {length}.")
    if held:
        print(f"Of those, held until running time or --trust-clock confirms their age: {held:,}.")
    if uploads_due:
        print(f"Uploads are kept as long. Due for deletion: {uploads_due:,}.")
    for name, count in waiting.items():
        print(f"Held until {name} has them: {count:,}.")
