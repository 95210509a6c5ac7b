"""`motekey token`: who may use the admin port."""

from typing import Annotated

import typer

from motekey.cli import common

app = typer.Typer(help="Give people and programs access to the admin port.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the audit log names its holder.")]


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[
        str,
        typer.Option(
            metavar="viewer|operator|admin",
            help="A viewer only reads, an operator also commands and rekeys, an admin does all.",
        ),
    ],
    expires: Annotated[
        str | None, typer.Option(metavar="TIME", help="After this long, such as 90d or 8h.")
    ] = None,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    from motekey import durations
    from motekey.fleet import tokens

    lifetime_s = None if expires is None else durations.seconds(expires)
    with common.home_of(context).open() as store:
        print(tokens.add(store, name, role, lifetime_s))


@app.command("list")
def list_tokens(context: typer.Context, as_json: common.JsonFlag = False) -> None:
    """List the named tokens, without their secrets."""
    from motekey.fleet import tokens

    moments = "created_at", "expires_at", "revoked_at"
    with common.home_of(context).open() as store:
        records = [
            vars(token) | {moment: common.time_text(getattr(token, moment)) for moment in moments}
            for token in tokens.listed(store)
        ]
    common.print_records(records, as_json, "No named tokens. Make one with: motekey token add")


@app.command()
def revoke(context: typer.Context, name: Name) -> None:
    """Refuse a token from now on, on every gateway."""
    from motekey.fleet import tokens

    with common.home_of(context).open() as store:
        changed = tokens.revoke(store, name)
    print(f"Revoked the token {name}." if changed else f"The token {name} was already revoked.")
