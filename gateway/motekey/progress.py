"""How long work tells its caller how far it has come."""

from collections.abc import Callable

# Takes the stage, such as "checking rows", how much of it is done, and how much there is in all.
Progress = Callable[[str, int, int], None]


def unreported(_stage: str, _done: int, _total: int) -> None:
    pass
