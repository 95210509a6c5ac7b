"""The input and output of a command that streams: a file, or `-` for a pipe."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from motekey import files
from motekey.errors import GatewayError
from motekey_common.errors import UsageError

PIPE = Path("-")


def name_of(source: Path) -> str:
    return "standard input" if source == PIPE else str(source)


@contextmanager
def reading(path: Path, seekable: bool = False) -> Iterator[BinaryIO]:
    """To be seekable, a pipe is first copied to a temporary file.

    There is no buffer: its loop would miss a signal, and go on waiting for a pipe that has stalled.
    """
    with ExitStack() as stack:
        try:
            file = sys.stdin.fileno() if path == PIPE else path
            source: BinaryIO = stack.enter_context(FileIO(file, closefd=path != PIPE))
        except OSError as error:
            raise GatewayError(f"cannot read {path}: {error.strerror}") from error
        if seekable and not source.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            source = copy
        yield source


def check_output(out: Path, force: bool, *inputs: Path | None) -> None:
    """Before any work or prompt. Even --force replaces none of the command's own inputs."""
    if out == PIPE:
        return
    for path in inputs:
        if path and path != PIPE and path.exists() and out.exists() and path.samefile(out):
            raise UsageError(f"{out} is also an input; choose another --out")
    files.check_writable(out, force)


def check_not_terminal(out: Path) -> None:
    if out == PIPE and sys.stdout.isatty():
        raise UsageError("the output is binary; give --out FILE, or a pipe")


def _blaming_the_input(pieces: Iterable[bytes]) -> Iterator[bytes]:
    try:
        yield from pieces
    except OSError as error:
        raise GatewayError(f"cannot read the input: {error.strerror}") from error


def write(out: Path, pieces: Iterable[bytes], mode: int, force: bool) -> None:
    """A file gets all the pieces, or does not appear."""
    if out == PIPE:
        sys.stdout.buffer.writelines(pieces)
        return
    with files.staged(out, mode, force) as file:
        file.writelines(_blaming_the_input(pieces))


def report(out: Path, message: str) -> None:
    """Silent when standard output carries the result."""
    if out != PIPE:
        print(message)
