"""The application in this process, and a fitted model in a real `nptot serve`."""

from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from app.api import create_app
from app.settings import Settings
from app.store.migrate import migrate
from tests.api.support import PLANTED, as_csv, fit, planted_rows, upload


@pytest.fixture
def open_api(tmp_path):
    """Opens a client on a new application. No worker runs, so jobs stay queued until `run_queued`."""
    with ExitStack() as stack:

        def open_api(base=None, **values):
            base = base or Settings(data_dir=tmp_path / "data")
            settings = Settings(**(dict(base) | values))
            migrate(settings)
            client = TestClient(create_app(settings), base_url="http://localhost:8000")
            return stack.enter_context(client)

        yield open_api


@pytest.fixture
def api(open_api, settings):
    """On each database in turn."""
    return open_api(settings)


@pytest.fixture(scope="session")
def fitted(live):
    """A model of planted topics, which tests may read but not change."""
    corpus = upload(live.client, as_csv(planted_rows()), name="api-planted")
    model = fit(live.client, corpus["id"], name="api-planted")
    assert corpus["n_documents"] == len(PLANTED.dates)
    return model
