"""Events, filters and trends: what the page says must be what the documents bear out."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.dashboard.samples import (
    FLOOD_YEAR,
    GUEST_YEARS,
    card,
    downloaded,
    drawn_chart,
    place_on,
    topic_with,
)


def test_an_event_opens_from_its_number_and_tells_its_story(live, news_model, open_page):
    [event] = live.client.get(f"/v1/models/{news_model}/events?from=2007&to=2007&top=1").json()["items"]
    began, ended = event["time"][:4], event["timeEnd"][:4]
    in_its_years = [re.compile(f" ({began}|{FLOOD_YEAR}|{ended})$")] * 8
    page = open_page(f"{live.url}/#/models/{news_model}")
    chart = drawn_chart(page)
    number = card(page, "Events").locator("li", has_text=event["text"]).first.locator(".number").inner_text()
    box = chart.locator(".annotation-text").get_by_text(number, exact=True).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    expect(page.get_by_role("heading", name=event["text"])).to_be_visible()
    expect(drawn_chart(page).locator(".shapelayer path").first).to_be_attached()
    expect(page.locator(".document header strong")).to_have_text(in_its_years)
    card(page, "Sources").get_by_role("button", name="Herald").click()
    expect(page.locator(".document header bdi[title=source]")).to_have_text(["Herald"] * 8)

    card(page, "What it was about").get_by_role("link").first.click()
    expect(page.locator(".example")).to_contain_text("flood")
    expect(page.locator(".document header strong")).to_have_text(in_its_years)
    page.go_back()
    page.get_by_role("link", name="What else happened then?").click()
    expect(card(page, "Events")).to_contain_text(f"What happened then: {began}")
    page.get_by_label("To", exact=True).fill("2015")
    page.get_by_label("From", exact=True).fill("2012")
    page.keyboard.press("Enter")
    expect(card(page, "Events")).not_to_contain_text(event["text"])


def test_a_filtered_chart_draws_only_its_documents_and_names_the_filter(live, news_model, open_page):
    flood = topic_with(live.client, news_model, "flood")["topic_id"]
    query = f"topics={flood}&interval=year&where=editor:Guest&from=2000&to=2019"
    page = open_page(f"{live.url}/#/models/{news_model}/compare?{query}")
    chart = drawn_chart(page)
    traces = chart.evaluate("chart => chart.drawn.data")
    drawn = [[x for x, y in zip(each["x"], each["y"], strict=True) if y is not None] for each in traces]
    assert {int(x[:4]) for times in drawn for x in times if x[5:10] != "01-01"} == set(GUEST_YEARS)
    assert [x[:4] for x in drawn[-1]] == ["2010"]
    page.mouse.move(*place_on(chart, 15.5 / 20))
    expect(page.locator(".tip")).to_contain_text("No documents")
    expect(page.locator(".tip")).not_to_contain_text("%")

    page.get_by_label("Adjust for").select_option("source")
    drawn_chart(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.suggested_filename.endswith("only-editor-Guest-adjusted-for-source.csv")


def test_trends_say_when_a_period_is_empty(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}?recent_from=2030&recent_to=2031")
    trends = card(page, "Rising and falling")
    expect(trends).to_contain_text("There are no documents in 2030 – 2031")
    page.goto(f"{live.url}/#/models/{news_model}?recent_from=0214&recent_to=2019")
    expect(trends).to_contain_text("214 – 2019")
    expect(trends).not_to_contain_text("NaN")


def test_background_topics_are_listed_but_do_not_lead(live, news_model, open_page):
    vaccine = topic_with(live.client, news_model, "vaccine")

    def as_background(route):
        answer = route.fetch().json()
        for topic in answer["items"]:
            topic["background"] = topic["topic_id"] == vaccine["topic_id"]
        route.fulfill(json=answer)

    page = open_page(f"{live.url}/")
    page.route("**/topics?include_hidden=true", as_background)
    page.goto(f"{live.url}/#/models/{news_model}?shape=stacked")
    drawn_chart(page)
    expect(page.locator(".topic-card", has_text="Background")).to_contain_text(vaccine["label"])
    expect(page.locator(".legend")).to_contain_text("flood")
    expect(page.locator(".legend")).not_to_contain_text(vaccine["label"])
    expect(card(page, "Rising and falling")).not_to_contain_text(vaccine["label"])


def test_the_stacked_image_names_its_layers_and_numbered_events(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}?shape=stacked")
    drawn_chart(page)
    # The same picture as SVG, whose text can be read.
    page.evaluate(
        """() => {
            const { toImage } = Plotly;
            Plotly.toImage = async (figure, options) => {
                window.picture = await toImage(figure, { ...options, format: "svg" });
                return toImage(figure, options);
            };
        }"""
    )
    assert downloaded(page, "Image").startswith(b"\x89PNG")

    picture = ElementTree.fromstring(page.evaluate("picture"))
    legend = [node.text for node in picture.iter() if node.get("class") == "legendtext"]
    layers, events = page.locator(".legend a").all_inner_texts(), page.locator(".events .number + div a")
    assert legend[: len(layers)] == layers != []
    assert legend[len(layers)].startswith(f"1. {events.first.inner_text()} (")


def test_highlights_prefer_a_peak_that_several_sources_bear_out(live, many_topics_model, open_page):
    base = f"/v1/models/{many_topics_model}"
    topics = [topic for topic in live.client.get(f"{base}/topics").json()["items"] if not topic["background"]]
    shared, own, weekly = sorted(topics, key=lambda topic: [peak["share"] for peak in topic["peaks"]])[:3]
    template = live.client.get(f"{base}/events?top=1").json()["items"][0]
    stories = [{"recurring": False, "top_source_share": 0.3}] * 10 + [
        {"topic_ids": [own["topic_id"]], "recurring": False, "top_source_share": 0.9},
        {"topic_ids": [weekly["topic_id"]], "recurring": True, "top_source_share": 0.3},
        {"topic_ids": [shared["topic_id"]], "recurring": False, "top_source_share": 0.3},
    ]
    page = open_page(f"{live.url}/")
    page.route("**/events?*", lambda route: route.fulfill(json={"items": [template | s for s in stories]}))
    page.goto(f"{live.url}/#/models/{many_topics_model}")

    rows = drawn_chart(page).locator(".annotation-text").all_text_contents()
    assert [topic["label"] in rows for topic in (shared, own, weekly)] == [True, False, False]


def test_trends_offer_to_hold_the_sources_fixed(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}")
    trends = card(page, "Rising and falling")
    trends.get_by_role("button", name="adjust for source").click()
    expect(trends).to_contain_text("adjusted for source")
    expect(page.get_by_label("Adjust for")).to_have_value("source")


def test_back_returns_to_the_same_place_and_entries(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}", viewport={"width": 1280, "height": 500})
    drawn_chart(page)
    # Cards above may still be growing, so the place is read at the click.
    page.evaluate("addEventListener('click', () => { window.leftAt = scrollY }, { once: true })")
    page.locator(".topic-card").last.click()
    top = page.evaluate("leftAt")
    expect(card(page, "Words")).to_be_visible()
    page.go_back()
    page.wait_for_function("top => top > 0 && scrollY === top", arg=top)

    page.get_by_role("link", name="Corpus", exact=True).click()
    page.get_by_label("Detail").select_option("fine")
    page.get_by_role("link", name="Data and models").click()
    expect(page.get_by_role("heading", name="Corpora")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Detail")).to_have_value("fine")
