"""Links programs for the meter: chosen functions and what they need, with no start-up code."""

from collections.abc import Sequence
from pathlib import Path

from motekey_cores.chips import CHIPS
from motekey_fw import compiler, library, papers
from motekey_fw.paths import NODE_FW
from motekey_fw.targets import Target, target_named

BENCH_APP = NODE_FW / "apps" / "bench"


def _link_flags(target: Target, roots: Sequence[str]) -> list[str]:
    keep = [f"--undefined={name}" for name in roots]
    if target.name == "host":
        return ["-shared", *target.linker_options("--gc-sections", "-z", "defs", *keep)]
    keep = target.linker_options(f"--entry={roots[0]}", *keep)
    if target.name == "avr":
        # Constants must lie in the lower 64 KB, so room for tables is left below the code.
        return ["-nostartfiles", "-Wl,--section-start=.text=0x4000", *keep]
    return ["-T", str(BENCH_APP / f"{CHIPS[target.name].family}.ld"), *keep]


def compile_units(target: str, sources: Sequence[Path], flags: Sequence[str] = ()) -> list[Path]:
    position_independent = ["-fPIC", "-fno-semantic-interposition"] if target == "host" else []
    return compiler.compile_objects(target_named(target), sources, [*position_independent, *flags])


def link_program(target: str, objects: Sequence[Path], roots: Sequence[str]) -> Path:
    """An ELF file in the cache; for the host, a shared library."""
    chosen = target_named(target)
    flags = _link_flags(chosen, roots)
    name = Path("programs", f"{target}.elf")
    return compiler.link_once(chosen, objects, flags, name, sorted(BENCH_APP.glob("*.ld")))


def build_program(
    target: str, sources: Sequence[Path], roots: Sequence[str], flags: Sequence[str] = ()
) -> Path:
    return link_program(target, compile_units(target, sources, flags), roots)


def library_with_papers(
    target: str,
    curve: str,
    flags: Sequence[str] = (),
    layers: Sequence[str] = library.CURVE_LAYERS,
    ise: str | None = None,
) -> tuple[list[Path], list[str]]:
    """The sources of the library and of the curve's papers, and their flags, `flags` included."""
    chosen = target_named(target)
    choices = chosen, curve, layers, ise, papers.available_for(chosen, curve, flags)
    return library.sources(*choices), [*library.flags(*choices), *flags]


def build_with_library(
    target: str,
    curve: str,
    roots: Sequence[str],
    sources: Sequence[Path] = (),
    flags: Sequence[str] = (),
    layers: Sequence[str] = library.CURVE_LAYERS,
    ise: str | None = None,
) -> Path:
    """`roots` may name functions of the node library, or of further `sources`."""
    units, all_flags = library_with_papers(target, curve, flags, layers, ise)
    return build_program(target, [*units, *sources], roots, all_flags)
