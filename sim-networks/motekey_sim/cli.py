"""`motekey sim` and `motekey demo`."""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motekey.addresses import Endpoint, parse_endpoint
from motekey.cli.common import JsonFlag, home_of, print_json_list, print_table
from motekey_common.errors import UsageError
from motekey_common.findings import Finding, fetched, installed
from motekey_sim.errors import SimulatorError

if TYPE_CHECKING:
    from rich.table import Table

    from motekey_sim.guest.host import Host
    from motekey_sim.report.summary import Report

app = typer.Typer(help="Run real firmware and a real gateway on a simulated network.")

_DEMO = "demo"
_PATIENCE_S = 120
_FAILURES_SHOWN = _NAMES_SHOWN = 5

_Scenario = Annotated[str, typer.Argument(help="A YAML file, or a name from `motekey sim list`.")]
_Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the report, capture and logs.")]
_Seed = Annotated[
    int | None, typer.Option(min=0, max=2**32 - 1, help="Replaces the scenario's seed.")
]
_Gateway = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Use the gateway that you run there. The nodes are enrolled in the site that "
        "--home names, and revoked afterwards.",
    ),
]


@app.command()
def run(
    context: typer.Context,
    scenario: _Scenario,
    out: _Out = Path("motekey-sim"),
    seed: _Seed = None,
    timeout: Annotated[
        int, typer.Option(min=1, max=86400, help="Give up after this many seconds of no progress.")
    ] = _PATIENCE_S,
    gateway: _Gateway = None,
    gdb: Annotated[
        str | None, typer.Option(metavar="NODE", help="Wait for GDB, and let it debug this node.")
    ] = None,
    gdb_port: Annotated[
        int, typer.Option(min=0, max=65535, help="Where, on 127.0.0.1. 0 takes any free port.")
    ] = 3333,
) -> None:
    """Run a scenario in Renode. Exits 1 unless every expectation holds."""
    from motekey_sim.debugged import Debugged
    from motekey_sim.outputs import Outputs
    from motekey_sim.progress import Progress, plain_console
    from motekey_sim.report import wording
    from motekey_sim.run import run_scenario
    from motekey_sim.scenario import reader

    host = None if gateway is None else _host(context, gateway)
    path = reader.locate(scenario)
    plan = reader.load(path)
    if seed is not None:
        plan = plan.model_copy(update={"seed": seed})

    debugged = None if gdb is None else Debugged(gdb, gdb_port)
    console, outputs = plain_console(), Outputs(out)
    with Progress(console) as progress:
        report = run_scenario(path.stem, plan, outputs, progress, timeout, host, debugged)
    # Wider than any table, as a figure that is cut short misleads.
    plain_console(width=200).print("", _results(report), "", sep="\n")
    for warning in report.warnings[:_FAILURES_SHOWN]:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    stored, others = wording.totals(report.nodes)
    console.print(f"Readings: {stored} stored{others and ', '}{others}", soft_wrap=True)
    console.print(f"Report: {outputs.report_html}", soft_wrap=True)
    if not report.ok:
        shown = "; ".join(report.failures[:_FAILURES_SHOWN])
        more = "; the report has more" if len(report.failures) > _FAILURES_SHOWN else ""
        raise SimulatorError(f"the run failed: {shown}{more}")
    plain = all(one.default for one in report.expectations) and all(
        node.state == "delivering" and node.readings_stored == node.readings_taken
        for node in report.nodes
    )
    held = f"all {len(report.expectations)} expectations hold"
    verdict = "every node delivered its readings" if plain else held
    console.print(f"Passed: {verdict}.", style="bold green")


@app.command()
def live(
    context: typer.Context,
    scenario: _Scenario,
    flash: Annotated[
        list[Path],
        typer.Option(metavar="FILE.hex", help="For every node. It may be repeated."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Folder for the consoles and the capture.")
    ] = Path("motekey-live"),
    gateway: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where it listens. Default: the site's setting."),
    ] = None,
) -> None:
    """Flash your own files on a scenario's boards, and run them in real time until interrupted.

    They stand in for hardware: nothing is built or enrolled, and you run the gateway.
    """
    from motekey import interrupts
    from motekey_sim.guest.host import Host
    from motekey_sim.live import run_live
    from motekey_sim.outputs import Outputs
    from motekey_sim.progress import Progress, plain_console
    from motekey_sim.scenario import reader

    home, plan = home_of(context), reader.load(reader.locate(scenario))
    host = Host(home, _endpoint(gateway or home.settings().listen))
    console = plain_console(force_terminal=False)
    with suppress(KeyboardInterrupt), Progress(console) as progress:
        run_live(plan, flash, host, Outputs(out), progress)
    interrupts.forget()


