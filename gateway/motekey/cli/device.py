"""`motekey device`: enrol, inspect and revoke."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from motekey.cli import (
    applicants,
    commands,
    common,
    editing,
    enrolling,
    factory,
    importing,
    stream_keys,
)

if TYPE_CHECKING:
    from motekey.fleet.devices import Device
    from motekey.home import Home

app = typer.Typer(help="Enrol, inspect and revoke devices.", no_args_is_help=True)
app.command()(enrolling.add)
app.command("import")(importing.import_devices)
app.command()(factory.template)
app.command()(factory.collect)
app.command()(enrolling.replace_key)
app.command()(applicants.pending)
app.command()(applicants.approve)
app.command()(applicants.reject)
app.command()(editing.edit)
app.command()(editing.remove)
app.command()(commands.command)
app.command()(commands.commands)
app.command()(stream_keys.export_key)
app.command()(stream_keys.keep_keys)


def _silent_before(home: "Home") -> float:
    from motekey.fleet.overview import silence_s

    return time.time() - silence_s(home.settings().interval_s)


def _summary(device: "Device", state: str | None) -> dict[str, object]:
    return {
        "name": device.name,
        "eui64": device.eui64.hex(":") if device.eui64 else None,
        "suite": device.suite.name,
        "method": device.method,
        "public_key": device.public_key.hex(),
        "revoked": device.revoked,
        "last_seen": common.time_text(device.last_seen),
        "state": state,
        "tags": list(device.tags),
        "readings_dropped": device.readings_dropped,
        "firmware": device.firmware,
    }


@app.command("list")
def list_devices(
    context: typer.Context, as_json: common.JsonFlag = False, tag: common.Group = None
) -> None:
    """List the enrolled devices."""
    from motekey.fleet import overview

    columns = ("name", "eui64", "suite", "method", "revoked", "last_seen", "state", "tags")
    home = common.home_of(context)
    with home.open() as store:
        summaries = (_summary(*one) for one in overview.listed(store, _silent_before(home), tag))
        if as_json:
            common.print_json_list(summaries)
        elif rows := [
            [common.cell(summary[column]) for column in columns] for summary in summaries
        ]:
            common.print_table([[column.upper() for column in columns], *rows])
        elif tag is not None:
            print(f"No device has the tag {tag}.")
        else:
            print("No devices yet. Enrol one with: motekey device add")


@app.command()
def show(context: typer.Context, name: common.Name, as_json: common.JsonFlag = False) -> None:
    """Show one device."""
    from motekey.fleet import authorities, devices, overview, readings, sessions

    home = common.home_of(context)
    with home.open() as store:
        device = devices.named(store, name)
        details = _summary(device, overview.state_of(store, device, _silent_before(home))) | {
            "board": device.board,
            "interval_s": device.interval_s,
            "message_4": device.message_4,
            "kid": device.kid.hex(),
            "gateway_kid": device.gateway_kid.hex(),
            "enrolled_at": common.time_text(device.enrolled_at),
            "revoked_at": common.time_text(device.revoked_at),
            "cloned_at": common.time_text(device.cloned_at),
            "ca": device.authority and authorities.short_id(device.authority),
            "handshakes": device.handshakes,
            "sessions": sessions.count(store, device),
            "readings": readings.tally(store, name).stored,
            "credential": device.credential.hex(),
        }
    if as_json:
        print(json.dumps(details, indent=2))
    else:
        common.print_table([(key, common.cell(value)) for key, value in details.items()])


@app.command()
def revoke(
    context: typer.Context, name: common.NameUnlessGroup = None, tag: common.Group = None
) -> None:
    """End a device's sessions now, and refuse its key for good. Its readings stay."""
    from motekey.fleet import devices

    name = common.name_or_tag(name, tag)
    with common.home_of(context).open() as store:
        if tag is not None:
            revoked = common.counted(devices.revoke_tagged(store, tag), "device")
            print(f"Revoked {revoked}; every device with the tag {tag} is now revoked.")
            return
        changed = devices.revoke(store, name)
    print(f"Revoked {name}." if changed else f"{name} was already revoked.")


@app.command()
def rekey(
    context: typer.Context,
    name: common.NameUnlessGroup = None,
    now: Annotated[bool, typer.Option("--now", help="End its sessions without asking.")] = False,
    tag: common.Group = None,
) -> None:
    """Make a device renew its session keys. No reading is lost."""
    from motekey import durations
    from motekey.fleet import renewal, sessions

    name = common.name_or_tag(name, tag)
    with common.home_of(context).open() as store:
        found = (sessions.rekey if tag is None else sessions.rekey_tagged)(store, name, now)
        grace = durations.text(renewal.policy(store).renew_grace_s)
    if tag is not None:
        fate = "have ended" if now else f"will be renewed, or end in {grace}"
        print(f"The sessions of {common.counted(found, 'device')} {fate}.")
    elif not found:
        print(f"{name} has no session; its next handshake makes new keys.")
    elif now:
        print(f"Ended the sessions of {name}. It will make a new one by itself.")
    else:
        print(f"{name} will renew its session when it next reports; the old one ends in {grace}.")
