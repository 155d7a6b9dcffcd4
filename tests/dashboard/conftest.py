import pytest
from playwright.sync_api import expect

from nptot_core.planted import plant
from tests.dashboard.samples import fitted, news
from tests.support.browser import chromium

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Opens pages. Any script error, breach of the policy or request to another host fails the test."""
    contexts, faults = [], []

    def open_page(address, **options):
        # A zone far from UTC, so that a date shown in the browser's own zone is caught.
        defaults = {"viewport": {"width": 1280, "height": 900}, "timezone_id": "America/Los_Angeles"}
        contexts.append(browser.new_context(reduced_motion="reduce", **defaults | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        own = (address.partition("#")[0], "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def news_model(live):
    """The id of a model of four planted themes. Tests must leave it as it is."""
    return fitted(live.client, "dashboard-news", news())


@pytest.fixture(scope="session")
def many_topics_model(live):
    documents = list(plant(n_topics=40, n_documents=1500, document_length=30).records())
    return fitted(live.client, "dashboard-300", documents, kind="tot-multimodal", n_topics=300, sweeps=5)
