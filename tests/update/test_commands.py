"""Building, signing and pushing as an operator does, and both ways against imgtool."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from intelhex import IntelHex

from motekey.cli.main import run
from motekey_fw import updatable, update_image
from motekey_fw.boards import BOARDS
from tests.gateway.shell import add_node
from tests.update import chip as chips
from tests.update.chip import Chip, State, image

BOARD = BOARDS["cc2538"]
STORED = Path(__file__).with_name("stored")
OURS = ["--header-size", "0x400", "--pad-header", "--slot-size", BOARD.slots.size]
OURS += ["--version", "2.0.0", "--vid", "motekey", "--cid", "cc2538"]


def imgtool(*arguments):
    command = [Path(sys.executable).with_name("imgtool"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the key pair `key`, and the stock sensor's build in `fw`."""
    folder = tmp_path_factory.mktemp("built")
    assert run(["crypto", "keygen", "--out", str(folder / "key")]) == 0
    options = ["--updatable", str(folder / "key.pub"), "--version", "1.0.0"]
    assert run(["firmware", "build", "--board", "cc2538", *options, "--out", f"{folder}/fw"]) == 0
    return folder


@pytest.fixture(scope="module")
def program():
    with chips.start(BOARD) as started:
        yield started


@pytest.fixture
def flashed(built, program):
    chip, flash = Chip(program, BOARD), IntelHex(str(built / "fw" / "firmware.hex"))
    for start, end in flash.segments():
        if BOARD.slots.policy <= start < BOARD.slots.download:
            chip.load(start, flash.gets(start, end - start))
    assert chip.boot().state == State.NONE
    return chip


def sign(built, version="1.1.0", key=None, out="new.bin"):
    key = key or built / "key"
    return ["firmware", "sign", built / "fw", "--key", key, "--version", version, "--out", out]


def test_imgtool_and_the_loader_accept_our_image(built, cli, flashed):
    cli.ok(*sign(built, "1.2.3"))
    verdict = imgtool("verify", "--key", built / "key.pub", "new.bin")
    assert verdict.returncode == 0 and "Image version: 1.2.3+0" in verdict.stdout
    cli.ok("crypto", "keygen", "--out", "other")
    assert imgtool("verify", "--key", "other.pub", "new.bin").returncode == 1
    flashed.update_to(update_image.parse(Path("new.bin").read_bytes()))


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ([], State.ON_TRIAL),
        (["--pad", "--pad-sig", "--public-key-format", "full", "-s", "auto"], State.ON_TRIAL),
        (["--rom-fixed", BOARD.slots.active, "--custom-tlv", "0xa0", "ours"], State.ON_TRIAL),
        (["--cid", "nrf52840"], State.OTHER_BOARD),
        (["--version", "0.9.0"], State.OLDER),
        (["--header-size", "0x200"], State.MALFORMED),
        (["--load-addr", "0x20000000"], State.MALFORMED),
        (["--dependencies", "(1, 1.0.0)"], State.MALFORMED),
    ],
)
def test_the_loader_judges_imgtools_images(built, flashed, tmp_path, options, state):
    files = built / "fw" / "application.bin", tmp_path / "theirs.bin"
    made = imgtool("sign", "--key", built / "key", *OURS, *options, *files)
    assert made.returncode == 0, made.stderr
    content = files[1].read_bytes()
    assert flashed.offer(content, update_image.parse(content).digest)
    assert flashed.boot().state == state


def test_the_loader_keeps_clear_of_the_identity_and_leaves_the_chip_bootable(built):
    flash = IntelHex(str(built / "fw" / "firmware.hex"))
    *segments, cca = flash.segments()
    assert cca == (BOARD.boot.start, BOARD.boot.end) and segments[-1][1] <= BOARD.slots.download
    assert int.from_bytes(flash.gets(cca[0] + 8, 4), "little") == BOARD.slots.loader.start
    for board in (one for one in BOARDS.values() if one.slots):
        assert board.slots.backup + board.slots.size <= board.identity.start
        assert board.slots.journal + 2 * board.page_bytes == board.slots.active


def test_flash_as_the_first_loader_left_it_is_still_understood(program):
    """A loader in the field is never replaced. Add files to `stored`; change none."""
    chip, flash = Chip(program, BOARD), IntelHex(str(STORED / "on-trial-1.hex"))
    for start, end in flash.segments():
        chip.load(start, flash.gets(start, end - start))
    assert chip.boot() == chip.boot() == (image("1.1.0").digest, State.ON_TRIAL)
    assert chip.boot() == (chips.FACTORY.digest, State.ROLLED_BACK)


def test_a_stored_image_is_installed(program):
    stored = update_image.parse((STORED / "image-1.bin").read_bytes())
    assert (str(stored.version), len(stored.code)) == ("1.1.0", 300)
    chip = Chip(program, BOARD).install()
    assert chip.boot().state == State.NONE
    chip.update_to(stored)


