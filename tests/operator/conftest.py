import time

import pytest

from motekey.fleet import tokens
from tests.gateway.conftest import (  # noqa: F401
    any_site,
    cli,
    new_home,
    no_master_key_from_outside,
    postgres,
    postgres_site,
    site,
)
from tests.gateway.site import Site
from tests.operator.browser import Page, chromium
from tests.operator.servers import Gateway, Mosquitto


@pytest.fixture
def broker():
    with Mosquitto() as server:
        yield server


@pytest.fixture(autouse=True)
def no_secrets_from_outside(monkeypatch):
    monkeypatch.delenv("MOTEKEY_ADMIN_TOKEN", raising=False)
    monkeypatch.delenv("MOTEKEY_MQTT_PASSWORD", raising=False)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def running(request, tmp_path_factory):
    """A site and its gateway, which the tests of one file share."""
    shared = request.param == "postgresql"
    database = request.getfixturevalue("postgres").new_database() if shared else None
    with (
        Site(tmp_path_factory.mktemp("admin") / "home", database) as made,
        Gateway(made.home, "--admin", "127.0.0.1:0") as gateway,
    ):
        made.now = time.time()
        yield made, gateway


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def page(running, driver):
    """Signed in as the admin `browser`. It must end without an error in the console."""
    made, gateway = running
    made.now = time.time()
    shown = Page(driver, gateway.url)
    shown.sign_in(tokens.add(made.store, "browser", "admin"))
    shown.errors()
    yield shown
    errors = shown.errors()
    driver.get("about:blank")
    tokens.revoke(made.store, "browser")
    assert errors == []
