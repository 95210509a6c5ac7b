"""A gateway with its side services, and Mosquitto, both on loopback."""

import json
import os
import queue
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import httpx
import pytest
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from tests.gateway.site import PATIENCE_S

ROOT = Path(__file__).parents[2]
PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"


def program(name):
    return shutil.which(name, path=PATH) or pytest.skip(f"{name} is not installed")


def eventually(condition, patience_s=PATIENCE_S, pause_s=0.1):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause_s)
    return result


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def certificate(folder):
    """Self-signed for 127.0.0.1, with its key in the same file."""
    path = folder / "server.pem"
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-nodes", "-subj", "/CN=test"]
    command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-addext", "subjectAltName=IP:127.0.0.1"]
    path.write_bytes(subprocess.check_output([*command, "-keyout", "-"], stderr=subprocess.PIPE))
    return path


class Gateway:
    def __init__(self, home, *options, listen="127.0.0.1:0", **environment):
        self.home = home
        self._log = home.path.with_name("gateway.log")
        command = [sys.executable, "-m", "motekey", "gateway", "run", "--home", home.path]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--listen", listen, *options],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | environment,
            )
        services = sum(option in ("--admin", "--mqtt") for option in options)
        self.said = "".join(self.process.stdout.readline() for _ in range(1 + services))
        assert self.said.startswith("listening on"), self.log
        self.address = self.said.split()[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()  # its side processes hold the pipe until they end

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        return re.search(r"admin on (\S+)", self.said)[1]

    @property
    def token(self):
        return (self.home.path / "admin.token").read_text().strip()

    def http(self, token=None, **options):
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE_S, trust_env=False, **options
        )

    def send(self, datagram):
        host, _, port = self.address.rpartition(":")
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.settimeout(PATIENCE_S)
            udp.sendto(datagram, (host, int(port)))
            return udp.recv(2048)

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_S)
        return self.process.returncode


class Mosquitto:
    """It keeps a subscriber's messages across a clean restart."""

    def __init__(self):
        self._program = program("mosquitto")
        self.folder = Path(tempfile.mkdtemp(prefix="motekey-mosquitto-"))
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self, *settings):
        lines = [f"listener {self.port} 127.0.0.1", "allow_anonymous true", "user root"]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        lines += ["max_queued_messages 0", *settings]
        (self.folder / "conf").write_text("\n".join(lines) + "\n")
        self._process = subprocess.Popen(
            [self._program, "-c", self.folder / "conf"], stderr=subprocess.DEVNULL
        )
        eventually(lambda: accepts(self.port))

    def retained(self, topics="#"):
        """What a new subscriber is given."""
        command = [program("mosquitto_sub"), "-h", "127.0.0.1", "-p", str(self.port), "-t", topics]
        command += ["-F", "%j", "--retained-only", "-W", "1"]
        lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        return {message["topic"]: message["payload"] for message in map(json.loads, lines)}

    def stop(self):
        if self._process is not None:
            self._process.terminate()
            self._process.wait()


class Subscriber:
    def __init__(
        self, port, user=None, password=None, topics=("readings", "uploads"), prefix="motekey"
    ):
        self._messages, subscribed = queue.Queue(), threading.Event()
        self._answers = queue.Queue()
        self._client = Client(CallbackAPIVersion.VERSION2, os.urandom(8).hex(), protocol=MQTTv5)
        self._client.username_pw_set(user, password)
        self._client.reconnect_delay_set(1, 1)
        self._client.on_message = lambda _, __, message: self._messages.put(message)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.on_publish = lambda _, __, ___, reason, ____: self._answers.put(reason)
        lasting = Properties(PacketTypes.CONNECT)
        lasting.SessionExpiryInterval = 3600
        self._client.connect("127.0.0.1", port, clean_start=False, properties=lasting)
        self._client.subscribe([(f"{prefix}/{kind}/#", 1) for kind in topics])
        self._client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, payload, retain=False, correlation=None):
        """Gives the broker's answer."""
        properties = Properties(PacketTypes.PUBLISH)
        if correlation:
            properties.CorrelationData = correlation
        self._client.publish(topic, payload, 1, retain, properties)
        return self._answers.get(timeout=PATIENCE_S)

    def message(self, patience_s=PATIENCE_S):
        return self._messages.get(timeout=patience_s)

    def next(self):
        message = self.message()
        assert message.qos == 1
        return message.topic, json.loads(message.payload)

    def numbers_until(self, last):
        """In order, without the repeats that QoS 1 allows."""
        seen = {}
        while last not in seen:
            seen[self.next()[1]["values"]["n"]] = None
        return list(seen)