def test_a_stored_build_folder_is_signed(tmp_path):
    """Signing reads only the policy and the active slot, which this flash holds as a build does."""
    shutil.copy(STORED / "on-trial-1.hex", tmp_path / "firmware.hex")
    build, signer = updatable.read_build(tmp_path), updatable.signer_of(chips.KEY)
    signed = updatable.sign(build, update_image.Version.parse("1.1.0"), signer)
    assert signed == (STORED / "image-1.bin").read_bytes()


def test_a_key_may_have_a_passphrase(built, cli, monkeypatch):
    command = ["openssl", "pkcs8", "-topk8", "-in", built / "key", "-passout", "pass:sesame"]
    Path("locked").write_bytes(subprocess.check_output(command))
    monkeypatch.setenv("MOTEKEY_PASSPHRASE", "sesame")
    assert "version 1.1.0 for cc2538" in cli.ok(*sign(built, key="locked"))


def test_mistakes_in_building_and_signing(built, cli):
    def build(board, *options):
        return ["firmware", "build", "--board", board, "--out", "out", *options]

    cli.ok("crypto", "keygen", "--out", "other")
    cli.ok("crypto", "keygen", "--out", "binary", "--curve", "b283")
    public = built / "key.pub"
    assert "takes no updates" in cli.fails(2, *build("atmega1284p", "--updatable", public))
    assert "takes no updates" in cli.fails(2, *build("native", "--updatable", public))
    assert "stay offline" in cli.fails(2, *build("cc2538", "--updatable", "other"))
    assert "not a P-256" in cli.fails(1, *build("cc2538", "--updatable", "binary.pub"))
    assert "add --updatable" in cli.fails(2, *build("cc2538", "--version", "1.0.0"))
    assert "not the key" in cli.fails(1, *sign(built, key="other"))
    assert "signed on p256" in cli.fails(1, *sign(built, key="binary"))
    assert "give the private one" in cli.fails(1, *sign(built, key=public))
    for version in ("1.2", "1.256.0", "1.0.65536", "v1.0.0", "1.0.0-rc1"):
        assert "write X.Y.Z" in cli.fails(2, *sign(built, version))
    assert "already exists" in cli.fails(1, *sign(built, out="other"))
    Path("fw").mkdir()
    assert "there is no" in cli.fails(2, *sign(Path(), key="other"))
    Path("fw/firmware.hex").write_text(":00000001FF\n")
    assert "no boot loader" in cli.fails(1, *sign(Path(), key="other"))
    assert not Path("out").exists() and not Path("new.bin").exists()


def test_push_status_and_cancel(cli):
    cli.ok("init")
    for name in ("a", "b", "gone"):
        cli.ok(*add_node(name, "--tag", "fridges", out=f"{name}.hex"))
    cli.ok("device", "add", "avr", "--board", "atmega1284p", "--out", "avr.hex", "--tag", "fridges")
    cli.ok("device", "revoke", "gone")
    Path("new.bin").write_bytes(image("1.1.0").content + b"\xff" * 100)
    assert cli.json("update", "status") == []
    assert cli.json("update", "push", "new.bin", "--tag", "fridges") == {
        "version": "1.1.0",
        "devices": ["a", "b"],
        "unreported": ["a", "b"],
        "skipped": {
            "avr": "it is atmega1284p, and the update is for cc2538",
            "gone": "it is revoked",
        },
    }
    assert "waiting  0%" in cli.ok("update", "status")
    assert cli.ok("update", "cancel", "--device", "a") == "Cancelled the update of a.\n"
    a, b = cli.json("update", "status")
    assert (a["state"], b["state"], b["update"]) == ("cancelled", "waiting", "1.1.0")
    assert (b["stored_bytes"], b["total_bytes"]) == (0, len(image("1.1.0").content))
    cli.ok("device", "revoke", "b")
    assert "No update is waiting" in cli.ok("update", "cancel")
    assert [device["firmware"] for device in cli.json("device", "list")] == [None] * 4
    actions = [entry["action"] for entry in cli.json("audit") if "update" in entry["action"]]
    assert actions == ["push-update", "push-update", "cancel-update"]
    cli.ok("device", "remove", "a")


def test_what_is_no_update_is_not_pushed(cli):
    cli.ok("init")
    cli.ok(*add_node("a"))
    good = image("1.1.0").content
    for content, complaint in (
        (b"", "not an update"),
        (Path("node.hex").read_bytes(), "not an update"),
        (good[:20], "cut short"),
        (good[:-1], "cut short"),
        (good[:1100] + b"?" + good[1101:], "its own hash"),
        (chips.FACTORY.content, "not signed"),
        (good + bytes(1 << 20), "over the limit"),
        (image("1.1.0", board="nrf52840").content, "the update is for nrf52840"),
    ):
        Path("bad.bin").write_bytes(content)
        assert complaint in cli.fails(1, "update", "push", "bad.bin", "--device", "a")
    assert "either --device" in cli.fails(2, "update", "push", "bad.bin")
    assert "no device" in cli.fails(1, "update", "push", "bad.bin", "--device", "nobody")
    assert cli.json("update", "status") == []
