"""`motekey device import`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from motekey.cli import common, progress


def import_devices(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or JSON.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check it; enrol nothing.")] = False,
    suite: Annotated[str, typer.Option(help="For rows that name none.")] = "p256",
    method: Annotated[int, typer.Option(metavar="0..3", help="For rows that name none.")] = 0,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="If several sheets hold a list.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="If it is not Unicode, such as cp1250.")
    ] = None,
    allow_weak: common.AllowWeak = False,
    as_json: common.JsonFlag = False,
    tag: common.Tags = None,
    message_4: common.Message4 = True,
    signer: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The certificate that must have signed a manifest."),
    ] = None,
    certificates: Annotated[
        bool, typer.Option("--certificates", help="Enrol a manifest's certificates, not its keys.")
    ] = False,
    require_proofs: Annotated[
        bool, typer.Option("--require-proofs", help="Refuse rows without a proof of possession.")
    ] = False,
) -> None:
    """Enrol a list of devices: all of it, or none.

    Columns: name, and public_key or credential; optionally kid, eui64, suite, method and proof.
    """
    from motekey.fleet import enrolment, tags
    from motekey.fleet.suites import check_method, served_suite
    from motekey.importing.fields import Defaults
    from motekey.importing.manifests import load_signers
    from motekey.importing.run import import_list

    def report(line: int, cause: str) -> None:
        print(f"line {line}: {cause}", file=sys.stderr)

    check_method(method)
    extras = enrolment.Extras(tags.checked(tag), message_4)
    defaults = Defaults(
        served_suite(suite),
        method,
        allow_weak,
        extras,
        load_signers(signer or ()),
        certificates,
        require_proofs,
    )
    with common.home_of(context).open() as store, progress.shown() as show:
        outcome = import_list(store, file, defaults, report, dry_run, encoding, sheet, show)
    added = outcome.new.total()
    if as_json:
        counts = {"dry_run": dry_run, "new": added, "already_enrolled": outcome.known}
        signed = {} if outcome.verified is None else {"verified": outcome.verified}
        proven = {"proofs": outcome.proofs} if outcome.proofs else {}
        print(json.dumps(counts | signed | proven | {"notes": outcome.notes}, indent=2))
        return
    kinds = "; ".join(f"{count:,} {kind}" for kind, count in sorted(outcome.new.items()))
    print(
        f"{'Would enrol' if dry_run else 'Enrolled'} {common.counted(added, 'device')}"
        + (f" ({kinds})." if kinds else ".")
        + (f" Already enrolled: {outcome.known:,}." if outcome.known else ""),
        *outcome.notes,
        sep="\n",
    )
