"""Small corpora whose themes are known, and steps that several tests of the page share."""

import random

from playwright.sync_api import expect

THEMES = {
    "flood": ["flood", "river", "rain", "levee", "rescue", "boat", "storm", "shelter"],
    "school": ["school", "teacher", "pupil", "lesson", "exam", "library", "tuition", "campus"],
    "railway": ["railway", "train", "station", "ticket", "engine", "track", "tunnel", "freight"],
    "vaccine": ["vaccine", "virus", "clinic", "nurse", "dose", "fever", "hospital", "doctor"],
}
FLOOD_YEAR = 2007
GUEST_YEARS = (2003, 2004, 2010)
DOCUMENTS_A_YEAR = 40


def news(themes=THEMES):
    """2000 to 2019: the first theme bursts in 2007, the third fades and the last takes over from 2018."""
    generator = random.Random(0)
    documents = []
    for year in range(2000, 2020):
        weights = [
            12 if year == FLOOD_YEAR else 0.3,
            2,
            0.1 if year >= 2018 else 2,
            5 if year >= 2018 else 0.3,
        ]
        for number in range(DOCUMENTS_A_YEAR):
            [words] = generator.choices(list(themes.values()), weights)
            documents.append(
                {
                    "id": f"{year}-{number}",
                    "timestamp": f"{year}-{generator.randint(1, 12):02}-{generator.randint(13, 28)}",
                    "text": " ".join(generator.choices(words, range(len(words), 0, -1), k=20)),
                    "source": ["Herald", "Courier"][number % 2],
                    "editor": "Guest" if year in GUEST_YEARS else "Staff",
                }
            )
    return documents


def fitted(client, name, documents, options=None, **settings):
    corpus = client.post(
        "/v1/corpora", params={"wait": 180, **(options or {})}, json={"name": name, "documents": documents}
    )
    assert corpus.status_code == 201, corpus.text
    settings = {"vocabulary": {"phrases": False}, **settings}
    model = client.post(
        "/v1/models?wait=180", json={"corpus_id": corpus.json()["id"], "name": name, **settings}
    )
    assert model.status_code == 201, model.text
    return model.json()["id"]


def topic_with(client, model, word):
    return client.get(f"/v1/models/{model}/topics", params={"q": word}).json()["items"][0]


def card(page, heading):
    return page.locator("section").filter(has=page.get_by_role("heading", name=heading, exact=True))


def drawn_chart(page):
    """The view's chart, once it and every other part have loaded."""
    expect(page.locator("nptot-plot .scatterlayer .trace").first).to_be_attached()
    expect(page.locator("[aria-busy], .loading")).to_have_count(0)
    return page.locator("nptot-plot").first


def place_on(chart, fraction):
    """Window coordinates, a fraction of the way across the plotting area."""
    chart.scroll_into_view_if_needed()
    box = chart.locator(".nsewdrag").bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.path().read_bytes()


def drop(page, name, text):
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})


def as_csv(documents):
    return "\n".join([",".join(documents[0]), *(",".join(row.values()) for row in documents)])
