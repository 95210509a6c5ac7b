"""What a scenario may say. docs/scenarios.md introduces it."""

import math
import os
import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from motekey.fleet.suites import SUITES, suite_named
from motekey_common.errors import MotekeyError
from motekey_fw.boards import BOARDS, NATIVE, board_named
from motekey_fw.extras import Extras
from motekey_fw.ise import Unit, unit_for, with_sha
from motekey_fw.update_image import Version
from motekey_sim.scenario.propagation import SENSITIVITY_DBM, Obstacle, Propagation

VERSION = 2
MAX_NODES = 500
MAX_EVENTS = 10000
MAX_SECONDS = 86400
COMMAND_MAX_BYTES = 64
ROUTER_NAME = "border-router"
MAX_SEED = 2**32 - 1

_USUAL_LATENCY_MS = 50
_USUAL_SHADOWING_DB = 3

_NAME_PATTERN = "^[A-Za-z0-9][A-Za-z0-9._-]*$"


def _known_board(name: str) -> str:
    if name == NATIVE.name:
        raise ValueError("a native node is a Linux program; the simulator runs chips")
    try:
        return board_named(name).name
    except MotekeyError as error:
        raise ValueError(str(error)) from error


def _known_suite(name: str) -> str:
    try:
        return suite_named(name).name
    except MotekeyError as error:
        raise ValueError(str(error)) from error


def _file_name(name: str) -> str:
    if not re.fullmatch(_NAME_PATTERN, name):
        raise ValueError("use letters, digits, '.', '_' and '-', and start with a letter or digit")
    return name


def _folder_beside_scenario(path: Path, info: ValidationInfo) -> Path:
    folder = Path((info.context or {}).get("folder", "."), path).resolve()
    if not os.path.isdir(folder):  # noqa: PTH112 (Path raises for a name that is too long)
        raise ValueError(f"there is no folder {folder}")
    return folder


def _file_beside_scenario(path: Path, info: ValidationInfo) -> Path:
    file = Path((info.context or {}).get("folder", "."), path).resolve()
    if not os.path.isfile(file):  # noqa: PTH113
        raise ValueError(f"there is no file {file}")
    return file


def _hex_digits(text: str) -> str:
    try:
        return bytes.fromhex(text).hex()
    except ValueError:
        raise ValueError("write two hex digits for each byte") from None


def _version(text: str) -> str:
    try:
        return str(Version.parse(text))
    except MotekeyError as error:
        raise ValueError(str(error)) from error


VersionText = Annotated[str, AfterValidator(_version)]
UpdateOutcome = Literal[
    "waiting",
    "downloading",
    "installing",
    "on-trial",
    "installed",
    "cancelled",
    "rolled-back",
    "altered",
    "other-key",
    "older",
]
Position = Annotated[
    list[Annotated[float, Field(ge=-1e6, le=1e6)]], Field(min_length=2, max_length=2)
]
ElfFile = Annotated[Path, Field(strict=False), AfterValidator(_file_beside_scenario)]
AppFolder = Annotated[Path, Field(strict=False), AfterValidator(_folder_beside_scenario)]
Write = Annotated[int, Field(ge=1, le=10**6)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=48, json_schema_extra={"pattern": _NAME_PATTERN}),
    AfterValidator(_file_name),
]
Names = str | Annotated[list[str], Field(min_length=1, max_length=MAX_NODES)]
BoardName = Annotated[
    str,
    Field(json_schema_extra={"enum": list(BOARDS)}),
    AfterValidator(_known_board),
]
SuiteName = Annotated[
    str,
    Field(json_schema_extra={"enum": [suite.name for suite in SUITES.values()]}),
    AfterValidator(_known_suite),
]
Metres = Annotated[float, Field(gt=0, le=1e6)]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
Share = Annotated[float, Field(ge=0, le=1)]
Text = Annotated[str, Field(min_length=1, max_length=200)]

# Done to the hardware, its inputs and its radio link, to one device, and to the whole site.
BenchAction = Literal["reboot", "power-cut", "reflash", "upgrade"]
InputAction = Literal["pin", "sensor"]
LinkAction = Literal["cut-link", "restore-link", "false-gateway"]
DeviceAction = Literal["command", "rekey", "revoke", "update"]
SiteAction = Literal["restart-gateway", "rotate-gateway-key", "retire-gateway-keys"]


