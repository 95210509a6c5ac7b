import gc
import signal
from pathlib import Path

from hypothesis import HealthCheck, settings

# Seeded, and never timed: a slow machine must not fail a property.
settings.register_profile(
    "motekey",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "long", settings.get_profile("motekey"), derandomize=False, max_examples=2000
)
settings.load_profile("motekey")


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that tests send it to."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    """Simulations go first and the quick files last, so that no long file ends the run alone."""
    simulating = {item.path for item in items if item.get_closest_marker("renode")}
    listed = Path(__file__).with_name("quick.txt").read_text().split()
    quick = {config.rootpath / name for name in listed}
    items.sort(key=lambda item: (item.path not in simulating, item.path in quick))


def pytest_collection_finish():
    """The modules and tests stay to the end, so the garbage collector need not visit them."""
    gc.freeze()
