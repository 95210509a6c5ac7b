"""The gateway, and what lies between it and the radios."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from ipaddress import IPv6Address

from motekey.fleet import readings
from motekey.home import Home
from motekey.router import mac
from motekey.router.border import EUI64, BorderRouter, Site
from motekey.router.ipv6 import interface_id
from motekey_sim.errors import SimulatorError
from motekey_sim.mesh.namespace import private_network
from motekey_sim.mesh.tunnel import Tunnel, start_tunslip
from motekey_sim.outputs import Outputs
from motekey_sim.scenario.model import Event, Scenario
from motekey_sim.site import false_site, provision
from motekey_sim.site.gateway import Gateway
from motekey_sim.site.uplink import LoopbackUplink
from motekey_sim.site.virtual_time import VirtualClock

_LOOPBACK = "127.0.0.1"


class _TimedRouter(BorderRouter):
    """Tells the gateway's clock the time of each frame, before the gateway gets what is in it."""

    keep_time: Callable[[int], None]

    def receive(self, frame: mac.Ack | mac.DataFrame, now_us: int) -> None:
        self.keep_time(now_us)
        super().receive(frame, now_us)


class Backhaul(ExitStack):
    """Once started it has the built-in `router`, or a `tunnel` for a real one."""

    def __init__(
        self,
        scenario: Scenario,
        home: Home,
        outputs: Outputs,
        patience_s: float,
        on_silence: Callable[[], None] | None = None,
    ) -> None:
        """With `on_silence`, a gateway that does not answer costs only the datagram."""
        super().__init__()
        self._on_silence = on_silence
        self.router: BorderRouter | None = None
        self.tunnel: Tunnel | None = None
        self._scenario, self._home = scenario, home
        self._outputs, self._patience_s = outputs, patience_s
        self._site = Site.of(home.settings(), _router_address(scenario))
        self._outages = 0
        self.clock: VirtualClock | None = None
        self._misled: Counter[str] = Counter()  # by name, as a node may yet make its own address
        self._false_home: Home | None = None
        self._addresses = {
            node.name: self._site.prefix + interface_id(provision.eui64(number))
            for number, node in enumerate(scenario.nodes, 1)
        }
        self._clones = {self._addresses[n.name]: n.name for n in scenario.nodes if n.clone_of}
        self.cloned_readings: dict[int, str] = {}  # as in History

    def learn_address(self, node: str, eui64: bytes) -> None:
        self._addresses[node] = self._site.prefix + interface_id(eui64)

    def start(self, running: tuple[str, int] | None = None) -> None:
        """`running` is the address of a gateway to use in place of the run's own."""
        outputs, patience_s, site = self._outputs, self._patience_s, self._site
        program = self._scenario.router.tunslip6
        if program is None:
            address = running or (_LOOPBACK, self._own_gateway().start(_LOOPBACK))
            self._uplink = self.enter_context(LoopbackUplink(address, patience_s))
            self.router = _TimedRouter(site, self._forward, self._scenario.gateway_latency_us)
            self.router.keep_time = self.keep_time
            return
        host = str(IPv6Address(site.gateway_address))
        namespace = self.enter_context(private_network(host, self._home.path.parent, patience_s))
        self._own_gateway(*namespace.enter).start(f"[{host}]", site.gateway_port)
        self.tunnel = self.enter_context(
            start_tunslip(program, namespace, site, outputs.tunslip_log, patience_s)
        )

    def keep_time(self, now_us: int) -> None:
        if self.clock:
            self.clock.set(now_us)

    def begin(self, event: Event) -> None:
        """Restarts the gateway, or puts a false one in its place for a node."""
        if event.node is None:
            self._gateway.restart()
            self._outages += event.for_s is not None
            return
        if self._false_home is None:
            self._start_false_gateway()
        self._misled[event.node] += 1

    def end(self, event: Event) -> None:
        """When the event's `for_s` is over."""
        if event.node is None:
            self._outages -= 1
        else:
            self._misled[event.node] -= 1

    def deceived(self, node: str) -> bool:
        return self._false_home is not None and false_site.deceived(self._false_home, node)

    def through_tunnel(self, packet: bytes) -> list[bytes]:
        return self.tunnel.exchange(packet) if self.tunnel and not self._outages else []

    def _forward(self, node: tuple[bytes, int], datagram: bytes) -> list[bytes]:
        if node[0] in (self._addresses[name] for name in +self._misled):
            return self._false_uplink.exchange(node, datagram)
        if self._outages:
            return []
        if (clone := self._clones.get(node[0])) is None:
            return self._exchange(node, datagram)
        # The store cannot tell a clone's readings from its original's.
        with self._home.open() as store:
            first = readings.last_id(store) + 1
            answers = self._uplink.exchange(node, datagram)
            self.cloned_readings.update(
                dict.fromkeys(range(first, readings.last_id(store) + 1), clone)
            )
        return answers

    def _exchange(self, node: tuple[bytes, int], datagram: bytes) -> list[bytes]:
        try:
            return self._uplink.exchange(node, datagram)
        except SimulatorError:
            if self._on_silence is None:
                raise
            self._on_silence()
            return []

    def _own_gateway(self, *enter: str) -> Gateway:
        log, keylog = self._outputs.gateway_log, self._outputs.keylog
        seed = self._scenario.seed if self._scenario.is_physical else None
        clock = None
        if any(node.log for node in self._scenario.nodes):
            clock = self._home.path / "virtual-time"
            self.clock = self.enter_context(closing(VirtualClock(clock)))
        self._gateway = Gateway(self._home.path, log, keylog, self._patience_s, enter, seed, clock)
        return self.enter_context(self._gateway)

    def _start_false_gateway(self) -> None:
        home = self._false_home = Home(self._home.path.with_name("false-gateway"))
        false_site.imitate(self._home, home)
        log, keylog = self._outputs.false_gateway_log, self._outputs.keylog
        gateway = self.enter_context(Gateway(home.path, log, keylog, self._patience_s))
        address = _LOOPBACK, gateway.start(_LOOPBACK)
        self._false_uplink = self.enter_context(LoopbackUplink(address, self._patience_s))


def _router_address(scenario: Scenario) -> bytes:
    """The medium knows a board by the address of its machine."""
    return provision.eui64(len(scenario.machines)) if scenario.router.board else EUI64
