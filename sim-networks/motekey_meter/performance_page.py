"""Measures P-256 on every CPU, and rewrites docs/performance.md's figures and the README's."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from motekey_fw import tools
from motekey_fw.curves.comb import Shape
from motekey_fw.paths import ROOT
from motekey_meter import markdown
from motekey_meter.footprint import Footprint, footprint

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
README = ROOT / "README.md"
OPERATIONS = ("keygen", "decompress", "ecdh", "sign", "verify")
METHODS = (0, 1, 3)
TABLE_SIZES = ("small", "default", "large")

Figures = dict[str, Any]


@dataclass(frozen=True)
class Cpu:
    """With another library that runs on it. The page says how that was built and counted."""

    target: str
    title: str
    peer: str
    # Thousands of cycles for each of OPERATIONS that it has.
    peer_kilocycles: tuple[int | None, ...]
    peer_table_bytes: int = 0
    peer_flash_bytes: int = 0
    # Where our comb should be set beside the peer's table: the shape that comes nearest to it.
    matched_comb: Shape | None = None

    @property
    def peer_cycles(self) -> dict[str, int]:
        counts = zip(OPERATIONS, self.peer_kilocycles, strict=True)
        return {name: 1000 * count for name, count in counts if count}

    @property
    def peer_total(self) -> int:
        return sum(filter(None, self.peer_kilocycles))


_M0 = "cortex-m0plus", "Cortex-M0+"
_M4 = "cortex-m4", "Cortex-M4"
_LEAST_COMB = Shape(2, 1)

# On each, the fastest library that we could run with all five operations and no FPU.
CPUS = (
    Cpu("avr", "AVR", "micro-ecc", (36_361, 2_333, 36_381, 40_518, 43_460), 0, 31_552, _LEAST_COMB),
    Cpu("msp430", "MSP430", "RELIC†", (5_481, 1_120, 16_125, 7_752, 23_261), 3_136, 35_688),
    Cpu(*_M0, "wolfSSL", (4_128, 846, 13_298, 5_854, 14_613), 16_384, 30_808),
    Cpu("cortex-m3", "Cortex-M3", "wolfSSL†", (1_514, 178, 3_243, 2_069, 3_489), 16_384, 34_036),
    Cpu(*_M4, "P256-Cortex-M4", (314, 48, 895, 360, 959), 1_536, 10_016, Shape(4, 3)),
)
FURTHER_PEERS = (
    Cpu(*_M0, "P256-cortex-ecdh", (4_438, None, 4_438, None, None), 0, 3_880, _LEAST_COMB),
    Cpu(*_M4, "P256-Cortex-M4, with FPU", (284, 44, 809, 330, 872), 1_536, 10_044),
)


@cache
def _bench(target: str, *options: str) -> Figures:
    command = [sys.executable, "-m", "motekey", "bench", "--target", target, *options, "--json"]
    return dict(json.loads(tools.run(command, f"measuring {target}")))


@cache
def _ours(target: str) -> Footprint:
    return footprint(target, OPERATIONS)


def _library_row(name: str, measured: Footprint, usual: Footprint) -> list[str]:
    cycles, total = measured.cycles, sum(measured.cycles.values())
    return [
        name,
        *(f"{cycles[it] / 1000:,.0f}" if it in cycles else "-" for it in OPERATIONS),
        f"{total / 1000:,.0f}",
        f"{total / sum(usual.cycles[it] for it in cycles):.2f}",
        f"{measured.table_bytes:,}",
        f"{measured.flash_bytes:,}",
    ]


def _library_rows(cpu: Cpu) -> Iterator[list[str]]:
    usual = _ours(cpu.target)
    yield [cpu.title, *_library_row("motekey", usual, usual)]
    for other in (it for it in (cpu, *FURTHER_PEERS) if it.target == cpu.target):
        if other.matched_comb:
            matched = footprint(cpu.target, list(other.peer_cycles), other.matched_comb)
            yield ["", *_library_row("motekey, matched", matched, usual)]
        theirs = Footprint(other.peer_cycles, other.peer_table_bytes, other.peer_flash_bytes)
        yield ["", *_library_row(other.peer, theirs, usual)]


def _handshake_row(cpu: Cpu, size: str) -> list[str]:
    runs = [
        _bench(cpu.target, "--only=handshake", f"--method={method}", f"--tables={size}")
        for method in METHODS
    ]
    return [
        f"{cpu.title}, {runs[0]['clock_hz'] // 10**6} MHz" if size == TABLE_SIZES[0] else "",
        size,
        *(f"{run['cycles']['handshake'] / 1e6:.2f}" for run in runs),
        f"{max(run['longest_slice_ms'] for run in runs):.0f}",
        *(f"{max(run[name] for run in runs):,}" for name in ("flash_bytes", "ram_bytes")),
    ]


def _peer_milliseconds(cpu: Cpu) -> float:
    return float(cpu.peer_total * 1e6 / _bench(cpu.target)["clock_hz"])


def _readme_row(cpu: Cpu) -> list[str]:
    figures = _bench(cpu.target)
    times = [figures["milliseconds"][name] for name in ("handshake", "handshake_ecc_unpinned")]
    return [
        f"{cpu.title}, {figures['clock_hz'] // 10**6} MHz",
        cpu.peer.rstrip("†"),
        f"{times[0]:,.0f} ms",
        f"{times[1]:,.0f} ms in {_ours(cpu.target).flash_bytes / 1000:.0f} kB",
        f"{_peer_milliseconds(cpu):,.0f} ms in {cpu.peer_flash_bytes / 1000:.0f} kB",
    ]


def _bars(cpu: Cpu, top: int) -> Iterator[str]:
    figures, peer_ms = _bench(cpu.target), _peer_milliseconds(cpu)
    bars = (
        (cpu.peer, peer_ms, "#9aa3ad"),
        ("motekey", figures["milliseconds"]["handshake_ecc_unpinned"], "#7fb2e5"),
        ("motekey, pinned", figures["milliseconds"]["handshake_ecc"], "#1b64b0"),
    )
    yield f'<text x="12" y="{top + 24}" font-weight="bold">{cpu.title}</text>'
    yield f'<text x="12" y="{top + 41}" fill="#555">{figures["clock_hz"] // 10**6} MHz</text>'
    for index, (label, milliseconds, colour) in enumerate(bars):
        y, width = top + 20 * index, round(420 * milliseconds / peer_ms)
        yield f'<text x="222" y="{y + 13}" text-anchor="end">{label}</text>'
        yield f'<rect x="230" y="{y}" width="{width}" height="17" fill="{colour}"/>'
        yield f'<text x="{236 + width}" y="{y + 13}">{milliseconds:,.0f} ms</text>'


def _chart() -> str:
    size = f'width="740" height="{50 + 80 * len(CPUS)}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
        '<text x="12" y="26" font-size="15">'
        "Curve work of one method 0 handshake. Each CPU has its own scale.</text>",
    ]
    for index, cpu in enumerate(CPUS):
        lines += _bars(cpu, 50 + 80 * index)
    return "\n".join([*lines, "</svg>", ""])


def main() -> None:
    libraries = markdown.table(
        ("CPU", "Library", *OPERATIONS, "Total", "Ratio", "Table", "Flash"),
        2,
        (row for cpu in CPUS for row in _library_rows(cpu)),
    )
    handshake = markdown.table(
        ("CPU", "Tables", *(f"Method {it}" for it in METHODS), "Longest slice, ms", "Flash", "RAM"),
        2,
        (_handshake_row(cpu, size) for cpu in CPUS for size in TABLE_SIZES),
    )
    speed = markdown.table(
        ("CPU", "Other library", "Our whole handshake", "Our curve work", "Its curve work"),
        2,
        map(_readme_row, CPUS),
    )
    markdown.replace_tables(PAGE, {"libraries": libraries, "handshake": handshake})
    markdown.replace_tables(README, {"speed": speed})
    CHART.write_text(_chart(), encoding="utf-8")


if __name__ == "__main__":
    main()
