"""A scenario file. One that is accepted has only single nodes, with places, and names no other."""

import math

from motekey_common.errors import MotekeyError
from motekey_sim.scenario import reader
from tests.fuzz.python.material import file_of


def fuzz(data):
    try:
        scenario = reader.load(file_of(data), to_run=False)
    except MotekeyError:
        return
    names = [machine.name for machine in scenario.machines]
    assert len(set(names)) == len(names)
    assert all(event.node in (None, *names) for event in scenario.events)
    assert all(math.isfinite(x) for node in scenario.nodes for x in node.at)


def seeds():
    bundled = [file.read_text() for file in sorted(reader.BUNDLED.glob("*.yaml"))]
    start = "version: 2\nduration_s: 9\nnodes:\n- {name: a, board: cc2538"
    endings = (
        ", app: ., elf: input, ise: alu, log: true, defines: [A=1], updatable: true}",
        ", count: 2, ring: {radius_m: 2}}",
        ", release: 7bc7808, ring: {radius_m: 2}}",
        "}\n- {name: b, board: cc2538, clone_of: a}",
        "}\nevents:\n- {at_s: 1, do: pin, node: a, pin: PA2, level: 1}",
        "}\nevents:\n- {at_s: 1, do: sensor, node: a, name: supply, value: 3}",
        "}\nevents:\n- {at_s: 1, do: command, node: a, hex: '01'}",
        "}\nfaults:\n- &f {do: replay, node: [a], from_s: 1, until_s: 2, delay_s: 1}\n- *f",
        "}\nexpect:\n- {node: a, readings: {min: 1, max: 2}}",
        ", at: [1], colour: red}",
        ", at: [1]}",
        ", os: zephir}",
        ", name: b}",
        ", count: 2001-02-30}",
        "\0",
        f", app: {'a' * 256}, elf: {'a' * 256}}}",
    )
    texts = [*bundled, *(start + ending for ending in endings)]
    return [
        "\n".join(line for line in text.split("\n") if not line.startswith("#")).encode()
        for text in texts
    ]