class _Section(BaseModel):
    # The docstrings become the JSON Schema's descriptions, which editors show.
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: object) -> object:
        """A field with no value, such as a list whose entries are commented out, is left out."""
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}


class Grid(_Section):
    """Rows and columns, centred on `at`."""

    spacing_m: Metres
    columns: Annotated[int, Field(ge=1, le=MAX_NODES)] | None = None
    """By default the grid is as square as can be."""


class Ring(_Section):
    """A circle around `at`."""

    radius_m: Metres


class Node(_Section):
    """One node, or with `count` a group of like nodes."""

    name: Name
    board: BoardName
    suite: SuiteName = "p256"
    method: Literal[0, 1, 3] = 0
    """With 0 both ends sign, with 1 only the node does, and with 3 both use static keys."""
    ise: str | None = None
    """The mode of the hardware unit that the board is fitted with."""
    os: Literal["baremetal", "contiki-ng", "zephyr"] = "baremetal"
    """Without `elf`, an RTOS node runs its sample's image from the folder MOTEKEY_RTOS_IMAGES."""
    app: AppFolder | None = None
    """The folder of your own application, relative to this file."""
    elf: ElfFile | None = None
    """Your own firmware, relative to this file."""
    release: Literal["7bc7808"] | None = None
    """Runs the stock sensor of that release, as a node in the field does."""
    log: bool = False
    """Builds its firmware with a log in flash, for the readings that it cannot deliver."""
    defines: Annotated[list[Text], Field(max_length=50)] = []
    """Macros for its firmware, each NAME or NAME=VALUE, as `firmware build -D` takes them."""
    overlay: ElfFile | None = None
    """A Renode platform file (.repl) that adds devices to the board, relative to this file."""
    interval_s: Annotated[int, Field(ge=1, le=MAX_SECONDS)] | None = None
    """Between its readings; by default the scenario's."""
    key: Literal["enrolled", "generated", "unknown", "wrong"] = "enrolled"
    """`generated`: made at first boot. `unknown`: never enrolled. `wrong`: not its credential's."""
    clone_of: Name | None = None
    """A node whose key is `generated`. Once that is enrolled, this one is flashed with its key."""
    updatable: bool = False
    """It has a boot loader, and firmware of version 1.0.0 that takes updates over the air."""
    at: Position = [0, 0]
    """[x, y] in metres."""
    count: Annotated[int, Field(ge=1, le=MAX_NODES)] | None = None
    """Makes the nodes NAME-1, NAME-2 and so on. NAME then stands for them all."""
    grid: Grid | None = None
    ring: Ring | None = None
    sha: bool = False
    """Its unit has the SHA-256 core too."""

    @property
    def extras(self) -> Extras:
        return Extras(tuple(self.defines), log=self.log, generate_key=self.key == "generated")

    @property
    def has_good_key(self) -> bool:
        return self.key in ("enrolled", "generated")

    @property
    def unit_mode(self) -> str | None:
        return with_sha(self.ise, self.sha)

    @property
    def unit(self) -> Unit | None:
        """The hardware unit that the board is fitted with."""
        if self.unit_mode is None:
            return None
        return unit_for(self.unit_mode, self.suite, board_named(self.board).target)


class Router(_Section):
    """The border router. With `elf` and `tunslip6` it is Contiki-NG's, and roots an RPL mesh."""

    at: Position = [0, 0]
    board: Literal["nrf52840dk", "cc2538"] | None = None
    """Runs the deployed router: its firmware on this board, and its program at the other end."""
    elf: ElfFile | None = None
    tunslip6: ElfFile | None = None
    """The program from Contiki-NG's tools/serial-io. The run executes it."""


class Wall(_Section):
    """A straight wall, which weakens every signal that crosses it."""

    model_config = ConfigDict(serialize_by_alias=True)

    start: Position = Field(alias="from")
    to: Position
    loss_db: float = Field(gt=0, le=200)


