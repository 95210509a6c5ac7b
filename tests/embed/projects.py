"""Projects outside the tree, made from the snippets of docs/library.md."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from elftools.elf.elffile import ELFFile

from motekey_fw import nanopb
from motekey_fw.paths import ROOT

HERE = Path(__file__).parent


def snippets(heading, language):
    page = (ROOT / "docs/library.md").read_text()
    section = re.search(rf"(?ms)^##+ {heading}\n(.*?)(^##+ |\Z)", page)[1]
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", section)


def write_sensor(folder, board, suffix=".c"):
    """The page's own-board example, on `board`."""
    header, main = snippets("Your own board", "c")
    folder.mkdir(exist_ok=True)
    (folder / "board.h").write_text(header)
    (folder / f"main{suffix}").write_text(main)
    shutil.copy(HERE / board, folder / f"board{suffix}")


def attempt(folder, *command, **environment):
    environment = {**os.environ, nanopb.SETTING: str(nanopb.runtime()), **environment}
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return done.returncode, " ".join(done.stdout.split())


def run(folder, *command, **environment):
    status, output = attempt(folder, *command, **environment)
    assert status == 0, output[-3000:]
    return output


def symbols(program):
    """Each one's size, by its name."""
    with program.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        return {symbol.name: symbol["st_size"] for symbol in table.iter_symbols()}


def kernels_in(program):
    """A kernel's C twin is linked only where the kernel is not."""
    names = symbols(program)
    if "mk_fe_mul" not in names:
        assert "mk_int_mul_add_c" in names
        return "portable"
    if "mk_affine_negate_if_c" in names:
        return "cortex-m0plus"
    return "cortex-m3" if "mk_int_mul_add_c" in names else "cortex-m4"
