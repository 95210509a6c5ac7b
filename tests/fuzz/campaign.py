"""Fuzzes a target until it has had its CPU time, over however many runs that takes."""

import json
from dataclasses import asdict, dataclass

from motekey_fw.paths import ROOT
from tests.fuzz import coverage, runs


@dataclass
class Effort:
    """What a target has had since its last finding. It is kept in the target's folder."""

    cpu_s: float = 0.0
    executions: int = 0

    @classmethod
    def load(cls, folder):
        file = folder / "effort.json"
        return cls(**json.loads(file.read_text())) if file.exists() else cls()

    def save(self, folder):
        (part := folder / "effort.part").write_text(json.dumps(asdict(self)))
        part.replace(folder / "effort.json")


def fuzz(target, folder, seconds):
    """One that has had its `seconds` only replays its corpus."""
    effort = Effort.load(folder)
    earlier_s = effort.cpu_s

    def goes_on(cpu_s):
        effort.cpu_s = earlier_s + cpu_s
        effort.save(folder)
        return effort.cpu_s < seconds

    if earlier_s >= seconds:
        return runs.run(target, folder, "-runs=0")
    # Without this option, the inputs that need curve work would take most of the time.
    outcome = runs.run(target, folder, "-entropic_scale_per_exec_time=1", goes_on=goes_on)
    effort.executions += outcome.executions
    effort.save(folder)
    return outcome


def _report_lines(target, folder):
    """Prints each file's, and gives how many were reached and how many there are."""
    reached = total = 0
    for source, counts in coverage.line_counts(target, folder).items():
        missed = [str(line) for line, count in counts.items() if count == 0]
        share = f"{len(counts) - len(missed)} of {len(counts)} lines"
        rest = f"; not {' '.join(missed)}" if missed else ""
        print(f"  {source.relative_to(ROOT)}: {share}{rest}", flush=True)
        reached, total = reached + len(counts) - len(missed), total + len(counts)
    return reached, total


def conduct(target, folder, seconds):
    """Gives the target's row of the table, or None after a finding."""
    had = f"has had {Effort.load(folder).cpu_s:.0f} of {seconds} CPU-seconds"
    print(f"{target.name} {had}; the log is {folder / 'log'}", flush=True)
    outcome = fuzz(target, folder, seconds)
    if not outcome.passed:
        if outcome.executions:  # and not a failure to start
            Effort().save(folder)
        print(f"{outcome.log[-6000:]}\nTo repeat it: {folder / 'fuzzer'} INPUT", flush=True)
        return None
    effort = Effort.load(folder)
    return effort.cpu_s, effort.executions, *_report_lines(target, folder)


def table(rows):
    lines = ["| Target | CPU-seconds | Executions | Lines reached |", "|---|---|---|---|"]
    for name, row in rows.items():
        cells = "{:.0f} | {:,} | {:,} of {:,}".format(*row) if row else "a finding | |"
        lines.append(f"| `{name}` | {cells} |")
    return "\n".join(lines)
