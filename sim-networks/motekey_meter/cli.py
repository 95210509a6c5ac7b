"""`motekey bench` and `motekey vectors`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from motekey_common.errors import UsageError
from motekey_fw.ise import modes_help, with_sha
from motekey_fw.suites import CURVES
from motekey_fw.targets import TARGETS
from motekey_meter.errors import MeterError

_MISMATCHES_SHOWN = 20
_TARGET_HELP = f"The CPU: {', '.join(TARGETS)}."

TargetOption = Annotated[str, typer.Option(help=_TARGET_HELP)]
BuildOption = Annotated[str, typer.Option(help="fast or small.")]
IseOption = Annotated[str | None, typer.Option(metavar="MODE", help=modes_help())]
ShaOption = Annotated[bool, typer.Option("--sha", help="Add the SHA-256 core to that unit.")]


def _papers(as_json: bool) -> None:
    from motekey_meter.papers import figures, report

    measured = ((paper, report.measure(paper)) for paper in figures.PAPERS)
    if as_json:
        print(json.dumps({"papers": [report.as_json(*each) for each in measured]}, indent=2))
        return
    for each in measured:
        print(report.as_text(*each), flush=True)


def bench(
    target: Annotated[str | None, typer.Option(help=_TARGET_HELP)] = None,
    curve: Annotated[str, typer.Option(help=f"The curve: {', '.join(CURVES)}.")] = "p256",
    ise: IseOption = None,
    build: BuildOption = "fast",
    only: Annotated[
        str | None, typer.Option(metavar="OP", help="Link and measure one operation, such as sign.")
    ] = None,
    profile: Annotated[bool, typer.Option("--profile", help="Show cycles by function.")] = False,
    elf: Annotated[
        Path | None, typer.Option(help="Measure the bench_* functions of this file instead.")
    ] = None,
    papers: Annotated[
        bool, typer.Option("--papers", help="Measure what the five papers report, beside theirs.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    sha: ShaOption = False,
    method: Annotated[
        int | None,
        typer.Option(help="Build for EDHOC method 0, 1 or 3 alone, and measure its handshake."),
    ] = None,
    tables: Annotated[
        str, typer.Option(metavar="SIZE", help="small, default or large.")
    ] = "default",
) -> None:
    """Measure the node library's cycles, flash and RAM on one CPU."""
    from motekey_meter import report
    from motekey_meter.bench import measure
    from motekey_meter.subject import Subject

    if papers:
        given = any((target, ise, sha, only, profile, elf, method is not None))
        if given or (curve, build, tables) != ("p256", "fast", "default"):
            raise UsageError("--papers chooses its own CPUs and curves; give it only --json")
        _papers(as_json)
        return
    if target is None:
        raise UsageError(f"give --papers, or a --target: {', '.join(TARGETS)}")
    subject = Subject(target, curve, build, with_sha(ise, sha), method, tables)
    if profile and target == "host":
        raise UsageError("--profile counts simulated cycles; choose a --target other than host")
    results = measure(subject, only, elf)
    if as_json:
        print(json.dumps(report.as_json(results, profile), indent=2))
    else:
        print(report.as_text(results, profile))


def vectors(
    file: Annotated[Path, typer.Argument(help="A JSON file shaped like proto/vectors.json.")],
    target: TargetOption,
    curve: Annotated[str | None, typer.Option(help="Run only this curve's vectors.")] = None,
    ise: IseOption = None,
    build: BuildOption = "fast",
    sha: ShaOption = False,
) -> None:
    """Run test vectors through the node library on one CPU."""
    from motekey_meter.vectors import run_file

    ise = with_sha(ise, sha)
    tallies, skipped = run_file(file, target, curve, ise, build)
    cpu = f"{target} + {ise}" if ise else target
    for tally in tallies:
        for mismatch in tally.mismatches[:_MISMATCHES_SHOWN]:
            print(mismatch)
        passed = f"{tally.checks - len(tally.mismatches)} of {tally.checks} checks passed"
        print(f"{tally.curve} on {cpu}: {passed}, from {tally.cases} vectors")
    if skipped:
        names = ", ".join(ascii(name[:20])[1:-1] for name in skipped[:_MISMATCHES_SHOWN])
        print(f"not run, as this version has no such curve: {names}")
    if failed := sum(len(tally.mismatches) for tally in tallies):
        raise MeterError(f"{failed} of the checks in {file} failed on {cpu}")
