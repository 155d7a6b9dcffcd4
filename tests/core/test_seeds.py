import io

import numpy as np
import pytest

from nptot_core import Corpus, FitSettings, fit, fitting, load
from nptot_core.errors import InputError
from nptot_core.planted import plant
from nptot_core.sampler import seeded_topics, seeds

N_TOPICS = 6
SMALL = [f"migrant{ending}" for ending in "abcd"] + ["visa", "border", "asylum", "quota", "permit", "refuge"]


@pytest.fixture(scope="module")
def planted():
    return plant(N_TOPICS, 900, 40, n_words=600, concentration=0.5, seed=2)


def top_words(planted, topic, count=3):
    return [planted.vocabulary[word] for word in np.argsort(-planted.topic_word[topic])[:count]]


@pytest.fixture(scope="module")
def documents(planted):
    """Thirty of the documents that are most about topic 0 also have a few words of a small concept."""
    random, documents = np.random.default_rng(0), planted.token_lists
    for position in np.argsort(-planted.document_counts.toarray()[:, 0])[:30]:
        documents[position] += random.choice(SMALL, 5).tolist()
    return documents


@pytest.fixture(scope="module")
def corpus(planted, documents):
    return Corpus.from_tokens(documents, planted.times)


@pytest.fixture(scope="module")
def given(planted):
    return {"Second": top_words(planted, 1), "Migration": ["migrant*"], "Space": ["rocket*"]}


@pytest.fixture(scope="module")
def fitted(corpus, given):
    return fit(corpus, seeds=given)


@pytest.fixture
def model(fitted):
    return fitted.with_edits(fitted.edits)


def row(model, label):
    (found,) = [topic for topic in model.topics() if topic["label"] == label]
    return found


def words(model, label, count=10):
    return {entry["word"] for entry in row(model, label)["words"][:count]}


def assert_sound(model, planted):
    rows, distances = planted.match(model.topic_word, model.vocabulary)
    assert distances.max() < 0.25 and len(set(rows)) == N_TOPICS
    assert model.labels[rows[1]] == "Second"
    assert len(words(model, "Migration") & set(SMALL)) >= 8


def test_seeded_topics_bear_their_labels_and_the_others_are_still_found(model, planted, given):
    assert_sound(model, planted)
    assert model.n_topics == N_TOPICS + 1
    seeded = {topic["label"]: topic["seeds"] for topic in model.topics() if topic["seeds"]}
    assert seeded == {"Second": given["Second"], "Migration": ["migrant*"]}
    assert [warning.code for warning in model.warnings] == ["unmatched_seeds"]


def test_pseudo_tokens_are_in_no_answer(model, corpus):
    result = model.result
    trained = ~result.documents.held_out
    sizes, eta = trained @ result.documents.counts, result.hyperparameters["word_smoothing"]
    counts = result.topic_word * (sizes + eta * len(model.vocabulary))[:, None] - eta
    word = corpus.words.index("migranta")
    uses = np.count_nonzero((corpus.tokens.ids == word) & corpus.tokens.spread(trained))
    assert counts[:, model.vocabulary.index("migranta")].sum() == pytest.approx(uses, rel=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "tot-multimodal", "n_topics": 9},
        {"kind": "lda-unimodal", "n_topics": 9},
        {"initial_topics": 1},
        {"initial_topics": 330, "sweeps": 200},
    ],
)
def test_seeds_hold_in_baselines_and_from_any_start(corpus, planted, given, settings):
    model = fit(corpus, seeds=given, **settings)

    assert model.n_topics == settings.get("n_topics", model.n_topics)
    assert set(given["Second"]) <= words(model, "Second")
    assert len(words(model, "Migration") & set(SMALL)) >= 8


@pytest.mark.parametrize("vectors_show_it", [True, False])
def test_with_vectors_a_seeded_topic_keeps_to_its_documents(planted, documents, given, vectors_show_it):
    random = np.random.default_rng(0)
    vectors = planted.document_counts @ random.normal(size=(N_TOPICS, 32)) + random.normal(0, 8, (900, 32))
    if vectors_show_it:
        vectors[[document[-1] in SMALL for document in documents]] += 20 * random.normal(size=32)
    model = fit(Corpus.from_tokens(documents, planted.times, vectors=vectors), seeds=given, meaning=True)

    assert model.meaning and set(given["Second"]) <= words(model, "Second")
    tokens = model.result.documents.counts.toarray()[:, model.labels.index("Migration")]
    assert tokens[[document[-1] in SMALL for document in documents]].sum() > 0.4 * tokens.sum()
    assert len(words(model, "Migration") & set(SMALL)) >= 8 or not vectors_show_it


