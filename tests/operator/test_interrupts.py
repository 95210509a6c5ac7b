"""A signal at any moment of a command that writes leaves all of its work, or none."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from motekey.cli.main import run
from motekey.fleet import bulk, devices
from tests.gateway.shell import add_node
from tests.operator.lists import HEADER, POINTS, as_csv, saved

ENDINGS = pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
STATEMENTS = ("before_cursor_execute", "after_cursor_execute", "commit", "checkin")


@pytest.fixture
def interrupted(monkeypatch, capsys):
    """Runs a command again and again, with a signal at each statement and disk write in turn."""
    moments, chosen = None, (None, None)

    def moment(*_):
        if moments is not None and next(moments) == chosen[0]:
            assert signal.getsignal(chosen[1]) != signal.SIG_DFL, "it would kill the command"
            signal.raise_signal(chosen[1])

    def followed_by_moment(function):
        return lambda *arguments, **options: (function(*arguments, **options), moment())[0]

    for name in ("open", "fsync", "mkdir"):
        monkeypatch.setattr(os, name, followed_by_moment(getattr(os, name)))
    for name in STATEMENTS:
        event.listen(Engine, name, moment)

    def runs(command):
        nonlocal moments, chosen
        for number in itertools.count():
            arguments = list(map(str, command(number)))
            ending = (signal.SIGINT, signal.SIGTERM)[number % 2]
            moments, chosen = itertools.count(), (number, ending)
            status = run(arguments)
            reached, moments = next(moments) > number, None
            complaint = capsys.readouterr().err
            if not reached:
                assert status == 0 and number > 10
                return
            assert status == 128 + ending and "error" not in complaint, (number, complaint)
            yield number

    yield runs
    for name in STATEMENTS:
        event.remove(Engine, name, moment)


def names(site, stem):
    return [one.name for one in devices.listed(site.store) if one.name.startswith(stem)]


def test_adding_a_node(site, cli, interrupted):
    outcomes = set()
    for number in interrupted(lambda n: add_node(f"{n}.", out=f"{n}.hex")):
        outcomes.add((Path(f"{number}.hex").exists(), bool(names(site, f"{number}."))))
    assert outcomes == {(False, False), (True, True)}


def test_adding_a_batch(site, cli, interrupted):
    outcomes = set()
    for number in interrupted(lambda n: add_node(f"{n}.", "--count", 2, out=f"{n}/lot")):
        left = len(list(Path().glob(f"{number}/lot/*"))), Path(str(number)).exists()
        outcomes.add((*left, len(names(site, f"{number}."))))
    assert outcomes == {(0, False, 0), (3, True, 2)}


@pytest.mark.parametrize("at_once", [100, 0], ids=["at-once", "in-slices"])
def test_importing(site, cli, interrupted, monkeypatch, at_once):
    for name, value in {"AT_ONCE": at_once, "SLICE_S": 0, "PAUSE_S": 0}.items():
        monkeypatch.setattr(bulk, name, value)

    def command(_):
        with site.store.write() as connection:
            connection.exec_driver_sql("DELETE FROM devices")
            assert not connection.exec_driver_sql("SELECT * FROM reservation").all()
        rows = [[f"n{index}", "", point.hex(), 0] for index, point in enumerate(POINTS)]
        return ["device", "import", saved(as_csv([HEADER, *rows]))]

    assert {len(names(site, "n")) for _ in interrupted(command)} == {0, len(POINTS)}


def test_backing_up(site, cli, interrupted):
    site.enrol("node")
    kept = [n for n in interrupted(lambda n: ["backup", f"{n}.gz"]) if Path(f"{n}.gz").exists()]
    assert kept[0] > 10
    assert "Brought back" in cli.ok("restore", f"{kept[0]}.gz")


def test_restoring_over_a_loss(site, cli, interrupted):
    site.enrol("node")
    cli.ok("backup", "all.gz")

    def command(_):
        with site.store.write() as connection:
            connection.exec_driver_sql("DELETE FROM devices")
        return ["restore", "all.gz"]

    assert {len(names(site, "node")) for _ in interrupted(command)} == {0, 1}


@ENDINGS
def test_a_process_that_is_making_images(site, cli, ending):
    command = [sys.executable, "-m", "motekey", *add_node("n", "--count", "50000", out="lot")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not any(Path().glob("lot/*")):
            assert process.poll() is None
            time.sleep(0.02)
        while process.poll() is None and Path("lot").exists():  # as from an impatient user
            process.send_signal(ending)
            time.sleep(0.001)
        complaint = process.stderr.read()
    assert process.returncode in (128 + ending, -ending) and complaint == ""
    assert not Path("lot").exists() and names(site, "n") == []
