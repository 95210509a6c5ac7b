import json
import math
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from motekey.cli.main import run
from motekey_common.errors import UsageError
from motekey_fw.paths import SIM_NETWORKS
from motekey_sim.scenario import reader
from tests.sim.plans import GOOD, load

VERSION_1 = Path(__file__).parent / "fixtures" / "scenario-v1.yaml"
VERSION_2 = VERSION_1.with_name("scenario-v2.yaml")
SCHEMA = (SIM_NETWORKS / "scenario.schema.json").read_text()


@pytest.mark.parametrize("name", reader.bundled_names())
def test_bundled_scenarios_are_valid(name):
    assert reader.load(reader.locate(name), to_run=False).nodes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reads_files_as_windows_saves_them(tmp_path, encoding):
    assert load(tmp_path, GOOD.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, GOOD)


def test_a_field_left_blank_has_its_default(tmp_path):
    assert load(tmp_path, GOOD + "description:\nfaults:\n#  - {do: drop}\n") == load(tmp_path, GOOD)


def test_an_app_is_found_beside_the_scenario(tmp_path):
    (tmp_path / "mine").mkdir()
    scenario = load(tmp_path, GOOD.replace("cc2538", "cc2538\n    app: mine"))
    assert scenario.nodes[0].app == tmp_path.resolve() / "mine"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 3", ":1: version: this motekey reads"),
        ("version: 1", "", "`version: 1`"),
        ("duration_s", "duration", ":2: duration: unknown field; did you mean duration_s?"),
        ("20", "-1", ":2: duration_s: should be greater than 0"),
        ("20", ".nan", ":2: duration_s:"),
        ("20", "20\nduration_s: 9", ":3: duration_s: given twice"),
        ("20", "20\n<<: {seed: 2}", ":3: <<: merging is not supported"),
        ("20", "20\n7: 7", "unknown field|should be strings"),
        ("cc2538", "cc2650", ":5: board: unknown board 'cc2650'; choose one of cc2538"),
        ("cc2538", "cc2538\n    method: 2", ":6: method: should be 0, 1 or 3"),
        ("cc2538", "cc2538\n    suite: rsa", ":6: suite: .*rsa"),
        ("cc2538", "cc2538\n    app: absent", ":6: app: there is no folder"),
        ("    board: cc2538\n", "", ":4: board: this field is required"),
        ("name: one", "name: ../one", ":4: name: use letters"),
        ("events:", "  - {name: One, board: cc2538}\nevents:", ":6: name: an earlier node"),
        ("events:", "  - two\nevents:", ":6: nodes: each entry must be a set of fields"),
        ("node: one", "node: ones", ":7: node: no node is called 'ones'; did you mean one?"),
        ("at_s: 5", "at_s: 20", ":7: at_s: the run ends at 20 s"),
        ("reboot", "explode", ":7: do: should be 'reboot'"),
        ("reboot", "power-cut", ":7: write: power-cut needs this field"),
        ("reboot", "power-cut, write: 0", ":7: write: should be a number from 1, a list"),
        ("reboot", "reboot, app: .", ":7: app: only an upgrade"),
        ("cc2538", "native", ":5: board: a native node is a Linux program"),
        ("cc2538", "cc2538\n    os: zephyr", ":6: os: build the image with zephyr"),
        ("cc2538", "cc2538\n    elf: absent.elf", ":6: elf: there is no file"),
        ("cc2538", "cc2538\n    app: .\n    elf: plan.yaml", ":7: elf: give an app to build or"),
        ("reboot", "reboot, text: hello", ":7: text: only a command"),
        ("node: one, ", "", ":7: node: this field is required"),
        ("reboot", "rotate-gateway-key", ":7: node: rotate-gateway-key concerns every node"),
        ("reboot", "command", ":7: do: a command needs `text` or `hex`"),
        ("reboot", "command, hex: abc", ":7: hex: write two hex digits"),
        ("reboot", "command, text: a, hex: ab", ":7: hex: give text or hex, not both"),
        ("reboot", f"command, text: {'é' * 33}", ":7: text: a command has at most 64 bytes"),
        ("reboot", "rebot", ":7: do: .*did you mean reboot?"),
        ("20", "20s", ":2: duration_s: should be a plain number"),
        ("20", "1.0e+12", ":2: duration_s: should be less than or equal to 86400"),
        ("20", "20\nloss: 20%", ":3: loss: .* such as 0.2 for 20%"),
        ("20", "20\nloss: 20", ":3: loss: .* such as 0.2 for 20%"),
        ("20", "20\nrouter: [1, 2]", ":3: router: should have fields: at"),
        ("    board", "\tboard", ":5: .*indent with spaces"),
        ("duration_s: ", "duration_s:\N{NO-BREAK SPACE}", "the file has no-break spaces"),
        ("20", "20\nlos:", ":3: los: unknown field"),
        ("cc2538", "cc2538\n    elf: 5", ":6: elf: should be a path"),
        ("name: one", "name: 007", ":4: name: should be text; put it in quotes"),
        ("name: one", "name: border-router", ":4: name: that is the router's name"),
        ("cc2538", "cc2583", ":5: board: .*did you mean cc2538?"),
        ("cc2538", "cc2538\n    colour: red", ":6: colour: unknown field; use name, board"),
        ("cc2538", "cc2538\n    count: 501", ":6: count: should be less than or equal to 500"),
        ("events:", "  - {name: a, board: cc2538, count: 500}\nevents:", ":6: count: .* 501 nodes"),
        (
            "cc2538",
            "cc2538\n    count: 2\n  - {name: one-2, board: cc2538}",
            ":7: name: an earlier",
        ),
        ("cc2538", "cc2538\n    grid: {spacing_m: 1}", ":6: grid: this places a group"),
        ("cc2538", "cc2538\n    grid:\n      spacing: 1", ":7: spacing: .*mean spacing_m?"),
        ("reboot", "reboot, for_s: 1", ":7: for_s: only cut-link"),
        ("reboot", "restart-gateway", ":7: node: restart-gateway concerns every node"),
        ("reboot}", "false-gateway}\ngateway: running", ":8: gateway: the event false-gateway"),
        *(
            ("reboot}", f"reboot}}\n{section}:\n  - {{{entry}}}", f":9: {message}")
            for section, entry, message in [
                ("faults", "do: dorp", "do: .*did you mean drop?"),
                ("faults", "do: drop, rate: 5", "rate: should be a number from 0 to 1"),
                ("faults", "do: drop, node: [one, onne]", "node: .*'onne'; did you mean one?"),
                ("faults", "do: drop, from_s: 20", "from_s: the run ends at 20 s"),
                ("faults", "do: drop, from_s: 5, until_s: 5", "until_s: should be after"),
                ("faults", "do: drop, direction: sent", "direction: .*add `node`"),
                ("faults", "do: drop, delay_s: 1", "delay_s: only duplicate"),
                ("faults", "do: corrupt, frames: acks", "frames: only a drop"),
                ("faults", "do: replay", "do: a replay needs `delay_s`"),
                ("expect", "node: one", "node: this expects nothing"),
                ("expect", "node: two, established: true", "node: no node is called 'two'"),
                ("expect", "establised: true", "establised: .*did you mean established?"),
                ("expect", "established: 1", "established: should be true or false"),
                ("expect", "handshakes: '>3'", "handshakes: should be a number, or bounds"),
                ("expect", "handshakes: {min: x}", "handshakes: should be a number, or bounds"),
                ("expect", "handshakes: {minn: 1}", "minn: unknown field; did you mean min?"),
                ("expect", "handshakes: {}", "handshakes: give min, max or both"),
                ("expect", "handshakes: {min: 2, max: 1}", "handshakes: nothing can lie"),
            ]
        ),
        ("reboot}", "reboot", ":8: expected"),
        ("20", "!!python/object/apply:os.getpid []", ":2: could not determine a constructor"),
    ],
)
def test_a_mistake_gets_its_line(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "expected fields"),
        ("- 1", "expected fields"),
        (b"\x7fELF\x01\x01\x01" + bytes(9) + b"\xff", "not YAML text"),
        (b"\x7fELF\x00\xff", "expected fields"),  # three characters of UTF-16
        ("version: 1\nseed: " + "9" * 100_000, ":2: a number may have at most 100 digits"),
        ("version: 1\nseed: 0x" + "f" * 100_000, ":2: a number may have at most 100 digits"),
        ("version: 1\ndescription: 2027-13-45", ":2: .* put it in quotes"),
        ("version: 1\ndescription: a\x1bb", ":2: .* U.001B"),
        ("[" * 600, "nested too deeply"),
        ("#" * 300_000, "at most 256 KB"),
        (
            "version: 1\nduration_s: 1\nnodes: [&n {name: a, board: cc2538}" + ", *n" * 500 + "]",
            "at most 500",
        ),
        (
            "version: 1\nl0: &l0 [0]\n"
            + "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(40)),
            "aliases stand for too many values",
        ),
        ("version: 1\nnodes: &loop [*loop]", "nested too deeply"),
        (
            GOOD.replace("cc2538", "cc2538\n    count: 500") + GOOD.splitlines(True)[-1] * 20,
            ":7: events: with each group's nodes these are 10500",
        ),
    ],
    ids=[
        "empty",
        "list",
        "binary",
        "wide",
        "long",
        "hex",
        "date",
        "escape",
        "deep",
        "large",
        "crowded",
        "bomb",
        "loop",
        "busy",
    ],
)
def test_refuses_what_is_no_scenario(tmp_path, contents, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, contents)


