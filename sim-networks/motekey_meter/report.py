"""A benchmark's results as JSON and as text."""

from dataclasses import asdict

from motekey_cores.chips import MCS51, TIMINGS
from motekey_meter.bench import FIGURES, Cost, Results

_PROFILE_ROWS = 12


def _milliseconds(seconds: float) -> float:
    return round(1000 * seconds, 4)


def as_json(results: Results, with_profile: bool) -> dict[str, object]:
    subject, chip = results.subject, TIMINGS.get(results.subject.target)
    costs = {name: results.costs.get(name) for name in FIGURES}

    mode, _, sha = (subject.ise or "").partition("+")

    def on_chip(figure: int) -> int | None:
        return figure if chip else None

    document: dict[str, object] = {
        "target": subject.target,
        "curve": subject.curve,
        "ise": mode or None,
        "sha": bool(sha),
        "build": subject.build,
        "method": subject.method or 0,
        "tables": subject.tables,
        "counted": chip and chip.counted,
        "clock_hz": chip and chip.clock_hz,
        "flash_bytes": on_chip(results.flash_bytes),
        "ram_bytes": on_chip(results.static_ram_bytes + results.stack_bytes),
        "table_bytes": results.table_bytes,
        "stack_bytes": on_chip(results.stack_bytes),
        "longest_slice_cycles": on_chip(results.longest_slice),
        "longest_slice_ms": chip and round(results.longest_slice / chip.cycles_per_ms, 4),
        "cycles": {name: cost and on_chip(cost.cycles) for name, cost in costs.items()},
        "milliseconds": {
            name: cost and _milliseconds(cost.seconds) for name, cost in costs.items()
        },
    }
    if results.memory:
        document |= {f"{name}_bytes": size for name, size in asdict(results.memory).items()}
        document["clocks_per_cycle"] = MCS51.clocks_per_cycle
    if subject.ise:
        document["unit_cycles"] = {name: cost and cost.unit_cycles for name, cost in costs.items()}
    if with_profile:
        document["profile"] = {
            name: [asdict(entry) for entry in cost.profile] for name, cost in results.costs.items()
        }
    return document


def _profile_lines(name: str, cost: Cost) -> list[str]:
    lines = ["", f"{name:<40}{'own cycles':>14}{'share':>8}{'calls':>9}{'a call':>11}"]
    for entry in cost.profile[:_PROFILE_ROWS]:
        each = f"{entry.cycles // entry.calls:,}" if entry.calls else "-"
        figures = f"{entry.cycles:>14,}{entry.cycles / cost.cycles:>8.1%}{entry.calls:>9,}"
        # The names come from a file that anyone may have made.
        lines.append(f"  {ascii(entry.name)[1:-1]:<38}{figures}{each:>11}")
    return lines


def as_text(results: Results, with_profile: bool) -> str:
    subject, chip = results.subject, TIMINGS.get(results.subject.target)
    costs = {name: results.costs[name] for name in FIGURES if name in results.costs}
    if chip is None:
        lines = [f"{subject.curve} on this machine, by the clock", "", f"{'':<24}{'ms':>11}"]
        lines += [f"{name:<24}{1000 * cost.seconds:>11,.3f}" for name, cost in costs.items()]
        return "\n".join(lines)

    cycles_per_ms = chip.cycles_per_ms
    cpu = f"{subject.target} + {subject.ise}" if subject.ise else subject.target
    choices = f", method {subject.method}" if subject.method is not None else ""
    choices += "" if subject.tables == "default" else f", {subject.tables} tables"
    unit_heading = f"{'unit alone':>13}" if subject.ise else ""
    lines = [
        f"{subject.curve} on {cpu} at {chip.clock_hz // 10**6} MHz, {chip.counted}{choices}",
        "",
        f"{'':<24}{'cycles':>13}{'ms':>11}{'longest slice, ms':>19}{'stack':>7}{unit_heading}",
    ]
    for name, cost in costs.items():
        time = f"{1000 * cost.seconds:>11,.2f}{cost.longest_slice / cycles_per_ms:>19,.2f}"
        alone = f"{cost.unit_cycles:>13,}" if subject.ise else ""
        lines.append(f"{name:<24}{cost.cycles:>13,}{time}{cost.stack_bytes:>7,}{alone}")
    static, stack = results.static_ram_bytes, results.stack_bytes
    table = f", with a pinned table of {results.table_bytes:,}" if results.table_bytes else ""
    lines += [
        "",
        f"flash          {results.flash_bytes:,} bytes{table}",
        f"RAM            {static + stack:,} bytes: {static:,} static and {stack:,} of stack",
        f"longest slice  {results.longest_slice:,} cycles, "
        f"{results.longest_slice / cycles_per_ms:,.2f} ms",
    ]
    if memory := results.memory:
        lines += [
            f"code           {memory.code:,} bytes, and {memory.constant:,} of constants",
            f"internal RAM   {memory.internal_ram:,} bytes, with registers and stack",
            f"external RAM   {memory.external_ram:,} bytes",
            f"a cycle is a machine cycle of {chip.clocks_per_cycle} clocks",
        ]
    for name, cost in costs.items() if with_profile else ():
        lines += _profile_lines(name, cost)
    return "\n".join(lines)
