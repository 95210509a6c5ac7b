import signal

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
