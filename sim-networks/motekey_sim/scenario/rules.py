"""The mistakes in a scenario that no field shows by itself."""

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from motekey_common.errors import UsageError
from motekey_fw.boards import board_named
from motekey_fw.extras import Extras
from motekey_sim.scenario import inputs, samples
from motekey_sim.scenario.groups import meanings, member_names
from motekey_sim.scenario.model import (
    COMMAND_MAX_BYTES,
    MAX_EVENTS,
    MAX_NODES,
    ROUTER_NAME,
    Bounds,
    DeviceAction,
    Event,
    Expectation,
    Fault,
    InputAction,
    Node,
    Scenario,
    SiteAction,
    listed,
)

Place = tuple[int | str, ...]
_Problems = Iterator[tuple[str, str]]  # a field of one entry, and what is wrong with it
_Members = Mapping[str, list[str]]

_RELEASED_BOARDS = ("cc2538", "nrf52840", "atmega1284p", "msp430f2618")
_LASTING = ("cut-link", "false-gateway", "restart-gateway")


def suggest(wrong: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(wrong[:64].lower(), list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def contradictions(scenario: Scenario) -> Iterator[tuple[Place, str]]:
    """Only the first is sure to make sense, as later checks rely on earlier ones."""
    yield from _names(scenario)
    yield from _router(scenario)
    yield from _medium(scenario)
    yield from _clones(scenario)
    members = meanings(scenario)
    sections = {
        "nodes": map(_node, scenario.nodes),
        "events": (_event(event, scenario, members) for event in scenario.events),
        "faults": (_fault(fault, scenario, members) for fault in scenario.faults),
        "expect": (_expectation(one, members) for one in scenario.expect),
    }
    for section, entries in sections.items():
        for index, problems in enumerate(entries):
            yield from (((section, index, field), problem) for field, problem in problems)
    total = sum(len(members[event.node]) if event.node else 1 for event in scenario.events)
    if total > MAX_EVENTS:
        yield ("events",), f"with each group's nodes these are {total}; at most {MAX_EVENTS}"
    if scenario.gateway == "running" and (reason := scenario.needs_own_gateway):
        yield ("gateway",), f"{reason} needs the run's own gateway; leave out one or the other"


def _names(scenario: Scenario) -> Iterator[tuple[Place, str]]:
    taken: set[str] = set()
    total = 0
    for index, entry in enumerate(scenario.nodes):
        total += entry.count or 1
        if total > MAX_NODES:
            yield ("nodes", index, "count"), f"that makes {total} nodes; at most {MAX_NODES}"
        for name in dict.fromkeys([entry.name, *member_names(entry)]):
            if name.lower() == ROUTER_NAME:
                yield ("nodes", index, "name"), "that is the router's name; choose another"
            if name.lower() in taken:
                yield ("nodes", index, "name"), f"an earlier node is also called {name}"
            taken.add(name.lower())


def _router(scenario: Scenario) -> Iterator[tuple[Place, str]]:
    router = scenario.router
    if router.board and (router.elf or router.tunslip6):
        yield ("router", "board"), "this is motekey's router, and `elf` is Contiki-NG's; give one"
    if (router.elf is None) != (router.tunslip6 is None):
        yield ("router",), "a real border router needs both `elf` and `tunslip6`"
    if router.tunslip6 and not os.access(router.tunslip6, os.X_OK):
        yield ("router", "tunslip6"), f"{router.tunslip6} is not executable"


def _medium(scenario: Scenario) -> Iterator[tuple[Place, str]]:
    if scenario.is_physical and scenario.range_m is not None and scenario.range_m < 2:
        yield ("range_m",), "on the physical medium a radio carries at least 2 m"
    given = {"walls": scenario.walls or None, "shadowing_db": scenario.shadowing_db}
    for field, value in given.items():
        if value is not None and not scenario.is_physical:
            yield (field,), "the ideal medium has no such thing; add `medium: physical`"
    for index, wall in enumerate(scenario.walls):
        if wall.start == wall.to:
            yield ("walls", index, "to"), "this is where the wall begins; give its other end"


def _clones(scenario: Scenario) -> Iterator[tuple[Place, str]]:
    singles = {name: entry for entry in scenario.nodes for name in member_names(entry)}
    for index, entry in enumerate(scenario.nodes):
        if entry.clone_of is None:
            continue
        place, original = ("nodes", index, "clone_of"), singles.get(entry.clone_of)
        if original is None:
            yield place, f"no single node is called that{suggest(entry.clone_of, singles)}"
        elif original.key != "generated":
            yield place, f"{entry.clone_of} must have `key: generated`"
        elif (entry.suite, entry.method) != (original.suite, original.method):
            yield place, f"a clone has the suite and the method of {entry.clone_of}"
        elif entry.key != "enrolled":
            yield ("nodes", index, "key"), "a clone has its original's key; leave this out"
        elif scenario.router.elf:
            yield place, "a clone needs the built-in border router"


def _node(node: Node) -> _Problems:
    try:
        _ = node.unit
    except UsageError as error:
        yield "ise" if node.ise else "sha", str(error)
    try:
        Extras(tuple(node.defines))
    except UsageError as error:
        yield "defines", str(error)
    if node.log and board_named(node.board).log is None:
        yield "log", f"{node.board} has no room for a log"
    if node.defines and (node.elf or node.os != "baremetal"):
        yield "defines", "these are for firmware that the run builds; leave them out"
    if node.log and node.os != "baremetal" and not node.elf:
        yield "log", f"the {node.os} sample has no log; name an image that has one as `elf`"
    if node.key == "generated" and node.os != "baremetal":
        yield "key", f"only bare-metal firmware makes a key, and {node.os} does not"
    if node.app and node.elf:
        yield "elf", "give an app to build or an elf to load, not both"
    if node.os != "baremetal" and not node.elf and not samples.file_for(node):
        yield "os", f"build the image with {node.os}, and name it as `elf`"
    if node.release and node.board not in _RELEASED_BOARDS:
        yield "release", f"that release has only the boards {', '.join(_RELEASED_BOARDS)}"
    later = ("app", "elf", "os", "ise", "suite", "log", "defines", "updatable", "sha")
    for field, value in node if node.release else ():
        if field in later and value != Node.model_fields[field].default:
            yield field, "`release` runs that release's stock sensor on p256; leave this out"
    if node.updatable and node.elf:
        yield "updatable", "the run builds such firmware itself; give an `app`, not an `elf`"
    if node.updatable and node.os != "baremetal":
        yield "updatable", f"only bare-metal firmware takes updates here, and {node.os} does not"
    if node.updatable and board_named(node.board).slots is None:
        yield "updatable", f"{node.board} takes no updates over the air; choose a Cortex-M board"
    if node.grid and node.ring:
        yield "ring", "give grid or ring, not both"
    if (node.grid or node.ring) and node.count is None:
        yield "grid" if node.grid else "ring", "this places a group; add `count`"


def _strangers(names: Iterable[str], members: _Members) -> _Problems:
    for name in names:
        if name not in members:
            yield "node", f"no node is called {name[:64]!r}{suggest(name, members)}"


def _event(event: Event, scenario: Scenario, members: _Members) -> _Problems:
    if event.do in get_args(SiteAction) and event.node is not None:
        yield "node", f"{event.do} concerns every node; leave this out"
    if event.do not in get_args(SiteAction) and event.node is None:
        yield "node", "this field is required"
    yield from _strangers(listed(event.node), members)
    if event.at_s >= scenario.duration_s:
        yield "at_s", f"the run ends at {scenario.duration_s:g} s"
    if (event.write is None) == (event.do == "power-cut"):
        yield "write", "power-cut needs this field, and no other event has it"
    if event.for_s and event.do not in _LASTING:
        yield "for_s", f"only {', '.join(_LASTING)} have this field"
    if event.node == ROUTER_NAME and event.do in get_args(DeviceAction):
        yield "do", "the border router takes no commands, and has no key"
    if event.node == ROUTER_NAME and scenario.router.board and event.app:
        yield "app", "the router's radio runs no application"
    if event.do == "false-gateway" and scenario.router.elf:
        yield "do", "a false gateway needs the built-in border router"
    if event.do == "false-gateway" and event.node == ROUTER_NAME:
        yield "node", "a false gateway fools no router; name the nodes that it misleads"
    yield from _misplaced_fields(event)
    for entry in scenario.machines if event.do in get_args(InputAction) else ():
        if event.node in (entry.name, *members[entry.name]):
            yield from _pin(event, entry) if event.do == "pin" else _sensor(event, entry)
    for entry in scenario.machines if event.do == "update" else ():
        if event.node in (entry.name, *members[entry.name]) and not entry.updatable:
            yield "do", f"{entry.name} takes no updates; add `updatable: true` to it"
    for entry in scenario.nodes if event.do == "reflash" else ():
        if event.node in (entry.name, *members[entry.name]) and entry.key == "generated":
            yield "do", f"{entry.name} would make a new key, and so be another device"
    if event.app and any(
        entry.os != "baremetal" and event.node in (entry.name, *members[entry.name])
        for entry in scenario.machines
    ):
        yield "app", "this node runs an RTOS, so its upgrade is an `elf`"


def _pin(event: Event, node: Node) -> _Problems:
    board, name = node.board, str(event.pin)
    if (pin := inputs.pin_named(board, name)) is None:
        first, *_, last = inputs.PINS[board]
        close = difflib.get_close_matches(name.upper(), inputs.PINS[board], n=1, cutoff=0.8)
        hint = f"did you mean {close[0]}?" if close else f"they run from {first} to {last}"
        yield "pin", f"{board} has no pin {name!r}; {hint}"
    elif pin in (inputs.PINS[board][taken] for taken in inputs.TAKEN[board].split()):
        yield "pin", f"the board uses {name} itself; those are {inputs.TAKEN[board]}"


def _sensor(event: Event, node: Node) -> _Problems:
    name, known = str(event.name), inputs.sensors(node.board)
    if inputs.DEVICE_PROPERTY.fullmatch(name):
        if node.overlay is None:
            yield "name", f"this names a device, and {node.name} has no `overlay` that adds one"
    elif name not in known:
        hint = suggest(name, known) or f"; it has {', '.join(known)}"
        yield "name", f"{node.board} has no sensor {name!r}{hint}"
    elif not known[name][0] <= (event.value or 0) <= known[name][1]:
        unit = "degrees Celsius" if name == "temperature" else "volts"
        yield "value", f"{name} runs from {known[name][0]:g} to {known[name][1]:g} {unit}"


def _misplaced_fields(event: Event) -> _Problems:
    for do, needed in (("pin", ("pin", "level")), ("sensor", ("name", "value"))):
        for field in needed:
            if (getattr(event, field) is None) == (event.do == do):
                yield field, f"`do: {do}` needs this field, and no other event has it"
    for do, owner, fields in (
        ("upgrade", "an upgrade", ("elf",) if event.do == "update" else ("app", "elf")),
        ("update", "an update", ("version",)),
        ("update", "an update", ("flaw",)),
        ("command", "a command", ("text", "hex")),
    ):
        given = [field for field in fields if getattr(event, field) is not None]
        if given and event.do != do:
            yield given[0], f"only {owner} has this field"
        if len(given) > 1:
            yield given[1], f"give {given[0]} or {given[1]}, not both"
    if event.do == "command" and event.text is None and event.hex is None:
        yield "do", "a command needs `text` or `hex`"
    if len(event.command) > COMMAND_MAX_BYTES:
        yield "text" if event.text else "hex", f"a command has at most {COMMAND_MAX_BYTES} bytes"


def _fault(fault: Fault, scenario: Scenario, members: _Members) -> _Problems:
    yield from _strangers(listed(fault.node), members)
    if fault.from_s >= scenario.duration_s:
        yield "from_s", f"the run ends at {scenario.duration_s:g} s"
    if fault.until_s and fault.until_s <= fault.from_s:
        yield "until_s", f"should be after from_s, which is {fault.from_s:g}"
    if fault.direction != "both" and fault.node is None:
        yield "direction", "this is as a node sees it; add `node`"
    if fault.frames != "all" and fault.do != "drop":
        yield "frames", "only a drop has this field; the other faults leave ACKs alone"
    if fault.delay_s and fault.do in ("drop", "corrupt"):
        yield "delay_s", "only duplicate, reorder and replay have this field"
    if fault.do == "replay" and fault.delay_s is None:
        yield "do", "a replay needs `delay_s`, the time from each frame to its copy"


def _expectation(expectation: Expectation, members: _Members) -> _Problems:
    yield from _strangers(listed(expectation.node), members)
    if ROUTER_NAME in listed(expectation.node):
        yield "node", "expectations are about the nodes, not the border router"
    wanted = {check: value for check, value in expectation if check != "node" and value is not None}
    if not wanted:
        yield "node", "this expects nothing; add a field such as `established: true`"
    for check, value in wanted.items():
        if value == Bounds():
            yield check, "give min, max or both"
        if isinstance(value, Bounds) and value.max is not None and (value.min or 0) > value.max:
            yield check, "nothing can lie between this min and max"
