"""What can be checked of the deployment files without a container engine or a running systemd."""

import re
import socket
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from motekey.home import Home
from motekey.settings import Settings
from tests.gateway.initiator import uplink
from tests.operator.servers import (
    PATH,
    ROOT,
    Gateway,
    Subscriber,
    accepts,
    certificate,
    eventually,
    free_port,
    program,
)
from tests.support.postgres import PASSWORD


def compose(empty, *options):
    empty.touch()
    command = [program("docker-compose"), "--env-file", empty, *options, "config"]
    return yaml.safe_load(subprocess.check_output(command, cwd=ROOT, env={"PATH": PATH}))


@contextmanager
def script(name, *arguments, **environment):
    with subprocess.Popen(
        [ROOT / "deploy" / name, *arguments],
        env={"PATH": PATH} | {key: str(value) for key, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()


def test_compose_runs_the_gateway_alone_with_no_default_secret(tmp_path):
    profiles = [f"--profile={name}" for name in ("router", "postgres", "mqtt", "sim")]
    services = compose(tmp_path / "env", *profiles)["services"]
    assert [name for name, service in services.items() if "profiles" not in service] == ["gateway"]
    assert len(services) == 6
    for service in services.values():
        for name, value in service.get("environment", {}).items():
            assert not value or not name.endswith(("PASSWORD", "TOKEN", "KEY"))
    gateway = services["gateway"]
    assert gateway["healthcheck"]["test"] == ["CMD", "motekey", "gateway", "health"]
    assert not gateway["environment"]["MOTEKEY_ADMIN"]
    assert gateway["ulimits"] == services["gateway-2"]["ulimits"] == {"core": 0}
    assert services["router"]["command"].split()[:4] == ["motekey", "router", "run", "--port"]
    defaults = Settings()
    network = f"--channel {defaults.channel} --pan {defaults.pan:#x} --prefix {defaults.prefix}"
    assert f"{network} --nodes-send-to {defaults.gateway}" in services["router"]["command"]
    assert services["router"]["volumes"] == ["/dev:/host/dev:ro"]


@pytest.mark.parametrize("name", ["motekey.service", "motekey-router.service"])
def test_the_systemd_unit_verifies_and_is_confined(tmp_path, name):
    unit = tmp_path / name
    text = (ROOT / "deploy" / unit.name).read_text()
    unit.write_text(text.replace("/opt/motekey/bin/motekey", program("motekey")))
    analyze = program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr
    security = [analyze, "security", "--offline=true", "--threshold=20", unit]
    subprocess.run(security, check=True, capture_output=True)


def test_a_container_joins_a_site_and_publishes_to_the_compose_broker(postgres_site, tmp_path, cli):
    site, port, home = postgres_site, free_port(), tmp_path / "volume"
    program("mosquitto")
    site.post(site.connect(), uplink(7))
    database = site.home.settings().database.replace(f":{PASSWORD}@", "@")
    shared = {"MOTEKEY_HOME": home, "MOTEKEY_DATABASE": database, "PGPASSWORD": PASSWORD}
    with script("start-gateway", **shared) as keyless:
        assert "set MOTEKEY_MASTER_KEY" in keyless.stdout.read()
    with script("start-mosquitto", MQTT_PASSWORD="") as open_broker:
        assert "set it in .env" in open_broker.stdout.read()

    shared["MOTEKEY_MASTER_KEY"] = (site.home.path / "master.key").read_text()
    mqtt = {"MOTEKEY_MQTT": f"mqtt://motekey@127.0.0.1:{port}", "MOTEKEY_MQTT_PASSWORD": "p@ss w"}
    broker = {"MQTT_PASSWORD": "p@ss w", "MQTT_LISTENER": f"{port} 127.0.0.1\nuser root"}
    with script("start-mosquitto", **broker, MQTT_DATA=tmp_path, TMPDIR=tmp_path):
        eventually(lambda: accepts(port))
        with (
            Subscriber(port, "motekey", "p@ss w") as subscriber,
            script("start-gateway", "--listen", "127.0.0.1:0", **shared, **mqtt) as gateway,
        ):
            assert subscriber.next()[1]["values"] == {"n": 7}
    assert gateway.returncode == 0

    shared["MOTEKEY_DATABASE"] += "_other"
    with script("start-gateway", **shared) as moved:
        assert "set up for another store" in moved.stdout.read()


def test_compose_hands_the_scripts_every_variable_that_they_read(tmp_path):
    services = compose(tmp_path / "env", "--profile=postgres", "--profile=mqtt")["services"]
    for service, name, only_for_tests in (
        ("gateway-2", "start-gateway", set()),
        ("mosquitto", "start-mosquitto", {"MQTT_DATA", "MQTT_LISTENER", "MQTT_TLS_LISTENER"}),
    ):
        read = set(re.findall(r"\$\{([A-Z_]+):", (ROOT / "deploy" / name).read_text()))
        assert read - set(services[service]["environment"]) == only_for_tests


def test_a_container_with_a_key_file_a_network_of_its_own_and_a_private_broker(tmp_path):
    program("mosquitto")
    port, tls_port, pem = free_port(), free_port(), certificate(tmp_path)
    home = Home(tmp_path / "volume", key_file=str(tmp_path / "master.key"))
    given = {
        "MOTEKEY_HOME": home.path,
        "MOTEKEY_MASTER_KEY_FILE": home.key_file,
        "MOTEKEY_MQTT": f"mqtts://motekey@127.0.0.1:{tls_port}/plant/7",
        "MOTEKEY_MQTT_PASSWORD": "g",
        "MOTEKEY_MQTT_CA": pem,
        "MOTEKEY_MQTT_COMMANDS": "yes",
        "MOTEKEY_CHANNEL": 15,
        "MOTEKEY_PAN": "0x1234",
        "MOTEKEY_PREFIX": "fd12::/64",
        "MOTEKEY_GATEWAY": "[fd12::1]:5683",
        "MOTEKEY_INTERVAL": 600,
    }

    def refusal(**mistake):
        with script("start-gateway", "--listen", "127.0.0.1:0", **given | mistake) as refused:
            return refused.stdout.read()

    assert f"cannot read {home.key_file}" in refusal()
    (tmp_path / "master.key").write_text("5a" * 32)
    assert "MOTEKEY_MQTT_COMMANDS to yes or no" in refusal(MOTEKEY_MQTT_COMMANDS="yse")
    assert "bad channel 27" in refusal(MOTEKEY_CHANNEL=27)
    broker = {
        "MQTT_PASSWORD": "g",
        "MQTT_SUBSCRIBER_PASSWORD": "s",
        "MQTT_CONTROLLER_PASSWORD": "c",
        "MQTT_CERTIFICATE": pem,
        "MQTT_LISTENER": f"{port} 127.0.0.1\nuser root",
        "MQTT_TLS_LISTENER": f"{tls_port} 127.0.0.1",
        "MOTEKEY_MQTT": given["MOTEKEY_MQTT"],
    }
    with script("start-mosquitto", **broker, MQTT_DATA=tmp_path, TMPDIR=tmp_path):
        eventually(lambda: accepts(port))
        with (
            Subscriber(port, "subscriber", "s", ["results"], "plant/7") as subscriber,
            Subscriber(port, "controller", "c") as controller,
            script("start-gateway", "--listen", "127.0.0.1:0", **given) as gateway,
        ):
            assert any('duty="commands"' in line for line in gateway.stdout)
            assert subscriber.publish("plant/7/commands/a", "x") == "Not authorized"
            assert controller.publish("plant/7/readings/a", "x") == "Not authorized"
            assert controller.publish("plant/7/commands/b", "x") == "Success"
            assert "no device 'b'" in subscriber.next()[1]["error"]
    network = {"prefix": "fd12::/64", "gateway": "[fd12::1]:5683"}
    assert home.settings() == Settings(channel=15, pan=0x1234, interval_s=600, **network)
    assert not (home.path / "master.key").exists()


@pytest.mark.parametrize(
    ("variable", "url", "remedy"),
    [
        ("MOTEKEY_MQTT", "mqtt://user:hunter2@127.0.0.1", "MOTEKEY_MQTT_PASSWORD"),
        ("MOTEKEY_DATABASE", "postgresql://user:hunter2@127.0.0.1/site", "PGPASSWORD"),
        ("MOTEKEY_DATABASE", "postgresql://127.0.0.1/site?password=hunter2", "PGPASSWORD"),
    ],
)
def test_a_container_puts_no_password_in_the_list_of_processes(tmp_path, variable, url, remedy):
    (echo := tmp_path / "motekey").write_text('#!/bin/sh\necho "$@"\n')
    echo.chmod(0o700)
    given = {variable: url, "MOTEKEY_HOME": tmp_path, "MOTEKEY_MASTER_KEY": "00" * 32}
    with script("start-gateway", **given, PATH=f"{tmp_path}:{PATH}") as refused:
        said = refused.stdout.read()
        assert "hunter2" not in said
        assert (refused.wait(), remedy in said) == (2, True)


def test_health_over_ipv6_until_a_clean_stop(tmp_path, cli):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    home = Home(tmp_path / "home")
    home.create(Settings())
    with Gateway(home, "--admin", "[::1]:0", listen="[::1]:0") as gateway, gateway.http() as http:
        assert cli.ok("gateway", "health", "--listen", gateway.address) == "ok\n"
        eventually(lambda: http.get("/health").json() == {"status": "ok"})
        assert gateway.stop() == 0
    assert "no gateway serves" in cli.fails(1, "gateway", "health", "--listen", gateway.address)
