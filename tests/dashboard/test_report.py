"""The file that `nptot fit --report` writes, opened with no network."""

from playwright.sync_api import expect

from app.dashboard.report import write_report
from nptot_core import Corpus, fit
from tests.dashboard.samples import FLOOD_YEAR, card, downloaded, drawn_chart, news

CLOSING_TAG = "</script></title><b>x"


def report(tmp_path, times, **settings):
    corpus = Corpus.from_tokens([row["text"].split() for row in news()], times)
    model = fit(corpus, **settings)
    model.rename(model.topics(q="flood")[0]["topic_id"], CLOSING_TAG)
    write_report(model, tmp_path / "report.html", title=CLOSING_TAG)
    return (tmp_path / "report.html").as_uri()


def test_the_report_shows_the_model_without_a_server(tmp_path, open_page):
    page = open_page(report(tmp_path, [row["timestamp"] for row in news()]), offline=True)
    expect(drawn_chart(page)).to_contain_text(CLOSING_TAG)
    expect(page.locator("h1")).to_have_text(CLOSING_TAG)
    expect(page.locator("b")).to_have_count(0)
    expect(card(page, "Events")).to_contain_text(str(FLOOD_YEAR))

    card(page, "Events").locator("li", has_text=str(FLOOD_YEAR)).get_by_role("link").first.click()
    expect(card(page, "What it was about")).to_contain_text(CLOSING_TAG)
    drawn_chart(page)
    page.go_back()
    page.get_by_label("From", exact=True).fill("2010")
    page.keyboard.press("Enter")
    expect(card(page, "Events")).not_to_contain_text(str(FLOOD_YEAR))
    expect(page.locator(".example")).to_have_count(0)

    page.get_by_label("Search topics").fill("levee")
    expect(page.locator(".topic-card")).to_have_count(1)
    page.locator(".topic-card").click()
    expect(card(page, "Words")).to_contain_text("levee")
    drawn_chart(page)
    assert downloaded(page, "Image").startswith(b"\x89PNG")

    page.get_by_role("link", name="Quality").click()
    expect(card(page, "Convergence").locator(".scatterlayer .trace")).to_have_count(2)


def test_a_report_of_undated_texts_shows_their_topics_seeds_and_stability(tmp_path, open_page):
    settings = {"seeds": {"Trains": ["railway", "zebra"]}, "chains": 2}
    page = open_page(report(tmp_path, [None] * len(news()), **settings), offline=True)
    expect(page.locator(".topic-card", has_text="flood").first).to_be_visible()
    expect(page.get_by_role("note").filter(has_text="zebra")).to_be_visible()
    page.locator(".topic-card", has_text="Seeded").click()
    expect(card(page, "Seed words").locator("li")).to_have_text(["railway", "zebra"])
    expect(page.locator(".topic .facts")).to_contain_text("stability")
    page.get_by_role("link", name="Quality").click()
    expect(card(page, "Stability")).to_contain_text("Across 2 chains")
