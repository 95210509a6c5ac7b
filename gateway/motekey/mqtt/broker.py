"""A broker's URL, and the topics below its prefix."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from motekey.addresses import Endpoint
from motekey_common.errors import UsageError

PASSWORD_VARIABLE = "MOTEKEY_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_PREFIX = re.compile(r"(?!\$)[^+#]{1,200}")
# It never quotes the URL, which may hold a password.
_BAD_URL = (
    "bad --mqtt: write mqtt://USER@HOST:PORT/PREFIX or mqtts://..., with no + or # in the prefix, "
    f"and any password percent-encoded or in {PASSWORD_VARIABLE}"
)


@dataclass(frozen=True)
class Broker:
    endpoint: Endpoint
    prefix: str
    tls: bool
    authority: Path | None
    user: str | None
    password: str | None = field(repr=False)

    @property
    def label(self) -> str:
        """Also names the store's record of what this broker has taken."""
        return f"mqtt{'s' if self.tls else ''}://{self.endpoint}/{self.prefix}"

    def topic(self, device: str, kind: str = "readings") -> str:
        """A name is one level, whatever is in it."""
        return f"{self.prefix}/{kind}/{quote(device, safe='')}"


def parse(url: str, password: str | None = None, authority: Path | None = None) -> Broker:
    try:
        parts = urlsplit(url)
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        (parts.hostname or "").encode("idna")
    except (ValueError, KeyError):
        raise UsageError(_BAD_URL) from None
    prefix = unquote(parts.path).strip("/") or "motekey"
    usable = parts.scheme in _PORTS and port and _PREFIX.fullmatch(prefix) and prefix.isprintable()
    if not (usable and parts.hostname) or "@" in parts.path or "?" in url or "#" in url:
        raise UsageError(_BAD_URL)
    tls = parts.scheme == "mqtts"
    if authority is not None and not tls:
        raise UsageError("--mqtt-ca goes with an mqtts:// URL")
    user = unquote(parts.username) if parts.username else None
    password = unquote(parts.password) if parts.password else password
    return Broker(Endpoint(parts.hostname, port), prefix, tls, authority, user, password)
