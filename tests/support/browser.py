"""Headless Chromium, for tests of pages."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.processes import missing

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # With a debugger attached, V8 would otherwise parse the chart library twice more at every load.
    "--js-flags=--no-enable-lazy-source-positions",
]


@contextmanager
def chromium():
    """The Chromium on PATH. Playwright allows one driver a thread, so keep this to a module's scope."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        missing("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()
