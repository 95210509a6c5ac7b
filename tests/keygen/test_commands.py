"""`device template`, `device collect` and `device import`, with the port's C as the nodes."""

import csv
import os
import random
import shutil
import signal
import subprocess
import sys
import tty
from pathlib import Path

import pytest
from intelhex import IntelHex

from motekey.cli.main import run
from motekey.collecting.collector import Collector
from motekey.collecting.listing import Listing
from motekey.fleet import devices
from motekey.home import Home
from motekey_fw.boards import BOARDS
from tests.keygen import node
from tests.keygen.node import CHIP, STORED

TEMPLATE = ("device", "template", "--board", "cc2538", "--out")
COLLECT = ("device", "collect", "--port", "console.log", "--out", "list.csv")


@pytest.fixture
def console(cli, program):
    """Gives what node number `n` prints at its first boot, on a template of the test's site."""
    cli.ok("init")
    cli.ok(*TEMPLATE, "batch.hex", "--method", 3, "--interval", 900, "--channel", 20)

    def first_boot(n, seed=None, template="batch.hex"):
        samples, chip = node.noise(seed or n), CHIP[:-1] + bytes([n])
        return node.boot(program, node.image_in(template), samples=samples, chip=chip).console

    return first_boot


def collect(capsys, *consoles, status=0):
    Path("console.log").write_bytes(b"".join(consoles))
    assert run(["--home", "nowhere", *COLLECT]) == status
    assert not Path("nowhere").exists()
    return capsys.readouterr()


def rows():
    with Path("list.csv").open(newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if row["proof"]]


def numbers():
    return [int(row["eui64"][-2:], 16) for row in rows()]


