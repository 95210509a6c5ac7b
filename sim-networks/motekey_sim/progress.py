"""Shows a run as it happens: a line for each event and, on a terminal, a live table below."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from motekey_sim.history import History

_TABLE_ROWS = 12
_COUNTS = ("acknowledged", "dropped")

# What nodes and users wrote is shown as it is.
plain_console = partial(Console, markup=False, highlight=False, emoji=False)


class Progress(ExitStack):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._histories: Sequence[History] = ()
        self._now_s = self._duration_s = 0.0
        self._last_second: dict[tuple[str, str], int] = {}

    def stage(self, text: str) -> None:
        self._console.print(Text(text, style="bold"), soft_wrap=True)

    def watch(self, histories: Sequence[History], duration_s: float) -> None:
        self._histories, self._duration_s = histories, duration_s
        if self._console.is_terminal:
            self.enter_context(
                Live(console=self._console, get_renderable=self._status, transient=True)
            )

    def advance(self, now_s: float) -> None:
        self._now_s = now_s

    def event(self, at_s: float, node: str, text: str) -> None:
        if self._is_noise(at_s, node, text.partition("motekey: ")[2].partition(" ")[0]):
            return
        width = max((len(history.node.name) for history in self._histories), default=0)
        text = text.removeprefix("motekey: ")
        good = text.startswith(("established", "acknowledged"))
        line = Text.assemble(
            (f"{at_s:9.3f} s  ", "dim"), (f"{node:{width}}  ", "cyan"), (text, "green" * good)
        )
        self._console.print(line, soft_wrap=True)

    def _is_noise(self, at_s: float, node: str, kind: str) -> bool:
        """Other lines tell of readings taken and of credentials. A full queue may never stop."""
        if kind not in ("queue-full", "dropped"):
            return kind in ("taken", "enrol")
        repeated = self._last_second.get((node, kind)) == int(at_s)
        self._last_second[node, kind] = int(at_s)
        return repeated

    def _status(self) -> RenderableType:
        table = Table("node", "board", "state", *_COUNTS, box=None, padding=(0, 2, 0, 0))
        for history in self._histories[:_TABLE_ROWS]:
            state = (
                Text("established", "green") if history.established else Text("joining", "yellow")
            )
            node = history.node
            dropped = sum(boot.readings_dropped for boot in history.boots)
            counts = map(str, (history.readings_acknowledged, dropped))
            table.add_row(node.name, node.board, state, *counts)
        joined = sum(history.established for history in self._histories)
        summary = (
            f"{self._now_s:.1f} of {self._duration_s:g} virtual seconds; "
            f"{joined} of {len(self._histories)} nodes established"
        )
        return Group("", table, ProgressBar(self._duration_s, self._now_s, width=56), "", summary)
