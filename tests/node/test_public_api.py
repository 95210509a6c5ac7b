"""include/motekey stands alone, in C and C++, and a caller cannot get a node's size wrong."""

import re
import subprocess
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from motekey_fw import compiler, ise, library
from motekey_fw.paths import NODE_FW, ROOT
from motekey_fw.suites import SUITES
from motekey_fw.targets import TARGETS
from tests.support.sanitized import SANITIZED

INCLUDE = NODE_FW / "include"
HEADERS = sorted((INCLUDE / "motekey").glob("*.h"))
CALLER = Path(__file__).parent / "c" / "caller.c"
HOST = TARGETS["host"]
NODE_TARGETS = [target for target in TARGETS.values() if not target.only_curves]
NODE_SUITES = [name for name, number in SUITES.items() if number is not None]
STRICT = ["-Wall", "-Wextra", "-Wundef", "-pedantic", "-Werror"]
C, CPP = ["-xc", "-std=c99"], ["-xc++", "-std=c++11"]
# The headers give one size for all CPUs of a pointer width, in whole words.
SPARE_BYTES_MAX = 32


def run(*command, source=None):
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def cpu_flags(target):
    return [flag for flag in target.flags if flag.startswith(("-m", "--target", "-ffreestanding"))]


@pytest.mark.parametrize("language", [C, CPP], ids=["c", "c++"])
@pytest.mark.parametrize("target", NODE_TARGETS, ids=lambda target: target.name)
def test_each_header_compiles_alone(target, language, tmp_path):
    for header in HEADERS:
        (tmp_path / f"{header.stem}.c").write_text(f"#include <motekey/{header.name}>\n")
    flags = [*cpu_flags(target), *language, *STRICT, f"-I{INCLUDE}", "-fsyntax-only"]
    run(target.compiler, *flags, *tmp_path.iterdir())


def test_headers_include_only_each_other_and_freestanding_standard_ones():
    named = {n for path in HEADERS for n in re.findall(r'#include [<"](.*)[>"]', path.read_text())}
    others = {name for name in named if not (INCLUDE / "motekey" / Path(name).name).exists()}
    assert others == {"stdbool.h", "stddef.h", "stdint.h"}


def test_the_version_is_the_project_s():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    source = (
        "#include <motekey/node.h>\n"
        "MOTEKEY_VERSION_MAJOR MOTEKEY_VERSION_MINOR MOTEKEY_VERSION_PATCH MOTEKEY_VERSION_STRING"
    )
    words = run("gcc", f"-I{INCLUDE}", "-E", "-P", "-", source=source).split()[-4:]
    assert words == [*version.split("."), f'"{version}"']


@cache
def host_library(curve, *defines):
    flags = [*library.flags(HOST, curve), *defines]
    return compiler.compile_objects(SANITIZED, library.sources(HOST, curve), flags)


def halt_reason(objects, flags, folder):
    """Nothing but the options can stop the caller's node before its blank identity does."""
    sanitizers = [flag for flag in SANITIZED.flags if "sanitize" in flag]
    run("gcc", *flags, *STRICT, *sanitizers, f"-I{INCLUDE}", "-c", CALLER, "-o", folder / "main.o")
    run("g++", *sanitizers, *SANITIZED.link_flags, folder / "main.o", *objects, "-o", folder / "a")
    return run(folder / "a").strip().removeprefix("motekey: halted reason=")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (C, "identity"),
        (CPP, "identity"),
        (["-DMOTEKEY_SUITE=p256", "-DMOTEKEY_QUEUE_BYTES=(2*0x100)"], "identity"),
        (["-DMOTEKEY_QUEUE_BYTES=102"], "options"),
        (["-DMOTEKEY_QUEUE_BYTES=1024"], "options"),
        (["-DMOTEKEY_SUITE=p160", "-DMOTEKEY_QUEUE_BYTES=102"], "options"),
        (["-DMOTEKEY_SUITE=p160"], "options"),
        (["-DMOTEKEY_SUITE=b283"], "options"),
        (["-DMOTEKEY_METHOD=0"], "options"),
    ],
    ids=str,
)
def test_a_caller_s_options_are_checked(flags, reason, tmp_path):
    assert halt_reason(host_library("p256"), flags, tmp_path) == reason


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "options"),
        (["-DMOTEKEY_QUEUE_BYTES=4001"], "identity"),
        (["-DMOTEKEY_QUEUE_BYTES=4001", "-DMOTEKEY_METHOD=3"], "identity"),
        (["-DMOTEKEY_QUEUE_BYTES=4001", "-DMOTEKEY_METHOD=0"], "options"),
    ],
    ids=str,
)
def test_a_library_s_options_are_checked(flags, reason, tmp_path):
    objects = host_library("p256", "-DMOTEKEY_QUEUE_BYTES=4001", "-DMOTEKEY_METHOD=3")
    assert halt_reason(objects, flags, tmp_path) == reason


