"""Runs every command of docs/tutorial.md, on the files that it shows."""

import os
import re
import socket
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from motekey.cli.main import run
from motekey.home import Home
from motekey_sim.scenario.reader import BUNDLED
from tests.operator.servers import PATH, ROOT, Mosquitto, eventually, free_port
from tests.sim.runs import Run

pytestmark = [pytest.mark.renode, pytest.mark.timeout(1800)]

PAGE = (ROOT / "docs" / "tutorial.md").read_text()
FILES = dict(re.findall(r"Save this as `(.*?)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL))
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("\\\n", "").splitlines()
PATIENCE_S = 600

# By the start of a command: what it must print, and how often.
PRINTS = {
    "motekey demo": ("Passed", 1),
    "motekey sim check": ("is valid", 1),
    "motekey sim run": ("Passed", 1),
    "motekey device collect": ("is new", 3),
    "motekey device list": ("freezers", 3),
    "mosquitto_sub": ('"temperature": -1', 3),
}
# These only look, and the reader repeats them until they show it.
SOON_PRINTS = {
    "motekey readings --last": ("open=", 9),
    "motekey uploads list": ("door", 1),
    "motekey update status": ("installed", 3),
    "motekey readings --value": ("supply=", 3),
}


class Reader(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.running = folder, {}
        self._environment = os.environ | {"PATH": PATH, "MOTEKEY_HOME": str(folder / "unused")}

    def type(self, line):
        shell = {"cwd": self.folder, "env": self._environment, "text": True}
        if exported := re.fullmatch(r"export (\w+)=(.*)", line):
            self._environment[exported[1]] = self.type(f"printf %s {exported[2]}")
            return ""
        if not line.endswith(" &"):
            done = subprocess.run(["bash", "-c", line], capture_output=True, **shell)
            assert done.returncode == 0, f"{line}\n{done.stdout[-2000:]}{done.stderr}"
            return done.stdout
        log = self.folder / f"{line.split()[1]}.log"
        command = ["bash", "-c", f"exec {line.removesuffix('&')} > {log} 2>&1"]
        process = self.running[log] = self.enter_context(subprocess.Popen(command, **shell))
        self.callback(process.terminate)
        awaited = ("listening on", 1) if "gateway run" in line else ("reason=refused", 3)

        def ready():
            assert process.poll() is None, log.read_text()
            said = log.read_text() if log.exists() else ""
            lines = [line for line in said.splitlines() if awaited[0] in line]
            return len({line.split()[2] for line in lines}) >= awaited[1]

        eventually(ready, PATIENCE_S)
        return ""

    def repeat(self, line, text, count):
        return eventually(lambda: self.type(line).count(text) == count, PATIENCE_S, pause_s=3)


def test_the_page_shows_the_bundled_files():
    assert list(FILES) == ["apps/freezer/main.c", "cold-chain.yaml"]
    for name, text in FILES.items():
        assert text == (BUNDLED / name).read_text()


def test_from_the_demo_to_an_update(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    printed = {}
    with Mosquitto() as broker, Reader(tmp_path) as reader:
        broker.start()
        ports = {"5683": free_port(socket.SOCK_DGRAM), "8080": free_port(), "1883": broker.port}
        for written in COMMANDS:
            line = re.sub("|".join(ports), lambda port: str(ports[port[0]]), written)
            if soon := next((start for start in SOON_PRINTS if line.startswith(start)), None):
                printed[written] = reader.repeat(line, *SOON_PRINTS[soon])
            else:
                printed[written] = reader.type(line)

        token = {"Authorization": f"Bearer {printed['motekey token add me --role admin'].strip()}"}
        site = f"http://127.0.0.1:{ports['8080']}/api/v1/site"
        assert httpx.get(site, headers=token, trust_env=False).json()["devices"]["reporting"] == 3
    assert [process.returncode for process in reader.running.values()] == [0, 0]

    for start, (text, count) in PRINTS.items():
        [said] = (said for line, said in printed.items() if line.startswith(start))
        assert said.count(text) == count, said
    for start in SOON_PRINTS:
        assert any(line.startswith(start) for line in printed)
    trace = [int(word) for word in printed["od -v -A n -t d2 door.bin"].split()]
    assert trace[0] < -1700 and -1500 < trace[-1] < -1300
    for node in Run(tmp_path / "motekey-sim", 0, "", "").report["nodes"]:
        assert node["readings_stored"] == node["readings_taken"]


@pytest.mark.parametrize(
    ("scenario", "contents", "complaint"),
    [
        ("demo", ":0100000000FF\n:00000001FF\n", "the boards are atmega1284p, cc2538"),
        ("star", ":0100000000FF\n:00000001FF\n", "loads at 0x0, so it is not for cc2538"),
        ("star", "\x7fELF", "is not an Intel HEX file"),
        ("star", "", "is not an Intel HEX file"),
    ],
)
def test_live_boards_refuse_files_that_are_not_for_them(
    tmp_path, capsys, scenario, contents, complaint
):
    Home(tmp_path / "site").create()
    (file := tmp_path / "firmware.hex").write_text(contents)
    options = ["--home", tmp_path / "site", "--flash", file, "--out", tmp_path / "out"]
    assert run(["sim", "live", scenario, *map(str, options)]) == 2
    assert complaint in capsys.readouterr().err
