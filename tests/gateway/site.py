"""A home with a store, served by an engine in this process or by a real gateway process."""

import re
import shutil
import socket
import subprocess
import sys

import aiocoap
import pytest

from motekey.fleet import credentials, enrolment, keys, readings
from motekey.fleet.suites import P256
from motekey.home import Home
from motekey.service.engine import Engine
from motekey.settings import Settings
from motekey.wire.motekey_pb2 import Downlink, Uplink
from tests.gateway.initiator import Initiator, decoded, in_blocks

SOURCE = ("127.0.0.1", 40000)
PATIENCE_S = 60

on_both_databases = pytest.mark.parametrize("site", ["sqlite", "postgresql"], indirect=True)


class Site:
    def __init__(self, path, database=None, *, copy_of=None):
        self.home = Home(path)
        if copy_of:
            shutil.copytree(copy_of, path)
        else:
            self.home.create(Settings(database=database))
        self.store = self.home.open()
        self.engine = Engine(self.store)
        self.now = 1_800_000_000.0
        self.gateway = {method: keys.current(self.store, P256, method) for method in (0, 3)}
        self._enrolled = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close()

    def restart(self, **options):
        self.store.close()
        self.store = self.home.open()
        self.engine = Engine(self.store, **options)

    def enrol(self, name="node", method=0):
        if name not in self._enrolled:
            pair = credentials.generate(P256, name)
            enrolment.enrol_credential(self.store, name, pair.credential, method)
            self._enrolled[name] = pair
        return self._enrolled[name]

    def initiator(self, name="node", method=0, **options):
        return Initiator(self.enrol(name, method), self.gateway[method], method, **options)

    def send_all(self, datagrams, source=SOURCE):
        return self.engine.handle([(datagram, source) for datagram in datagrams], self.now)

    def send(self, datagram, source=SOURCE):
        return self.send_all([datagram], source)[0]

    def ask(self, datagram, source=SOURCE):
        return decoded(self.send(datagram, source))

    def greet(self, client, source=SOURCE):
        """Takes `client` as far as having message 3 ready."""
        response = self.ask(client.hello(), source)
        assert response.code == aiocoap.CHANGED, response.payload
        client.take_message_2(response.payload)
        return client

    def connect(self, name="node", method=0, source=SOURCE):
        client = self.greet(self.initiator(name, method), source)
        assert self.ask(client.message_3_alone(), source).payload == client.message_4
        return client

    def post(self, client, payload, source=SOURCE, **options):
        """The code of the protected reply."""
        return self.reply_to(client, payload, source, **options).code

    def reply_to(self, client, payload, source=SOURCE, **options):
        request = client.request(payload, **options)
        return client.open(request, self.send(request, source))

    def upload(self, client, name, content, *queries, only=slice(None), exponent=6, **options):
        """Sends the blocks in `only`, and gives the codes of their replies."""
        options |= {"path": ("u", name), "uri_query": queries}
        return [
            self.post(client, piece, block1=block, **options)
            for block, piece in in_blocks(content, exponent)[only]
        ]

    def report(self, client, combined=False, **fields):
        """Sends an Uplink without readings, and gives the Downlink."""
        request = client.request(Uplink(**fields).SerializeToString(), combined=combined)
        reply = client.open(request, self.send(request))
        assert reply.code == aiocoap.CHANGED
        return Downlink.FromString(reply.payload)

    def numbers(self, name=None):
        """What initiator.uplink put into each stored reading."""
        return [reading.values["n"] for reading in readings.listed(self.store, name)]


class GatewayProcess:
    def __init__(self, home, *options, listen="127.0.0.1:0"):
        self.log_path = home.path.with_name(f"{home.path.name}.log")
        command = [sys.executable, "-m", "motekey", "gateway", "run", "--home", home.path]
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--listen", listen, *options], stdout=subprocess.PIPE, stderr=log
            )
        with self.process.stdout as output:
            line = output.readline().decode()
        match = re.fullmatch(r"listening on \[?(.+?)\]?:(\d+)\n", line)
        assert match, self.log_path.read_text()
        self.host, self.port = match[1], int(match[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def socket(self, host=None, source=None):
        """Connected, so it hears only the address that it sends to."""
        host = host or self.host
        udp = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        udp.settimeout(PATIENCE_S)
        if source:
            udp.bind((source, 0))
        udp.connect((host, self.port))
        return udp

    def send(self, datagram, host=None):
        with self.socket(host) as udp:
            udp.send(datagram)
            return udp.recv(2048)

    def connect(self, client):
        client.take_message_2(decoded(self.send(client.hello())).payload)
        assert decoded(self.send(client.message_3_alone())).payload == client.message_4
        return client
