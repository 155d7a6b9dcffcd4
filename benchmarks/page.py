"""How long the dashboard takes in a browser, on a model of 300 topics.

    python -m benchmarks.page

It needs Chromium, and starts its own server on loopback with the tests' helpers. Run it on an idle machine.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.measuring import FIRST_YEAR, YEARS, Client, Row, markdown, write_corpus
from nptot_core.planted import plant
from tests.support.browser import chromium
from tests.support.service import Launcher

N_TOPICS = 300
_REPEATS = 3
_CHART = "nptot-plot .scatterlayer .trace"
# The page keeps the time, so that the delay of driving the browser is left out.
_STOPWATCH = """
addEventListener("click", (event) => (window.clickedAt = event.timeStamp), { capture: true });
window.shownAt = (selector) => new Promise((resolve) => {
    const afterFrame = () => setTimeout(() => resolve(performance.now()));
    const look = () => (document.querySelector(selector) ? afterFrame() : requestAnimationFrame(look));
    requestAnimationFrame(look);
});
"""


def run(documents: int = 20_000) -> list[Row]:
    """Medians, from the address being entered or the click to the first frame that shows the answer."""
    with tempfile.TemporaryDirectory() as name, closing(Launcher(Path(name))) as launcher:
        planted = plant(
            n_topics=100,
            n_documents=documents,
            document_length=30,
            n_words=20_000,
            n_sources=8,
            first_year=FIRST_YEAR,
            years=YEARS,
            resolution="second",
        )
        server = launcher.serve()
        client = Client(server.port)
        corpus = client.upload(write_corpus(planted, Path(name) / "corpus.jsonl"))
        model = client.fit(corpus, kind="tot-multimodal", n_topics=N_TOPICS, sweeps=30)
        with chromium() as browser:
            return list(measure(browser, client, model["id"], f"{N_TOPICS} topics, {documents:,} documents"))


def measure(browser: Any, client: Client, model_id: str, setup: str) -> Iterator[Row]:
    address = f"http://127.0.0.1:{client.port}/#/models/{model_id}"

    def median(what: str, target: float, milliseconds: Callable[[int], float]) -> Row:
        return Row(what, setup, statistics.median(map(milliseconds, range(_REPEATS))), "ms", target)

    def new_page() -> Any:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.add_init_script(_STOPWATCH)
        time.sleep(0.5)  # its process is still starting
        return page

    def cold_load(_: int) -> float:
        with closing(new_page()) as page:
            page.goto(address, wait_until="commit")
            return page.evaluate("selector => shownAt(selector)", _CHART)

    first = cold_load(0)
    yield Row("overview to its chart, empty browser cache, the model's first visit", setup, first, "ms", 1500)
    yield median("overview to its chart, empty browser cache", 1500, cold_load)

    page = new_page()

    def visit(view: str, shown: str) -> None:
        page.goto(f"{address}{view}")
        page.wait_for_selector(shown)
        page.wait_for_selector("[aria-busy], .loading", state="detached")

    def click(target: Any, shown: str) -> float:
        page.evaluate("selector => { window.answer = shownAt(selector) }", shown)
        target.click()
        return page.evaluate("async () => (await answer) - clickedAt")

    def open_event(number: int) -> float:
        visit("", ".topic-card")
        return click(
            page.locator(".events a").nth(number), f"main:has(.heading.topic):has(.document) {_CHART}"
        )

    def open_topic(number: int) -> float:
        visit("", ".topic-card")
        return click(
            page.locator(".topic-card").nth(number), f"main:has(.heading.topic):has(.document) {_CHART}"
        )

    topics = client.call(f"/v1/models/{model_id}/topics")["items"]

    def search(number: int) -> float:
        visit("/search", ".search")
        page.get_by_label("Words").fill(topics[number]["words"][0]["word"])
        return click(page.get_by_role("button", name="Search"), f"main:has(.document) {_CHART}")

    def contrast(number: int) -> float:
        visit(f"/text?visit={number}", "textarea")
        tab = page.get_by_role("link", name="Compare groups")
        # Other dates each time, so that the service's cache of answers cannot flatter it.
        tab.evaluate("(tab, query) => (tab.href += query)", f"?from={FIRST_YEAR + number}")
        return click(tab, ".difference")

    def hide(number: int) -> float:
        visit(f"/topics/{topics[number]['topic_id']}", ".heading.topic")
        return click(page.get_by_role("button", name="Hide"), f"main:has(.topic-card) {_CHART}")

    def merge(number: int) -> float:
        visit(f"/topics/{topics[-1 - number]['topic_id']}", ".heading.topic")
        page.get_by_role("button", name="Merge with…").click()
        page.locator("dialog input[type=checkbox]").first.check()
        return click(page.locator("dialog .primary"), f"main:has(.bars.wide) {_CHART}")

    yield median("an event's chart and documents", 500, open_event)
    yield median("a topic's chart and documents", 500, open_topic)
    yield median("a search's chart and documents", 500, search)
    yield median("two groups compared", 500, contrast)
    yield median("hiding a topic, to the overview's chart", 1000, hide)
    yield median("merging two topics, to the new one's chart", 1000, merge)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=20_000, help="the size of the generated corpus")
    print(markdown(run(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
