"""`motekey gateway`: serve, and manage the gateway's own state."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from motekey.cli import common, gateway_keys, load, operations
from motekey_common.errors import UsageError

app = typer.Typer(help="Run the gateway, and manage its keys and sessions.", no_args_is_help=True)


@app.command()
def run(
    context: typer.Context,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Default: the site's setting. Port 0 picks one."),
    ] = None,
    admin: operations.Admin = None,
    admin_tls: operations.AdminTls = None,
    mqtt: operations.Mqtt = None,
    mqtt_ca: operations.MqttCa = None,
    keylog: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Append every session's keys, for Wireshark."),
    ] = None,
    allow_weak: common.AllowWeak = False,
    handshake_timeout: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="How long an unfinished handshake is kept. Default: 5m."),
    ] = None,
    quota_readings: Annotated[
        int | None,
        typer.Option(metavar="N", help="For one device, an hour. Default: the site's setting."),
    ] = None,
    quota_bytes: Annotated[
        int | None, typer.Option(metavar="N", help="The same for its payloads' bytes.")
    ] = None,
    block_size: Annotated[
        int,
        typer.Option(metavar="BYTES", help="Cut message 2 this small for third-party clients."),
    ] = 1024,
    mqtt_commands: operations.MqttCommands = False,
    home_assistant: operations.HomeAssistant = False,
) -> None:
    """Serve devices until interrupted."""
    from motekey import durations
    from motekey.addresses import Endpoint, parse_endpoint
    from motekey.fleet.retention import Pruner
    from motekey.service import log, server
    from motekey.service.admission import Limits
    from motekey.service.clock import ClockWatch
    from motekey.service.engine import Engine
    from motekey.service.keylog import KeyLog
    from motekey.service.quota import Quota
    from motekey.service.side import Supervisor

    if block_size not in (1 << exponent for exponent in range(4, 11)):
        raise UsageError(f"bad --block-size {block_size}: give a power of two from 16 to 1024")
    limits = Limits(block_bytes=block_size)
    if handshake_timeout is not None:
        limits = replace(limits, handshake_lifetime_s=durations.seconds(handshake_timeout))
        if not 1 <= limits.handshake_lifetime_s <= 86400:
            raise UsageError(f"bad --handshake-timeout {handshake_timeout!r}: give 1s to 1d")
    home = common.home_of(context)
    settings = home.settings().overridden(
        listen=listen, quota_readings=quota_readings, quota_bytes=quota_bytes
    )
    endpoint = parse_endpoint(settings.listen)
    quota = Quota(settings.quota_readings, settings.quota_bytes)
    services = operations.side_services(
        home.path, admin, admin_tls, mqtt, mqtt_ca, mqtt_commands, home_assistant
    )
    with ExitStack() as stack:
        stack.enter_context(log.to_standard_error())
        stack.enter_context(home.serving())
        store = stack.enter_context(home.open())
        udp = stack.enter_context(server.listen(endpoint))
        key_log = stack.enter_context(closing(KeyLog(keylog))) if keylog else None
        engine = Engine(store, allow_weak, key_log, limits, quota)
        if keylog:
            engine.log.warn("keylog", file=str(keylog), note="its reader can decrypt all traffic")
        stop = stack.enter_context(server.stop_requests())
        supervisor = stack.enter_context(closing(Supervisor(home, engine)))
        chores = supervisor.attend, ClockWatch(store, engine.log), Pruner(store, engine.log.warn)
        lines = supervisor.start(services)
        print(f"listening on {Endpoint(*udp.getsockname()[:2])}", *lines, sep="\n", flush=True)
        server.serve(udp, engine, stop, chores)
        supervisor.close()
        log.logger.info("stopped")


@app.command()
def end_sessions(context: typer.Context) -> None:
    """End every session. Do this after any rollback of the store, before serving again."""
    from motekey.fleet import sessions

    with common.home_of(context).open() as store:
        ended = sessions.end_all(store)
    print(f"Sessions ended: {ended}. Nodes will make new ones by themselves.")


@app.command()
def renewal(
    context: typer.Context,
    age: Annotated[
        str | None, typer.Option(metavar="TIME", help="Renew sessions this old, such as 7d.")
    ] = None,
    messages: Annotated[
        int | None, typer.Option(metavar="N", help="Renew sessions after this many requests.")
    ] = None,
    grace: Annotated[
        str | None, typer.Option(metavar="TIME", help="End those not renewed by then, such as 1h.")
    ] = None,
) -> None:
    """Show or set when sessions are renewed."""
    from motekey import durations
    from motekey.fleet import renewal

    age_s, grace_s = (None if text is None else durations.seconds(text) for text in (age, grace))
    with common.home_of(context).open() as store:
        print(f"Renewal: {renewal.change(store, age_s, messages, grace_s)}.")


app.command()(gateway_keys.credential)
app.command()(gateway_keys.keys)
app.command()(gateway_keys.rotate)
app.command()(gateway_keys.retire)
app.command()(load.bench)
app.command()(operations.health)