def test_a_handful_of_uses_stay_in_their_topic_against_the_vectors(planted):
    documents = [document[:8] for document in planted.token_lists]
    for document in documents[:4]:
        document.append("farm")
    vectors = planted.document_counts @ np.random.default_rng(0).normal(size=(N_TOPICS, 32))
    corpus = Corpus.from_tokens(documents, planted.times, vectors=vectors)

    model = fit(corpus, seeds={"Farm": ["farm"]}, meaning=True, holdout=0)

    tokens = model.result.documents.counts.toarray()[:, model.labels.index("Farm")]
    assert (
        "farm" in words(model, "Farm", 2) and tokens[:4].min() > 0.5 and tokens[:4].sum() > 0.3 * tokens.sum()
    )


@pytest.mark.parametrize("least_near", [seeded_topics.LEAST_NEAR, 0])
def test_a_topic_that_drifts_from_its_seeds_is_brought_back(corpus, monkeypatch, least_near):
    monkeypatch.setattr(seeded_topics, "LEAST_NEAR", least_near)
    job = fitting.prepare(corpus, FitSettings(seeds={"Migration": ["migrant*"]}, sweeps=120))
    state = fitting.start(job)
    while state.sweep < 48:
        fitting.step(job, state)
    state.z[state.z == np.bincount(state.z).argmax()] = 0
    checkpoint = io.BytesIO()
    fitting.save_state(state, checkpoint)
    state = fitting.load_state(job, io.BytesIO(checkpoint.getvalue()))
    while not state.finished:
        fitting.step(job, state)

    assert (row(fitting.finish(job, state), "Migration")["share"] < 0.02) == (least_near > 0)


def test_a_resumed_fit_is_the_same_whatever_the_order_of_the_seeds(corpus, given, fitted):
    job = fitting.prepare(corpus, FitSettings(seeds=dict(reversed(given.items()))))
    state = fitting.start(job)
    while not state.finished:
        fitting.step(job, state)
        if state.sweep % 36 == 0:
            checkpoint = io.BytesIO()
            fitting.save_state(state, checkpoint)
            state = fitting.load_state(job, io.BytesIO(checkpoint.getvalue()))

    assert np.array_equal(fitting.finish(job, state).topic_word, fitted.topic_word)


def test_a_shared_word_goes_by_its_company(planted):
    documents, main = planted.token_lists, planted.document_counts.toarray().argmax(axis=1)
    for document, topic in zip(documents, main, strict=True):
        document += ["bank"] * int(topic < 2)
    given = {"A": ["bank", *top_words(planted, 0)], "B": ["bank", *top_words(planted, 1)]}
    model = fit(Corpus.from_tokens(documents, planted.times), seeds=given)

    rows, distances = planted.match(model.topic_word, model.vocabulary)
    assert [model.labels[own] for own in rows[:2]] == ["A", "B"] and distances.max() < 0.25
    assert "bank" in words(model, "A", 20) & words(model, "B", 20)


def test_topics_that_the_corpus_barely_supports_are_named(planted):
    documents = [[*document, "thing"] for document in planted.token_lists]
    documents[5].append("once")
    given = {"Everywhere": ["thing"], "Rare": ["once"], "Second": top_words(planted, 1)}
    model = fit(Corpus.from_tokens(documents, planted.times), seeds=given, holdout=0)

    (detail,) = [warning.detail for warning in model.warnings if warning.code == "weak_seeds"]
    assert "'Rare' (its words are in only 1 of" in detail and "Second" not in detail
    assert "'Everywhere' (few other words go with its seeds)" in detail
    assert "once" in words(model, "Rare", 3) and np.isfinite(model.curves()["upper"]).all()
    assert not any(topic["background"] for topic in model.topics() if topic["seeds"])


