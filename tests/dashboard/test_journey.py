"""From a file to the documents behind a curve, in a browser."""

import csv
import io
import re

from playwright.sync_api import expect

from tests.dashboard.samples import (
    DOCUMENTS_A_YEAR,
    FLOOD_YEAR,
    THEMES,
    card,
    downloaded,
    drawn_chart,
    drop,
    news,
    place_on,
    topic_with,
)


def test_from_a_dropped_file_to_the_documents_behind_a_peak(live, open_page):
    lines = [f"{row['timestamp']},{row['text']},{row['source']}" for row in news()]
    lines.insert(4, "the day after never,flood river,Herald")
    page = open_page(f"{live.url}/")
    drop(page, "journey.csv", "\n".join(["published,story,source", *lines]))

    reading = card(page, "How the file was read")
    expect(reading.locator("dd").nth(0)).to_have_text("story", timeout=180_000)
    expect(reading.locator("dd").nth(1)).to_have_text("published")
    expect(card(page, "Skipped rows")).to_contain_text("the day after never")
    expect(page.locator(".figures")).to_contain_text(str(20 * DOCUMENTS_A_YEAR))

    page.get_by_role("button", name="Fit a model").click()
    expect(page.get_by_role("heading", name="Themes over time")).to_be_visible(timeout=180_000)
    drawn_chart(page)
    expect(card(page, "Events")).to_contain_text(str(FLOOD_YEAR))
    expect(card(page, "Rising and falling").locator("li").first).to_contain_text("vaccine")

    page.get_by_label("Search topics").fill("levee")
    expect(page.locator(".topic-card")).to_have_count(1)
    page.locator(".topic-card").click()
    page.get_by_label("Interval").select_option("year")
    page.mouse.click(*place_on(drawn_chart(page), (FLOOD_YEAR + 0.5 - 2000) / 20))
    expect(page.locator(".scope")).to_contain_text(f"{FLOOD_YEAR} · ")
    expect(page.locator(".document header strong")).to_have_text([re.compile(f" {FLOOD_YEAR}$")] * 8)
    first_text = page.locator(".passage").first.inner_text()
    assert set(first_text.split()) <= set(THEMES["flood"])
    page.get_by_role("button", name="Show more documents").click()
    expect(page.locator(".document")).to_have_count(16)

    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Label").fill("The great flood")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="The great flood")).to_be_visible()

    shared = open_page(page.url)
    expect(shared.get_by_label("Interval")).to_have_value("year")
    expect(shared.locator(".passage").first).to_have_text(first_text)
    drawn_chart(shared)
    rows = list(csv.DictReader(io.StringIO(downloaded(shared, "CSV").decode("utf-8-sig"))))
    assert [row["label"] for row in rows] == ["The great flood"] * 20
    assert downloaded(shared, "Image").startswith(b"\x89PNG")


def test_a_refused_reading_and_a_wrong_one_can_be_corrected(live, open_page):
    rows = [
        f"0{day}/02/2020,1999-01-1{day},{row['text']}" for day, row in zip(range(3, 9), news(), strict=False)
    ]
    page = open_page(f"{live.url}/")
    drop(page, "ambiguous.csv", "\n".join(["date,retrieved,text", *rows]))
    page.get_by_role("alert").get_by_role("button", name="Order of day and month").click(timeout=180_000)
    expect(page.get_by_label("Order of day and month")).to_be_focused()
    expect(page.get_by_role("alert")).not_to_contain_text(re.compile("date_order|dmy"))

    page.get_by_label("Order of day and month").select_option("dmy")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator(".figures")).to_contain_text("3 – 8 Feb 2020")

    page.get_by_text("Correct this").click()
    page.get_by_label("Date column").select_option("retrieved")
    page.get_by_label("Order of day and month").select_option("")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator(".figures")).to_contain_text("13 – 18 Jan 1999")
    assert len(live.client.get("/v1/corpora?name=ambiguous").json()["items"]) == 1