def write(changed):
    with Path("list.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, changed[0])
        writer.writeheader()
        writer.writerows(changed)


def refusal(capsys, *options):
    assert run(["device", "import", "list.csv", *options]) == 1
    return capsys.readouterr().err.splitlines()[:-1]


@pytest.mark.parametrize("board", BOARDS)
def test_a_template_is_the_same_each_time_and_has_no_key_or_seed(cli, board):
    cli.ok("init")
    for name in ("one.hex", "two.hex"):
        assert "--generate-key" in cli.ok("device", "template", "--board", board, "--out", name)
    assert Path("one.hex").read_bytes() == Path("two.hex").read_bytes()
    image, flash = node.image_in("one.hex", board), IntelHex("one.hex")
    assert (image[:5], image[50]) == (b"MKID\2", 0)
    assert [flash.gets(bank.start, 176) for bank in BOARDS[board].banks] == [b"\xff" * 176] * 2
    assert cli.json("device", "list") == []


def test_mistakes_with_a_template(cli):
    cli.ok("init")
    cli.ok(*TEMPLATE, "a.hex")
    assert "already exists" in cli.fails(1, *TEMPLATE, "a.hex")
    assert "no method 2" in cli.fails(2, *TEMPLATE, "b.hex", "--method", 2)
    assert "--allow-weak" in cli.fails(1, *TEMPLATE, "b.hex", "--suite", "p160")
    native = "--board", "native", "--out", "b.hex"
    assert "makes no key" in cli.fails(2, "device", "template", *native)
    assert "makes no key" in cli.fails(2, "firmware", "build", "--generate-key", *native)
    assert not Path("b.hex").exists()


def test_from_template_to_enrolled_devices(cli, console, capsys):
    cli.ok("gateway", "rotate")
    cli.ok(*TEMPLATE, "later.hex")
    said = collect(capsys, console(1), console(2), console(1), console(3, template="later.hex"))
    assert (numbers(), said.err, said.out.count("listed already")) == ([1, 2, 3], "", 1)
    assert "Proofs of possession verified: 3 of 3" in cli.ok("device", "import", "list.csv")
    with Home(Path("home")).open() as store:
        one, three = (devices.named(store, f"00-12-4B-00-01-02-03-0{n}") for n in (1, 3))
    assert (one.board, one.method, one.interval_s, three.method) == ("cc2538", 3, 900, 0)
    assert '"channel":20' in one.network
    # Each is known to need the key of its own template, which need not be the oldest.
    needed = {bytes.fromhex(k["kid"]): k["needed_by"] for k in cli.json("gateway", "keys")}
    assert (needed[one.gateway_kid], needed[three.gateway_kid]) == (2, 1)
    assert bytes([0x41]) + three.gateway_kid in node.image_in("later.hex")[-100:]

    cli.ok("device", "edit", one.name, "--name", "porch")
    collect(capsys, console(4))
    again = cli.json("device", "import", "list.csv", "--require-proofs")
    assert (again["new"], again["already_enrolled"], again["proofs"]) == (1, 3, 4)


@pytest.mark.parametrize(
    "change",
    [("--gateway", "[fd00::bad]:5683"), ("--interval", 604800), ("--board", "nrf52840")],
    ids=lambda change: change[0],
)
def test_settings_that_no_template_of_the_site_had_are_not_recorded(cli, console, capsys, change):
    ours = "--method", 3, "--interval", 900, "--channel", 20, "--gateway", "[FD00:0::2]"
    cli.ok(*TEMPLATE, "ours.hex", *ours)
    shutil.copytree("home", "copy")
    cli.ok("--home", "copy", *TEMPLATE, "theirs.hex", *ours, *change)
    theirs = IntelHex()
    board = "nrf52840" if "--board" in change else "cc2538"
    theirs.puts(BOARDS["cc2538"].identity.start, node.image_in("theirs.hex", board))
    theirs.write_hex_file("theirs.hex")
    collect(capsys, console(1, template="ours.hex"), console(2, template="theirs.hex"))
    said = cli.ok("device", "import", "list.csv")
    with Home(Path("home")).open() as store:
        one, two = devices.listed(store)
    assert (one.board, one.interval_s, "[fd00::2]" in one.network) == ("cc2538", 900, True)
    assert (two.board, two.interval_s, two.network) == (None, None, None)
    assert "no template of this site had: 1, the first on line 3" in said


def test_a_node_makes_a_key_for_method_1(cli, console, capsys):
    cli.ok(*TEMPLATE, "one.hex", "--method", 1, "--tables", "small")
    collect(capsys, console(1, template="one.hex"))
    cli.ok("device", "import", "list.csv", "--require-proofs")
    assert [device["method"] for device in cli.json("device", "list")] == [1]


def test_an_import_names_each_row_that_its_proof_does_not_bear_out(cli, console, capsys):
    collect(capsys, *map(console, range(1, 11)))
    listed = rows()
    listed[0]["proof"] = listed[9]["proof"]
    listed[1]["eui64"] = "00:12:4b:00:01:02:03:77"
    listed[2]["method"] = "0"
    listed[3]["suite"] = "3"
    listed[4]["proof"] = ""
    listed[5]["proof"] = listed[5]["proof"][:-2]
    listed[6]["proof"] = "02" + listed[6]["proof"][2:]
    listed[7]["proof"] = "none of it"
    listed[8]["credential"] = listed[8]["credential"].replace(b"4B".hex(), b"4C".hex(), 1)
    write(listed)
    causes = ["signature is wrong", "for the EUI-64", "for method 3", "as a node prints it"]
    causes += ["has no proof", "has 155 bytes", "format 1", "in hex", "signature is wrong"]
    for line, (complaint, cause) in enumerate(zip(refusal(capsys), causes, strict=True), 2):
        assert complaint.startswith(f"line {line}: ") and cause in complaint
    assert cli.json("device", "list") == []


def test_every_byte_of_a_proof_matters(console, capsys):
    collect(capsys, console(1))
    [row] = rows()
    proof = int(row["proof"], 16)
    write([row | {"proof": f"{proof ^ 1 << 8 * n:0312x}"} for n in range(156)])
    complaints = refusal(capsys)
    assert sum("signature is wrong" in line for line in complaints) == 155
    assert "format 1" in complaints[-1]


def test_proofs_cannot_be_stripped_unnoticed(console, capsys):
    collect(capsys, console(1))
    write([{"eui64": row["eui64"], "credential": row["credential"]} for row in rows()])
    assert refusal(capsys, "--require-proofs") == [
        "line 2: it has no proof; collect this node again"
    ]


def test_a_row_that_ends_before_its_proof_is_refused(console, capsys):
    collect(capsys, console(1), console(2))
    Path("list.csv").write_bytes(Path("list.csv").read_bytes().rpartition(b",")[0])
    assert refusal(capsys) == ["line 3: it has no proof; collect this node again"]


def test_a_node_must_trust_a_key_that_still_serves_here(cli, console, capsys):
    collect(capsys, console(1))
    cli.ok("--home", "other", "init")
    assert "this site never had" in refusal(capsys, "--home", "other")[0]

    cli.ok("device", "import", "list.csv")
    [old] = [key["kid"] for key in cli.json("gateway", "keys") if key["needed_by"]]
    cli.ok("gateway", "rotate")
    cli.ok("gateway", "retire", old, "--force")
    collect(capsys, console(2))
    [complaint] = refusal(capsys, "--dry-run")
    assert complaint.startswith("line 3: the gateway key in its template has been retired")


def test_noise_and_cut_lines_lose_no_whole_one_and_add_no_damaged_one(console):
    draw, (one, two, three, four) = random.Random(1), map(console, (1, 2, 3, 4))
    flipped = four[:-30] + bytes([b"01"[four[-30] == ord("0")]]) + four[-29:]
    stream = draw.randbytes(5000) + b"\xfe" * 9000 + one + four[:200] + two.replace(b"\r\n", b"\0")
    stream += flipped + b"motekey: halted reason=entropy\r\n" * 3 + four[:-9] + three
    warnings = []
    collector = Collector(Listing(Path("list.csv")), lambda _: None, warnings.append)
    while stream:
        size = draw.randrange(1, 90)
        collector.feed(stream[:size])
        stream = stream[size:]
    assert numbers() == [1, 2, 3]
    causes = ("damaged", "signature is wrong", "health tests", "has 152 bytes")
    assert all(cause in warning for cause, warning in zip(causes, warnings, strict=True))


def test_a_list_keeps_its_columns_and_a_row_that_a_crash_cut_short(cli, console, capsys):
    collect(capsys, console(1), console(2))
    write([{"name": f"Küche {n}", "shelf": "a,b", **row} for n, row in enumerate(rows())])
    whole = Path("list.csv").read_bytes()
    Path("list.csv").write_bytes(whole[:-2])
    assert "listed already" in collect(capsys, console(2)).out
    assert Path("list.csv").read_bytes() == whole
    Path("list.csv").write_bytes(whole[:-40])
    collect(capsys, console(2), console(3))
    assert numbers() == [1, 2, 3]
    assert "# cut short: Küche 1" in Path("list.csv").read_text()
    assert cli.json("device", "import", "list.csv")["new"] == 3


def test_a_node_that_was_flashed_again_keeps_its_name_and_only_its_new_key(cli, console, capsys):
    collect(capsys, console(1), console(2))
    write([{"name": name, **row} for name, row in zip(("porch", "shed"), rows(), strict=True)])
    old = rows()[0]
    assert "has a new key" in collect(capsys, console(1, seed=99)).out
    shed, porch = rows()
    assert (shed["name"], porch["name"], porch["eui64"]) == ("shed", "porch", old["eui64"])
    assert porch["kid"] != old["kid"]
    assert old["proof"] in Path("list.csv").read_text()
    assert cli.json("device", "import", "list.csv")["new"] == 2


def test_an_older_recording_does_not_bring_back_a_replaced_key(console, capsys):
    first, second = console(1), console(1, seed=99)
    collect(capsys, first, second)
    listed = Path("list.csv").read_bytes()
    assert "was replaced" in collect(capsys, first).err
    assert Path("list.csv").read_bytes() == listed
    # The node itself knows better than the list, whose recordings may have come out of order.
    Collector(Listing(Path("list.csv")), print, print).feed(first)
    assert rows()[0]["credential"].encode() in first


def test_two_chips_with_the_same_noise_stop_the_batch(console, capsys):
    said = collect(capsys, console(1), console(2, seed=1), status=1)
    assert "same key as another node" in said.err
    assert refusal(capsys) == ["line 3: duplicate public key: line 2 has the same"]


def test_two_collectors_share_a_list(console):
    left, right = (Collector(Listing(Path("list.csv")), print, print) for _ in range(2))
    for collector, n, seed in (
        (left, 1, 1),
        (right, 1, 1),
        (right, 2, 2),
        (left, 1, 9),
        (right, 3, 3),
    ):
        collector.feed(console(n, seed))
    assert numbers() == [2, 1, 3]


def test_mistakes_with_collecting(cli, capsys):
    assert "no such port" in cli.fails(1, *COLLECT)
    assert not Path("list.csv").exists()
    assert "holds no node's credential" in collect(capsys, b"hello\n", status=1).err
    assert "cannot write" in cli.fails(1, *COLLECT[:-1], "absent/list.csv")
    assert "not a plain file" in cli.fails(1, *COLLECT[:-1], ".")
    Path("list.csv").write_text("name,public_key\nmeter,04")
    assert "left alone" in cli.fails(1, *COLLECT)
    assert Path("list.csv").read_text() == "name,public_key\nmeter,04"


def plug_in():
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    Path("port").symlink_to(os.ttyname(theirs))
    os.close(theirs)
    return ours


@pytest.mark.parametrize("ending", ["Ctrl-C", "count"])
def test_a_serial_port_that_is_unplugged_between_nodes(console, ending):
    command = [sys.executable, "-m", "motekey", "device", "collect", "--port", "port"]
    command += ["--out", "list.csv", *(["--count", "2"] if ending == "count" else [])]
    cable = plug_in()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Listening" in process.stdout.readline()
            os.write(cable, console(1))
            assert "03:01 is new" in process.stdout.readline()
            assert numbers() == [1]
            Path("port").unlink()
            os.close(cable)
            assert "has gone" in process.stdout.readline()
            cable = plug_in()
            assert "is back" in process.stdout.readline()
            os.write(cable, console(2))
            assert "03:02 is new" in process.stdout.readline()
            if ending == "Ctrl-C":
                process.send_signal(signal.SIGINT)
            assert "Added 2 rows" in process.stdout.readline()
            assert process.wait() == 0
        finally:
            process.kill()
            os.close(cable)
    assert numbers() == [1, 2]


def test_the_stored_samples_still_serve(cli, program, capsys):
    """They come from the site of the first release. Add samples; change none."""
    shutil.copytree(STORED.parent.parent / "project" / "stored" / "1" / "home", "home")
    Path("home/master.key").chmod(0o600)
    storage = (STORED / "key-record-1-and-banks.bin").read_bytes()
    done = node.boot(program, node.image_in(str(STORED / "template-2.hex")), storage)
    assert done.storage[:192] == storage[:192]
    assert done.console == (STORED / "console-1.log").read_bytes()
    collect(capsys, done.console)
    assert Path("list.csv").read_bytes() == (STORED / "list-1.csv").read_bytes()
    assert cli.json("device", "import", "list.csv")["proofs"] == 1
