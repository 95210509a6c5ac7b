"""Firmware that the simulator did not build, and commands sent to it."""

import pytest
from elftools.elf.elffile import ELFFile

from motekey_common.errors import UsageError
from motekey_fw.boards import board_named
from motekey_fw.firmware import build_firmware
from motekey_fw.paths import NODE_FW
from motekey_sim.history import Boot, History
from motekey_sim.programmer import read_elf, read_image
from motekey_sim.scenario.model import Node
from tests.fuzz.python.elf import program
from tests.sim.runs import simulate

NRF = board_named("nrf52840")


@pytest.fixture(scope="module")
def alarm(tmp_path_factory):
    return build_firmware(NRF, app=NODE_FW / "apps" / "alarm", out=tmp_path_factory.mktemp("own"))


def cells(image):
    return {start + at: byte for start, contents in image for at, byte in enumerate(contents)}


def test_an_elf_loads_what_its_hex_file_holds(alarm):
    assert cells(read_elf(alarm.elf, NRF)) == cells(read_image(alarm.hex))


def test_an_image_that_does_not_fit_the_board_is_refused(alarm, tmp_path):
    whole = alarm.elf.read_bytes()
    with alarm.elf.open("rb") as stream:
        load_address = ELFFile(stream)["e_phoff"] + 12
    moved = whole[:load_address] + (0xF4000).to_bytes(4, "little") + whole[load_address + 4 :]
    for contents, board, message in (
        (alarm.hex.read_bytes(), "nrf52840", "not a whole ELF file"),
        (whole[:5000], "nrf52840", "not a whole ELF file"),
        (program(b"code", missing=1000), "cc2538", "not a whole ELF file"),
        (whole, "atmega1284p", "not a program for the CPU of atmega1284p"),
        (whole, "cc2538", "outside the flash of cc2538"),
        (moved, "nrf52840", "overlaps the identity and seed at 0xfa000"),
    ):
        (tmp_path / "mine.elf").write_bytes(contents)
        with pytest.raises(UsageError, match=message):
            read_elf(tmp_path / "mine.elf", board_named(board))


def test_a_console_line_counts_behind_a_log_prefix_and_colours():
    history = History(Node(name="z", board="nrf52840", os="zephyr"), [Boot(0, "power-on")])
    history.add_line(1, b"[00:00:01.000,000] \x1b[0m<inf> notmotekey: established ms=1\x1b[0m\r")
    assert not history.established
    history.add_line(2, b"[00:00:02.000,000] \x1b[0m<inf> motekey: established ms=9\x1b[0m\r")
    assert history.handshake_ms == 9


@pytest.mark.renode
def test_an_own_image_obeys_a_command_and_a_late_one_fails_the_run(alarm, tmp_path):
    nodes = [{"name": name, "board": "nrf52840", "elf": str(alarm.elf)} for name in ("a", "b")]
    events = [
        {"at_s": 0, "node": "a", "do": "command", "hex": "0fa0"},
        {"at_s": 6, "node": "b", "do": "command", "text": "late"},
    ]
    run = simulate({"duration_s": 7, "nodes": nodes, "events": events}, tmp_path)
    assert (run.status, run.report["failures"]) == (1, ["b: never received 1 of its commands"])
    assert "alarm: threshold changed" in run.console("a")
    assert run.node("a")["last_reading"]["low"] == 1
