"""The page with keys, by keyboard, on a phone, in other scripts, and when things go wrong."""

import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.samples import FLOOD_YEAR, THEMES, card, drawn_chart, fitted, news, place_on, topic_with

MARKUP = '<a href="#x">a</a><b>%{x}&lt;'
IMAGE = "<img src=x onerror=alert(1)>"


def test_users_text_is_never_markup(live, open_page):
    documents = [row | {"source": IMAGE, "text": f"{row['text']} {IMAGE}"} for row in news()]
    model = fitted(live.client, IMAGE, documents)
    topic_id = topic_with(live.client, model, "flood")["topic_id"]
    live.client.patch(f"/v1/models/{model}/topics/{topic_id}", json={"label": MARKUP}).raise_for_status()
    page = open_page(f"{live.url}/#/models/{model}")
    injected = page.locator("main img, main b, nptot-plot a")

    expect(drawn_chart(page).locator(".annotation-text", has_text="href")).to_have_text(MARKUP)
    expect(page.locator("h1")).to_have_text(IMAGE)
    expect(injected).to_have_count(0)

    page.locator(".topic-card", has_text=MARKUP).click()
    page.get_by_label("Split by").select_option("source")
    expect(page.locator(".legend bdi")).to_have_text(IMAGE)
    page.mouse.move(*place_on(drawn_chart(page), 0.5))
    expect(page.locator(".tip")).to_contain_text(IMAGE)
    expect(page.locator(".passage").first).to_contain_text(IMAGE)
    expect(injected).to_have_count(0)