def test_a_quoted_version_a_leading_zero_and_a_windows_editor(tmp_path):
    text = GOOD.replace("version: 1", 'version: "1"\nseed: 010\ndescription: Küche')
    scenario = load(tmp_path, text.encode("cp1252"))
    assert (scenario.version, scenario.seed, scenario.description) == (1, 10, "Küche")


def test_an_unknown_name_lists_the_bundled_ones(tmp_path, capsys):
    status = run(["sim", "run", "stra", "--out", str(tmp_path / "out")])
    complaint = capsys.readouterr().err
    assert status == 2 and "star" in complaint, complaint
    assert not (tmp_path / "out").exists()


def test_reads_version_1_and_expands_its_groups():
    scenario = reader.load(VERSION_1)
    places = {node.name: node.at for node in scenario.nodes}
    rows = [places[f"row-{number}"] for number in range(1, 6)]
    assert rows == [[-10, 15], [0, 15], [10, 15], [-10, 25], [0, 25]]
    fence = [f"fence-{number}" for number in range(1, 5)]
    for name, place in zip(fence, [(30, 0), (0, 30), (-30, 0), (0, -30)], strict=True):
        assert math.dist(places[name], place) < 1e-9
    assert [event.node for event in scenario.events if event.do == "reboot"] == fence
    assert [fault.node for fault in scenario.faults[:3]] == [["shed"], [*fence, "row-1"], None]
    assert scenario.expect[0].node == list(places)[:5]
    assert (len(places), scenario.loss, scenario.duration_s) == (10, 0.1, 120.5)