def test_a_fit_shows_progress_and_can_be_cancelled_and_resumed(live, news_model, open_page):
    settings = {"corpus_id": "dashboard-news", "sweeps": 100_000, "threads": 1}
    model = live.client.post("/v1/models", json=settings).json()
    try:
        page = open_page(f"{live.url}/#/models/{model['id']}")
        expect(page.locator(".working")).to_contain_text(re.compile(r"sweep \d.* topics · about .* left"))
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator(".working")).to_contain_text("sweep")
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_role("heading", name="Models")).to_be_visible()
        assert live.client.get(f"/v1/models/{model['id']}").status_code == 404
    finally:
        live.client.post(f"/v1/jobs/{model['job_id']}/cancel")


def test_zoom_split_and_compare(live, news_model, open_page):
    flood = topic_with(live.client, news_model, "flood")
    page = open_page(f"{live.url}/#/models/{news_model}/topics/{flood['topic_id']}?interval=year")
    chart = drawn_chart(page)
    page.mouse.move(*place_on(chart, 5.55 / 20))
    page.mouse.down()
    page.mouse.move(*place_on(chart, 9.55 / 20), steps=4)
    page.mouse.up()
    expect(page.get_by_label("From", exact=True)).to_have_value("2005-07")
    expect(page.get_by_label("To", exact=True)).to_have_value("2009-07")
    page.go_back()
    expect(page.get_by_label("From", exact=True)).to_have_value("")

    page.get_by_label("Split by").select_option("source")
    expect(page.locator(".legend bdi")).to_have_count(2)
    page.mouse.click(*place_on(drawn_chart(page), 7.5 / 20))
    expect(page.locator(".scope")).to_contain_text("source:")
    group = page.locator(".scope bdi").inner_text().removeprefix("source: ")
    assert set(page.locator(".document header bdi[title=source]").all_inner_texts()) == {group}
    expect(card(page, "Words")).to_contain_text("whatever the filter")
    page.get_by_label("Only").select_option("source:Herald")
    expect(page.locator(".scope")).to_have_text(re.compile("^source: Herald · "))

    page.get_by_role("link", name="Compare with…").click()
    page.get_by_role("checkbox", name=re.compile("vaccine")).check()
    expect(page.locator(".legend a")).to_have_text([flood["label"], re.compile("vaccine")])


def test_a_pasted_text_gets_its_topic_and_date(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}/text")
    page.get_by_label("Text", exact=True).fill(" ".join(THEMES["flood"] * 3))
    page.get_by_role("button", name="Find its topics").click()
    expect(page.locator(".bars li").first).to_contain_text("flood")
    expect(page.locator(".likely .big")).to_contain_text(str(FLOOD_YEAR))

    page.get_by_label("Text", exact=True).fill("zebra xylophone")
    page.get_by_role("button", name="Find its topics").click()
    expect(page.get_by_text("None of its words are known")).to_be_visible()


def test_scores_trace_and_a_comparison(live, news_model, open_page):
    perplexity = live.client.get(f"/v1/models/{news_model}/evaluation").json()["perplexity"]
    page = open_page(f"{live.url}/#/models/{news_model}/quality")
    expect(page.locator(".figures dd").first).to_have_text(f"{perplexity:,.1f}")
    expect(card(page, "Convergence").locator(".scatterlayer .trace")).to_have_count(2)

    page.get_by_role("button", name="Compare models…").click()
    for kind in ("npTOT", "TOT", "TOT-Multimodal", "LDA-Multimodal"):
        page.get_by_role("checkbox", name=kind, exact=True).uncheck()
    page.get_by_label("Numbers of topics").fill("2, 4")
    page.get_by_role("button", name="Fit them").click()
    drawn_chart(page)
    expect(page.locator("tbody .badge")).to_have_text(["Ready", "Ready"])
    expect(page.locator("tbody tr").nth(1).locator("td").nth(3).locator("strong")).to_be_visible()

    expect(page.locator(".facts")).to_contain_text("of dashboard-news")
    page.get_by_role("link", name="dashboard-news").click()
    expect(card(page, "Models of this corpus")).to_contain_text("npTOT")
    expect(card(page, "Models of this corpus")).not_to_contain_text("LDA-Unimodal")
