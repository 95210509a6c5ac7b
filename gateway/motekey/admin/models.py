"""What the API takes and gives. Bytes are hex, and times are ISO 8601 in UTC."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from motekey.fleet.attention import Loss
from motekey.fleet.overview import Member, State
from motekey.fleet.rollouts import Update
from motekey.fleet.tokens import Role
from motekey.settings import INTERVAL_MAX_S

Hex = Annotated[str, BeforeValidator(lambda v: v.hex() if isinstance(v, bytes) else v)]
HexInput = Annotated[str, Field(pattern=r"^([0-9a-fA-F]{2})*$")]
Eui64 = Annotated[str | None, BeforeValidator(lambda v: v.hex(":") if isinstance(v, bytes) else v)]
Interval = Annotated[int | None, Field(ge=1, le=INTERVAL_MAX_S)]
UpdateState = Literal[
    "waiting",
    "downloading",
    "installing",
    "on-trial",
    "installed",
    "failed",
    "cancelled",
    "troubled",
]
Item = TypeVar("Item")
SuiteName = Annotated[str, BeforeValidator(lambda suite: getattr(suite, "name", suite))]


class _Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Problem(_Shown):
    detail: str


class Health(_Shown):
    status: Literal["ok", "stalled", "store-failing"]


class Site(_Shown):
    now: datetime
    devices: dict[State, int]
    silent_after_s: int = Field(description="For a device without an `interval_s` of its own.")
    sessions: int
    keep_readings_s: int | None
    unpublished: dict[str, int] = Field(description="By broker, readings that it has yet to take.")


class DevicePage(_Shown):
    devices: list[Member]
    next: str | None = Field(description="The next page's `after`; null on the last.")


class Device(_Shown):
    name: str
    eui64: Eui64
    board: str | None
    suite: SuiteName
    method: int
    kid: Hex
    public_key: Hex
    credential: Hex
    gateway_kid: Hex
    handshakes: int
    enrolled_at: datetime
    revoked_at: datetime | None
    cloned_at: datetime | None = Field(default=None, description="When the clone alarm was raised.")
    last_seen: datetime | None
    interval_s: int | None = Field(default=None, description="How often it reports, if known.")
    message_4: bool = True
    tags: list[str] = []
    readings_dropped: int = Field(default=0, description="How many it says that it has lost.")
    firmware: str | None = Field(default=None, description="Its version, if it takes updates.")
    state: State | None = None


class NewDevice(_Given):
    """The fields of a row of `motekey device import`, and how often the device reports."""

    name: str
    public_key: str = ""
    credential: str = ""
    certificate: str = ""
    kid: str = ""
    eui64: str = ""
    suite: str = ""
    method: Literal[0, 1, 2, 3]
    interval_s: Interval = None
    message_4: bool = True
    tags: list[str] = []


class Edit(_Given):
    """What is left out stays as it is."""

    device: str
    name: str | None = None
    method: Literal[0, 1, 2, 3] | None = None
    interval_s: Interval = None
    message_4: bool | None = None
    tag: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()
    clear_alarm: bool = Field(default=False, description="Dismiss its clone alarm.")


class Applicant(_Shown):
    name: str
    kid: Hex
    suite: SuiteName
    method: int
    ca: str = Field(validation_alias="authority")
    last_seen: datetime
    source: str


class Approval(_Given):
    device: str
    tags: list[str] = []


class Rejection(_Given):
    device: str


class ImportOptions(_Given):
    """Those of `motekey device import`."""

    name: str = Field(default="list", description="The file's, for the audit log.")
    dry_run: bool = False
    suite: str = "p256"
    method: int = Field(default=0, ge=0, le=3)
    sheet: str = ""
    encoding: str = Field(default="", pattern=r"^[ -~]*$")
    tag: list[str] = []
    message_4: bool = True
    signer: str = Field(default="", description="As PEM, who must have signed a manifest.")
    certificates: bool = False
    require_proofs: bool = False


class ImportProgress(_Shown):
    stage: str
    done: int
    total: int


class ImportedRow(_Shown):
    name: str
    eui64: str | None
    kid: str
    suite: str
    method: int


class Imported(_Shown):
    dry_run: bool
    new: int
    already_enrolled: int
    kinds: dict[str, int] = Field(description="The new devices, by suite and method.")
    notes: list[str]
    first: list[ImportedRow] = Field(description="The first rows, as they were read.")


class BadRow(_Shown):
    line: int
    cause: str


class BadRows(Problem):
    rows: list[BadRow] = Field(description="The first 100.")


class Group(_Given):
    tag: str


class GroupRekey(Group):
    now: bool = Field(default=False, description="End their sessions without asking.")


class Dismissal(_Given):
    device: str | None = Field(default=None, description="Without it, every device.")


class Revocation(_Given):
    device: str


class Rekey(_Given):
    device: str
    now: bool = Field(default=False, description="End its sessions without asking.")


class Affected(_Shown):
    count: int


class Payload(_Given):
    """One of the two."""

    text: Annotated[str, Field(max_length=4096)] | None = Field(
        default=None, description="Sent as UTF-8."
    )
    payload_hex: HexInput | None = None


class NewCommand(Payload):
    device: str


class GroupCommand(Payload, Group):
    pass


class Command(_Shown):
    id: int
    device: str
    state: Literal["queued", "sent", "confirmed", "cancelled"]
    payload_hex: Hex = Field(validation_alias="payload")
    queued_at: datetime
    sent_at: datetime | None
    closed_at: datetime | None


class Reading(_Shown):
    id: int = Field(description="Rises in order of arrival; give the last one as `after`.")
    device: str
    measured_at: datetime
    received_at: datetime
    values: dict[str, int | float]
    payload_hex: Hex = Field(validation_alias="payload")
    epoch: Hex | None
    sequence: int | None
    session: Hex | None = Field(default=None, description="For `device export-key --session`.")
    time_unknown: bool = Field(default=False, description="Then `measured_at` is the latest time.")


class Series(_Shown):
    width_ms: int
    values: dict[str, list[tuple[int, int, float, float, float, int]]] = Field(
        description="A bucket is the times of its first and last reading in milliseconds since "
        "1970, its lowest and highest value, their sum, and their number. None is empty."
    )
    readings: int
    undated: int = Field(description="Readings that are left out, as their time is unknown.")
    more_values: bool = Field(description="It has over 128 values, and the rest are left out.")
    last_id: int
    complete: bool


class Upload(_Shown):
    id: int = Field(description="Rises in order of arrival; give the last one as `after`.")
    device: str
    name: str
    bytes: int
    sha256: str
    received_at: datetime
    session: str


class Refusal(_Shown):
    at: datetime
    event: str
    device: str | None
    kid: Hex | None
    reason: str
    source: str


class Cause(Refusal):
    count: int = Field(description="Of the refusals that are kept.")
    first_at: datetime
    resolved: bool = Field(description="The device has been heard since.")


class Some(_Shown, Generic[Item]):
    count: int
    first: list[Item]


class Attention(_Shown):
    cloned: Some[Member]
    silent: Some[Member]
    refused: Some[Cause] = Field(description="Within a day, and not heard since.")
    dropped: Some[Loss]
    updates: Some[Update] = Field(description="Stalled, or failed within a week.")
    pending: int


class UpdatePage(_Shown):
    updates: list[Update]
    next: str | None


class Pushed(_Shown):
    version: str
    count: int
    unreported: int = Field(description="Those that have never said that they take updates.")
    skipped: dict[str, int] = Field(description="By reason.")


class NamePage(_Shown):
    names: list[str]
    next: str | None


class Token(_Shown):
    name: str | None = Field(description="Null for the gateway's own.")
    role: Role
    expires_at: datetime | None


class GatewayKey(_Shown):
    kid: Hex
    suite: SuiteName
    method: int
    newest: bool
    needed_by: int
    created_at: datetime
    retired_at: datetime | None
