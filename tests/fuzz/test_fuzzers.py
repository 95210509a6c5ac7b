"""Each fuzz target briefly, with a fixed seed. `make fuzz` is the long campaign."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from motekey_meter import vector_file
from tests.fuzz import campaign, coverage, runs
from tests.fuzz.programs import FuzzTarget, PythonTarget
from tests.fuzz.targets import FUZZ_TARGETS

# A harness whose inputs all stop at a MAC or a checksum would find nothing too.
# The files in Python also hold writers, and a line for each mistake that they explain.
LEAST_COVERED = {FuzzTarget: 0.8, PythonTarget: 0.7}


@pytest.mark.parametrize("name", FUZZ_TARGETS)
def test_a_brief_run_reaches_the_parsers_and_finds_nothing(name, tmp_path):
    target = FUZZ_TARGETS[name]()
    # Mutations that copy compared values would copy addresses, which differ from run to run.
    repeatable = ("-seed=1", "-use_cmp=0")
    outcome = runs.run(target, tmp_path, *repeatable, f"-runs={target.brief_runs}")
    assert outcome.passed, outcome.log[-6000:]
    assert outcome.executions >= target.brief_runs

    files = coverage.line_counts(target, tmp_path)
    reached = [count > 0 for counts in files.values() for count in counts.values()]
    assert files.keys() == set(target.parsers)
    assert sum(reached) >= LEAST_COVERED[type(target)] * len(reached)
    assert all(any(counts.values()) for counts in files.values())


def test_a_campaign_adds_up_its_cpu_time_until_a_finding(tmp_path):
    target = PythonTarget("vectors", ["vectors"], [Path(vector_file.__file__)], 100, 0)
    campaign.Effort(599.9, 10**9).save(tmp_path)
    cpu_s, executions, *_ = campaign.conduct(target, tmp_path, 600)
    assert cpu_s >= 600
    assert executions > 10**9
    assert campaign.conduct(target, tmp_path, 600)[:2] == (cpu_s, executions)

    assert campaign.conduct(replace(target, harnesses=["faulty"]), tmp_path, 700) is None
    assert campaign.Effort.load(tmp_path) == campaign.Effort()
    [finding] = tmp_path.glob("crash-*")
    repeated = subprocess.run([tmp_path / "fuzzer", finding], capture_output=True, check=False)
    assert b"a planted fault" in repeated.stderr
