"""Builds a fuzz target's program: C under libFuzzer, or Python under Atheris."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from motekey_fw import compiler
from motekey_fw.paths import NODE_FW, ROOT
from motekey_fw.targets import TARGETS

HARNESSES = Path(__file__).with_name("c")
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# The depth of the stack would vary with its address, and no parser recurses.
GUIDANCE = ("-fsanitize=fuzzer-no-link", "-fno-sanitize-coverage=stack-depth")
LINE_COUNTS = ("-fprofile-instr-generate", "-fcoverage-mapping")
# Their operands have fixed sizes, and they would take nearly all of the time.
UNCHECKED = ("src/field/*.c", "src/sym/aes_sbox.c", "src/sym/sha256_compress.c")

_CLANG = replace(TARGETS["host"], compiler="clang-19", flags=("-std=gnu11", "-O2", "-g1"))


@dataclass(frozen=True)
class FuzzTarget:
    name: str  # of its harness
    parsers: list[Path]  # coverage of these guides the fuzzer, and is reported
    others: list[Path]
    flags: list[str]
    seeds: Callable[[], list[bytes]]
    max_length: int
    brief_runs: int
    constants: Callable[[], dict[str, bytes]] = dict  # the harness's `extern const mk_span`s
    link_flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PythonTarget:
    name: str
    harnesses: list[str]  # in python/. An input's first byte picks one, so add new ones last.
    parsers: list[Path]
    max_length: int
    brief_runs: int

    def seeds(self):
        modules = (import_module(f"tests.fuzz.python.{name}") for name in self.harnesses)
        return [bytes([n]) + seed for n, module in enumerate(modules) for seed in module.seeds()]


def _write_launcher(target, folder):
    command = [sys.executable, "-m", "tests.fuzz.python", ",".join(target.harnesses)]
    command.append(":".join(map(str, target.parsers)))
    environment = f"PYTHONHASHSEED=0 PYTHONPATH={shlex.quote(str(ROOT))}"
    program = folder / "fuzzer"
    program.write_text(f'#!/bin/sh\n{environment} exec {shlex.join(command)} "$@"\n')
    program.chmod(0o755)
    return program


def _write_constants(target, folder):
    lines = ['#include "base/bytes.h"']
    for name, value in target.constants().items():
        lines += [
            f"_Alignas(8) static const uint8_t {name}_bytes[] = {{{str(list(value))[1:-1]}}};",
            f"const mk_span {name} = {{{name}_bytes, {len(value)}}};",
        ]
    source = folder / "constants.c"
    source.write_text("\n".join(lines) + "\n")
    return source


def build(target, folder, count_lines=False):
    """With `count_lines`, a program that only measures what a corpus covers in C."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(target, PythonTarget):
        return _write_launcher(target, folder)
    checks = () if count_lines else SANITIZERS
    guidance = LINE_COUNTS if count_lines else GUIDANCE
    others = {*target.others, NODE_FW / "src/base/bytes.c", NODE_FW / "src/wire/buffer.c"}
    others = sorted({*others, HARNESSES / "fuzz.c"} - {*target.parsers})
    unchecked = [source for source in others if any(map(source.match, UNCHECKED))]
    groups = (
        ([*target.parsers, HARNESSES / f"{target.name}.c"], [*checks, *guidance]),
        ([source for source in others if source not in unchecked], checks),
        ([*unchecked, _write_constants(target, folder)], []),
    )
    objects = [
        unit
        for sources, flags in groups
        for unit in compiler.compile_objects(_CLANG, sources, [*target.flags, *flags])
    ]
    flags = ["-no-pie", "-fsanitize=fuzzer,leak", *(checks or guidance), *target.link_flags]
    return compiler.link(_CLANG, objects, flags, folder / ("counting" if count_lines else "fuzzer"))
