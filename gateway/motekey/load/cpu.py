"""The CPU time that Linux has counted for a process, in user mode and in the kernel."""

import os
from contextlib import suppress
from pathlib import Path

# Counted from the field after the name in /proc/PID/stat.
_PARENT, _ENDED_CHILDREN_TICKS = 1, slice(13, 15)


def _stat(pid: int | str) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()


def parent_of(pid: int | str) -> int:
    return int(_stat(pid)[_PARENT])


def of_process(pid: int | str) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def of_family(pid: int) -> float:
    """With its children, including those that have ended."""
    while True:
        ended, living_s = _stat(pid)[_ENDED_CHILDREN_TICKS], of_process(pid)
        for other in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                living_s += of_process(other.name) if parent_of(other.name) == pid else 0
        if ended == _stat(pid)[_ENDED_CHILDREN_TICKS]:  # or a child has counted twice, or never
            return living_s + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
