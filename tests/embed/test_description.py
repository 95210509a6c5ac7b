"""Make, CMake and both RTOS modules build what Python builds, and refuse the rest by name."""

import re
import subprocess
from pathlib import Path

import pytest

from motekey_fw import description, library, nanopb
from motekey_fw.generate import lists
from motekey_fw.paths import NODE_FW
from motekey_fw.targets import TARGETS

# Each stands in for the part of a build system that surrounds the file under test.
CMAKE_SCRIPT = """
cmake_minimum_required(VERSION 3.16)
foreach(command IN ITEMS target_sources target_include_directories target_compile_definitions)
  cmake_language(EVAL CODE "function(${command})\n message(STATUS \\"\\${ARGN}\\")\n endfunction()")
endforeach()
function(set_property)
endfunction()
include(${NODE_FW}/embed/library.cmake)
motekey_add_library(node)
"""
CONTIKI = ["-f", NODE_FW / "ports/contiki-ng/Makefile.contiki-ng", "MAKE_NET=MAKE_NET_IPV6"]
CONTIKI_PLATFORMS = {
    "host": ["TARGET=native"],
    "cortex-m3": ["TARGET=cc2538dk", "CONTIKI_CPU=cpu/cc2538"],
}


def run(command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    done.stderr = " ".join(done.stderr.split())
    return done


def settings(options):
    return [f"MOTEKEY_{name}={value}" for name, value in options.items()]


def show(*arguments):
    rule = "--eval=show: ; @echo $(MOTEKEY_SOURCES) $(MOTEKEY_LIBRARY_CFLAGS)"
    return run(["make", "-s", f"MOTEKEY_NANOPB={nanopb.runtime()}", *arguments, rule, "show"])


def by_make(_, **options):
    return show("-f", NODE_FW / "motekey.mk", *settings(options))


def by_contiki(_, CPU, **options):
    return show(*CONTIKI, *CONTIKI_PLATFORMS[CPU], *settings(options))


def by_cmake(folder, **options):
    (folder / "show.cmake").write_text(CMAKE_SCRIPT)
    defines = [f"-D{setting}" for setting in (f"NODE_FW={NODE_FW}", *settings(options))]
    return run(["cmake", *defines, "-P", folder / "show.cmake"])


SYSTEMS = [by_make, by_contiki, by_cmake]


def test_the_description_is_current():
    assert lists.outdated() == {}, "run make generate ONLY=lists"


def test_a_new_source_makes_the_description_stale(tmp_path, monkeypatch):
    for folder in ("src/node", "arch", "generated", "hw/driver"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "src/node/newcomer.c").touch()
    monkeypatch.setattr(lists, "NODE_FW", tmp_path)
    assert "motekey.files.src/node += newcomer.c\n" in lists.outdated()[description.FILE]


@pytest.mark.parametrize(
    ("system", "cpu", "suite", "ise"),
    [
        *(
            (system, *build)
            for system in SYSTEMS
            for build in [
                ("host", "p160", None),
                ("cortex-m3", "p256", None),
                ("cortex-m3", "p256", "alu+sha"),
                ("cortex-m3", "b283", "alu"),
                ("cortex-m3", "b163", "flexible"),
            ]
        ),
        *(
            (system, cpu, "p256", None)
            for system in (by_make, by_cmake)
            for cpu in ("avr", "msp430", "cortex-m4")
        ),
    ],
)
def test_each_system_takes_pythons_sources_and_folders(tmp_path, system, cpu, suite, ise):
    mode, _, sha = (ise or "none").partition("+")
    done = system(tmp_path, CPU=cpu, SUITE=suite, ISE=mode, SHA=int(bool(sha)))
    assert done.returncode == 0, done.stderr
    paths = map(Path, re.findall(rf"{re.escape(str(NODE_FW))}[^\s;]*", done.stdout))
    paths = [path for path in paths if not path.is_relative_to(NODE_FW / "ports")]
    sources = set(library.sources(TARGETS[cpu], suite, ise=ise)) - set(nanopb.sources())
    flags = library.flags(TARGETS[cpu], suite, ise=ise)
    assert set(paths) == sources | {Path(flag[2:]) for flag in flags if flag.startswith("-I")}
    assert set(re.findall(r"MK_\w+", done.stdout)) == set(re.findall(r"MK_\w+", " ".join(flags)))
    if ise:
        overlays = [index for index, path in enumerate(paths) if path.name == "overlay"]
        assert max(overlays) < paths.index(NODE_FW / "src")


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"SUITE": "b167"}, r"MOTEKEY_SUITE=b167 .* from: p256,? b283,? b191,? b163,? p160\b"),
        ({"SUITE": "oef134"}, "MOTEKEY_SUITE=oef134 "),
        ({"SUITE": "p256 b283"}, "MOTEKEY_SUITE=p256 b283 "),
        ({"METHOD": "2"}, "MOTEKEY_METHOD=2 .* both,? 0,? 1,? 3"),
        ({"TABLE": "large", "SUITE": "b283"}, "MOTEKEY_SUITE=b283 does not go with .*TABLE=large"),
        ({"TABLE": "8k"}, "MOTEKEY_TABLE=8k "),
        ({"ISE": "fast"}, "MOTEKEY_ISE=fast "),
        ({"ISE": "serial"}, "MOTEKEY_SUITE=p256 does not go with MOTEKEY_ISE=serial.* b283"),
        ({"SHA": "1"}, "MOTEKEY_ISE=none does not go with MOTEKEY_SHA=1.* alu"),
        ({"ISE": "alu", "SUITE": "b163"}, "MOTEKEY_CPU=host does not go with MOTEKEY_ISE=alu"),
        ({"NO_DATA_CACHE": "1"}, "MOTEKEY_NO_DATA_CACHE=1"),
        ({"QUEUE_BYTES": "64"}, "MOTEKEY_QUEUE_BYTES=64 is not a number from 102 to 32767"),
        ({"QUEUE_BYTES": "1k"}, "MOTEKEY_QUEUE_BYTES=1k "),
        ({"QUEUE_BYTES": "32768"}, "MOTEKEY_QUEUE_BYTES=32768 "),
    ],
)
def test_a_wrong_option_is_refused_by_name(tmp_path, system, options, message):
    done = system(tmp_path, CPU="host", **options)
    assert done.returncode != 0
    assert re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("MOTEKEY_NANOPB=/", "Set MOTEKEY_NANOPB"),
        ("MOTEKEY_SAMPLE=yes", "MOTEKEY_SAMPLE=yes is neither 0 nor 1"),
        ("MOTEKEY_CPU=cortex-m4", "TARGET decides the CPU"),
        ("MAKE_NET=MAKE_NET_NULLNET", "needs MAKE_NET=MAKE_NET_IPV6"),
        ("TARGET=sky", "supports TARGET=native, atmega1284p, msp430f2618"),
        ("MOTEKEY_SLEEP=1", "MOTEKEY_SLEEP=1 does not go with native"),
    ],
)
def test_contiki_ng_stops_with_the_remedy(setting, message):
    done = show(*CONTIKI, "TARGET=native", setting)
    assert done.returncode != 0
    assert message in done.stderr


@pytest.mark.parametrize(
    ("symbol", "option", "exactly"),
    [
        ("CURVE", "SUITE", True),
        ("METHOD_NAME", "METHOD", True),
        ("TABLE_NAME", "TABLE", True),
        ("ISE_NAME", "ISE", False),
        ("KERNELS", "CPU", False),
    ],
)
def test_kconfig_offers_the_descriptions_choices(symbol, option, exactly):
    kconfig = (NODE_FW / "ports/zephyr/Kconfig").read_text()
    entry = re.search(rf"(?s)config MOTEKEY_{symbol}\n.*?\n\n", kconfig)[0]
    offered = set(re.findall(r'"(.*?)"', entry))
    choices = set(description.values(f"{option}.choices"))
    assert offered == choices if exactly else set() < offered < choices


@pytest.mark.parametrize("suite", description.values("SUITE.choices"))
@pytest.mark.parametrize("table", ["1k", "2k", "4k"])
def test_every_table_on_offer_is_generated(suite, table):
    teeth, tables = (it.split("=")[1] for it in description.values(f"TABLE.{table}.defines"))
    assert f"comb_{teeth}x{tables}.c" in description.values(f"files.generated/{suite}")
