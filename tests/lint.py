"""Runs clang-format and clang-tidy on all hand-written C, or on the files and folders given."""

import os
import re
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from motekey_cores import core
from motekey_fw import firmware, ise, library
from motekey_fw.boards import BOARDS
from motekey_fw.papers import PAPERS
from motekey_fw.paths import NODE_FW, ROOT
from motekey_fw.targets import TARGETS
from tests.keygen import node as keygen
from tests.update import chip

FOLDERS = ("node-fw", "gateway", "sim-networks", "tests")
CROSS_FLAGS = {
    "host": ["-std=c99"],
    "cortex-m3": ["-std=c99", "--target=thumbv7m-none-eabi", "-isystem/usr/include/newlib"],
    "cortex-m4": ["-std=c99", "--target=thumbv7em-none-eabi", "-isystem/usr/include/newlib"],
    "avr": ["-std=gnu99", "--target=avr", "-mmcu=atmega1284p", "-isystem/usr/lib/avr/include"],
    "msp430": TARGETS["msp430"].flags,
}
CURVE_FOR = {"FIELD_BINARY": "b283", "GROUP_LOPEZ_DAHAB": "b283"}
# For each folder of node-fw/papers: a curve that it serves, and the folders that it is built with.
PAPER_BUILDS = {
    "affine": ("b191", ["affine"]),
    "binary_gcd": ("p160", ["binary_gcd"]),
    "compact": ("p160", ["sha1", "compact"]),
    "dams": ("b191", ["dams"]),
    "extension": ("oef134", []),
    "sha1": ("p256", ["sha1"]),
}
# Applications that use a chip's registers.
BOARD_OF_APP = {
    "bridge": "cc2538",
    "acknowledges": "cc2538",
    "contends": "cc2538",
    "contends_at_once": "cc2538",
    "dk_answers": "nrf52840dk",
    "dk_blunders": "nrf52840dk",
    "dk_calls": "nrf52840dk",
    "door": "nrf52840",
    "senses": "nrf52840",
    "uses_basics": "nrf52840",
}
# No registry has these systems' headers, so only clang-format runs on the files that include them.
NEEDS_RTOS_HEADERS = (
    NODE_FW / "ports" / "zephyr",
    NODE_FW / "ports" / "contiki-ng",
    ROOT / "tests" / "rtos" / "apps",
)


def needs_rtos_headers(source):
    return any(source.is_relative_to(folder) for folder in NEEDS_RTOS_HEADERS)


def node_flags(target, curve="p256", papers=("sha1",)):
    return [*CROSS_FLAGS[target], *library.flags(TARGETS[target], curve, papers=papers)]


def board_flags(board):
    return [*node_flags(board.target), *firmware.port_flags(board)]


def flags_for(source):
    """Each file is checked as the CPU that it is written for compiles it."""
    folder = source.parent
    if source.is_relative_to(PAPERS):
        return node_flags("host", *PAPER_BUILDS[source.relative_to(PAPERS).parts[0]])
    if re.search(r'#include "(affine|dams)/', source.read_text()):
        return [*node_flags("host", "b191"), f"-I{ROOT / 'tests' / 'support'}"]
    if source.is_relative_to(ROOT / "gateway") or source.match("fuzz/c/gateway.c"):
        includes = [ROOT / "gateway" / "native", NODE_FW / "include", NODE_FW / "src"]
        python = f"-isystem{sysconfig.get_path('include')}"
        curves = "-DGW_CURVES=GW_CURVE(p256)"
        return ["-std=c11", python, curves, *(f"-I{include}" for include in includes)]
    if source.is_relative_to(core.SOURCES):
        return core.compile_flags(folder.name)
    for board in BOARDS.values():
        if BOARD_OF_APP.get(folder.name, folder.name) == board.name or folder.name in board.drivers:
            return board_flags(board)
    if folder in (firmware.PORT / "update", firmware.PORT / "boot"):
        return board_flags(replace(BOARDS["cc2538"], behind_loader=True))
    if source.match("keygen/c/*") or source.match("fuzz/c/records.c"):
        return [*node_flags("host"), *keygen.BOARD_FLAGS, "-D_DEFAULT_SOURCE"]
    if folder == firmware.PORT / "keygen":
        return [*board_flags(BOARDS["cc2538"]), "-DMOTEKEY_GENERATE_KEY"]
    if source.match("update/c/*") or source.match("fuzz/c/loader.c"):
        support = f"-I{ROOT / 'tests' / 'support'}"
        return [*node_flags("host"), *chip.layout_flags(chip.SMALL), support]
    if source.is_relative_to(ise.DRIVER) or source.name == "ise_alone.c":
        mode = "alu+sha" if folder.name in ("alu", "prime", "sha") else "flexible"
        curve = "p256" if folder.name == "prime" else "b283"
        return [*ise.driver_flags(mode, curve, "cortex-m4"), *node_flags("cortex-m4", curve)]
    if folder.name in CROSS_FLAGS:
        return node_flags(folder.name)
    if source.is_relative_to(NODE_FW / "src"):
        guard = re.search(rf"(?m)^#ifdef MK_({'|'.join(CURVE_FOR)})$", source.read_text())
        whole_file = guard and "{" not in guard.string[: guard.start()]
        return node_flags("host", CURVE_FOR[guard[1]] if whole_file else "p256")
    tests = [f"-I{ROOT / 'tests' / 'support'}", f"-I{ROOT / 'gateway' / 'native'}"]
    ports = firmware.port_flags(BOARDS["cc2538"])
    if not source.is_relative_to(firmware.PORT):
        ports.remove("-DMK_BARE_METAL")
    return [*node_flags("host"), *ports, *tests]


def complaints(command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return (result.stdout or result.stderr or f"{command[0]} failed\n") if result.returncode else ""


def main(arguments):
    roots = [Path(name).resolve() for name in arguments] or [ROOT / name for name in FOLDERS]
    files = sorted(
        file
        for root in roots
        for file in (root.rglob("*") if root.is_dir() else [root])
        if file.suffix in (".c", ".cpp", ".h") and "generated" not in file.parts
    )
    clang_format = Path(sys.executable).with_name("clang-format")
    commands = [[clang_format, "--dry-run", "--Werror", *files]] + [
        ["clang-tidy-19", "--quiet", file, "--", *flags_for(file)]
        for file in files
        if file.suffix == ".c" and not needs_rtos_headers(file)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = "".join(pool.map(complaints, commands if files else []))
    print(found or f"clang-format and clang-tidy: {len(files)} files are clean")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
