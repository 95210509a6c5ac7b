import pytest

from tests.gateway.conftest import cli, new_home, no_master_key_from_outside, site  # noqa: F401


@pytest.fixture(autouse=True)
def no_passphrase_from_outside(monkeypatch):
    monkeypatch.delenv("MOTEKEY_PASSPHRASE", raising=False)
