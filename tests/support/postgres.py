"""A PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

USER = "operator"
PASSWORD = "correct-horse"

_PATIENCE_S = 120


def _programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs, folder, primary, fsync):
        self._programs, self._folder, self._fsync = programs, folder, fsync
        self._names = (f"site{number}" for number in itertools.count())
        self._as_owner = {"cwd": folder}
        (folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["--username", USER, "--pwfile=password", "--auth=password", "--no-sync"]
        command = [programs / "initdb", *options, "--encoding=UTF8", "--locale=C", "data"]
        if primary:
            command = [programs / "pg_basebackup", "-d", primary.url(), "-D", "data", "--no-sync"]
            command += ["--write-recovery-conf", "--checkpoint=fast"]
        subprocess.run(command, check=True, capture_output=True, **self._as_owner)
        self.port = _free_port()
        self.process = None

    def url(self, database="postgres", user=USER):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += ["-p", str(self.port), "-c", "shared_buffers=16MB", "-c", "autovacuum=off"]
        command += ["-c", f"fsync={self._fsync}"]
        log = self._folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, **self._as_owner)
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                psycopg.connect(self.url(), connect_timeout=10).close()
            except psycopg.OperationalError:
                assert self.process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            else:
                return

    def stop(self):
        """Without a checkpoint, so the next start recovers from the log as after a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(_PATIENCE_S)

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """Its owner is an ordinary role, as a site's should be."""
        name = next(self._names)
        self.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        self.execute(f"CREATE DATABASE {name} OWNER {name}")
        return self.url(name, user=name)


@contextmanager
def running(primary=None, fsync=True):
    """A new server, or a standby of `primary`."""
    if not (programs := _programs()):
        pytest.skip("PostgreSQL is not installed")
    # Only its owner may enter pytest's own temporary folder.
    with tempfile.TemporaryDirectory(prefix="motekey-postgres-") as folder:
        server = Postgres(programs, Path(folder), primary, fsync)
        try:
            server.start()
            yield server
        finally:
            if server.process:
                server.stop()


@pytest.fixture(scope="session")
def postgres():
    """Tests crash the server and never the machine, so what it has written is not lost."""
    with running(fsync=False) as server:
        yield server
