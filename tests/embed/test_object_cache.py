"""The cache of compiled objects spares the compiler, and never gives a stale object."""

import subprocess

import pytest

from motekey_fw import compiler, tools
from motekey_fw.targets import TARGETS

HOST = TARGETS["host"]


@pytest.fixture(params=["app", "my app #1 $HOME"])
def source(request, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTEKEY_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / request.param).mkdir()
    (folder / "main.c").write_text('#include "status.h"\nint main(void) { return STATUS; }\n')
    return folder / "main.c"


@pytest.fixture
def build(source, monkeypatch):
    """Gives the program's exit status, whether the source was compiled, and the warnings."""
    commands, run = [], tools.run_for_warnings
    monkeypatch.setattr(tools, "run_for_warnings", lambda *it: commands.append(it[0]) or run(*it))

    def outcome(header, *flags):
        commands.clear()
        source.with_name("status.h").write_text(f"{header}\n")
        objects = compiler.compile_objects(HOST, [source], flags)
        program = compiler.link(HOST, objects, [], source.with_name("program"))
        status = subprocess.run([program], check=False).returncode
        return status, any("-E" not in one for one in commands), compiler.warnings_of(objects)

    return outcome


def test_only_a_changed_header_has_its_source_compiled_again(build):
    assert build("#define STATUS 3") == (3, True, "")
    assert build("#define STATUS 3") == (3, False, "")
    assert build("#define STATUS 4") == (4, True, "")


def test_only_a_flag_that_matters_has_it_compiled_again(build):
    assert build("", "-DSTATUS=3") == (3, True, "")
    assert build("", "-DSTATUS=3", "-DOTHER", "-Ielsewhere") == (3, False, "")
    assert build("", "-DSTATUS=4") == (4, True, "")
    signed = "-DSTATUS=((char)200 < 0)"
    assert build("", signed, "-fsigned-char") == (1, True, "")
    assert build("", signed, "-funsigned-char") == (0, True, "")


def test_a_warning_belongs_to_the_flags_that_cause_it(build):
    header = "#ifdef LOUD\n#warning loud\n#endif\n#define STATUS 0"
    for _ in range(2):
        assert build(header)[2] == ""
        assert "loud" in build(header, "-DLOUD")[2]
