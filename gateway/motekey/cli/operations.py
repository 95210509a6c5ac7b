"""What `motekey gateway run` starts beside the gateway, and `motekey gateway health`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motekey.cli import common
from motekey.errors import GatewayError
from motekey_common.errors import UsageError

if TYPE_CHECKING:
    from motekey.service.side import SideService

Admin = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Open the page, API and metrics. Needs a token."),
]
AdminTls = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use HTTPS: a certificate and key, as PEM.")
]
Mqtt = Annotated[
    str | None, typer.Option(metavar="URL", help="Publish to a broker: mqtt[s]://USER@HOST/PREFIX.")
]
MqttCa = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Trust these certificates, not the system's.")
]
MqttCommands = Annotated[
    bool, typer.Option("--mqtt-commands", help="Queue what is published to PREFIX/commands/NAME.")
]
HomeAssistant = Annotated[
    bool, typer.Option("--home-assistant", help="Announce the devices to Home Assistant, by MQTT.")
]


def side_services(
    home: Path,
    admin: str | None,
    admin_tls: Path | None,
    mqtt: str | None,
    mqtt_ca: Path | None,
    mqtt_commands: bool = False,
    home_assistant: bool = False,
) -> list["SideService"]:
    if (admin_tls and admin is None) or (mqtt_ca and mqtt is None):
        raise UsageError("--admin-tls goes with --admin, and --mqtt-ca with --mqtt")
    if (mqtt_commands or home_assistant) and mqtt is None:
        raise UsageError("--mqtt-commands and --home-assistant go with --mqtt URL")
    services: list[SideService] = []
    if admin is not None:
        from motekey.admin import port

        endpoint = port.endpoint_of(admin)
        token, origin = port.token_for(home, os.environ.get(port.TOKEN_VARIABLE))
        services.append(port.AdminPort(endpoint, token, origin, admin_tls))
    if mqtt is not None:
        from motekey.mqtt import broker
        from motekey.mqtt.publisher import Publisher

        password = os.environ.get(broker.PASSWORD_VARIABLE) or None
        chosen = broker.parse(mqtt, password, mqtt_ca)
        services.append(Publisher(chosen, mqtt_commands, home_assistant))
    return services


def health(
    context: typer.Context,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Default: the site's setting.")
    ] = None,
) -> None:
    """Exit 0 if the gateway answers and can commit to its store."""
    from motekey.addresses import parse_endpoint
    from motekey.service import coap, probe
    from motekey.store import trial

    home = common.home_of(context)
    answer = probe.health(parse_endpoint(home.settings().overridden(listen=listen).listen))
    if answer == coap.UNAVAILABLE:
        raise GatewayError("the gateway cannot commit to its store; see `store-failed` in its log")
    with home.open() as store:
        if answer != coap.CONTENT:  # an earlier release, which cannot say
            trial.write(store)
    print("ok")