def test_enums_of_another_size_are_refused(tmp_path):
    source = tmp_path / "main.c"
    source.write_text(
        "#include <motekey/node.h>\nstatic motekey_node node;\nstatic motekey_config config;\n"
        "int main(void) { return motekey_init(&node, &config, 0) != MOTEKEY_ERR_OPTIONS; }\n"
    )
    main = compiler.compile_objects(SANITIZED, [source], [f"-I{INCLUDE}", "-fshort-enums"])
    run(compiler.link(SANITIZED, [*main, *host_library("p256")], [], tmp_path / "a"))


@pytest.mark.parametrize("option", ["MOTEKEY_SUITE=b167", "MOTEKEY_METHOD=2"])
def test_an_unknown_option_is_named(option):
    with pytest.raises(AssertionError, match=f"{option.split('=')[0]} must be"):
        run("gcc", f"-I{INCLUDE}", f"-D{option}", "-fsyntax-only", CALLER)


@pytest.mark.parametrize("language", [C, CPP], ids=["c", "c++"])
def test_an_avr_caller_without_gnu_c_links_and_keeps_its_identity_in_flash(language, tmp_path):
    avr = TARGETS["avr"]
    objects = compiler.compile_objects(
        avr, library.sources(avr, "p256"), library.flags(avr, "p256")
    )
    main = tmp_path / "main.o"
    run("avr-gcc", *cpu_flags(avr), *language, *STRICT, f"-I{INCLUDE}", "-c", CALLER, "-o", main)
    with compiler.link(avr, [main, *objects], [], tmp_path / "a").open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        [identity] = [symbol for symbol in symbols if "blank_identity" in symbol.name]
        assert elf.get_section(identity["st_shndx"]).name == ".text"


def sizes(target, flags):
    source = (
        '#include "node/state.h"\n'
        "char public_size[sizeof(motekey_node)] = {1}, private_size[sizeof(mk_node)] = {1};\n"
    )
    assembly = run(target.compiler, *target.flags, *flags, "-xc", "-S", "-o-", "-", source=source)
    found = dict(re.findall(r"\.size\s+(\w+)_size, (\d+)", assembly))
    return int(found["public"]), int(found["private"])


@pytest.mark.parametrize("suite", NODE_SUITES)
@pytest.mark.parametrize("target", NODE_TARGETS, ids=lambda target: target.name)
def test_the_storage_holds_a_node_with_little_to_spare(target, suite):
    modes = [it for it in ise.MODES if suite in ise.curves_of(it) and target.name in ise.BUSES]
    builds = [library.flags(target, suite, ise=unit) for unit in modes]
    builds += [[*library.flags(target, suite), f"-DMOTEKEY_QUEUE_BYTES={n}"] for n in (512, 105)]
    for flags in builds:
        public, private = sizes(target, flags)
        assert private <= public <= private + SPARE_BYTES_MAX
    unstated, _ = sizes(target, [*library.flags(target, suite), "-UMOTEKEY_SUITE"])
    assert unstated >= sizes(target, library.flags(target, suite))[0]


def test_the_headers_know_every_suite_by_its_number():
    text = (INCLUDE / "motekey" / "options.h").read_text()
    known = re.findall(r"#define MOTEKEY_SUITE_NUMBER_(\w+) \(?(-?\d+)", text)
    assert {name: int(number) for name, number in known} == {n: SUITES[n] for n in NODE_SUITES}


@pytest.mark.parametrize("cpu", ["thumbv6m-none-eabi", "riscv32", "riscv64", "i386", "aarch64"])
def test_the_storage_holds_a_node_on_a_cpu_without_kernels(cpu):
    target = replace(HOST, compiler="clang-19", flags=(f"--target={cpu}", "-ffreestanding"))
    for suite in NODE_SUITES:
        public, private = sizes(target, library.flags(HOST, suite))
        assert private <= public


def test_the_reference_gives_every_public_function_as_it_is_declared():
    code = re.sub(r"(?s)/\*.*?\*/", "", "".join(header.read_text() for header in HEADERS))
    declarations = re.findall(
        r"(?m)^(?:static inline )?((?!typedef)\w[\w *]*\bmotekey_\w+\([^)]*\))", code
    )
    page = (ROOT / "docs" / "library.md").read_text()
    documented = re.findall(r"(?m)^\| `([^`]*\))` \|", page.split("## Function reference")[1])
    assert "uint32_t motekey_version(void)" in documented
    assert sorted(documented) == sorted(" ".join(text.split()) for text in declarations)
