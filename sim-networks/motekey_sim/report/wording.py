"""What the terminal and the page say alike about a run's readings."""

from collections.abc import Sequence
from typing import NamedTuple

from motekey_sim.report.summary import NodeReport


class Totals(NamedTuple):
    stored: str
    others: str  # empty if every reading that was taken is stored


def totals(nodes: Sequence[NodeReport]) -> Totals:
    def total(fate: str) -> int:
        return sum(getattr(node, f"readings_{fate}") or 0 for node in nodes)

    counted = all(node.readings_taken is not None for node in nodes)
    bound = "" if all(node.readings_dropped_exact for node in nodes) else "up to "
    phrases = {
        "waiting": "{:,} still waiting",
        "dropped": bound + "{:,} dropped for want of room",
        "wiped": "{:,} wiped by a reboot",
        "rejected": "{:,} rejected by the gateway",
    }
    others = [phrase.format(total(fate)) for fate, phrase in phrases.items() if total(fate)]
    if not counted:
        return Totals(f"{total('stored'):,}", ", ".join([*others, "an unknown number taken"]))
    return Totals(f"{total('stored'):,} of {total('taken'):,}", ", ".join(others))


def dropped(node: NodeReport) -> str:
    return f"{'' if node.readings_dropped_exact else 'up to '}{node.readings_dropped:,}"


def rare_fates(nodes: Sequence[NodeReport]) -> list[str]:
    """Those that get a column only in a run that has them."""
    fates = ("wiped", "rejected")
    return [fate for fate in fates if any(getattr(node, f"readings_{fate}") for node in nodes)]
