"""Seeds, chains and meaning: from the fit form to where their results show."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.dashboard.samples import card, drawn_chart, fitted, news, topic_with
from tests.support.encoders import N_SUBJECTS, WORDS, headlines


def test_a_seeded_fit_of_several_chains_is_made_and_made_again(live, open_page):
    body = {"name": "steered", "documents": news()}
    live.client.post("/v1/corpora?wait=180", json=body).raise_for_status()
    page = open_page(f"{live.url}/#/corpora/steered")
    for typed, cause in (("Weather flood", "needs one colon"), ("Weather: *lood", "can only end a word")):
        page.get_by_label("Seed words").fill(typed)
        page.get_by_role("button", name="Fit a model").click()
        expect(page.get_by_role("alert")).to_contain_text(re.compile(f"“Seed words”: .*{cause}"))
        expect(page.locator("[aria-invalid]")).to_have_value(typed)

    page.get_by_label("Seed words").fill("Weather: flood; Health：vacc*\n\nWeather\tlevee\tzebra\n")
    page.get_by_label("Chains").fill("2")
    page.get_by_role("button", name="Fit a model").click()
    expect(page.get_by_role("note")).to_contain_text("zebra", timeout=180_000)
    expect(page.locator(".topic-card", has_text="Seeded")).to_have_count(2)

    page.locator(".topic-card", has_text="Weather").click()
    stability = topic_with(live.client, "steered", "levee")["stability"]
    expect(page.locator(".topic .facts")).to_contain_text(f"stability {stability:.2f}")
    expect(card(page, "Seed words").locator("li")).to_have_text(["flood", "levee", "zebra"])
    expect(page.get_by_role("note").get_by_role("link", name="Change the seed words")).to_be_visible()
    page.get_by_role("link", name="Quality").click()
    expect(card(page, "Stability")).to_contain_text("Across 2 chains")

    page.get_by_role("link", name="Fit again").click()
    expect(page.get_by_label("Seed words")).to_have_value("Weather: flood, levee, zebra\nHealth: vacc*")
    page.get_by_label("Seed words").fill("Weather: flood, levee")
    page.get_by_label("Chains").fill("")
    page.get_by_role("button", name="Fit a model").click()
    expect(page.locator(".topic-card", has_text="Seeded")).to_have_count(1, timeout=180_000)
    page.get_by_role("link", name="Corpus", exact=True).click()
    newer, earlier = (card(page, "Models of this corpus").locator("tbody tr").nth(row) for row in (0, 1))
    expect(earlier).to_contain_text(re.compile("Earlier.*2 seeded, 2 chains"))
    expect(newer).not_to_contain_text(re.compile("Earlier|chains"))


def test_fitting_again_keeps_the_settings_that_have_no_field(live, news_model, open_page):
    settings = live.client.get(f"/v1/models/{news_model}").json()["settings"]
    page = open_page(f"{live.url}/#/models/{news_model}/quality")
    page.route("**/v1/models", lambda route: route.abort())
    card(page, "Stability").get_by_role("link").click()
    page.get_by_label("Chains").fill("4")
    with page.expect_request("**/v1/models") as sent:
        page.get_by_role("button", name="Fit a model").click()

    expected = settings | {"chains": 4, "name": "dashboard-news", "threads": None}
    assert {name: sent.value.post_data_json.get(name) for name in expected} == expected
    assert settings["vocabulary"]["phrases"] is False


def test_an_unstable_topic_is_marked_and_listed(live, news_model, open_page):
    flood = topic_with(live.client, news_model, "flood")

    def with_stability(route):
        answer = route.fetch().json()
        for topic in answer["items"]:
            topic["stability"] = 0.4 if topic["topic_id"] == flood["topic_id"] else 0.9
        route.fulfill(json=answer)

    page = open_page(f"{live.url}/")
    page.route("**/topics?include_hidden=true", with_stability)
    page.goto(f"{live.url}/#/models/{news_model}/quality")
    expect(card(page, "Stability").locator("li").first).to_have_text(f"{flood['label']}0.40")
    page.get_by_role("link", name="All topics, by stability").click()
    expect(page.locator(".topic-card", has_text="Unstable")).to_contain_text(flood["label"])
    expect(page.locator(".topic-card").last).to_contain_text("Unstable")


def test_each_stage_of_a_fit_is_told_in_words(live, news_model, open_page):
    model = live.client.get(f"/v1/models/{news_model}").json()
    job = live.client.get(f"/v1/jobs/{model['job_id']}").json() | {"status": "running"}
    model |= {"status": "running", "settings": model["settings"] | {"chains": 4}}
    blank = dict.fromkeys(job["progress"]) | {"fraction": 0.25}
    stages = {
        "Fetching the sentence encoder, which is done once": {"stage": "fetching"},
        "25% · encoding the texts' meaning, 1,200 left": {"stage": "encoding", "n_to_encode": 1200},
        "25% · 1 of 4 chains done · sweep 7": {"stage": "sampling", "n_chains_done": 1, "sweep": 7},
        "Saving…": {"stage": "saving", "n_chains_done": 4, "sweep": 180},
    }
    page = open_page(f"{live.url}/")
    page.route(f"**/v1/models/{news_model}", lambda route: route.fulfill(json=model))
    page.route("**/v1/jobs/*", lambda route: route.fulfill(json=job))
    page.goto(f"{live.url}/#/models/{news_model}")
    for text, progress in stages.items():
        job["progress"] = blank | progress
        expect(page.locator(".working .note")).to_have_text(text)


def test_a_topic_leads_to_its_subject_in_another_language(live, open_page):
    random, documents = np.random.default_rng(0), headlines(1600)
    directions = random.normal(size=(N_SUBJECTS, 16))
    for number, row in enumerate(documents):
        words = random.choice(WORDS[row["subject"] :: N_SUBJECTS][:200], 12)
        row["text"] = " ".join(word + "q" * (number % 2) for word in words)
        row["vector"] = (directions[row["subject"]] + random.normal(0, 0.45, 16)).tolist()
    model = fitted(live.client, "dashboard-bilingual", documents, meaning=True)
    first, second = (topic_with(live.client, model, WORDS[0] + ending) for ending in ("", "q"))
    page = open_page(f"{live.url}/#/models/{model}/topics/{first['topic_id']}")

    related = card(page, "Related topics")
    expect(related.locator("h3").first).to_have_text("The same subject in another language")
    expect(related.locator("ul").first.locator("li")).to_have_text([second["label"]])
    related.get_by_role("link", name="Compare them").first.click()
    drawn_chart(page)
    expect(page.locator(".legend a")).to_have_count(2)
