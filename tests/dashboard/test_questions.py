"""Searching for words, comparing groups and shaping the topics, the last two on PostgreSQL."""

import re

from playwright.sync_api import expect

from tests.dashboard.samples import (
    FLOOD_YEAR,
    card,
    downloaded,
    drawn_chart,
    fitted,
    news,
    place_on,
    topic_with,
)


def test_a_search_shows_mentions_topics_and_documents(live, news_model, open_page):
    mentions = sum("levee" in row["text"] for row in news())
    page = open_page(f"{live.url}/#/models/{news_model}/search?q=zebra")
    expect(page.get_by_text("No document has that")).to_be_visible()
    page.get_by_label("Words").fill("lev*")
    page.keyboard.press("Enter")
    expect(page.locator(".scope")).to_contain_text(f"{mentions} documents")
    expect(card(page, "Topics").locator("li").first).to_contain_text("flood")
    assert set(page.locator(".passage mark").all_inner_texts()) == {"levee"}

    page.get_by_label("Interval").select_option("year")
    page.mouse.click(*place_on(drawn_chart(page), 7.5 / 20))
    expect(page.locator(".tip")).to_contain_text("of documents")
    expect(page.locator(".document header strong")).to_have_text([re.compile(f" {FLOOD_YEAR}$")] * 8)
    assert b"n_mentions" in downloaded(page, "CSV")

    page.goto(f"{live.url}/#/corpora/dashboard-news/search?q=levee")
    expect(page.get_by_role("link", name="Overview")).to_have_count(0)
    expect(page.locator(".scope")).to_contain_text(f"{mentions} documents")
    drawn_chart(page)


def test_a_word_in_capitals_marks_only_itself(live, news_model, open_page):
    [event] = live.client.get(f"/v1/models/{news_model}/events?top=1").json()["items"]

    def changed(change):
        return lambda route: route.fulfill(json=change(route.fetch().json()))

    def with_text(answer):
        return answer | {"items": [answer["items"][0] | {"text": "Who told WHO of the FLOOD?"}]}

    page = open_page(f"{live.url}/")
    page.route("**/events/*", changed(lambda answer: answer | {"words": ["WHO", "flood"]}))
    page.route("**/documents?*", changed(with_text))
    page.goto(f"{live.url}/#/models/{news_model}/events/{event['event_id']}")
    expect(page.locator("mark")).to_have_text(["WHO", "FLOOD"])
    drawn_chart(page)


def test_groups_are_compared_and_topics_merged_reduced_hidden_and_restored(launcher, postgres, open_page):
    live = launcher.serve(database_url=postgres.create_database())
    documents = [
        row
        | {
            "party": "Green" if number % 3 == 0 or "school" in row["text"] else "Blue",
            "dc:type": "Letter" if number % 2 else None,
            "desk": "Night" if number == 0 else ["Home", "Foreign"][number // 2 % 2],
        }
        for number, row in enumerate(news())
    ]
    model = fitted(live.client, "dashboard-shaped", documents, sweeps=60)
    flood, school = (topic_with(live.client, model, word) for word in ("flood", "school"))
    page = open_page(f"{live.url}/#/models/{model}/groups")
    page.get_by_label("Column").select_option("desk")
    expect(page.get_by_role("region", name="Other topics").locator("thead")).to_contain_text(
        re.compile("Foreign.*Home")
    )
    page.get_by_label("Column").select_option("party")
    page.get_by_label("Group", exact=True).select_option("Green")
    first = page.get_by_role("region", name="Clear differences").locator("tbody tr").first
    expect(first).to_contain_text(re.compile(r"school.*\+\d\d"))

    page.get_by_label("Independent units").select_option("editor")
    expect(page.get_by_role("alert")).to_contain_text("Too few clusters")
    page.get_by_label("Independent units").select_option("documents")
    page.get_by_label("Adjust for").select_option("source")
    expect(first).to_contain_text("school")

    def confirm(label):
        page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()

    cards, total = page.locator(".topic-card"), live.client.get(f"/v1/models/{model}").json()["n_topics"]
    point = "at=2007-01-01T00:00:00Z&until=2008-01-01T00:00:00Z&group_by=dc:type&group=(blank)"
    page.goto(f"{live.url}/#/models/{model}/topics/{flood['topic_id']}?{point}")
    expect(page.locator(".scope bdi")).to_have_text("dc:type: (blank)")
    expect(page.locator(".document header bdi[title=source]")).to_have_text(["Herald"] * 8)
    page.get_by_role("button", name="Merge with…").click()
    page.get_by_role("checkbox", name=school["label"]).check()
    page.get_by_label("Label", exact=True).fill("Both")
    confirm("Merge")
    expect(card(page, "Merged from").locator("li")).to_have_count(2)
    page.goto(f"{live.url}/#/models/{model}/topics/{school['topic_id']}")
    page.get_by_role("link", name="Both").click()
    page.get_by_role("button", name="Hide").click()
    expect(cards).to_have_count(total - 2)
    drawn_chart(page)
    page.get_by_role("button", name="Show again").click()
    cards.filter(has_text="Both").click()
    page.get_by_role("button", name="Undo the merge").click()
    expect(cards).to_have_count(total)

    page.get_by_role("button", name="Reduce…").click()
    page.get_by_label("Number of topics").fill("2")
    confirm("Reduce")
    expect(cards).to_have_count(2)
    page.get_by_role("button", name="Undo all merges").click()
    confirm("Undo them")
    expect(cards).to_have_count(total)
