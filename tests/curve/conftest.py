from functools import partial

import pytest

from tests.curve.backends import HostNode, SimulatedNode
from tests.meter.builds import BINARY_BUILDS

# Between them, the host builds take every path that the portable C has for some CPU.
HOST_P256 = {
    "32-bit": partial(HostNode, "p256"),
    "16-bit": partial(HostNode, "p256", "-DMK_LIMB_BITS=16", "-DMK_UNIFORM_MEMORY"),
    "8-bit": partial(HostNode, "p256", "-DMK_LIMB_BITS=8", "-DMK_UNIFORM_MEMORY"),
}
HOST = {
    **HOST_P256,
    "p160": partial(HostNode, "p160", "-DMK_LEAKY_LONG_MULTIPLY"),
    # With the least budget, every step is a slice.
    "p160-small": partial(
        HostNode, "p160", "-DMK_SLICE_BUDGET=1", papers=("sha1", "compact", "binary_gcd")
    ),
}
SIMULATED = ["cortex-m0plus", "cortex-m3", "cortex-m4", "avr", "msp430"]
P160_SIMULATED = {
    "p160-msp430": partial(SimulatedNode, "p160", "msp430"),
    "p160-small-msp430": partial(SimulatedNode, "p160", "msp430", "small"),
    "p160-small-avr": partial(SimulatedNode, "p160", "avr", "small"),
}
BUILDS = {
    **HOST,
    **{cpu: partial(SimulatedNode, "p256", cpu) for cpu in SIMULATED},
    "p256-alu": partial(SimulatedNode, "p256", "cortex-m4", ise="alu+sha"),
    **P160_SIMULATED,
}
# Each way of multiplying polynomials gets one of the binary curves.
BINARY = {
    "b163": partial(HostNode, "b163"),
    "b283": partial(HostNode, "b283", "-DMK_LEAKY_LONG_MULTIPLY"),
    "b191": partial(HostNode, "b191", "-DMK_LIMB_BITS=16", "-DMK_UNIFORM_MEMORY"),
    "b167": partial(HostNode, "b167", "-DMK_LIMB_BITS=8", "-DMK_UNIFORM_MEMORY"),
}
BINARY_SIMULATED = {
    f"{curve}-{cpu}": partial(SimulatedNode, curve, cpu) for cpu, curve in BINARY_BUILDS
}
EXTENSION = {
    "oef134": partial(HostNode, "oef134"),
    "oef134-16-bit": partial(HostNode, "oef134", "-DMK_LIMB_BITS=16"),
    "oef134-8-bit": partial(HostNode, "oef134", "-DMK_LIMB_BITS=8", "-DMK_UNIFORM_MEMORY"),
    "oef134-avr": partial(SimulatedNode, "oef134", "avr"),
}


@pytest.fixture(scope="session")
def nodes():
    started = {}

    def node_for(build):
        if build not in started:
            started[build] = (BUILDS | BINARY | BINARY_SIMULATED | EXTENSION)[build]()
        return started[build]

    yield node_for
    for node in started.values():
        node.close()


def _node_fixture(builds):
    @pytest.fixture(params=builds)
    def fixture(request, nodes):
        return nodes(request.param)

    return fixture


every_node = _node_fixture(BUILDS)
host_node = _node_fixture(HOST)
host_p256 = _node_fixture(HOST_P256)
binary_node = _node_fixture(BINARY)
extension_node = _node_fixture(EXTENSION)
simulated_node = _node_fixture([*SIMULATED, *P160_SIMULATED, *BINARY_SIMULATED, "oef134-avr"])
# For long tests of logic that does not depend on the CPU.
node = _node_fixture(["32-bit", "p160", "p160-small"])


@pytest.fixture
def host(nodes):
    return nodes("32-bit")
