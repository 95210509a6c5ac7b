"""The order of the repository's C, and the includes that break it."""

import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from motekey_fw.library import LAYERS

SUFFIXES = (".c", ".h", ".S", ".inc", ".cpp")

# A file may include its own folder and earlier rows, and nothing beside it in its row. It lies in
# the first row that names it or its folder. `*` is one name; `/**` takes in all sub-folders.
NODE_FW_ORDER = [
    "ports/runtime/* ports/contiki-ng/platform/*/libc",  # for a toolchain with no C library
    "include/motekey",
    "generated/*/curve.h papers/extension/generated/*/curve.h generated/proto",
    "arch/cortex-m/common_kernels.h",
    "arch/*/kernels.h",
    *(f"src/{layer}" for layer in LAYERS),
    "arch/cortex-m",
    "arch/*",
    "generated/* generated/*/*",
    "hw/driver/overlay/* hw/driver/*/overlay/*",
    "hw/driver",
    "hw/driver/alu hw/driver/multiplier hw/driver/prime hw/driver/sha",
    "papers/sha1/**",
    "papers/affine/** papers/binary_gcd/** papers/compact/** papers/dams/** papers/extension/**",
    "ports/agent ports/loader",
    "ports/posix ports/baremetal/hal",
    "ports/baremetal/drivers/cortex-m",
    "ports/baremetal/drivers/* ports/baremetal/net",
    "ports/baremetal/update ports/baremetal/boot",
    "ports/baremetal/keygen/own_key.h",
    "ports/baremetal/boards/* ports/baremetal/runtime",
    "ports/baremetal/keygen",
    "ports/contiki-ng/src ports/zephyr/src",
    "ports/contiki-ng/platform/common",
    "ports/contiki-ng/platform/*",
    "apps/*",
    "apps/bridge/*",
]
ORDER = [
    *([f"node-fw/{pattern}" for pattern in row.split()] for row in NODE_FW_ORDER),
    ["gateway/native"],
    ["gateway/native/crypto"],
    ["sim-networks/cores"],
    ["sim-networks/cores/*"],
    ["sim-networks/scenarios/apps/*"],
    ["tests/**"],
]

_INCLUDE = re.compile(r"(?m)^[ \t]*#[ \t]*include(?:_next)?[ \t]*(\S+)")
# Where a toolchain lacks this standard header, ports/runtime stands in for it.
_STANDARD = "<string.h>"
# By this a Contiki-NG platform includes a header of the application.
_APPLICATIONS_OWN = "PROJECT_CONF_PATH"
# Each build picks one of these by its include path.
_SETTINGS = ("curve.h", "kernels.h")


def place_of(path):
    """Its row, and the file or folder that the row names. None if it has no place."""
    for row, patterns in enumerate(ORDER):
        for pattern in patterns:
            if pattern.endswith("/**"):
                if path.is_relative_to(pattern[:-3]):
                    return row, PurePosixPath(pattern[:-3])
            else:
                named = path if pattern.endswith(".h") else path.parent
                if ("/" / named).match(f"/{pattern}"):
                    return row, named
    return None


class Tree:
    def __init__(self, root):
        self.root = root

    @cached_property
    def files(self):
        found = []
        for folder, folders, names in os.walk(self.root):
            built = ("build", "dist") if Path(folder) == self.root else ()
            folders[:] = [name for name in folders if name[0] != "." and name not in built]
            inside = PurePosixPath(Path(folder).relative_to(self.root))
            found += [inside / name for name in names if name.endswith(SUFFIXES)]
        return sorted(found)

    def text(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def replaced_by(self, path):
        """The header of src/ that this one hides when its folder leads the include path."""
        original = PurePosixPath("node-fw/src", *path.parts[-2:])
        hides = path.suffix == ".h" and path != original and (self.root / original).exists()
        return original if hides else None

    def resolve(self, source, spelled):
        """Every file of the tree that the include can mean. None does for another project's."""
        name = spelled[1:-1]
        beside = PurePosixPath(os.path.normpath(source.parent / name))
        if spelled[0] == '"' and (self.root / beside).is_file():
            return [beside]
        tail = re.sub(r"^(\.\./)+", "", os.path.normpath(name))
        found = [path for path in self.files if f"/{path}".endswith(f"/{tail}")]
        if name in _SETTINGS:
            return [path for path in found if path.parts[1] in ("arch", "generated")]
        if spelled == _STANDARD:
            return []
        # A seam means its default, unless the include spells out a replacement.
        return [path for path in found if self.replaced_by(path) not in found]

    def includes(self):
        for source in self.files:
            for spelled in _INCLUDE.findall(self.text(source)):
                yield source, spelled

    def faults(self):
        homeless = sorted({path.parent for path in self.files if place_of(path) is None})
        found = [f"{folder} has no place in the order" for folder in homeless]
        for source, spelled in self.includes():
            if spelled == _APPLICATIONS_OWN:
                continue
            if spelled[0] not in '"<':
                found.append(f"{source} includes the macro {spelled}, which cannot be followed")
                continue
            for header in self.resolve(source, spelled):
                ours, theirs = place_of(source), place_of(header)
                if ours and theirs and ours != theirs and theirs[0] >= ours[0]:
                    found.append(f"{source} includes {header}, which does not come before it")
        return found