def test_it_asks_for_a_key_and_for_a_write_key_when_needed(launcher, live, news_model, open_page):
    write_key, read_key = "write-key-0123456789abcdef", "read-key-0123456789abcdef"
    server = launcher.serve(api_keys=write_key, read_keys=read_key)
    export = live.client.get(f"/v1/models/{news_model}/export").content
    server.client.post("/v1/models/import?name=guarded", content=export).raise_for_status()
    topic_id = topic_with(server.client, "guarded", "flood")["topic_id"]
    page = open_page(f"{server.url}/#/models/guarded/topics/{topic_id}")

    def enter(key, reason):
        dialog = page.get_by_role("dialog", name="Enter a key")
        expect(dialog).to_contain_text(reason)
        dialog.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    enter("a wrong key", "needs a key")
    enter(read_key, "not accepted")
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Label").fill("Floods")
    page.keyboard.press("Enter")
    enter(write_key, "can only read")
    expect(page.get_by_role("heading", name="Floods")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0

    page.get_by_role("button", name="Forget key").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("A key is needed")


def test_the_keyboard_alone_reaches_the_documents_behind_a_point(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/{news_model}")

    def tab_to(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reached {target}")

    drawn_chart(page)
    tab_to(page.locator(".topic-card", has_text="flood"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Interval"))
    page.keyboard.type("Year")
    expect(page).to_have_url(re.compile("interval=year"))
    tab_to(drawn_chart(page))
    for key in ["Home", *["ArrowRight"] * (FLOOD_YEAR - 2000)]:
        page.keyboard.press(key)
    expect(page.locator(".tip")).to_contain_text(str(FLOOD_YEAR))
    page.keyboard.press("Enter")
    expect(page.locator(".scope")).to_contain_text(f"{FLOOD_YEAR} · ")
    expect(page.locator("nptot-plot")).to_be_focused()


def test_arabic_and_chinese_fit_a_dark_phone(live, open_page):
    themes = THEMES | {
        "flood": ["فيضان", "نهر", "مطر", "سد", "قارب", "عاصفة"],
        "school": ["学校", "教师", "学生", "考试", "图书馆", "校园", "课程", "大学", "教材", "毕业"],
    }
    model = fitted(live.client, "أخبار 新闻", news(themes))
    base = f"{live.url}/#/models/{model}"
    phone = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}
    page = open_page(base, color_scheme="dark", **phone)

    def fits():
        expect(page.locator("[aria-busy], .loading")).to_have_count(0)
        return page.evaluate("document.documentElement.scrollWidth") <= 360

    expect(drawn_chart(page)).to_contain_text("学校")
    expect(drawn_chart(page)).to_contain_text(re.compile("\u2068[^\u2069]*فيضان"))
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert fits()
    page.locator(".topic-card", has_text="فيضان").tap()
    expect(page.locator(".passage").first).to_have_css("direction", "rtl")
    expect(page.locator(".passage mark").first).to_be_visible()
    page.touchscreen.tap(*place_on(drawn_chart(page), 7.5 / 20))
    expect(page.locator(".scope")).to_contain_text(str(FLOOD_YEAR))
    assert fits()
    for link in (
        "Search",
        "Compare topics",
        "Compare groups",
        "Try a text",
        "Updates",
        "Quality",
        "Corpus",
        "Data and models",
    ):
        page.get_by_role("link", name=link, exact=True).tap()
        page.wait_for_timeout(50)
        assert fits(), link


def test_300_topics_fetch_only_the_curves_in_sight(live, many_topics_model, open_page):
    page = open_page(f"{live.url}/#/models/{many_topics_model}")
    drawn_chart(page)
    expect(page.locator(".topic-card")).to_have_count(300)
    last = page.locator(".topic-card").last
    last.scroll_into_view_if_needed()
    expect(last.locator("path.line")).to_be_attached()
    assert page.locator(".topic-card path.line").count() < 100


@pytest.mark.parametrize(
    ("options", "spell", "period"),
    [
        ({"timezone": "Asia/Tokyo"}, lambda date: f"{date} 00:30", "interval=year"),
        ({"time_format": "number"}, lambda date: int(date[:4]), "interval=1"),
    ],
    ids=["time zone", "numeric axis"],
)
def test_a_point_holds_its_own_period_on_any_axis(live, open_page, options, spell, period):
    documents = [row | {"timestamp": spell(row["timestamp"])} for row in news()]
    model = fitted(live.client, f"dashboard-{period}", documents, options)
    flood = topic_with(live.client, model, "flood")["topic_id"]
    page = open_page(f"{live.url}/#/models/{model}/topics/{flood}?{period}")
    page.mouse.click(*place_on(drawn_chart(page), 7.5 / 20))
    expect(page.locator(".scope strong")).to_have_text(re.compile(f"^{FLOOD_YEAR}"))
    expect(page.locator(".document header strong")).to_have_text([re.compile(str(FLOOD_YEAR))] * 8)


def test_undated_documents_still_show_their_topics(live, open_page):
    model = fitted(live.client, "dashboard-undated", [{"text": row["text"]} for row in news()])
    page = open_page(f"{live.url}/#/models/{model}")
    expect(page.get_by_text("so there are no curves")).to_be_visible()
    page.locator(".topic-card").first.click()
    expect(page.locator(".document").first).to_contain_text("Undated")


def test_failures_say_what_to_do_next(live, news_model, open_page):
    page = open_page(f"{live.url}/#/models/no-such-model")
    expect(page.get_by_role("alert")).to_contain_text("no-such-model")

    page.goto(f"{live.url}/#/models/{news_model}/compare?from=whenever")
    expect(card(page, "Share of words over time").get_by_role("alert")).to_contain_text("whenever")
    page.get_by_role("button", name="Reset zoom").click()
    drawn_chart(page)

    page.context.set_offline(True)
    page.get_by_role("link", name="Quality").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="Convergence")).to_be_visible()


def test_a_corpus_of_one_day_can_be_drawn(live, open_page):
    documents = [row | {"timestamp": "1500-03-01"} for row in news()[:60]]
    page = open_page(f"{live.url}/#/models/{fitted(live.client, 'dashboard-one-day', documents)}")
    drawn_chart(page)
    expect(page.locator(".facts")).to_contain_text("1 Mar 1500")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.locator(".topic-card").first.click()
    expect(page.locator(".document").first).to_contain_text("1 Mar 1500")


def test_periods_are_named_on_the_corpus_clock(live, open_page):
    periods = {
        "1840s": ("UTC", "1840-01-01T00:00:00Z", "1850-01-01T00:00:00Z"),
        "1850": ("America/New_York", "1850-01-01T04:56:02Z", "1851-01-01T04:56:02Z"),
        "Feb 2021": ("+0530", "2021-01-31T18:30:00Z", "2021-02-28T18:30:00Z"),
        "Week of 22 Mar 2021": ("Europe/Berlin", "2021-03-21T23:00:00Z", "2021-03-28T22:00:00Z"),
        "1 Jan 2020": ("UTC-3", "2020-01-01T03:00:00Z", "2020-01-02T03:00:00Z"),
        "1 Jan 2020, 09:00": ("Z", "2020-01-01T09:00:00Z", "2020-01-01T10:00:00Z"),
    }
    names = open_page(f"{live.url}/").evaluate(
        """async (periods) => {
            const { axisOf } = await import("/static/data/axis.js");
            return periods.map(([zone, start, end]) => axisOf(null, zone).period(start, end));
        }""",
        [list(period) for period in periods.values()],
    )
    assert names == list(periods)


def test_stretches_and_peaks_are_as_fine_as_what_they_name(live, open_page):
    cases = {
        "1 – 7 Oct 2014": ["stretch", "2014-10-01T00:00:00Z", "2014-10-08T00:00:00Z"],
        "Oct – Nov 2014": ["stretch", "2014-10-01T00:00:00Z", "2014-12-01T00:00:00Z"],
        "2 Oct 2014, 09:30 – 10:59": ["stretch", "2014-10-02T09:30:00Z", "2014-10-02T11:00:00Z"],
        "-1586 – 213": ["stretch", "-1586-01-01T00:00:00Z", "0214-01-01T00:00:00Z"],
        "1840s": ["peak", "1845-01-01T00:00:00Z", "decade"],
        "Oct – Dec 2014": ["peak", "2014-11-16T00:00:00Z", "quarter"],
        "week of 13 Oct 2014": ["peak", "2014-10-16T12:00:00Z", "week"],
    }
    names = open_page(f"{live.url}/").evaluate(
        """async (cases) => {
            const { axisOf } = await import("/static/data/axis.js");
            const axis = axisOf({ first: "1790-01-01", last: "2026-01-01", resolution: "second" }, "UTC");
            return cases.map(([method, ...times]) => axis[method](...times));
        }""",
        list(cases.values()),
    )
    assert names == list(cases)
