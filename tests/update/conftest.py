import pytest

from tests.gateway.conftest import cli, new_home, no_master_key_from_outside, postgres, site  # noqa: F401
from tests.update import chip as chips


@pytest.fixture(scope="module")
def program():
    with chips.start() as started:
        yield started


@pytest.fixture
def chip(program):
    return chips.Chip(program).install()
