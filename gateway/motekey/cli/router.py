"""`motekey router`: the border router, and the firmware of its radio."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from motekey.addresses import Endpoint, parse_endpoint
from motekey.cli import common
from motekey.errors import GatewayError
from motekey_common.errors import UsageError

app = typer.Typer(help="Run the border router, and build its radio.", no_args_is_help=True)


@app.command()
def firmware(
    board: Annotated[str, typer.Option(help="nrf52840dk or cc2538.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the ELF and HEX files go.")],
    as_json: common.JsonFlag = False,
) -> None:
    """Build the firmware that makes a board the router's radio. It holds no setting or secret."""
    from motekey_fw.paths import NODE_FW

    if not (NODE_FW / "apps").is_dir():
        raise GatewayError(
            "only the gateway is installed here; for `motekey router firmware`, "
            "run `pip install .` in a clone"
        )
    from motekey_fw.bridge import build_bridge

    built = build_bridge(board, out=out)
    if as_json:
        files = {"board": board, "elf": str(built.elf), "hex": str(built.hex)}
        sizes = {"flash_bytes": built.flash_bytes, "ram_bytes": built.ram_bytes}
        print(json.dumps(files | sizes, indent=2))
        return
    print(f"Wrote {built.elf} and {built.hex}")
    print(f"{board}: {built.flash_bytes:,} bytes of flash, {built.ram_bytes:,} of RAM")
    print("Flash it, and then: motekey router run --port DEV")


def _gateway_endpoint(given: str | None, listen: str) -> Endpoint:
    from motekey.service import probe

    if given is None:
        return probe.reachable(parse_endpoint(listen))
    try:
        if (endpoint := parse_endpoint(given)).port == 0:
            raise ValueError("give the port on which it listens")
    except ValueError as error:
        raise UsageError(f"bad --gateway {given!r}: {error}") from None
    return endpoint


def _address(text: str) -> bytes:
    digits = re.sub("[:-]", "", text)
    if not re.fullmatch("[0-9a-fA-F]{16}", digits) or int(digits[:2], 16) & 1:
        raise UsageError(f"bad --eui64 {text!r}: write a unicast one, such as 0200000000000002")
    return bytes.fromhex(digits)


@app.command()
def run(
    context: typer.Context,
    port: Annotated[str, typer.Option(metavar="DEV", help="The radio's serial port.")],
    gateway: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where it listens. Default: on this machine."),
    ] = None,
    channel: common.Channel = None,
    pan: common.Pan = None,
    prefix: common.Prefix = None,
    nodes_send_to: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]:PORT", help="The gateway, as identity images name it."),
    ] = None,
    eui64: Annotated[
        str, typer.Option(metavar="HEX", help="The router's address. A second needs another.")
    ] = "0200000000000001",
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.1, max=86400, help="For the radio's first answer."),
    ] = 5,
) -> None:
    """Carry nodes' datagrams between the radio and the gateway, until interrupted.

    The network's settings are the site's, or without a site those that `motekey init` would choose.
    """
    from motekey.router.border import Site
    from motekey.router.service import Service
    from motekey.service import log, server
    from motekey.settings import Settings

    home = common.home_of(context)
    settings = (home.settings() if home.exists() else Settings()).overridden(
        channel=channel, pan=pan, prefix=prefix, gateway=nodes_send_to
    )
    site, endpoint = Site.of(settings, _address(eui64)), _gateway_endpoint(gateway, settings.listen)
    with log.to_standard_error(), server.stop_requests() as stop:
        service = Service(site, endpoint, log.EventLog(), stop)
        print(
            f"channel {settings.channel}, PAN {settings.pan:#06x}, {settings.prefix}; "
            f"what nodes send to {settings.gateway} goes to {endpoint}",
            flush=True,
        )
        service.run(port, wait)
        log.logger.info("stopped")
