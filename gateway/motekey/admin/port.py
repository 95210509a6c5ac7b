"""The admin port's options, and the side service that opens it."""

import re
import secrets
import socket
import ssl
import threading
from dataclasses import dataclass, field
from pathlib import Path

from motekey import files
from motekey.addresses import Endpoint, parse_endpoint
from motekey.errors import GatewayError
from motekey.service.side import SideContext
from motekey_common.errors import UsageError

TOKEN_VARIABLE = "MOTEKEY_ADMIN_TOKEN"
TOKEN_FILE = "admin.token"

_TOKEN = re.compile(r"[!-~]{16,512}")
_DRAIN_S = 3


def endpoint_of(text: str) -> Endpoint:
    try:
        if re.fullmatch(r"(\[.*\]|[^:]*):[0-9]+", text):
            return parse_endpoint(text)
    except ValueError:
        pass
    raise UsageError(f"bad --admin {text!r}: write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080")


def token_for(home: Path, given: str | None) -> tuple[str, str]:
    """The token, and where it is. With none given, the home's is used, or made."""
    origin = TOKEN_VARIABLE
    if not given:
        path = home / TOKEN_FILE
        if not path.exists():
            files.write_new(path, f"{secrets.token_hex(32)}\n".encode(), files.PRIVATE)
        given, origin = files.text_of(files.read_small(path, 4096)), str(path)
    if not _TOKEN.fullmatch(given.strip()):
        raise UsageError(
            f"{origin} is no token: use 16 to 512 ASCII characters without spaces, "
            "as from `openssl rand -hex 32`"
        )
    return given.strip(), origin


@dataclass(frozen=True)
class AdminPort:
    endpoint: Endpoint
    token: str = field(repr=False)
    token_origin: str
    certificate: Path | None = None  # PEM: the chain and its key
    name = "admin"

    def _listen(self) -> socket.socket:
        try:
            family, *_, address = socket.getaddrinfo(*self.endpoint, type=socket.SOCK_STREAM)[0]
            both = self.endpoint.host == "::"
            return socket.create_server(address, family=family, dualstack_ipv6=both)
        except (OSError, ValueError) as error:
            cause = (getattr(error, "strerror", None) or "not usable").partition(" (")[0]
            raise GatewayError(
                f"cannot open {self.endpoint}: {cause}; choose another address with --admin"
            ) from None

    def _check_certificate(self, path: Path) -> None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, password="")
        except OSError:
            raise GatewayError(
                f"cannot use {path}; --admin-tls needs a certificate and its key in one PEM file"
            ) from None

    def run(self, context: SideContext) -> None:
        import uvicorn

        from motekey.admin.app import build
        from motekey.admin.connections import Connection

        if self.certificate is not None:
            self._check_certificate(self.certificate)
        with self._listen() as listener, context.home.open() as store:
            config = uvicorn.Config(
                build(store, context, self.token),
                ssl_certfile=self.certificate,
                http=Connection,
                timeout_graceful_shutdown=_DRAIN_S,
                log_config=None,
                log_level="critical",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
            )
            server = uvicorn.Server(config)

            def stop_when_asked() -> None:
                context.stopping.wait()
                server.should_exit = True

            threading.Thread(target=stop_when_asked, daemon=True).start()
            scheme = "https" if self.certificate else "http"
            url = f"{scheme}://{Endpoint(*listener.getsockname()[:2])}"
            context.ready(f"admin on {url} (token in {self.token_origin})")
            server.run([listener])