def test_a_topic_that_other_words_lead_is_named(corpus):
    problem = fitting.prepare(corpus, FitSettings(seeds={"Migration": ["migrant*"]})).problem
    n_wk, (own,) = np.ones((problem.n_words, 2), int), problem.seeding.words
    others = np.setdiff1d(np.arange(problem.n_words), own)

    n_wk[others[:4], 0] = len(own) + 1
    assert seeded_topics.weak_seeds(problem.seeding, n_wk) == []
    n_wk[others[4], 0] = len(own) + 1
    assert "'Migration' (other words lead it)" in seeded_topics.weak_seeds(problem.seeding, n_wk)[0].detail


def test_an_update_keeps_seeded_topics_and_gives_them_new_words(model, corpus, planted):
    random, file = np.random.default_rng(1), io.BytesIO()
    model.save(file)
    later = [[*document, "migrantz", "migrantz"] for document in planted.token_lists[:20]]
    later += [random.choice(["rockets", "orbit", "moon", "launch"], 8).tolist() for _ in range(30)]
    corpus = corpus.append_tokens(later, ["2020-02-01"] * len(later))

    updated = fitting.update(load(io.BytesIO(file.getvalue())), corpus)

    assert_sound(updated, planted)
    assert all(
        row(updated, own)["topic_id"] == row(model, own)["topic_id"] for own in ("Migration", "Second")
    )
    assert "migrantz" in words(updated, "Migration")
    assert (
        words(updated, "Space", 4) == {"rockets", "orbit", "moon", "launch"} and row(updated, "Space")["new"]
    )
    assert not {"unmatched_seeds", "weak_seeds"} & {warning.code for warning in updated.warnings}
    again = fitting.update(updated, corpus.append_tokens(planted.token_lists[20:60], ["2020-03-01"] * 40))
    assert row(again, "Space")["topic_id"] == row(updated, "Space")["topic_id"]
    assert row(again, "Migration")["share"] == pytest.approx(row(updated, "Migration")["share"], rel=0.25)


def test_a_refit_knows_a_seeded_topic_by_its_label(model, corpus, planted):
    third = model.topic_ids[planted.match(model.topic_word, model.vocabulary)[0][2]]
    model.hide(third)
    given = {"Migration": top_words(planted, 4), "Third": top_words(planted, 2)}

    refit = fit(corpus, previous=model, seeds=given)

    assert row(refit, "Migration")["topic_id"] == row(model, "Migration")["topic_id"]
    assert row(refit, "Third")["topic_id"] not in model.topic_ids
    unseeded = refit.topic(row(model, "Second")["topic_id"])
    assert unseeded["seeds"] == [] and unseeded["label"] != "Second"


def test_a_cleared_name_gives_the_seeds_label_back(model):
    topic_id = row(model, "Migration")["topic_id"]
    model.rename(topic_id, "Borders")
    assert row(model, "Borders")["seeds"] == ["migrant*"]
    model.rename(topic_id, None)
    assert model.topics(q="migration")[0]["topic_id"] == topic_id


def test_reduce_keeps_the_names_of_seeded_and_renamed_topics(model):
    smallest = [topic for topic in model.topics() if not topic["seeds"]][-1]
    model.rename(smallest["topic_id"], "Mine")
    with pytest.raises(InputError, match="each of the 3 that you seeded or named"):
        model.reduce(3)

    themes = {topic["label"]: topic["members"] for topic in model.reduce(4)}

    assert len(themes) == 4 and themes["Migration"] == themes["Second"] == themes["Mine"] == []


def test_a_merge_of_ones_own_lists_its_members_seeds(model, given):
    merged = model.merge([row(model, label)["topic_id"] for label in ("Migration", "Second")])

    assert merged["label"] == "Second" and merged["seeds"] == [*given["Second"], "migrant*"]


def test_contexts_stay_within_documents_and_do_not_overlap():
    offsets, text = np.array([0, 10, 110, 115]), np.zeros(115, np.int32)
    text[[9, 12, 30, 90]] = 1

    (found,) = seeds._contexts([np.array([1])], text, offsets, 2)

    assert np.array(found).T.tolist() == [[0, 10, 0], [10, 47, 1], [74, 107, 1]]
