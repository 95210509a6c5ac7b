"""The files from which Renode makes one machine for each node."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from motekey import files
from motekey_cores.chips import CHIPS
from motekey_cores.core import library_path
from motekey_cores.ise import verilated
from motekey_fw.boards import board_named
from motekey_fw.ise import BUSES, Unit
from motekey_fw.paths import SIM_NETWORKS

PLATFORMS = SIM_NETWORKS / "platforms"

# Frames cross the ideal medium between steps. A full frame and its ACK take about this long.
STEP_US = 5000

SECRET_NOISE = -1

_OVERLAY_MAX_BYTES = 1 << 16

# Renode has no usable CPU for these, so plugins/NativeCore.cs loads the cycle meter's.
OWN_CORES = {"avr", "msp430"}


@dataclass(frozen=True)
class Machine:
    board: str
    noise_seed: int  # or SECRET_NOISE
    eui64: bytes
    unit: Unit | None = None
    overlay: Path | None = None
    name: str | None = None  # in Renode's monitor


def script(
    machines: Sequence[Machine], air_seed: int | None, harness: str, here: str = "@"
) -> list[str]:
    """The monitor's commands up to time 0.

    `harness` is the one that connects to this program, and `here` goes before each staged file.
    """
    lines = ["logLevel 3", f"include {here}plugins.cs", f"emulation {harness}"]
    if air_seed is not None:
        lines.append(f"emulation UsePhysicalMedium {air_seed}")
    for index, machine in enumerate(machines):
        name = machine.name or f"node{index}"
        lines += [
            f'emulation AddMote "{name}" {machine.noise_seed} "{machine.eui64.hex()}"',
            f'mach set "{name}"',
            f"machine LoadPlatformDescription {here}{machine.board}.repl",
        ]
        if machine.unit:
            lines.append(f"machine LoadPlatformDescription {here}unit{index}.repl")
        if machine.overlay:
            lines.append(f"machine LoadPlatformDescription {here}overlay{index}.repl")
    return [*lines, f"emulation ConnectMotes {STEP_US}"]


def _stage_unit(folder: Path, index: int, unit: Unit, target: str) -> None:
    library, base, ram = verilated.library_path(unit), BUSES[target].base, CHIPS[target].ram
    shutil.copy(library, folder)
    (folder / f"unit{index}.repl").write_text(
        f"unit: Motekey.VerilatedUnit @ sysbus <{base:#x}, +0x20>\n"
        f'    cpu: cpu\n    file: "{library.name}"\n    address: {base:#x}\n'
        f"    ramStart: {ram.start:#x}\n    ramBytes: {len(ram):#x}\n"
    )


def stage_platforms(folder: Path, machines: Sequence[Machine]) -> None:
    """Copies the platform files, so that Renode's monitor sees no path with odd characters."""
    for platform in PLATFORMS.glob("*.repl"):
        shutil.copy(platform, folder)
    for family in {board_named(machine.board).target for machine in machines} & OWN_CORES:
        shutil.copy(library_path(family), folder / f"{family}.so")
    for index, machine in enumerate(machines):
        if machine.overlay:
            text = files.text_of(files.read_small(machine.overlay, _OVERLAY_MAX_BYTES))
            (folder / f"overlay{index}.repl").write_text(text, "utf-8")
        if machine.unit:
            _stage_unit(folder, index, machine.unit, board_named(machine.board).target)
    # Each `include` costs a run of the C# compiler, hence one file.
    plugins = sorted((PLATFORMS / "plugins").glob("*.cs"))
    (folder / "plugins.cs").write_text(
        "".join(f'#line 1 "{plugin.name}"\n{plugin.read_text()}' for plugin in plugins)
    )
