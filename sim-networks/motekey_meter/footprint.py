"""Some of a handshake's P-256 operations alone, as another library would offer them."""

from collections.abc import Sequence
from dataclasses import dataclass

from motekey_fw.curves import curve_named
from motekey_fw.curves.comb import Comb, Shape
from motekey_fw.generate.constants import base_comb_source
from motekey_fw.paths import cache_dir
from motekey_meter.bench import measure
from motekey_meter.build import BENCH_APP, build_with_library
from motekey_meter.subject import Subject, entry_points

_CURVE = "p256"


@dataclass(frozen=True)
class Footprint:
    cycles: dict[str, int]  # by operation
    table_bytes: int  # of the generator's comb
    flash_bytes: int  # with that table


def footprint(target: str, operations: Sequence[str], shape: Shape | None = None) -> Footprint:
    """With the generator's comb in this shape, or else in the CPU's own."""
    sources, flags = [BENCH_APP / "curve.c"], []
    if shape:
        comb = cache_dir("combs") / f"comb_{shape.teeth}x{shape.tables}.c"
        comb.write_text(base_comb_source(Comb(curve_named(_CURVE), shape)), encoding="utf-8")
        sources.append(comb)
        flags += [f"-DMK_CHOSEN_TEETH={shape.teeth}", f"-DMK_CHOSEN_TABLES={shape.tables}"]
    elf = build_with_library(target, _CURVE, entry_points(operations), sources, flags)
    subject = Subject(target, _CURVE)
    results = measure(subject, elf=elf)
    table_bytes = subject.load(elf).image.sizes["base_entries"]
    cycles = {name: results.costs[name].cycles for name in operations}
    return Footprint(cycles, table_bytes, results.flash_bytes)
