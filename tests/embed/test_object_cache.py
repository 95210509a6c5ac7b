"""The cache of compiled objects follows a source's headers, whatever their folder is called."""

import subprocess

import pytest

from motekey_fw import compiler
from motekey_fw.targets import TARGETS

HOST = TARGETS["host"]


@pytest.mark.parametrize("name", ["app", "my app #1 $HOME"])
def test_only_a_changed_header_has_its_source_compiled_again(tmp_path, monkeypatch, name):
    monkeypatch.setenv("MOTEKEY_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / name).mkdir()
    (source := folder / "main.c").write_text('#include "status.h"\nint main(void) { return S; }\n')

    def build(status):
        (folder / "status.h").write_text(f"#define S {status}\n")
        [unit] = compiler.compile_objects(HOST, [source], [])
        program = compiler.link(HOST, [unit], [], tmp_path / "program")
        assert subprocess.run([program], check=False).returncode == status
        return unit.stat().st_ino

    assert build(3) == build(3) != build(4)
