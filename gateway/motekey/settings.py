"""A site's settings: how the gateway serves, and what goes into new identity images."""

import json
import tomllib
from ipaddress import IPv6Address, IPv6Network
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from motekey import files
from motekey.addresses import parse_endpoint
from motekey.errors import GatewayError
from motekey_common.errors import UsageError

FORMAT = 1
INTERVAL_MAX_S = 7 * 86400
QUOTA_READINGS, QUOTA_BYTES = 100_000, 16_000_000
_QUOTA_MAX = 10**12
_FILE_MAX = 65536
_LINE_MAX = 3000  # the cost of a dotted key grows with the square of its length


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    database: str | None = Field(default=None, repr=False)
    master_key_file: str | None = None
    listen: str = "[::]:5683"
    channel: int = Field(default=26, ge=11, le=26)
    pan: int = Field(default=0xABCD, ge=0, le=0xFFFE)
    prefix: str = "fd00::/64"
    gateway: str = "[fd00::1]:5683"
    interval_s: int = Field(default=60, ge=1, le=INTERVAL_MAX_S)
    quota_readings: int = Field(default=QUOTA_READINGS, ge=1, le=_QUOTA_MAX)
    quota_bytes: int = Field(default=QUOTA_BYTES, ge=1, le=_QUOTA_MAX)

    @field_validator("channel", "pan", "interval_s", "quota_readings", "quota_bytes", mode="before")
    @classmethod
    def _whole_number(cls, value: object) -> int:
        try:
            return int(str(value), 16 if str(value).strip().lower().startswith("0x") else 10)
        except ValueError:
            raise ValueError("write a whole number, such as 26 or 0xabcd") from None

    @field_validator("listen")
    @classmethod
    def _endpoint(cls, value: str) -> str:
        return str(parse_endpoint(value))

    @field_validator("prefix")
    @classmethod
    def _prefix(cls, value: str) -> str:
        try:
            network = IPv6Network(value)
        except ValueError:
            network = None
        if network is None or network.prefixlen != 64 or network.is_multicast:
            raise ValueError("write an IPv6 /64, such as fd00::/64")
        return str(network)

    @field_validator("gateway")
    @classmethod
    def _gateway(cls, value: str) -> str:
        try:
            endpoint = parse_endpoint(value)
            address = IPv6Address(endpoint.host)
            usable = endpoint.port and not (address.is_multicast or address.is_unspecified)
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("write a unicast IPv6 address and a port, such as [fd00::1]:5683")
        return str(endpoint)

    def overridden(self, **options: object) -> Self:
        """With each command-line option that was given in place of its setting."""
        given = {name: value for name, value in options.items() if value is not None}
        try:
            return self.model_validate(self.model_dump() | given)
        except ValidationError as error:
            raise UsageError(_first_problem(error)) from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"{name!r} is not a setting; they are {', '.join(Settings.model_fields)}"
    remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    shown = "" if name == "database" else f" {problem['input']!r}"  # a URL may hold a password
    return f"bad {name}{shown}: {remedy}"


def load(path: Path) -> Settings:
    text = files.text_of(files.read_small(path, _FILE_MAX))
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _LINE_MAX:
            raise GatewayError(f"{path}: line {number} is over {_LINE_MAX:,} characters long")
    try:
        table: dict[str, Any] = tomllib.loads(text)
        if (found := str(table.pop("format", FORMAT))) != str(FORMAT):
            raise GatewayError(f"{path} has format {found!r}, not {FORMAT}; upgrade motekey")
        return Settings.model_validate(table)
    except tomllib.TOMLDecodeError as error:
        raise GatewayError(f"{path} is not TOML: {error}") from None
    except RecursionError:
        raise GatewayError(f"{path}: its arrays or tables are nested too deeply") from None
    except ValidationError as error:
        raise GatewayError(f"{path}: {_first_problem(error)}") from None


def _quoted(text: str) -> str:
    """TOML's escapes are JSON's, but it does not take DEL as it is."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def render(settings: Settings) -> str:
    places = "".join(
        f"{name} = {_quoted(place)}\n"
        for name in ("database", "master_key_file")
        if (place := getattr(settings, name)) is not None
    )
    return f"""\
format = {FORMAT}
{places}
# Where `motekey gateway run` listens. [::] is every IPv4 and IPv6 address.
listen = {_quoted(settings.listen)}

# What one device may send in an hour. Past either, it is told to wait.
quota_readings = {settings.quota_readings}
quota_bytes = {settings.quota_bytes}

# What `motekey device add` writes into an identity image, unless an option says otherwise.
channel = {settings.channel}
pan = {settings.pan:#06x}
prefix = {_quoted(settings.prefix)}
gateway = {_quoted(settings.gateway)}
interval_s = {settings.interval_s}
"""
