"""Finds and runs the external programs that motekey needs."""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from motekey_common.findings import install_command
from motekey_fw.errors import FirmwareError


@dataclass(frozen=True)
class Tool:
    program: str
    debian_packages: tuple[str, ...]
    purpose: str

    @property
    def install_command(self) -> str:
        return install_command(self.debian_packages)


TOOLS = {
    tool.program: tool
    for tool in (
        Tool("gcc", ("gcc", "libc6-dev"), "host builds of the node library"),
        Tool(
            "arm-none-eabi-gcc",
            ("gcc-arm-none-eabi", "libnewlib-arm-none-eabi"),
            "Cortex-M firmware",
        ),
        Tool("avr-gcc", ("gcc-avr", "avr-libc"), "AVR firmware"),
        Tool("clang-19", ("clang-19",), "MSP430 firmware"),
        Tool("ld.lld-19", ("lld-19",), "linking MSP430 firmware"),
        Tool("sdcc", ("sdcc",), "8051 builds"),
        Tool("s51", ("sdcc-ucsim",), "simulating an 8051"),
        Tool("verilator", ("verilator", "g++"), "simulating a hardware unit"),
        Tool("g++", ("g++",), "simulating a hardware unit"),
    )
}


@dataclass(frozen=True)
class Library:
    """A C library that is linked on the user's machine."""

    header: Path
    debian_packages: tuple[str, ...]
    purpose: str

    @property
    def install_command(self) -> str:
        return install_command(self.debian_packages)

    def require(self) -> None:
        if not self.header.is_file():
            needed = f"{self.debian_packages[0]} is needed for {self.purpose}"
            raise FirmwareError(f"{needed}. Run: {self.install_command}")


SIMAVR = Library(Path("/usr/include/simavr/sim_avr.h"), ("libsimavr-dev",), "simulating an AVR")


def require(program: str) -> str:
    """The path of `program`, or an error that says how to install it."""
    path = shutil.which(program)
    if path is not None:
        return path
    tool = TOOLS.get(program)
    if tool is None:
        raise FirmwareError(f"{program} is not installed")
    raise FirmwareError(f"{program} is needed for {tool.purpose}. Run: {tool.install_command}")


def require_all(programs: Iterable[str], libraries: Iterable[Library] = ()) -> None:
    """One error names all that are missing, and the one command that installs them."""
    missing: dict[str, Tool | Library] = {p: TOOLS[p] for p in programs if not shutil.which(p)}
    missing |= {one.debian_packages[0]: one for one in libraries if not one.header.is_file()}
    if missing:
        names = ", ".join(f"{name} (for {one.purpose})" for name, one in missing.items())
        packages = (package for one in missing.values() for package in one.debian_packages)
        raise FirmwareError(f"missing {names}. Run: {install_command(packages)}")


def _complete(
    command: Sequence[str | Path], doing: str, cwd: Path | None
) -> subprocess.CompletedProcess[str]:
    arguments = [require(str(command[0])), *map(str, command[1:])]
    result = subprocess.run(
        arguments, cwd=cwd, capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode != 0:
        raise FirmwareError(f"{doing} failed:\n{(result.stderr or result.stdout).strip()}")
    return result


def run(command: Sequence[str | Path], doing: str, cwd: Path | None = None) -> str:
    """Runs a tool and returns its output. `doing` completes the sentence "... failed"."""
    return _complete(command, doing, cwd).stdout


def run_for_warnings(command: Sequence[str | Path], doing: str) -> str:
    """Like `run`, but returns what the tool wrote to its standard error."""
    return _complete(command, doing, None).stderr
