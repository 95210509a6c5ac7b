import logging
import math
import time
from types import SimpleNamespace

import pytest

from motekey.cli import progress
from motekey.fleet import commands
from motekey.home import Home
from tests.gateway.shell import Cli
from tests.gateway.site import Site
from tests.support.postgres import postgres  # noqa: F401


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Tests copy it, which is much quicker than running the migrations."""
    home = Home(tmp_path_factory.mktemp("new") / "home")
    home.create()
    return home.path


@pytest.fixture
def site(tmp_path, request, new_home):
    shared = getattr(request, "param", None) == "postgresql"
    database = request.getfixturevalue("postgres").new_database() if shared else None
    with Site(tmp_path / "home", database, copy_of=None if shared else new_home) as made:
        yield made


@pytest.fixture
def postgres_site(tmp_path, postgres):  # noqa: F811
    with Site(tmp_path / "home", postgres.new_database()) as made:
        yield made


@pytest.fixture(params=["site", "postgres_site"], ids=["sqlite", "postgresql"])
def any_site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("MOTEKEY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "QUIET_S", math.inf)  # or a busy machine would change the output
    return Cli(capsys)


@pytest.fixture(autouse=True)
def no_master_key_from_outside(monkeypatch):
    monkeypatch.delenv("MOTEKEY_MASTER_KEY", raising=False)
    monkeypatch.delenv("MOTEKEY_MASTER_KEY_FILE", raising=False)


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "motekey.gateway")
    return caplog


@pytest.fixture
def clock(monkeypatch):
    """The time as command ids see it. Sleeping moves it on."""
    fake = SimpleNamespace(now=time.time())
    fake.time = lambda: fake.now
    fake.sleep = lambda seconds: setattr(fake, "now", fake.now + seconds)
    monkeypatch.setattr(commands, "time", fake)
    return fake
