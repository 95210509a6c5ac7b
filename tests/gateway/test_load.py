"""The benchmark runs and counts truly. Its figures are for docs/deployment.md."""

import os
import subprocess
import sys
from dataclasses import replace
from subprocess import PIPE

import psycopg
import pytest

from motekey.fleet import readings
from motekey.load import cpu
from motekey.load.client import Handshake
from motekey.load.link import Link
from motekey_common.errors import MotekeyError
from tests.gateway.site import GatewayProcess
from tests.support.postgres import PASSWORD


def test_every_server_is_measured_and_nothing_is_left(cli, tmp_path, postgres):
    url = postgres.new_database()
    options = "--sessions", 60, "--rounds", 2, "--folder", ".", "--database", url
    *ours, theirs = results = cli.json("gateway", "bench", *options)
    assert [(r["server"], r["sessions"], r["database"]) for r in results] == [
        ("motekey", 60, "sqlite"),
        ("motekey", 60, "postgresql"),
        ("aiocoap", 48, None),
    ]
    assert all(rate > 0 for result in ours for rate in result["per_cpu_second"].values())
    assert set(ours[0]["openssl_allows"]) == {"handshakes", "handshakes_method_0"}
    assert (
        theirs["per_cpu_second"]["handshakes"] > 0 and theirs["per_cpu_second"]["readings"] is None
    )
    assert list(tmp_path.iterdir()) == []
    with psycopg.connect(url) as connection:
        assert not connection.execute("SELECT 1 FROM pg_stat_user_tables").fetchall()
    assert "1000000" in cli.fails(2, "gateway", "bench", "--sessions", 10**7)


def test_a_database_that_it_must_not_use(postgres_site, postgres, cli):
    bench = "gateway", "bench", "--database"
    assert "holds a site" in cli.fails(1, *bench, postgres_site.home.settings().database)
    assert "must be postgresql://" in cli.fails(2, *bench, "sqlite:///motekey.db")
    complaint = cli.fails(1, *bench, postgres.url("missing"))
    assert "does not exist" in complaint and PASSWORD not in complaint


def test_the_cpu_time_of_children_counts_even_after_they_end():
    busy = "import time\nwhile time.process_time() < 0.2: pass\nprint(flush=True); input()"
    before = cpu.of_family(os.getpid()) - cpu.of_process(os.getpid())
    with subprocess.Popen([sys.executable, "-c", busy], stdin=PIPE, stdout=PIPE) as child:
        child.stdout.readline()
        living = cpu.of_family(os.getpid()) - cpu.of_process(os.getpid())
        child.communicate(b"\n")
    ended = cpu.of_family(os.getpid()) - cpu.of_process(os.getpid())
    assert min(living, ended) - before > 0.15


def test_only_a_true_acknowledgement_counts(site):
    with GatewayProcess(site.home) as gateway:
        link = Link(gateway.port, window=4)
        [session] = link.connect([Handshake(site.enrol(), site.gateway[0], 0)], b"x")
        with pytest.raises(MotekeyError, match=r"4\.04"):
            link.post([session], b"nowhere", [b"x"])
        with pytest.raises(MotekeyError, match="does not decrypt"):
            link.post([replace(session, recipient_key=bytes(16))], b"data", [b"x"])
        link.close()
    assert readings.count(site.store) == 2
