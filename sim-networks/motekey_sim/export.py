"""Writes a network for Renode's own monitor, and is its harness once that has loaded it.

python -m motekey_sim.export FOLDER SCENARIO SEED [HOME GATEWAY]
"""

import filecmp
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from motekey.addresses import parse_endpoint
from motekey.home import Home
from motekey_common.errors import MotekeyError, UsageError
from motekey_sim import needs
from motekey_sim.errors import SimulatorError
from motekey_sim.guest import checks
from motekey_sim.guest.host import Host
from motekey_sim.outputs import Outputs
from motekey_sim.progress import Progress, plain_console
from motekey_sim.renode.monitor import Monitor, RenodeQuitError
from motekey_sim.renode.staging import script, stage_platforms
from motekey_sim.rig import air_seed, machines_of
from motekey_sim.run import run_scenario
from motekey_sim.scenario import reader
from motekey_sim.scenario.model import Scenario
from motekey_sim.site import provision

SCRIPT, _HARNESS = "network.resc", "harness.sh"
_ENDLESS_S = 10**7
_GATEWAYS_PATIENCE_S = 120


@dataclass(frozen=True)
class Export:
    """The folder refers to the scenario's file, so a new load follows an edit of its events."""

    folder: Path
    scenario_file: Path
    seed: int | None = None
    host: Host | None = None

    def write(self) -> None:
        scenario = self._scenario()
        checks.check(scenario, self.host)
        needs.check(scenario)
        if any(self.folder.glob("*")) and not (self.folder / _HARNESS).exists():
            raise UsageError(f"{self.folder} holds other files; name a new folder with --out")
        with TemporaryDirectory() as scratch:
            provision.build_elves(scenario, Path(scratch))  # to fail here, and not in Renode
        with _staged(scenario) as staged:
            shutil.copytree(staged, self.folder, dirs_exist_ok=True, copy_function=_replace)
        arguments = [str(self.scenario_file.resolve()), "" if self.seed is None else str(self.seed)]
        if self.host:
            arguments += [str(self.host.home.path.resolve()), str(self.host.gateway)]
        python = shlex.join([sys.executable, "-P", "-m", __name__])
        (self.folder / _HARNESS).write_text(
            f"# {SCRIPT} starts this: the programming adapter, the border router and the gateway.\n"
            f'exec {python} "$(dirname "$0")" {shlex.join(arguments)}\n'
        )

    def serve(self) -> None:
        """Until the user leaves Renode."""
        scenario = self._scenario()
        self._check_current(scenario)
        monitor, outputs = Monitor(self.folder), Outputs(self.folder)
        endless = scenario.model_copy(update={"duration_s": _ENDLESS_S})
        # A live table would draw over the monitor's prompt.
        console = plain_console(stderr=True, force_terminal=False)
        with suppress(RenodeQuitError), Progress(console) as progress:
            report = run_scenario(
                "", endless, outputs, progress, _GATEWAYS_PATIENCE_S, self.host, monitor=monitor
            )
            raise SimulatorError(report.failures[0])

    def _scenario(self) -> Scenario:
        scenario = reader.load(reader.locate(str(self.scenario_file)))
        return scenario if self.seed is None else scenario.model_copy(update={"seed": self.seed})

    def _check_current(self, scenario: Scenario) -> None:
        """The user may have added to the script, but the plug-ins must speak our protocol."""
        with _staged(scenario) as staged:
            theirs = _motes((self.folder / SCRIPT).read_text(errors="replace"))
            current = theirs == _motes((staged / SCRIPT).read_text())
            if current and filecmp.cmp(staged / "plugins.cs", self.folder / "plugins.cs", False):
                return
        raise SimulatorError(
            f"motekey, or the nodes or seed of {self.scenario_file}, have changed since the "
            "export. Run `motekey sim export` again."
        )


@contextmanager
def _staged(scenario: Scenario) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        folder, machines = Path(scratch), machines_of(scenario)
        stage_platforms(folder, machines)
        commands = script(machines, air_seed(scenario), "StartHarness $ORIGIN", "$ORIGIN/")
        commands.append(f'mach set "{machines[0].name}"')
        (folder / SCRIPT).write_text("".join(f"{command}\n" for command in commands))
        yield folder


def _motes(commands: str) -> list[str]:
    starts = ("emulation AddMote", "emulation UsePhysicalMedium")
    return [line.strip() for line in commands.splitlines() if line.startswith(starts)]


def _replace(source: str, destination: str) -> None:
    """A running Renode has the old libraries mapped, and would crash if they changed under it."""
    Path(destination).unlink(missing_ok=True)
    shutil.copyfile(source, destination)


def _main(folder: str, scenario_file: str, seed: str, *site: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the monitor
    host = Host(Home(Path(site[0])), parse_endpoint(site[1])) if site else None
    try:
        Export(Path(folder), Path(scenario_file), int(seed) if seed else None, host).serve()
    except (MotekeyError, OSError) as error:
        print(f"motekey: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
