"""Fixtures that every folder of tests shares: both databases, Redis and live processes."""

import os
from contextlib import closing

import pytest

from app.settings import Settings
from app.store.database import Database
from app.store.migrate import migrate
from tests.support.servers import Postgres, Redis
from tests.support.service import Launcher

pytest.register_assert_rewrite("tests.support.samples")


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own NPTOT_DATABASE_URL must never reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NPTOT_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    server = Redis(tmp_path)
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """Settings for an empty, migrated database of each kind, with no broker."""
    url = request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None
    settings = Settings(data_dir=tmp_path / "data", database_url=url)
    migrate(settings)
    return settings


@pytest.fixture
def db(settings):
    with closing(Database(settings)) as database:
        yield database


@pytest.fixture
def launcher(tmp_path):
    """Starts `nptot serve`, `api` and `worker` processes of this test's own."""
    with closing(Launcher(tmp_path)) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """One `nptot serve` for the whole run, with `.url` and `.client`. It is shared: use distinct names."""
    with closing(Launcher(tmp_path_factory.mktemp("live"))) as launcher:
        yield launcher.serve()


@pytest.fixture(scope="session", autouse=True)
def _words_alone_by_default():
    """Only tests of meaning pay for encoding: they set it to true, or ask for `auto_encodes`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nptot_core.vectors.encoding.FEWEST_TEXTS", 10**9)
        yield