class Event(_Section):
    """Something that is done during the run."""

    at_s: float = Field(ge=0)
    node: str | None = None
    """A node or a group."""
    do: Literal[BenchAction, InputAction, LinkAction, DeviceAction, SiteAction]
    for_s: Seconds | None = None
    """How long a cut link, a false gateway or a restarting gateway's silence lasts."""
    write: Write | Annotated[list[Write], Field(min_length=1)] | Literal["each"] | None = None
    """The write that a power cut tears: one erase, or the programming of one word or byte."""
    app: AppFolder | None = None
    elf: ElfFile | None = None
    version: VersionText | None = None
    """Of an update. By default the node's highest so far, with the next minor number."""
    flaw: Literal["altered", "foreign"] | None = None
    """The update is changed after it was signed, or is signed with a stranger's key."""
    text: str | None = None
    """A command, as text."""
    hex: Annotated[str, AfterValidator(_hex_digits)] | None = None
    """A command, as hex digits in quotes."""
    pin: Annotated[str, Field(max_length=16)] | None = None
    """As the chip's manual names it, such as P0.11 or PB3."""
    level: Literal[0, 1] | None = None
    name: Annotated[str, Field(max_length=64)] | None = None
    """A sensor: temperature, supply, adc0 to adc7, or DEVICE.PROPERTY of the node's overlay."""
    value: Annotated[float, Field(ge=-1e9, le=1e9)] | None = None
    """In degrees Celsius or volts."""

    @property
    def command(self) -> bytes:
        return (self.text or "").encode(errors="replace") + bytes.fromhex(self.hex or "")


class Fault(_Section):
    """Something that the medium does to frames."""

    do: Literal["drop", "duplicate", "reorder", "corrupt", "replay"]
    rate: Share = 1
    """The chance for each frame, from 0 to 1."""
    node: Names | None = None
    """The nodes or groups whose frames are affected; by default all."""
    direction: Literal["both", "sent", "received"] = "both"
    """As `node` sees it."""
    frames: Literal["all", "data", "acks"] = "all"
    """Which frames a drop takes."""
    from_s: Annotated[float, Field(ge=0)] = 0
    until_s: Seconds | None = None
    delay_s: Seconds | None = None
    """How much later a replay comes; for duplicate and reorder, the longest delay."""


class Bounds(_Section):
    """The least and the most that is acceptable."""

    min: float | None = None
    max: float | None = None


Amount = float | Bounds


class Expectation(_Section):
    """What must be true of each node named when the run ends."""

    node: Names | None = None
    """Nodes or groups; by default all."""
    established: bool | None = None
    """It made a session after its last boot."""
    delivering: bool | None = None
    """It had a reading acknowledged after its last boot."""
    silent: bool | None = None
    """It ended with something to send, unacknowledged for three intervals and at least a minute."""
    joined_at_s: Amount | None = None
    """When it first had a session."""
    handshake_ms: Amount | None = None
    """Its first handshake, by its own timer."""
    handshakes: Amount | None = None
    """The sessions that it made."""
    readings_taken: Amount | None = None
    readings_acknowledged: Amount | None = None
    readings_stored: Amount | None = None
    readings_waiting: Amount | None = None
    """Still in its queue, and not in the store."""
    readings_dropped: Amount | None = None
    """Turned away by its queue for want of room. By default there must be none."""
    readings_wiped: Amount | None = None
    """Lost from its queue in a reboot."""
    readings_rejected: Amount | None = None
    """Refused for good by the gateway. By default there must be none."""
    battery_days: Amount | None = None
    """The report's estimate."""
    retries: Amount | None = None
    """Frames that it sent again for want of an ACK."""
    retransmissions: Amount | None = None
    """CoAP requests that it sent again for want of an answer."""
    collisions: Amount | None = None
    """Frames from it or to it that another frame destroyed."""
    channel_busy: Amount | None = None
    """Times that it found the channel busy when it wanted to send."""
    frames_sent: Amount | None = None
    """ACKs and retries included."""
    frames_dropped: Amount | None = None
    """Frames from it or to it that met the fault `drop`."""
    frames_duplicated: Amount | None = None
    """Copies, from it or to it, that the built-in router took or a radio acknowledged."""
    frames_delayed: Amount | None = None
    """Frames from it or to it that met the fault `reorder`."""
    frames_corrupted: Amount | None = None
    """Frames from it or to it that met the fault `corrupt`."""
    frames_replayed: Amount | None = None
    """As `frames_duplicated`, for the fault `replay`."""
    firmware: VersionText | None = None
    """The version that it last reported to the gateway."""
    update: UpdateOutcome | None = None
    """The state of its last update, or why that failed."""
    console: Text | None = None
    """Text that a line of its console contains."""
    gateway_log: Text | None = None
    """Text that a line of the gateway's log contains."""


