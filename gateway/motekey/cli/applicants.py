"""`motekey device pending`, `approve` and `reject`."""

from typing import Annotated

import typer

from motekey.cli import common


def pending(
    context: typer.Context,
    as_json: common.JsonFlag = False,
    rejected: Annotated[
        bool, typer.Option("--rejected", help="Those that were rejected instead.")
    ] = False,
) -> None:
    """List the devices that have a valid chain, and wait for approval."""
    from motekey.fleet import applicants

    with common.home_of(context).open() as store:
        records = [
            {
                "name": one.name,
                "kid": one.kid.hex(),
                "suite": one.suite.name,
                "method": one.method,
                "ca": one.authority,
                "last_seen": common.time_text(one.last_seen),
                "source": one.source,
            }
            for one in applicants.waiting(store, rejected)
        ]
    none = "No device has been rejected." if rejected else "No device waits for approval."
    common.print_records(records, as_json, none)


def approve(context: typer.Context, name: common.Name, tag: common.Tags = None) -> None:
    """Enrol a device that waits, or that was rejected."""
    from motekey.fleet import applicants, tags

    with common.home_of(context).open() as store:
        device = applicants.approve(store, name, tags.checked(tag))
    print(f"Enrolled {device.name}. It joins with its next handshake.")


def reject(context: typer.Context, name: common.Name) -> None:
    """Turn down a device that waits. It does not enter the list again."""
    from motekey.fleet import applicants

    with common.home_of(context).open() as store:
        changed = applicants.reject(store, name)
    fate = f"Rejected {name}." if changed else f"{name} was already rejected."
    print(f"{fate} `motekey device approve` can still admit it.")
