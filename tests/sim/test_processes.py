"""However a run ends, it leaves no process and, unless it is killed outright, no key."""

import os
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from motekey.home import Home
from motekey_common.errors import MotekeyError
from motekey_sim.outputs import Outputs
from motekey_sim.renode.install import find_renode
from motekey_sim.renode.link import Link
from motekey_sim.scenario import reader
from motekey_sim.site import gateway
from tests.sim.runs import MOTEKEY, Run, simulate

ENDLESS = "version: 1\nduration_s: 86400\ninterval_s: 1\nnodes: [{name: a, board: cc2538}]"


@contextmanager
def running_network(folder):
    """Yields the harness, and handles to its gateway and its Renode, once a node has joined."""
    (folder / "plan.yaml").write_text(ENDLESS)
    (folder / "tmp").mkdir()
    with subprocess.Popen(
        [*MOTEKEY, "sim", "run", "plan.yaml"],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test runner in the background of a shell ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as harness:
        children = []
        try:
            assert any("acknowledged" in line for line in harness.stdout)
            listed = Path(f"/proc/{harness.pid}/task/{harness.pid}/children").read_text()
            children = [os.pidfd_open(int(pid)) for pid in listed.split()]
            yield harness, children
        finally:
            harness.kill()
            for child in children:
                os.close(child)


def all_ended(children):
    return len(children) == 2 and all(select.select([child], [], [], 30)[0] for child in children)


@pytest.mark.renode
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_signal_leaves_no_process(tmp_path, ending):
    with running_network(tmp_path) as (harness, children):
        harness.send_signal(ending)
        _, errors = harness.communicate()
        assert all_ended(children)
    assert harness.returncode != 0 and "Traceback" not in errors
    assert not (tmp_path / "motekey-sim" / "report.json").exists()
    if ending != signal.SIGKILL:
        assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.renode
def test_a_dead_gateway_fails_the_run(tmp_path):
    with running_network(tmp_path) as (harness, children):
        signal.pidfd_send_signal(children[0], signal.SIGKILL)
        output, errors = harness.communicate()
        assert all_ended(children)
    run = Run(tmp_path / "motekey-sim", harness.returncode, output, errors)
    assert run.status == 1 and "the gateway stopped answering" in run.report["failures"][0]


def test_a_renode_that_ends_early_is_quoted(tmp_path, monkeypatch):
    broken = tmp_path / "renode"
    broken.write_text("#!/bin/sh\necho 'Error: no runtime'\n")
    broken.chmod(0o755)
    monkeypatch.setenv("MOTEKEY_RENODE", str(tmp_path))
    run = simulate("star", tmp_path)
    assert run.status == 1 and run.report["ok"] is False
    assert "Renode stopped early: Error: no runtime" in run.stderr


def test_making_the_site_runs_no_python_file_of_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "secrets.py").write_text("raise SystemExit('a file of the user')")
    monkeypatch.chdir(tmp_path)
    home = Home(tmp_path / "site")
    gateway.found(home, reader.load(reader.locate("star")))
    assert home.settings().interval_s == 10


def test_live_boards_need_no_compiler_for_their_firmware(tmp_path, monkeypatch, cli):
    (tmp_path / "firmware.hex").write_text(":020000040020DA\n:0100000000FF\n:00000001FF\n")
    Home(tmp_path / "home").create()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("MOTEKEY_RENODE", str(tmp_path))
    # Looking for Renode is the next step.
    assert "there is no Renode" in cli.fails(1, "sim", "live", "star", "--flash", "firmware.hex")


def test_a_hang_times_out(tmp_path):
    never_written, ignored = os.pipe(), os.pipe()
    with pytest.raises(MotekeyError, match=r"no progress for 0\.1 s"):
        Link(never_written[0], ignored[1], tmp_path / "log", 0.1).run(1000, bytes)
    for descriptor in (*never_written, *ignored):
        os.close(descriptor)


def test_a_wrong_setting_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTEKEY_RENODE", str(tmp_path))
    with pytest.raises(MotekeyError, match="MOTEKEY_RENODE"):
        find_renode()


def test_a_run_replaces_only_its_own_files(tmp_path):
    for name in ("report.json", "old.console.log", "notes.txt"):
        (tmp_path / name).write_text("earlier")
    (tmp_path / "oscore_contexts").symlink_to(tmp_path / "notes.txt")
    Outputs(tmp_path).prepare()
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"notes.txt": "earlier", "oscore_contexts": ""}
    with pytest.raises(MotekeyError, match="--out"):
        Outputs(tmp_path / "notes.txt").prepare()