@app.command()
def export(
    context: typer.Context,
    scenario: _Scenario,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier export.")],
    seed: _Seed = None,
    gateway: _Gateway = None,
) -> None:
    """Write a scenario's network as a script for Renode's own monitor."""
    from motekey_sim.export import SCRIPT, Export
    from motekey_sim.renode.install import find_renode, launcher_environment
    from motekey_sim.scenario import reader

    host = None if gateway is None else _host(context, gateway)
    Export(out, reader.locate(scenario), seed, host).write()
    program = find_renode()
    settings = launcher_environment(program) if program else {}
    command = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    include = f'include "{(out / SCRIPT).absolute()}"'  # as an argument, it could have no space
    command.append(shlex.join([str(program or "renode"), "--console", "-e", include]))
    print(f"Wrote {out / SCRIPT}. Load it with this command, and then type `start`:")
    print(*command)


@app.command()
def check(scenario: _Scenario) -> None:
    """Look for mistakes in a scenario without running it. Exits 2 at the first."""
    from motekey_sim.scenario import reader

    path = reader.locate(scenario)
    plan = reader.load(path)
    counts = f"nodes: {len(plan.nodes)}, events: {len(plan.events)}, faults: {len(plan.faults)}"
    print(f"{path} is valid ({counts}, virtual seconds: {plan.duration_s:g})")
    if far := plan.beyond_router:
        more = f" and {len(far) - _NAMES_SHOWN} more" if len(far) > _NAMES_SHOWN else ""
        print(f"Out of the border router's range: {', '.join(far[:_NAMES_SHOWN])}{more}")


@app.command("list")
def list_bundled(as_json: JsonFlag = False) -> None:
    """List the bundled scenarios."""
    from motekey_sim.scenario import reader

    paths = {name: reader.locate(name) for name in reader.bundled_names()}
    plans = {name: reader.load(path, to_run=False) for name, path in paths.items()}
    if as_json:
        print_json_list(
            {"name": name, "nodes": len(plan.nodes), "path": str(paths[name])}
            | plan.model_dump(include={"duration_s", "description"})
            for name, plan in plans.items()
        )
        return
    rows = [
        (name, str(len(plan.nodes)), f"{plan.duration_s:g}", _first_sentence(plan.description))
        for name, plan in plans.items()
    ]
    print_table([("NAME", "NODES", "SECONDS", "DESCRIPTION"), *rows])
    print(f"\nTo start your own, copy one from {reader.BUNDLED}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors and other tools."""
    from motekey_sim.scenario.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


def demo(context: typer.Context, out: _Out = Path("motekey-demo")) -> None:
    """Enrol nodes, start a gateway, and watch the nodes' firmware join it in Renode."""
    run(context, _DEMO, out)


def needs() -> list[Finding]:
    """For `motekey doctor`."""
    from motekey_fw.tools import SIMAVR
    from motekey_sim.renode.install import SETTING, SIZE, find_renode

    headers = SIMAVR.header.is_file() and SIMAVR.header.parent
    return [
        installed("libsimavr", headers, SIMAVR.purpose, SIMAVR.debian_packages),
        fetched("renode", find_renode, SETTING, f" ({SIZE})"),
    ]


def _endpoint(gateway: str) -> Endpoint:
    from motekey.service.probe import reachable

    try:
        return reachable(parse_endpoint(gateway))
    except ValueError as error:
        raise UsageError(f"bad --gateway {gateway!r}: {error}") from None


def _host(context: typer.Context, gateway: str) -> "Host":
    from motekey_sim.guest.host import Host

    endpoint = _endpoint(gateway)
    source = context.find_root().get_parameter_source("home")
    if source is None or source.name != "COMMANDLINE":
        raise UsageError(
            "--gateway enrols simulated nodes in a site, so name that site with --home DIR; "
            "the default and MOTEKEY_HOME are not used for this"
        )
    return Host(home_of(context), endpoint)


def _first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".")


def _results(report: "Report") -> "Table":
    from rich.table import Column, Table

    from motekey_sim.report import wording

    rare = wording.rare_fates(report.nodes)
    numbers = ("method", "handshake", "taken", "stored", "waiting", "dropped", *rare)
    table = Table(
        "node",
        "board",
        "suite",
        *(Column(n, justify="right") for n in numbers),
        "at the end",
        box=None,
        pad_edge=False,
    )
    for node in report.nodes:
        handshake = "none" if node.handshake_ms is None else f"{node.handshake_ms} ms"
        counts = [node.readings_taken, node.readings_stored, node.readings_waiting]
        counts += [getattr(node, f"readings_{fate}") for fate in rare]
        cells = ["?" if count is None else str(count) for count in counts]
        cells.insert(3, wording.dropped(node))
        suite = f"{node.suite}+{node.ise}" if node.ise else node.suite
        suite += "+sha" * node.sha
        table.add_row(node.name, node.board, suite, str(node.method), handshake, *cells, node.state)
    return table
