"""`motekey firmware build`, as the author of an application meets it."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from intelhex import IntelHex

from motekey_common.errors import MotekeyError, UsageError
from motekey_fw import library, tools
from motekey_fw.boards import BOARDS, Region
from motekey_fw.extras import Extras
from motekey_fw.firmware import SENSOR_APP, build_firmware
from motekey_fw.paths import NODE_FW, ROOT
from motekey_fw.targets import TARGETS
from tests.support.sanitized import build_program

EXAMPLE = SENSOR_APP.parent / "alarm"


def command(*arguments):
    line = [sys.executable, "-m", "motekey", "firmware", "build", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def application(folder, body, top=""):
    source = f'#include "motekey/baremetal.h"\n{top}\nint main(void) {{\n{body}\n}}\n'
    (folder / "main.c").write_text(source)
    return folder


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_the_example_builds_for_every_board(board, tmp_path):
    firmware = build_firmware(board, app=EXAMPLE, out=tmp_path)
    assert b"alarm: threshold changed" in firmware.elf.read_bytes()
    assert firmware.warnings == ""


@pytest.mark.parametrize("name", ["cc2538", "msp430f2618"])
def test_a_build_links_again_only_if_its_source_or_memory_map_changed(name, tmp_path, monkeypatch):
    def image(board, number):
        app = application(tmp_path, f"motekey_app_wait({number});")
        return build_firmware(board, app=app, out=tmp_path / "out").hex.read_text()

    board = BOARDS[name]
    first = image(board, 1234)
    assert image(board, 4321) != first
    assert image(replace(board, ram=Region(board.ram.start, board.ram.size - 8)), 1234) != first
    monkeypatch.setattr(tools, "run", None)
    assert image(board, 1234) == first


def test_the_capture_example_has_wiped_its_key_by_the_time_it_uploads():
    host, agent = TARGETS["host"], Path(__file__).with_name("capture_agent.c")
    sources = [EXAMPLE.parent / "capture" / "main.c", agent, *library.sources(host, "p256")]
    program = build_program("capture", sources, library.flags(host, "p256"))
    assert tools.run([program], "capturing") == "stream-00 " + "00" * 16


def test_the_manual_s_application_builds(tmp_path):
    manual = (ROOT / "docs" / "firmware.md").read_text()
    (tmp_path / "main.c").write_text(manual.split("```c\n")[1].split("```")[0])
    firmware = build_firmware(BOARDS["cc2538"], app=tmp_path, out=tmp_path)
    assert b"humidity" in firmware.elf.read_bytes()


@pytest.mark.parametrize(
    "compiler", [["gcc", "-xc", "-std=c99"], ["g++", "-xc++"]], ids=["C", "C++"]
)
def test_an_application_compiles_with_the_released_include_folders(compiler, tmp_path):
    folders = ("include", "ports/include", "ports/baremetal/include")
    body = "motekey_app_start(0); motekey_app_wait(motekey_app_now_ms()); return 0;"
    command = [*compiler, "-Wall", "-Werror", *(f"-I{NODE_FW / folder}" for folder in folders)]
    assembly = tools.run(
        [*command, "-S", "-o-", application(tmp_path, body) / "main.c"], "compiling"
    )
    for function in ("motekey_app_start", "motekey_app_wait", "motekey_app_now_ms"):
        assert re.search(rf"\b{function}\b", assembly)  # so its name is not mangled


def test_the_command_builds_several_files_as_an_editor_saved_them(tmp_path):
    app = tmp_path / "my app #1"
    shutil.copytree(EXAMPLE, app)
    source = (app / "main.c").read_text().replace('"alarm: threshold changed"', "greeting()")
    source = source.replace("#define CHECK_MS", '#include "extra.h"\n#define CHECK_MS')
    (app / "main.c").write_text(source, encoding="utf-8-sig", newline="\r\n")
    (app / "extra.h").write_text("const char *greeting(void);")
    (app / "extra.c").write_text('const char *greeting(void) { return "from extra.c"; }')
    (app / "._main.c").write_bytes(b"\0\5\x16\7")
    result = command("--board", "cc2538", "--app", app, "--out", tmp_path / "a/b", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["hex"] == str(tmp_path / "a/b/firmware.hex")
    assert b"from extra.c" in (tmp_path / "a/b/firmware.elf").read_bytes()


def test_a_warning_shows_at_every_build_until_it_is_mended(tmp_path):
    options = ("--board", "cc2538", "--app", tmp_path, "--out", tmp_path, "--json")
    application(tmp_path, "int colour; return 0;")
    fresh, cached = command(*options), command(*options)
    assert fresh.returncode == 0 and json.loads(fresh.stdout)["board"] == "cc2538"
    assert "main.c:4:" in fresh.stderr and "-Wunused-variable" in fresh.stderr
    assert cached.stderr == fresh.stderr
    application(tmp_path, "return 0;")
    assert build_firmware(BOARDS["cc2538"], app=tmp_path, out=tmp_path).warnings == ""


def test_a_compile_error_names_the_line_and_spares_the_last_build(tmp_path):
    (tmp_path / "firmware.hex").write_text("last build")
    app = application(tmp_path, "return colour;")
    result = command("--board", "cc2538", "--app", app, "--out", tmp_path)
    assert result.returncode == 1
    assert "main.c:4:" in result.stderr
    assert "Traceback" not in result.stderr
    assert (tmp_path / "firmware.hex").read_text() == "last build"


@pytest.mark.parametrize(
    ("board", "top", "message"),
    [
        ("cc2538", "const char big[500000] = {1};", r"needs \d+ bytes more flash"),
        ("cc2538", "char big[12000];", r"needs \d+ bytes more RAM"),
        ("atmega1284p", "char big[12000];", r"needs \d+ bytes more RAM"),
        ("msp430f2618", "const char big[20000] = {1};", r"needs \d+ bytes more flash"),
        ("msp430f2618", "char big[4000];", r"needs \d+ bytes more RAM"),
        ("cc2538", "extern char big[];", "uses big, which nothing defines"),
        ("msp430f2618", "extern char big[];", "uses big, which nothing defines"),
    ],
)
def test_an_application_that_does_not_link_is_explained(board, top, message, tmp_path):
    app = application(tmp_path, "motekey_app_start(0); motekey_app_print(big);", top)
    with pytest.raises(MotekeyError, match=message):
        build_firmware(BOARDS[board], app=app, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("board", ["cc2538", "atmega1284p", "msp430f2618"])
def test_an_application_without_main_is_explained(board, tmp_path):
    (tmp_path / "helper.c").write_text("int helper;")
    with pytest.raises(MotekeyError, match="defines no main"):
        build_firmware(BOARDS[board], app=tmp_path, out=tmp_path)


def test_data_in_a_section_of_its_own_cannot_reach_the_seed(tmp_path):
    top = '__attribute__((section(".eeprom"))) char saved[600] = {1};'
    app = application(tmp_path, "return (int)saved;", top)
    with pytest.raises(MotekeyError, match=r"section \.eeprom"):
        build_firmware(BOARDS["atmega1284p"], app=app, out=tmp_path)


def test_wrong_usage_is_refused(tmp_path):
    for options, message in (
        ({"app": tmp_path}, r"holds no \.c file"),
        ({"app": EXAMPLE / "main.c"}, "is not a folder"),
        ({"method": 2}, "unknown method"),
        ({"suite": "p384"}, "unknown suite"),
    ):
        with pytest.raises(UsageError, match=message):
            build_firmware(BOARDS["cc2538"], out=tmp_path, **options)
    result = command("--board", "uno", "--out", tmp_path)
    assert result.returncode == 2
    assert "cc2538" in result.stderr


def test_an_output_folder_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MotekeyError, match="choose another --out"):
        build_firmware(BOARDS["cc2538"], out=tmp_path / "file")


def test_definitions_and_flags_reach_the_application(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "site.h").write_text('#define SITE "cellar"')
    top = '#include "site.h"\ntypedef char fits[MOTEKEY_QUEUE_BYTES == 512 && endpoint ? 1 : -1];'
    app = application(tmp_path, "motekey_app_start(0); motekey_app_print(WORD SITE);", top)
    # The library has variables called `endpoint`.
    options = ("-D", 'WORD="cold "', "-Dendpoint", "--cflags", f"-O2 '-I{tmp_path}/my headers'")
    result = command("--board", "cc2538", "--app", app, "--out", tmp_path, *options)
    assert result.returncode == 0, result.stderr
    assert b"cold cellar" in (tmp_path / "firmware.elf").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["2X=1"], [], False), "bad definition"),
        ((["MOTEKEY_METHOD=3"], [], False), "use --method"),
        (([], ["-DMOTEKEY_QUEUE_BYTES=900"], False), "with -D"),
        (([], ["'open"], False), "cannot split"),
        (([], [], True), "no room for a log"),
    ],
)
def test_wrong_extras_are_refused(arguments, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        build_firmware(BOARDS["msp430f2618"], out=tmp_path, extras=Extras.parse(*arguments))


def test_only_firmware_that_has_settings_must_leave_their_pages_free(tmp_path):
    board, top = BOARDS["msp430f2618"], "char kept[4];"
    plain = build_firmware(board, app=application(tmp_path, "return 0;"), out=tmp_path)
    assert board.settings.start in IntelHex(str(plain.hex)).addresses()
    app = application(tmp_path, "return (int)motekey_app_load(kept, sizeof kept);", top)
    addresses = IntelHex(str(build_firmware(board, app=app, out=tmp_path).hex)).addresses()
    assert min(addresses) == board.settings.end


def test_floating_point_on_a_board_without_any_is_explained(tmp_path):
    app = application(tmp_path, "volatile float x = 2; return (int)(x * x);")
    with pytest.raises(MotekeyError, match="has no floating point"):
        build_firmware(BOARDS["msp430f2618"], app=app, out=tmp_path)
