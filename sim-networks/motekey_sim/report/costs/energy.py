"""Estimates energy: the time measured in each state, times that state's current."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from motekey_fw.boards import board_named
from motekey_sim.history import History
from motekey_sim.report.costs.currents import CURRENTS, SUPPLY_V
from motekey_sim.report.costs.radio import Airtime

_PAUSE_S = 0.5
_POOR_LINK_SHARE = 0.05  # of its time that a node listens; about 0.1% on a good link


@dataclass(frozen=True)
class EnergyEstimate:
    """None stands for what the run gave no chance to measure."""

    handshake_mj: float | None
    reading_mj: float | None  # one interval in a session, with its sleep; needs three readings
    total_mj: float
    by_state_mj: dict[str, float]
    average_ua: float | None
    battery_days: float | None


class Activity(NamedTuple):
    """What a node did over some time."""

    powered_us: int
    cycles: int
    receiver_us: int
    transmitter_us: int

    @property
    def radio_ms(self) -> float:
        # A receiver that is always on would pause for each transmission.
        return min(self.receiver_us + self.transmitter_us, self.powered_us) / 1000


class Account:
    def __init__(self, history: History, airtime: Airtime) -> None:
        self._history, self._airtime = history, airtime
        self.whole_run = self._between(-1, math.inf)
        self.handshake = self._first_handshake()

    def estimate(self, battery_mah: float, interval_s: float = 0) -> EnergyEstimate:
        by_state = self._millijoules(self.whole_run)
        spans = list(self._steady_spans())
        readings = sum(count for _, count in spans)
        steady = Activity(*(sum(span[part] for span, _ in spans) for part in range(4)))
        average_ma = self._average_ma(steady, interval_s)
        return EnergyEstimate(
            handshake_mj=_rounded(self._total_mj(self.handshake)) if self.handshake else None,
            reading_mj=_rounded(self._total_mj(steady) / readings) if readings else None,
            total_mj=_rounded(sum(by_state.values())),
            by_state_mj={state: _rounded(mj) for state, mj in by_state.items()},
            average_ua=_rounded(average_ma * 1000) if average_ma else None,
            battery_days=_rounded(battery_mah / average_ma / 24) if average_ma else None,
        )

    def _average_ma(self, steady: Activity, interval_s: float) -> float | None:
        """From the first join on. A node that never joins goes on as it did all through the run."""
        joins = self._history.sessions_at_s
        if not joins:
            return self._mean_ma(self.whole_run)
        joined = self._between(joins[0], math.inf)
        if not steady.powered_us and joined.powered_us < interval_s * 1e6:
            return None  # it may have been all sleep, and would promise centuries
        # A run that ends just before a reading would seem cheaper than its whole intervals are.
        samples = [joined, steady]
        # On a link that stays poor, a long struggle to join is no one-off.
        if joined.receiver_us > _POOR_LINK_SHARE * joined.powered_us:
            samples.append(self.whole_run)
        return max(map(self._mean_ma, samples))

    def _mean_ma(self, activity: Activity) -> float:
        seconds = activity.powered_us / 1e6
        return self._total_mj(activity) / SUPPLY_V / seconds if seconds else 0

    def _total_mj(self, activity: Activity) -> float:
        return sum(self._millijoules(activity).values())

    def _between(self, start_s: float, end_s: float) -> Activity:
        start, end = self._history.usage_at(start_s), self._history.usage_at(end_s)
        return Activity(
            end.powered_us - start.powered_us,
            end.cycles - start.cycles,
            end.receiver_us - start.receiver_us,
            self._airtime.until_us(end_s) - self._airtime.until_us(start_s),
        )

    def _first_handshake(self) -> Activity | None:
        """From when the boot has stored its seed, as the ephemeral key is made straight after."""
        history = self._history
        if not history.sessions_at_s:
            return None
        end_s = history.sessions_at_s[0]
        moments = [*(boot.at_s for boot in history.boots), *history.writes_at_s]
        start_s = max(at_s for at_s in moments if at_s <= end_s)
        stalled = history.usage_at(end_s).stalled_cycles - history.usage_at(start_s).stalled_cycles
        activity = self._between(start_s, end_s)
        return activity._replace(cycles=activity.cycles - stalled)

    def _steady_spans(self) -> Iterator[tuple[Activity, int]]:
        """From one acknowledgement to the next within a session, and the readings in each.

        A session starts with what queued up before it, out of step with the interval. The first
        acknowledgement that follows a pause is in step.
        """
        history = self._history
        times, in_step = history.acknowledged_at_s, False
        for (start_s, end_s), count in zip(
            pairwise(times), history.acknowledged_counts[1:], strict=True
        ):
            if bisect_right(history.sessions_at_s, start_s) < bisect_right(
                history.sessions_at_s, end_s
            ):
                in_step = False
            elif in_step:
                yield self._between(start_s, end_s), count
            else:
                in_step = end_s - start_s >= _PAUSE_S

    def _millijoules(self, activity: Activity) -> dict[str, float]:
        board = self._history.node.board
        currents = CURRENTS[board]
        millicoulombs = {
            "cpu": currents.cpu.ma * activity.cycles / board_named(board).clock_hz,
            "receive": currents.receive.ma * activity.receiver_us / 1e6,
            "transmit": currents.transmit.ma * activity.transmitter_us / 1e6,
            "sleep": currents.sleep.ma * activity.powered_us / 1e6,
        }
        return {state: SUPPLY_V * charge for state, charge in millicoulombs.items()}


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
