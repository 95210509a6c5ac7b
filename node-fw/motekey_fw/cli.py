"""`motekey firmware`: builds the image that every node of one board shares."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from motekey_common.errors import UsageError
from motekey_common.findings import Finding, fetched, installed
from motekey_fw.boards import BOARDS, NATIVE, board_named
from motekey_fw.extras import Extras
from motekey_fw.ise import modes_help, with_sha

app = typer.Typer(help="Build node firmware.", no_args_is_help=True)


def _identity_command(board: str, suite: str, method: int | None, extras: Extras) -> str:
    options = f"--board {board}" + ("" if suite == "p256" else f" --suite {suite}")
    options += f" --method {method}" if method else ""
    options += "" if extras.tables == "default" else f" --tables {extras.tables}"
    return f"motekey device {'template' if extras.generate_key else 'add NAME'} {options}"


def _build_native(
    suite: str,
    method: int | None,
    application: Path | None,
    out: Path,
    as_json: bool,
    extras: Extras,
) -> None:
    from motekey_fw.firmware import build_program

    program = build_program(suite, method, application, out=out, extras=extras)
    typer.echo(program.warnings, err=True, nl=False)
    if as_json:
        typer.echo(json.dumps({"board": NATIVE.name, "elf": str(program.path)}, indent=2))
        return
    enrol = _identity_command(NATIVE.name, suite, method, extras)
    typer.echo(f"Wrote {program.path}")
    typer.echo(f"Run it with MOTEKEY_IDENTITY naming a file from: {enrol} --gateway ADDRESS:PORT")


@app.command()
def build(
    board: Annotated[str, typer.Option(help=f"{', '.join(BOARDS)}, or native: Linux.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the ELF and HEX files go.")],
    suite: Annotated[str, typer.Option(help="The cipher suite of the nodes' identities.")] = "p256",
    method: Annotated[
        int | None, typer.Option(help="Keep only EDHOC method 0, 1 or 3. The default has all.")
    ] = None,
    ise: Annotated[str | None, typer.Option(metavar="MODE", help=modes_help())] = None,
    application: Annotated[
        Path | None,
        typer.Option("--app", metavar="DIR", help="Your own application, in place of the sensor."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    defines: Annotated[
        list[str] | None,
        typer.Option("-D", metavar="NAME=VALUE", help="Define a macro. May be repeated."),
    ] = None,
    cflags: Annotated[
        list[str] | None, typer.Option(metavar="FLAGS", help="Compiler flags for the application.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Keep undelivered readings in flash.")] = False,
    update_key: Annotated[
        Path | None,
        typer.Option(
            "--updatable", metavar="KEY.pub", help="Add a boot loader that trusts this key."
        ),
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="X.Y.Z", help="With --updatable. The default is 0.0.0.")
    ] = None,
    generate_key: Annotated[
        bool, typer.Option("--generate-key", help="Given a template, make a key at first boot.")
    ] = False,
    sha: Annotated[bool, typer.Option("--sha", help="Hash on that unit's SHA-256 core.")] = False,
    tables: Annotated[
        str, typer.Option(metavar="SIZE", help="small, default or large: flash against speed.")
    ] = "default",
) -> None:
    """Build a board's firmware. It holds no identity, so one build serves every node."""
    from motekey_fw import updatable
    from motekey_fw.firmware import build_firmware
    from motekey_fw.update_image import Version

    chosen = board_named(board)
    extras = replace(Extras.parse(defines or (), cflags or (), log, generate_key), tables=tables)
    if update_key is not None:
        updatable.slots_of(chosen)
    elif version is not None:
        raise UsageError("only updatable firmware has a version; add --updatable KEY.pub")
    if chosen is NATIVE:
        if ise is not None or sha:
            raise UsageError("a native node has no hardware unit; leave out --ise and --sha")
        _build_native(suite, method, application, out, as_json, extras)
        return
    ise = with_sha(ise, sha)
    make = partial(
        build_firmware, suite=suite, method=method, app=application, ise=ise, extras=extras
    )
    if update_key is None:
        firmware = make(chosen, out=out)
    else:
        key, first = updatable.load_update_key(update_key), Version.parse(version or "0.0.0")
        firmware = updatable.build_updatable(chosen, key, first, make, out=out)
    typer.echo(firmware.warnings, err=True, nl=False)
    if as_json:
        document = {
            "board": chosen.name,
            "elf": str(firmware.elf),
            "hex": str(firmware.hex),
            "flash_bytes": firmware.flash_bytes,
            "ram_bytes": firmware.ram_bytes,
        }
        typer.echo(json.dumps(document, indent=2))
        return
    typer.echo(f"Wrote {firmware.elf} and {firmware.hex}")
    typer.echo(
        f"{chosen.name}: {firmware.flash_bytes:,} bytes of flash, "
        f"{firmware.ram_bytes:,} of {chosen.ram.size:,} bytes of RAM before the stack"
    )
    command = _identity_command(chosen.name, suite, method, extras)
    typer.echo(f"Flash it beside {'a template' if generate_key else 'an identity'} from: {command}")
    if update_key is not None:
        typer.echo(f"Or make it an update: motekey firmware sign {out} --key KEY --version X.Y.Z")


def needs() -> list[Finding]:
    """For `motekey doctor`."""
    from motekey_fw import nanopb
    from motekey_fw.tools import TOOLS

    programs = [
        installed(tool.program, shutil.which(tool.program), tool.purpose, tool.debian_packages)
        for tool in TOOLS.values()
    ]
    return [*programs, fetched("nanopb", nanopb.installed, nanopb.SETTING)]
