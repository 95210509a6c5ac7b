"""Which lines of a target's parsers its corpus reaches."""

import json
import subprocess
from pathlib import Path

from motekey_fw import tools
from tests.fuzz.programs import PythonTarget, build
from tests.fuzz.runs import scratch_environment


def line_counts(target, folder):
    """For each parser's file, how often each line ran."""
    program = build(target, folder, count_lines=True)
    with scratch_environment() as environment:
        if isinstance(target, PythonTarget):
            return _python_counts(program, folder, environment)
        return _c_counts(target, program, folder, environment)


def _python_counts(program, folder, environment):
    command = [program, "--count-lines", folder / "corpus", folder / "seeds"]
    found = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return {Path(source): dict(counts) for source, counts in json.loads(found).items()}


def _c_counts(target, program, folder, environment):
    raw, merged = folder / "counts.profraw", folder / "counts.profdata"
    environment = environment | {"LLVM_PROFILE_FILE": str(raw)}
    command = [
        program,
        "-runs=0",
        f"-artifact_prefix={folder}/",
        folder / "corpus",
        folder / "seeds",
    ]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    tools.run(["llvm-profdata-19", "merge", raw, "-o", merged], "merging line counts")
    command = ["llvm-cov-19", "export", "-format=lcov", f"-instr-profile={merged}", program]
    counts = {}
    for record in tools.run([*command, *target.parsers], "reading line counts").splitlines():
        kind, _, value = record.partition(":")
        if kind == "SF":
            lines = counts[Path(value)] = {}
        elif kind == "DA":
            line, count = map(int, value.split(","))
            lines[line] = count
    return counts
