"""A program written against a release must work with every later one.

Each folder of `released` holds what one release offered, and its C examples. Add folders; change
none. An example is built for the boards in its file `boards`, or else for all.
"""

import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from motekey_fw.boards import BOARDS, NATIVE
from motekey_fw.firmware import build_firmware, build_program
from tests.project import offer

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
# Libraries now read these formats; what called the helpers, `importing.run`, is as it was.
REPLACED_READERS = {
    ("7bc7808", f"motekey.importing.{name}")
    for name in ("delimited", "json_list", "text", "workbook")
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def offered(release):
    return json.loads((release / "offer.json").read_text())


def takes_old_calls(old, new):
    """Each is spelled as by `offer.parameters`."""
    if old is None or new is None:
        return True
    (old_positional, _, _), (new_positional, _, _) = (each.partition("*") for each in (old, new))
    order = [
        [word.rstrip("=") for word in each.split()] for each in (old_positional, new_positional)
    ]
    required = {word for word in new.split() if not word.endswith("=")} - {"*"}
    return (
        order[1][: len(order[0])] == order[0]
        and required <= set(old.split())
        and {word.rstrip("=") for word in old.split()} - {"*"} <= set(new.replace("=", "").split())
    )


@pytest.mark.parametrize(
    ("new", "holds"),
    [("a b= c=", True), ("a= b=", True), ("a", False), ("a b", False), ("b= a=", False)],
)
def test_the_comparison_of_parameters(new, holds):
    assert takes_old_calls("a b=", new) == holds


def test_every_function_and_class_imports_from_its_old_path_and_takes_its_old_calls(
    release, offered
):
    broken = []
    for module, names in offered["python"].items():
        if (release.name, module) in REPLACED_READERS:
            continue
        imported = import_module(module)
        for name, old in names.items():
            try:
                new = offer.parameters(reduce(getattr, name.split("."), imported))
            except AttributeError:
                broken.append(f"{module}:{name} is gone")
                continue
            if not takes_old_calls(old, new):
                broken.append(f"{module}:{name} took ({old}) and takes ({new})")
    assert broken == []


def test_an_old_path_works_first_thing_and_gives_the_present_module():
    program = (
        "import motekey_sim.meter.elf, motekey_cores.elf as present\n"
        "from motekey_sim.meter import bench, elf\n"
        "assert elf is present is motekey_sim.meter.elf and bench.__name__ == 'motekey_meter.bench'"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    with pytest.raises(ModuleNotFoundError):
        import_module("motekey_sim.meter.never_was")


def test_an_old_module_runs_as_a_program():
    command = [sys.executable, "-m", "motekey_sim.ise.synthesis", "--help"]
    assert "usage" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("kind", ["commands", "routes"])
def test_nothing_is_gone_or_newly_required(offered, kind):
    today = getattr(offer, kind)()
    for name, words in offered[kind].items():
        old, new = words.split(), today[name].split()
        assert {word.rstrip("!") for word in old} <= {word.rstrip("!") for word in new}, name
        assert {word for word in new if word.endswith("!")} <= set(old), name
        assert sum("ARGUMENT" in word for word in new) >= sum("ARGUMENT" in word for word in old)


def builds():
    for example in (folder for release in RELEASES for folder in sorted((release / "c").iterdir())):
        listed = example / "boards"
        for board in listed.read_text().split() if listed.exists() else BOARDS:
            yield pytest.param(
                example, board, id=f"{example.parents[1].name}-{example.name}-{board}"
            )


@pytest.mark.parametrize(("example", "board"), list(builds()))
def test_c_examples_build_unchanged_and_without_a_warning(example, board, tmp_path):
    if board == NATIVE.name:
        assert build_program(app=example, out=tmp_path).warnings == ""
    else:
        assert build_firmware(BOARDS[board], app=example, out=tmp_path).warnings == ""