def test_reads_version_2():
    scenario = reader.load(VERSION_2)
    freezer, old, made, copy, fitted = scenario.nodes
    assert (freezer.method, freezer.log, freezer.updatable, freezer.interval_s) == (
        1,
        True,
        True,
        30,
    )
    assert (freezer.defines, freezer.overlay.name) == (
        ["WITH_SUPPLY", "BATCH_S=60"],
        VERSION_2.name,
    )
    assert (old.release, made.key, copy.clone_of, fitted.sha) == (
        "7bc7808",
        "generated",
        "made",
        True,
    )
    pin, sensor, update, *_ = scenario.events
    assert (pin.pin, pin.level, sensor.name, sensor.value) == ("P0.11", 0, "temperature", -18.5)
    assert (update.version, update.flaw, scenario.expect[0].update) == (
        "1.2.0",
        "altered",
        "installed",
    )
    assert (scenario.router.board, scenario.gateway_latency_us) == ("nrf52840dk", 120_000)
    assert (scenario.is_physical, scenario.shadowing_db, scenario.walls[0].loss_db) == (
        True,
        2.5,
        6,
    )


def test_the_committed_schema_is_current(capsys):
    assert run(["sim", "schema"]) == 0
    remedy = "run: motekey sim schema > sim-networks/scenario.schema.json"
    assert capsys.readouterr().out == SCHEMA, remedy
    Draft202012Validator.check_schema(json.loads(SCHEMA))


