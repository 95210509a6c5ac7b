"""The `motekey` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from motekey import interrupts, libraries
from motekey.cli import (
    backup,
    crypto,
    device,
    doctor,
    gateway,
    history,
    plugins,
    readings,
    retention,
    router,
    site,
    token,
    trust,
    update,
    uploads,
)
from motekey_common.errors import MotekeyError, UsageError
from motekey_common.findings import install_command

_INTERRUPTED = 130

app = typer.Typer(
    cls=plugins.Commands,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(site.init)
app.command()(doctor.doctor)
app.command()(readings.readings)
app.command()(retention.retention)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(history.audit)
app.command()(history.refusals)
app.add_typer(gateway.app, name="gateway")
app.add_typer(device.app, name="device")
app.add_typer(router.app, name="router")
app.add_typer(uploads.app, name="uploads")
app.add_typer(trust.app, name="trust")
app.add_typer(token.app, name="token")
app.add_typer(update.app, name="update")
app.add_typer(crypto.app, name="crypto")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(
            envvar="MOTEKEY_HOME",
            metavar="DIR",
            help="Where state lives; works with every command. Default: ~/.local/share/motekey.",
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Session keys for sensor networks. With no command, shows the site's status."""
    if version:
        from importlib import metadata

        print(f"motekey {metadata.version('motekey')}")
        raise typer.Exit
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    context.obj = Path(os.path.expanduser(home or Path(data, "motekey")))  # noqa: PTH111
    if context.invoked_subcommand is None:
        site.status(context)


def _home_first(arguments: Sequence[str]) -> list[str]:
    """Moves --home before the subcommand, where the parser looks for it."""
    home: list[str] = []
    rest: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        option, has_value, value = argument.partition("=")
        if argument == "--":
            rest += [argument, *remaining]
        elif option == "--home":
            value = value if has_value else next(remaining, "")
            if not value or (not has_value and value.startswith("--")):
                raise UsageError("--home needs a folder")
            home = [option, value]
        else:
            rest.append(argument)
    return home + rest


def _complain(message: object, status: int) -> int:
    print(f"motekey: {message}", file=sys.stderr)
    return status


def _parser_error(error: typer.TyperException) -> int:
    message = error.format_message()
    context = getattr(error, "ctx", None)
    if message.startswith("Usage:"):  # a group without a command shows its help
        print(message, file=sys.stderr)
        return error.exit_code
    hint = f"\nSee: {context.command_path} --help" if context else ""
    return _complain(" ".join(message.split()) + hint, error.exit_code)


@cache
def _parser() -> Any:
    return typer.main.get_command(app)


def _status(arguments: Sequence[str]) -> int:
    try:
        status = _parser()(_home_first(arguments), prog_name="motekey", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        return _parser_error(error)
    except MotekeyError as error:
        return _complain(error, 2 if isinstance(error, UsageError) else 1)
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _complain(f"{place}{error.strerror or error}", 1)
    except Exception as error:
        if interrupts.exit_status():  # a library that was cut short in mid-call
            return _INTERRUPTED
        if isinstance(error, ImportError) and (name := libraries.blamed(error)):
            command = install_command([libraries.PACKAGES[name]])
            return _complain(f"{name} cannot be loaded ({error}). Run: {command}", 1)
        if os.environ.get("MOTEKEY_DEBUG"):
            raise
        summary = f"{type(error).__name__}: {error}".splitlines()[0]
        return _complain(f"internal error ({summary}); MOTEKEY_DEBUG=1 shows where", 1)
    return status if isinstance(status, int) else 0


def run(arguments: Sequence[str]) -> int:
    """Gives the exit status."""
    status = _INTERRUPTED
    with suppress(KeyboardInterrupt), interrupts.caught():
        status = _status(arguments)
    return interrupts.exit_status() or status


def main() -> None:
    atexit.register(gc.freeze)  # collecting the libraries at exit takes a fifth of a command's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot spell
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # or a late Ctrl-C prints a traceback
    sys.exit(run(sys.argv[1:]))
