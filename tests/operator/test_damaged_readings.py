"""Every reader names a damaged reading, passes over it, and loses no other."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

from motekey.cli.main import run
from motekey.fleet import readings, retention
from tests.gateway.initiator import uplink
from tests.operator.servers import Gateway, Subscriber, eventually

BROKEN_JSON = """values_json = '{"n"#1}'"""
DAMAGE = [
    BROKEN_JSON,
    "values_json = CAST(x'7b22ee223a317d' AS TEXT)",  # not UTF-8
    "values_json = x'7b7d'",
    "values_json = '[1]'",
    """values_json = '{"n":"1"}'""",
    """values_json = '{"n":1e999}'""",
    r"""values_json = '{"\ud800":1}'""",
    "measured_at = 1 << 60",
    "received_at = 'soon'",
    "payload = CAST(x'ff' AS TEXT)",
    "epoch = 'epoch-01'",
    "sequence = 1.5",
    "device_id = 99",
]


def damage(site, reading_id, change=BROKEN_JSON):
    statement = f"UPDATE readings SET {change} WHERE id = {reading_id}"
    if site.store.engine.dialect.name == "sqlite":
        with closing(sqlite3.connect(site.store.backend.path)) as bare, bare:
            bare.execute(statement)
    else:
        with site.store.write() as connection:
            connection.exec_driver_sql(statement)


@pytest.fixture
def battered(site):
    """Readings 0 and 14 are sound, and each between them is damaged in its own way."""
    site.post(site.connect(), uplink(0, len(DAMAGE) + 2))
    for reading_id, change in enumerate(DAMAGE, 2):
        damage(site, reading_id, change)
    return site


def output_of(capsys, *arguments):
    """Of a command that succeeds, and names each damaged row once."""
    status, captured = run(list(map(str, arguments))), capsys.readouterr()
    warnings = sorted(captured.err.splitlines(), key=lambda line: int(line.split()[3]))
    assert status == 0, captured.err
    assert warnings[0] == (
        "motekey: warning: reading 2 of 'node' has a damaged values_json, and is passed over"
    )
    for reading_id, (change, warning) in enumerate(zip(DAMAGE, warnings, strict=True), 2):
        assert f"reading {reading_id} " in warning and change.split()[0] in warning
    return captured.out


@pytest.mark.usefixtures("battered", "cli")
def test_each_format_of_the_command(capsys, monkeypatch):
    monkeypatch.setattr(readings, "_PAGE", 2)
    sound = [{"n": 0}, {"n": 14}]
    for options in (["--json"], ["--json", "--last", 2], ["--json", "--since", "2027-01-01"]):
        assert [r["values"] for r in json.loads(output_of(capsys, "readings", *options))] == sound
    lines = output_of(capsys, "readings", "--jsonl").splitlines()
    assert [json.loads(line)["values"] for line in lines] == sound
    rows = csv.DictReader(io.StringIO(output_of(capsys, "readings", "--csv")))
    assert [json.loads(row["values"]) for row in rows] == sound
    assert [row.split()[2] for row in output_of(capsys, "readings").splitlines()[1:]] == [
        "n=0",
        "n=14",
    ]


def test_a_backup_leaves_them_out_and_restores(battered, cli, capsys):
    assert "2 readings" in output_of(capsys, "backup", "site.gz")
    key = battered.home.path / "master.key"
    assert run(["restore", "site.gz", "--home", "new", "--master-key", str(key)]) == 0
    capsys.readouterr()
    assert [r["values"]["n"] for r in cli.json("readings", "--home", "new")] == [0, 14]


def test_an_earlier_backup_brings_back_one_that_is_deleted(site, cli):
    site.post(site.connect(), uplink(0, 3))
    cli.ok("backup", "site.gz")
    damage(site, 2, "payload = CAST(x'ff' AS TEXT)")
    cli.ok("restore", "site.gz")
    assert site.numbers() == [0, 2]
    with site.store.write() as connection:
        connection.exec_driver_sql("DELETE FROM readings WHERE id = 2")
    cli.ok("restore", "site.gz")
    assert site.numbers() == [0, 1, 2]


def test_mqtt_and_the_routes_go_on(any_site, broker):
    any_site.post(any_site.connect(), uplink(0, 5))
    for reading_id in (2, 5):
        damage(any_site, reading_id)
    broker.start()
    options = "--mqtt", broker.url, "--admin", "127.0.0.1:0"
    with Subscriber(broker.port) as subscriber, Gateway(any_site.home, *options) as gateway:
        eventually(lambda: "damaged-reading id=5" in gateway.log)
        assert subscriber.numbers_until(3) == [0, 2, 3]
        eventually(lambda: retention.readers(any_site.store)[0].waiting == 0)
        assert gateway.log.count('damaged-reading id=2 device="node" column="values_json"') == 1
        assert "service-failed" not in gateway.log
        with gateway.http() as http:
            for query, ids, named in (("limit=2", [3, 4], "5"), ("after=1&limit=1", [3], "2")):
                response = http.get(f"/api/v1/readings?{query}")
                assert [reading["id"] for reading in response.json()] == ids
                assert response.headers["Motekey-Damaged-Readings"] == named
