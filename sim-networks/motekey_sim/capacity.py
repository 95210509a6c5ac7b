"""Refuses a run that this machine cannot hold. tests/sim/crowd.py measures what it needs."""

import resource
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from motekey_fw.boards import board_named
from motekey_sim.errors import SimulatorError

_MIB = 1 << 20
# Renode, the gateway and this process together, and then what each node adds.
_BASE_MIB, _CORTEX_MIB, _SMALL_CHIP_MIB = 530, 8, 1
_BASE_THREADS, _NODE_THREADS = 30, 2
# Renode holds each of its libraries open. This process holds a socket for each node.
_RENODE_FILES, _OWN_FILES = 512, 64


def claim(boards: Sequence[str], root: Path = Path("/")) -> None:
    """Also lifts this process's limit of open files as far as it may."""
    count = len(boards)
    nodes = "1 node needs" if count == 1 else f"{count} nodes need"
    cortex = sum(board_named(board).target.startswith("cortex") for board in boards)
    memory_mib = _BASE_MIB + cortex * _CORTEX_MIB + (count - cortex) * _SMALL_CHIP_MIB
    if (free := min(_free_memory(root), default=None)) is not None and free < memory_mib * _MIB:
        raise SimulatorError(
            f"{nodes} about {memory_mib} MiB of memory, and {max(free, 0) // _MIB} MiB are free; "
            "free some, raise the container's limit, or simulate fewer nodes"
        )
    threads = _BASE_THREADS + count * _NODE_THREADS
    if (spare := min(_spare_threads(root), default=threads)) < threads:
        raise SimulatorError(
            f"{nodes} about {threads} threads, and the container or service allows {spare} more; "
            "raise its limit (--pids-limit, TasksMax), or simulate fewer nodes"
        )
    files = max(_RENODE_FILES, _OWN_FILES + count)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < files:
        raise SimulatorError(
            f"{nodes} {files} open files, and the hard limit is {most}; raise `ulimit -Hn`"
        )
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _free_memory(root: Path) -> Iterator[int]:
    """In bytes, under each limit that applies. A group's page cache counts as free."""
    with suppress(OSError, KeyError):
        yield _fields(root / "proc/meminfo")["MemAvailable:"] * 1024
    for group in _control_groups(root, "memory"):
        for limit, used in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):
            with suppress(OSError, KeyError, ValueError):  # the other version, or "max"
                yield int((group / limit).read_text()) - _fields(group / "memory.stat")[used]


def _spare_threads(root: Path) -> Iterator[int]:
    for group in _control_groups(root, "pids"):
        with suppress(OSError, ValueError):
            yield int((group / "pids.max").read_text()) - int((group / "pids.current").read_text())


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and those above it, in version 2 and version 1 of the hierarchy."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in ("", controller):
                own = Path(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / up for up in (own, *own.parents))


def _fields(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