@pytest.mark.parametrize(
    "path", [VERSION_1, VERSION_2, *reader.BUNDLED.glob("*.yaml")], ids=lambda path: path.stem
)
def test_the_schema_accepts_valid_scenarios(path):
    Draft202012Validator(json.loads(SCHEMA)).validate(yaml.safe_load(path.read_bytes()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version: 1", "version: 3"),
        ("duration_s: 20", ""),
        ("20", "86401"),
        ("20", "20\nloss: 2"),
        ("20", "20\nfaults: [{do: jam}]"),
        ("20", "20\nexpect: [{handshakes: {least: 1}}]"),
        ("name: one", "name: ../one"),
        ("cc2538", "cc2650"),
        ("cc2538", "cc2538\n    suite: rsa"),
        ("cc2538", "cc2538\n    count: 501"),
        ("reboot", "reboot, colour: red"),
    ],
)
def test_the_schema_refuses_what_the_reader_refuses(tmp_path, old, new):
    text = GOOD.replace(old, new)
    assert not Draft202012Validator(json.loads(SCHEMA)).is_valid(yaml.safe_load(text))
    with pytest.raises(UsageError):
        load(tmp_path, text)


def test_check_names_a_mistake_and_nodes_out_of_range(tmp_path, capsys):
    path = tmp_path / "plan.yaml"
    path.write_text(GOOD.replace("cc2538", "cc2538\n    at: [6, 0]") + "range_m: 5")
    assert run(["sim", "check", str(path)]) == 0
    valid, far = capsys.readouterr().out.splitlines()
    assert "is valid (nodes: 1, events: 1" in valid and far.endswith("range: one")
    path.write_text(GOOD + "rang_m: 5")
    assert run(["sim", "check", str(path)]) == 2
    assert "plan.yaml:8: rang_m: unknown field; did you mean range_m?" in capsys.readouterr().err


def test_list_shows_each_bundled_scenario(capsys):
    assert run(["sim", "list", "--json"]) == 0
    listed = {one["name"]: one for one in json.loads(capsys.readouterr().out)}
    assert listed["star"]["nodes"] == 3 and Path(listed["lossy"]["path"]).is_file()
    assert run(["sim", "list"]) == 0
    rows = capsys.readouterr().out.splitlines()[1 : 1 + len(listed)]
    assert [row.split()[0] for row in rows] == list(listed)


def test_the_rtos_scenario_names_the_images_that_it_lacks(tmp_path, monkeypatch):
    monkeypatch.delenv("MOTEKEY_RTOS_IMAGES", raising=False)
    with pytest.raises(UsageError, match=r"atmega1284p.elf, .*zephyr.md, and set MOTEKEY_RTOS_IM"):
        reader.load(reader.locate("rtos"))

    monkeypatch.setenv("MOTEKEY_RTOS_IMAGES", str(tmp_path))
    files = [tmp_path / f"contiki-ng-{it}.elf" for it in ("atmega1284p", "msp430f2618", "cc2538dk")]
    for file in files:
        file.touch()
    with pytest.raises(UsageError, match=r"sample \(zephyr-nrf52840dk.elf\) as in docs/zephyr.md"):
        reader.load(reader.locate("rtos"))

    files.append(tmp_path / "zephyr-nrf52840dk.elf")
    files[-1].touch()
    assert [node.elf for node in reader.load(reader.locate("rtos")).nodes] == files
