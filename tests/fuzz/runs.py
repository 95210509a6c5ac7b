"""Runs a target's program, and measures the CPU time for which it fuzzes."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.fuzz.programs import build

_POLL_S = 0.1
_IN_MEMORY = "/dev/shm"  # harnesses write files, and would mostly wait for a disk


class Outcome(NamedTuple):
    passed: bool
    executions: int
    log: str


@contextmanager
def scratch_environment():
    parent = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        yield os.environ | {"TMPDIR": scratch}


def _cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")  # user and system


def _meter(process, log, goes_on):
    """Starting up, and replaying the corpus, do not count."""
    began = None
    while process.poll() is None:
        if began is None:
            began = _cpu_s(process) if b"\tINITED" in log.read_bytes() else None
        elif not goes_on(_cpu_s(process) - began):
            process.send_signal(signal.SIGUSR1)  # libFuzzer finishes its input, and exits
            return
        time.sleep(_POLL_S)


def run(target, folder, *options, goes_on=None):
    """Grows `folder`/corpus from the seeds. A failing input and the log stay in `folder`.

    `goes_on` is told the CPU-seconds so far, and ends the run by giving False.
    """
    program, corpus, log = build(target, folder), folder / "corpus", folder / "log"
    for part in (corpus, folder / "seeds"):
        part.mkdir(exist_ok=True)
    seeds = {folder / "seeds" / str(number): seed for number, seed in enumerate(target.seeds())}
    for file, seed in seeds.items():
        file.write_bytes(seed)
    command = [program, f"-max_len={target.max_length}", f"-artifact_prefix={folder}/"]
    command += [f"-seed_inputs={','.join(map(str, seeds))}"]  # in order, unlike a folder's files
    command += ["-timeout=60", "-reload=0", "-print_final_stats=1", *options, corpus]
    with log.open("w") as output, scratch_environment() as environment:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        try:
            if goes_on:
                _meter(process, log, goes_on)
            status = process.wait()
        finally:
            process.kill()
            process.wait()
    text = log.read_text(errors="replace")
    executions = re.search(r"number_of_executed_units: (\d+)", text)
    return Outcome(status == 0, int(executions[1]) if executions else 0, text)
