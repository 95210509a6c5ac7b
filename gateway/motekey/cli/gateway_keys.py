"""`motekey gateway credential`, `keys`, `rotate` and `retire`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from motekey.cli import common
from motekey_common.errors import UsageError

if TYPE_CHECKING:
    from motekey.fleet.presentation import Presentation

Suite = Annotated[str | None, typer.Option(help="The cipher suite's name or number.")]
Method = Annotated[int | None, typer.Option(metavar="0..3", help=common.METHOD_HELP)]


def _kid(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise UsageError(f"bad kid {text!r}: copy one from `motekey gateway keys`") from None


def _write(out: Path, shown: "Presentation") -> None:
    from motekey import files
    from motekey.fleet import certificates

    content = shown.chain[0] if shown.is_x509 else shown.ccs
    if shown.is_x509 and out.suffix.lower() == ".pem":
        content = certificates.as_pem(content)
    unchanged = out.is_file() and out.stat().st_size == len(content)
    if not (unchanged and out.read_bytes() == content):
        files.write_new(out, content, files.PUBLIC)


def credential(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it; *.pem gets PEM.")],
    suite: Suite = None,
    method: Method = None,
    kid: Annotated[
        str | None, typer.Option(metavar="HEX", help="This key, in place of the oldest.")
    ] = None,
    form: Annotated[
        Literal["ccs", "x509"] | None,
        typer.Option("--format", help="Show this to third-party devices from now on."),
    ] = None,
    by_value: Annotated[
        bool | None,
        typer.Option("--by-value/--by-reference", help="Send it whole, or only its kid or x5t."),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use this chain, which a CA issued for the key."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Change the form even if devices use the present one.")
    ] = False,
) -> None:
    """Write the credential that a third-party device must trust. Default: p256, method 0."""
    from motekey.fleet import certificates, keys, rotation
    from motekey.fleet.suites import served_suite

    if kid is not None and (suite, method) != (None, None):
        raise UsageError("--kid names one key; leave out --suite and --method")
    if certificate is not None and form == "ccs":
        raise UsageError("--certificate goes with --format x509")
    chain = None if certificate is None else certificates.load(certificate)
    with common.home_of(context).open() as store:
        if kid is None:
            method = method or 0
            found = keys.serving(store, served_suite(suite or "p256"), method)[0]
        else:
            found, method = rotation.credential(store, _kid(kid))
        x509 = None if form is None else form == "x509"
        write = partial(_write, out)
        shown = rotation.present(store, found.kid, x509, by_value, chain, force, write)
    named = f"kid {found.kid.hex()}"
    if shown.is_x509:
        named = f"a certificate with x5t {certificates.thumbprint(shown.chain[0]).hex()}"
    sent = ", sent by value" if shown.by_value else ""
    print(f"Wrote {out}: suite {found.suite.name}, method {method}, {named}{sent}.")


def keys(
    context: typer.Context,
    needing: Annotated[
        str | None, typer.Option(metavar="KID", help="Name the devices that need this key.")
    ] = None,
    as_json: common.JsonFlag = False,
) -> None:
    """List the gateway's keys, and how many devices need each."""
    from motekey.fleet import rotation

    with common.home_of(context).open() as store:
        if needing is not None:
            names = [{"name": name} for name in rotation.needing(store, _kid(needing))]
            common.print_records(names, as_json, f"No device needs {needing}.")
            return
        records = [
            {
                "kid": key.kid.hex(),
                "suite": key.suite.name,
                "method": key.method,
                "state": "retired" if key.retired_at else "newest" if key.newest else "old",
                "needed_by": key.needed_by,
                "presented_as": key.presented_as,
                "created_at": common.time_text(key.created_at),
                "retired_at": common.time_text(key.retired_at),
            }
            for key in rotation.listed(store)
        ]
    common.print_records(records, as_json, "No keys.")


def rotate(context: typer.Context, suite: Suite = None, method: Method = None) -> None:
    """Make the next keys, which nodes learn over their sessions. Default: for every kind."""
    from motekey.fleet import rotation
    from motekey.fleet.suites import served_suite

    with common.home_of(context).open() as store:
        made = rotation.rotate(store, None if suite is None else served_suite(suite), method)
    print(f"New gateway keys: {', '.join(key.kid.hex() for key in made)}.")
    print("Take a backup now: nodes that have moved cannot use an earlier one.")
    print("`motekey gateway keys` shows when the old keys can be retired.")


def retire(
    context: typer.Context,
    kid: Annotated[str, typer.Argument(metavar="KID", help="From `motekey gateway keys`.")],
    force: Annotated[bool, typer.Option("--force", help="Even if devices need it.")] = False,
) -> None:
    """Erase an old gateway key."""
    from motekey.fleet import rotation

    with common.home_of(context).open() as store:
        changed = rotation.retire(store, _kid(kid), force)
    print(f"Retired {kid}." if changed else f"{kid} was already retired.")