class Scenario(_Section):
    """A network for `motekey sim run`."""

    version: Literal[1, 2]
    medium: Literal["ideal", "physical"] | None = None
    """By default physical in version 2, and ideal in version 1."""
    description: str = Field("", max_length=2000)
    seed: int = Field(1, ge=0, le=MAX_SEED)
    """Decides the nodes' entropy and the pattern of faults."""
    duration_s: Seconds
    """In virtual time."""
    interval_s: int = Field(10, ge=1, le=MAX_SECONDS)
    """Between one node's readings."""
    range_m: float | None = Field(None, gt=0)
    """How far a radio carries. By default 78 m on the physical medium, and any way on the ideal."""
    shadowing_db: Annotated[float, Field(ge=0, le=20)] | None = None
    """The standard deviation of each link's loss; by default 3."""
    walls: list[Wall] = Field([], max_length=200)
    gateway_latency_ms: Annotated[float, Field(ge=0, le=60_000)] | None = None
    """From the router to the gateway and back. By default 50 in version 2, and 0 in version 1."""
    loss: Share = 0
    """The chance that a frame or an ACK is lost, from 0 to 1."""
    battery_mah: float = Field(2400, gt=0, le=1e6)
    """Each node's usable capacity at 3 V, for the report's estimate."""
    gateway: Literal["own", "running"] = "own"
    """`running` insists on a gateway that you run, named with --gateway."""
    router: Router = Router()
    nodes: list[Node] = Field(min_length=1, max_length=MAX_NODES)
    events: list[Event] = Field([], max_length=MAX_EVENTS)
    faults: list[Fault] = Field([], max_length=100)
    expect: list[Expectation] = Field([], max_length=1000)

    @property
    def machines(self) -> list[Node]:
        """The nodes, and last the border router if it is a real one."""
        if self.router.board:
            return [*self.nodes, Node(name=ROUTER_NAME, board=self.router.board)]
        if self.router.elf is None:
            return self.nodes
        router = Node(name=ROUTER_NAME, board="cc2538", os="contiki-ng", elf=self.router.elf)
        return [*self.nodes, router]

    @property
    def is_physical(self) -> bool:
        return self.medium == "physical" if self.medium else self.version > 1

    @property
    def gateway_latency_us(self) -> int:
        usual_ms = _USUAL_LATENCY_MS if self.version > 1 else 0
        return round(
            1000 * (usual_ms if self.gateway_latency_ms is None else self.gateway_latency_ms)
        )

    @property
    def propagation(self) -> Propagation:
        walls = [Obstacle(wall.start, wall.to, wall.loss_db) for wall in self.walls]
        shadowing_db = _USUAL_SHADOWING_DB if self.shadowing_db is None else self.shadowing_db
        return Propagation(self.range_m, walls, shadowing_db, self.seed)

    def margin_db(self, node: Node, relay: Node | None = None) -> float:
        """By how much 0 dBm from the router, or from `relay`, is stronger than it need be."""
        name, at = (relay.name, relay.at) if relay else (ROUTER_NAME, self.router.at)
        return -SENSITIVITY_DBM - self.propagation.loss_db(node.name, node.at, name, at)

    @property
    def beyond_router(self) -> list[str]:
        """The nodes that the border router cannot hear, which only a mesh could serve."""
        if self.is_physical:
            return [node.name for node in self.nodes if self.margin_db(node) < 0]
        reach_m = self.range_m or math.inf
        return [node.name for node in self.nodes if math.dist(node.at, self.router.at) > reach_m]

    @property
    def needs_own_gateway(self) -> str | None:
        """What in the scenario cannot be done with a gateway that the user runs, if anything."""
        own_only = (*get_args(SiteAction), "false-gateway")
        reasons = [f"the event {event.do}" for event in self.events if event.do in own_only]
        reasons += [f"`key: {node.key}`" for node in self.nodes if node.key != "enrolled"]
        reasons += ["the expectation gateway_log" for one in self.expect if one.gateway_log]
        reasons += ["an RPL mesh"] if self.router.elf else []
        return reasons[0] if reasons else None


def listed(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
