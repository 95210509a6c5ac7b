"""`motekey trust`: the CAs whose devices may join."""

import json
from pathlib import Path
from typing import Annotated

import typer

from motekey.cli import common

app = typer.Typer(help="Admit devices by their manufacturer's CA.", no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="CA.pem", help="Its certificate, as PEM or DER.")],
    tag: common.Tags = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Enrol its devices without approval.")
    ] = False,
    message_4: common.Message4 = True,
) -> None:
    """Trust a CA, or change the terms on which its devices are admitted."""
    from motekey.fleet import authorities, certificates, enrolment, tags

    extras, ders = enrolment.Extras(tags.checked(tag), message_4), certificates.load(file)
    with common.home_of(context).open() as store:
        added = authorities.add(store, ders, auto, extras)
    fate = "are enrolled at first contact" if auto else "wait in `motekey device pending`"
    for one in added:
        print(f"Trusting {one.name} (id {one.id}). Its devices {fate}.")
    print("They must trust: motekey gateway credential --suite S --method M --out FILE")


@app.command("list")
def list_authorities(context: typer.Context, as_json: common.JsonFlag = False) -> None:
    """List the trusted CAs."""
    from motekey.fleet import authorities, certificates

    with common.home_of(context).open() as store:
        records = [
            {
                "id": one.id,
                "name": one.name,
                "auto": one.auto,
                "tags": list(one.extras.tags),
                "devices": admitted,
                "expires_at": common.time_text(
                    certificates.parse(one.certificate).not_valid_after_utc
                ),
            }
            for one, admitted in authorities.listed(store)
        ]
    common.print_records(records, as_json, "No CA is trusted. Add one with: motekey trust add")


@app.command()
def remove(
    context: typer.Context,
    which: Annotated[str, typer.Argument(metavar="CA", help="Its id, name or certificate file.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="Revoke its devices too.")] = False,
    as_json: common.JsonFlag = False,
) -> None:
    """Stop trusting a CA, and name the devices that came in under it."""
    from hashlib import sha256

    from motekey.fleet import authorities, certificates

    if Path(which).is_file():
        which = sha256(certificates.load(Path(which))[0]).hexdigest()
    with common.home_of(context).open() as store:
        gone, names = authorities.remove(store, which, revoke)
    if as_json:
        print(
            json.dumps(
                {"id": gone.id, "name": gone.name, "devices": names, "revoked": revoke}, indent=2
            )
        )
        return
    print(
        f"No longer trusting {gone.name}. {common.counted(len(names), 'device')} came in under it."
    )
    if names:
        print(
            "Now revoked:" if revoke else "Still enrolled, until you revoke them:", *names, sep="\n"
        )
