"""One run from start to finish: build, enrol, simulate and report."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from motekey.home import Home
from motekey_common.errors import MotekeyError
from motekey_sim import capacity, needs, rig
from motekey_sim.air.medium import Medium
from motekey_sim.air.physical import PhysicalMedium
from motekey_sim.bridged import BridgedRouter
from motekey_sim.control import Control
from motekey_sim.debugged import Debugged
from motekey_sim.factory import Factory
from motekey_sim.guest import checks, stay
from motekey_sim.guest.host import Host
from motekey_sim.history import History
from motekey_sim.mesh.root import Root
from motekey_sim.mote import Mote
from motekey_sim.network import Network
from motekey_sim.outputs import Outputs
from motekey_sim.progress import Progress
from motekey_sim.renode.monitor import Monitor
from motekey_sim.report import page
from motekey_sim.report.conclusion import Ending, conclude
from motekey_sim.report.summary import Report
from motekey_sim.scenario.model import Scenario
from motekey_sim.site import gateway, provision
from motekey_sim.site.backhaul import Backhaul
from motekey_sim.site.updates import Updates


def run_scenario(
    name: str,
    scenario: Scenario,
    outputs: Outputs,
    progress: Progress,
    patience_s: float,
    host: Host | None = None,
    debugged: Debugged | None = None,
    monitor: Monitor | None = None,
) -> Report:
    """Once the nodes are enrolled, whatever goes wrong ends up in the report's failures."""
    checks.check(scenario, host)
    needs.check(scenario)
    if debugged:
        debugged.check(scenario)
    capacity.claim([node.board for node in scenario.machines])
    outputs.prepare(own_gateway=host is None)
    if not monitor:
        rig.install(progress)
    machines = rig.machines_of(scenario)
    histories = [History(node) for node in scenario.machines]
    sensors = histories[: len(scenario.nodes)]
    broke_off = None
    medium: Medium | PhysicalMedium | None = None
    network = None

    # The gateway's keys and store live in this private folder, and go with it.
    with TemporaryDirectory(prefix="motekey-") as private, ExitStack() as enrolment:
        scratch = Path(private)
        progress.stage("Building the firmware")
        elves = provision.build_elves(scenario, scratch)
        firmware = provision.images_of(scenario, elves)
        home = host.home if host else Home(monitor.site if monitor else scratch / "gateway")
        if host:
            guests = stay.enrolled(home, sensors, scenario.interval_s, progress)
            identities = enrolment.enter_context(guests)
        else:
            progress.stage("Making the gateway's keys and enrolling the nodes")
            gateway.found(home, scenario)
            identities = provision.enrol(scenario, home)
        backhaul = Backhaul(scenario, home, outputs, patience_s)
        for history in sensors:
            history.cloned_readings = backhaul.cloned_readings
        control = Control(home, backhaul, Updates(scenario, elves))

        progress.stage("Starting Renode" if host else "Starting the gateway and Renode")
        try:
            with ExitStack() as stack:
                stack.enter_context(backhaul).start(host.gateway if host else None)
                if monitor:
                    link = monitor.connect()
                else:
                    renode = rig.renode(scenario, machines, scratch, outputs, patience_s)
                    link = stack.enter_context(renode)
                motes = [
                    Mote(link, index, histories[index], identity, firmware[index], elves[index])
                    for index, identity in enumerate(identities)
                ]
                if backhaul.tunnel:
                    line = backhaul.through_tunnel, scenario.gateway_latency_us
                    motes.append(Root(link, len(motes), histories[-1], firmware[-1], *line))
                capture = stack.enter_context(outputs.capture.open("wb", 0 if monitor else -1))
                router = backhaul.router
                if router and scenario.router.board:
                    own = histories[-1], firmware[-1], elves[-1]
                    motes.append(BridgedRouter(link, len(motes), *own, router))
                    router = None  # the medium sees one more board
                medium = rig.medium(scenario, machines, link, router, capture)
                gdb = None
                if debugged:
                    gdb = stack.enter_context(debugged.serve(motes, outputs, progress))
                network = Network(link, motes, medium, backhaul, progress, gdb)
                progress.watch(sensors, scenario.duration_s)
                bench = motes, outputs.collected, progress, network.learn_address
                network.play(scenario, control, Factory(scenario, home, *bench))
        except MotekeyError as error:
            broke_off = str(error)
        finally:
            outputs.write_consoles(histories)
        if backhaul.clock:
            outputs.write_readings(home, backhaul.clock.seconds_at)
        virtual_seconds = network.now_us / 1e6 if network else 0
        ending = Ending(scenario, histories, medium, virtual_seconds, broke_off)
        report = conclude(name, ending, home, control, None if host else outputs.gateway_log)

    outputs.report_json.write_text(report.to_json())
    html = page.render(report, scenario, sensors, ending.air)
    outputs.report_html.write_text(html, "utf-8", "replace")
    return report
