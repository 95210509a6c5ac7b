"""Which files and flags make up the node library for one CPU and one curve."""

from collections.abc import Sequence
from pathlib import Path

from motekey_fw import description, nanopb
from motekey_fw.ise import driver_flags, driver_sources
from motekey_fw.papers import include_flags, lay_over, needed_by
from motekey_fw.paths import NODE_FW
from motekey_fw.suites import SUITES
from motekey_fw.targets import Target

# Each layer may include only those before it.
LAYERS = ("base", "sym", "field", "ec", "pk", "hybrid", "wire", "session", "node")
CURVE_LAYERS = LAYERS[: LAYERS.index("pk") + 1]

_GENERATED = NODE_FW / "generated"


def sources(
    target: Target,
    curve: str,
    layers: Sequence[str] = LAYERS,
    ise: str | None = None,
    papers: Sequence[str] = (),
) -> list[Path]:
    units = description.files(
        *(f"src/{layer}" for layer in layers),
        *(f"arch/{arch}" for arch in target.arch),
        f"generated/{curve}",
        *(f"generated/{curve}/{arch}" for arch in target.arch),
    )
    if target.only_curves:
        hashing = ("sha", "hmac")
        units = [it for it in units if it.parent.name != "sym" or it.name.startswith(hashing)]
    if "node" in layers:
        units += description.files("generated/proto") + nanopb.sources()
    units = lay_over(units, [*needed_by(curve), *papers], target, curve, layers)
    return units + (driver_sources(ise, curve) if ise else [])


def flags(
    target: Target,
    curve: str,
    layers: Sequence[str] = LAYERS,
    ise: str | None = None,
    papers: Sequence[str] = (),
) -> list[str]:
    folders = [NODE_FW / "include", NODE_FW / "src", _GENERATED / curve]
    folders += [NODE_FW / "arch" / arch for arch in target.arch]
    # The headers of a paper and of the unit's driver must be found before those they replace.
    includes = include_flags([*needed_by(curve), *papers], target, curve)
    if ise:
        includes += driver_flags(ise, curve, target.name)
    includes += [f"-I{folder}" for folder in folders]
    if "node" in layers:
        suite = [f"-DMOTEKEY_SUITE={curve}"] if SUITES[curve] is not None else []
        return [*includes, *suite, f"-I{_GENERATED / 'proto'}", *nanopb.flags()]
    return includes
