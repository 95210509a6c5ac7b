from tests.gateway.conftest import cli, log, new_home, no_master_key_from_outside, site  # noqa: F401
