"""Files, corpora and models: nothing is lost, and no path is a dead end."""

import re

from playwright.sync_api import expect

from tests.dashboard.samples import as_csv, card, drop, fitted, news


def corpora_named(live, name):
    return live.client.get("/v1/corpora", params={"name": name}).json()["items"]


def test_another_file_leaves_the_first_corpus_and_an_edited_one_is_asked_for(live, open_page, tmp_path):
    first, second = tmp_path / "kept-first.csv", tmp_path / "kept-second.csv"
    first.write_text(as_csv(news()[:30]))
    second.write_text(as_csv(news()[30:70]))
    page = open_page(f"{live.url}/")
    page.locator(".drop input").set_input_files(first)
    page.get_by_text("Correct this").click(timeout=180_000)

    first.write_text(as_csv(news()[:31]))
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    page.get_by_label("The file").set_input_files(second)
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_role("link", name="The earlier corpus")).to_be_visible()
    assert [corpora_named(live, f"kept-{name}")[0]["n_documents"] for name in ("first", "second")] == [30, 40]


def test_a_folder_and_an_empty_file_are_refused_in_the_pages_own_words(live, open_page, tmp_path):
    page = open_page(f"{live.url}/")
    box = page.locator(".drop").bounding_box()
    dragged = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        where = {"x": box["x"] + 20, "y": box["y"] + 20}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": dragged, **where})
    expect(page.get_by_role("alert")).to_contain_text("That is a folder")

    drop(page, "empty.csv", "")
    expect(page.get_by_role("alert").locator("p")).to_have_text("The file is empty")


def test_an_unusable_file_can_be_exchanged_for_another(live, open_page, tmp_path):
    (tmp_path / "kept-usable.csv").write_text(as_csv(news()[:30]))
    page = open_page(f"{live.url}/")
    drop(page, "kept-unusable.pdf", "%PDF-1.7")
    expect(page.get_by_role("alert")).to_contain_text("extract its text", timeout=180_000)
    page.get_by_label("The file").set_input_files(tmp_path / "kept-usable.csv")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator(".figures dd").first).to_have_text("30")
    assert corpora_named(live, "kept-unusable") == []


def test_an_upload_goes_on_when_a_link_is_followed(live, news_model, open_page):
    held = []
    page = open_page(f"{live.url}/")
    page.route("**/v1/corpora?name=kept-going", lambda route: held.append(route))
    with page.expect_request("**/v1/corpora?name=kept-going"):
        drop(page, "kept-going.csv", as_csv(news()[:30]))
    page.evaluate("address => (location.hash = address)", f"#/models/{news_model}/text")
    expect(page.locator(".tray")).to_contain_text("Sending the file")
    held[0].continue_()
    page.locator(".tray").get_by_role("link", name="kept-going.csv").click()
    expect(page.locator(".figures dd").first).to_have_text("30")


def test_an_exported_model_can_be_dropped_back(live, news_model, open_page, tmp_path):
    exported = tmp_path / "dashboard-news.nptot"
    exported.write_bytes(live.client.get(f"/v1/models/{news_model}/export").content)
    page = open_page(f"{live.url}/")
    page.locator(".drop input").set_input_files(exported)
    expect(page.locator("h1")).to_have_text("dashboard-news (2)")
    page.locator(".topic-card", has_text="flood").click()
    expect(page.locator(".passage").first).to_contain_text("flood")


def test_the_start_page_follows_a_fit_and_outlives_a_bad_row(live, open_page):
    body = {"name": "kept-doomed", "documents": news()[:200]}
    corpus = live.client.post("/v1/corpora?wait=180", json=body).json()
    settings = {"corpus_id": corpus["id"], "name": "kept-doomed", "sweeps": 100_000, "threads": 1}
    model = live.client.post("/v1/models", json=settings).json()

    def with_unknown_zone(route):
        answer = route.fetch().json()
        answer["items"][0]["detected"] = {"axis": {"timezone": "Nowhere/Land"}}
        route.fulfill(json=answer)

    try:
        page = open_page(f"{live.url}/")
        page.route("**/v1/corpora?limit=*", with_unknown_zone)
        page.reload()
        expect(card(page, "Corpora")).to_contain_text("kept-doomed")
        page.unroute_all(behavior="ignoreErrors")
        row = card(page, "Models").locator("tr", has_text="kept-doomed")
        expect(row).to_contain_text(re.compile("Waiting|Running"))
    finally:
        live.client.delete(f"/v1/corpora/{corpus['id']}")
    expect(row).to_contain_text("Cancelled")
    page.goto(f"{live.url}/#/models/{model['id']}")
    expect(page.get_by_text("Its corpus was deleted")).to_be_visible()
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)


def test_a_comparison_takes_the_forms_settings_and_a_refusal_names_the_field(live, news_model, open_page):
    page = open_page(f"{live.url}/#/corpora/dashboard-news")
    page.get_by_label("Detail").select_option("coarse")
    page.get_by_label("Use the texts' meaning").select_option("false")
    page.get_by_text("More settings").click()
    page.get_by_label("Words to leave out").fill("river, boat")
    page.get_by_role("button", name="Compare models…").click()
    page.get_by_label("Numbers of topics").fill("0")
    with page.expect_request("**/v1/comparisons") as sent:
        page.get_by_role("button", name="Fit them").click()

    settings = sent.value.post_data_json["settings"]
    assert (settings[0]["detail"], settings[0]["meaning"]) == ("coarse", False)
    assert [each["vocabulary"]["stop_words"] for each in settings] == [["river", "boat"]] * 5
    expect(page.get_by_role("alert")).to_contain_text("Numbers of topics")
    expect(page.get_by_role("alert")).not_to_contain_text("n_topics")
    expect(page.get_by_role("dialog").locator("[aria-invalid]")).to_have_value("0")


def test_a_feed_is_appended_to_and_updated(live, open_page):
    documents = news()
    model = fitted(live.client, "dashboard-feed", documents[:200], sweeps=30)
    later = [row | {"source": "Gazette"} for row in documents[200:320]]
    page = open_page(f"{live.url}/#/models/{model}/updates")
    expect(page.get_by_text("This is the first model of its name")).to_be_visible()
    drop(page, "more.csv", as_csv([documents[0], *later]))
    expect(page.locator(".toast")).to_contain_text("Added 120 documents; 1 already here")
    page.get_by_role("button", name="Update the model").click()
    expect(card(page, "What changed")).to_contain_text("120 new documents", timeout=180_000)
    expect(card(page, "What changed")).to_contain_text("Gazette")
