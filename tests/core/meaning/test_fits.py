"""Fits with vectors, on texts whose words say little."""

import io
from dataclasses import replace

import numpy as np
import pytest

from nptot_core import Corpus, FitSettings, InputError, fit, fitting, load
from nptot_core.answers.counterparts import counterparts
from nptot_core.archive import read_archive, write_archive
from nptot_core.planted import plant
from nptot_core.sampler import problem
from nptot_core.vectors import encoding
from nptot_core.vectors.sentence_encoder import open_encoder
from tests.support.encoders import N_SUBJECTS, WORDS, headlines, write_encoder


def purity(model, records, only=slice(None)):
    """The part of the documents whose subject is the commonest one of their largest topic."""
    table = np.zeros((model.n_topics, N_SUBJECTS + 1))
    subjects = np.array([record["subject"] for record in records])
    np.add.at(table, (model.document_topic.toarray().argmax(axis=1)[only], subjects[only]), 1)
    return table.max(axis=1).sum() / table.sum()


def row_of_subject(model, records, subject):
    return (
        model.document_topic[np.flatnonzero([r["subject"] == subject for r in records])].sum(axis=0).argmax()
    )


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def with_vectors(records, encoder):
    vectors = open_encoder(encoder).embed([record["text"] for record in records])
    return [record | {"vector": vector.tolist()} for record, vector in zip(records, vectors, strict=True)]


def test_a_fit_finds_the_subjects_and_says_what_it_used(model, corpus, records):
    words_alone = fit(corpus, meaning=False)

    assert purity(model, records) > 0.97
    assert purity(model, records, model.result.documents.held_out) > 0.95
    assert words_alone.meaning is None
    assert "too_little_text" in [warning.code for warning in words_alone.warnings]
    assert "too_little_text" not in [warning.code for warning in model.warnings]
    assert model.meaning == {
        "source": "encoder", "encoder": "tiny", "revision": None, "dimensions": 16, "n_documents": 600,
    }  # fmt: skip


def test_vectors_find_what_words_cannot(records, encoder):
    vectors = [record["vector"] for record in with_vectors(records, encoder)]
    noise = np.random.default_rng(0).choice(WORDS[:50], (len(records), 5)).tolist()
    model = fit(Corpus.from_tokens(noise, vectors=vectors), meaning=True, initial_topics=1)

    assert model.n_topics == N_SUBJECTS
    assert purity(model, records) > 0.95


@pytest.mark.parametrize("initial_topics", [None, 1, 100])
def test_the_count_is_found(corpus, encoder, initial_topics):
    assert fit(corpus, encoder=encoder, initial_topics=initial_topics).n_topics == N_SUBJECTS


def test_time_is_still_modelled(model, records):
    early, late = model.share(["2003-06-01", "2016-06-01"])[:, row_of_subject(model, records, N_SUBJECTS - 1)]
    assert early < 0.08 and late == pytest.approx(0.4, abs=0.12)


def test_a_document_without_a_known_word_gets_a_mixture_from_its_vector(corpus, records, encoder):
    model = fit(corpus, encoder=encoder, vocabulary={"max_words": 200})
    wordless = model.result.documents.lengths == 0

    assert wordless.sum() > 50
    assert model.document_topic.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert purity(model, records, wordless) > 0.95
    assert (load(io.BytesIO(saved(model))).document_topic != model.document_topic).nnz == 0


def test_documents_outside_the_sample_join_the_same_topics(encoder, monkeypatch):
    monkeypatch.setattr(encoding, "MOST_VECTORS", 500)
    records = headlines(2000)
    model = fit(Corpus.from_records(records), encoder=encoder)

    assert (model.meaning["n_documents"], model.n_topics) == (500, N_SUBJECTS)
    assert purity(model, records) > 0.95


@pytest.mark.parametrize("settings", [{"time_coupling": "token"}, {"kind": "lda-unimodal", "n_topics": 4}])
def test_the_other_models_take_vectors_too(corpus, records, encoder, settings):
    assert purity(fit(corpus, encoder=encoder, **settings), records) > 0.95


def test_neither_threads_nor_a_resume_change_the_model(corpus, encoder, monkeypatch):
    monkeypatch.setattr(problem, "_TOKENS_A_THREAD", 100)
    monkeypatch.setattr("nptot_core.sampler.directions._MOST_ROWS", 64)
    whole = fit(corpus, encoder=encoder, threads=1, sweeps=60)

    settings = FitSettings(threads=3, sweeps=60)
    job = fitting.prepare(corpus, settings, encoding=fitting.plan_vectors(corpus, settings, encoder=encoder))
    state = fitting.start(job)
    while not state.finished:
        fitting.step(job, state)
        file = io.BytesIO()
        fitting.save_state(state, file)
        state = fitting.load_state(job, io.BytesIO(file.getvalue()))
    resumed = fitting.finish(job, state)

    assert np.array_equal(resumed.topic_word, whole.topic_word)
    assert (resumed.document_topic != whole.document_topic).nnz == 0
    with pytest.raises(InputError, match="other vectors"):
        fitting.load_state(fitting.prepare(corpus, settings), io.BytesIO(file.getvalue()))


def test_held_out_vectors_change_neither_the_topics_nor_the_scores(records, encoder):
    given = with_vectors(records, encoder)
    model = fit(Corpus.from_records(given), sweeps=30)
    for place in np.flatnonzero(model.result.documents.held_out):
        given[place]["vector"] = [-number for number in given[place]["vector"]]
    other = fit(Corpus.from_records(given), sweeps=30)

    assert np.array_equal(other.topic_word, model.topic_word)
    assert other.evaluation()["perplexity"] == model.evaluation()["perplexity"]
    assert (other.document_topic != model.document_topic).nnz > 0


def test_own_vectors_serve_a_corpus_of_tokens(records, encoder):
    given = with_vectors(records, encoder)
    tokens, vectors = [r["text"].split() for r in given], 1000 * np.array([r["vector"] for r in given])
    model = fit(Corpus.from_tokens(tokens, vectors=vectors))

    assert (model.meaning["source"], model.meaning["encoder"]) == ("vectors", None)
    assert purity(model, records) > 0.97
    placed, bare = model.infer([{"text": "unknown", "vector": given[0]["vector"]}, "unknown"])
    assert model.row_of(placed["topics"][0]["topic_id"]) == row_of_subject(
        model, records, given[0]["subject"]
    )
    assert (bare["topics"], bare["warnings"][-1]["code"]) == ([], "no_vector")
    with pytest.raises(InputError, match="document 1: give a vector of 16 numbers"):
        model.infer([{"text": "a", "vector": [1, 2]}])


def test_auto_sets_aside_vectors_that_belong_to_other_rows():
    planted = plant(4, 600, 20)
    vectors = planted.document_counts.toarray() + np.random.default_rng(0).normal(size=(600, 4))

    def fitted(vectors, **settings):
        return fit(Corpus.from_tokens(planted.token_lists, vectors=vectors), sweeps=6, **settings)

    assert fitted(vectors).meaning and fitted(vectors[::-1], meaning=True).meaning
    shuffled = fitted(vectors[::-1])
    assert shuffled.meaning is None
    assert "vectors_unused" in [warning.code for warning in shuffled.warnings]


@pytest.mark.parametrize("vectors", [[[1.0, 2.0]] * 6, [[1.0], [-1.0]] * 3, [[1.0, 2.0], *[None] * 5]])
def test_degenerate_vectors_still_give_a_model(vectors):
    model = fit(Corpus.from_tokens([["a", "b"], ["c", "d"]] * 3, vectors=vectors))
    assert load(io.BytesIO(saved(model))).document_topic.sum(axis=1) == pytest.approx(1)


def test_infer_reads_meaning_whatever_else_is_sent(model, records):
    new = headlines(40, seed=5)
    answers = model.infer(new)
    rows = [row_of_subject(model, records, record["subject"]) for record in new]

    assert np.mean([model.row_of(a["topics"][0]["topic_id"]) for a in answers] == np.array(rows)) > 0.95
    assert [model.infer([record])[0] for record in new[:5]] == answers[:5]
    assert [answer["topics"] for answer in model.infer(["", "!"])] == [[], []]


def test_a_loaded_model_opens_only_the_encoder_that_it_is_given(hub, model, encoder, tmp_path):
    new = headlines(3, seed=5)
    assert load(io.BytesIO(saved(model)), encoder=encoder).infer(new) == model.infer(new)
    assert str(encoder.parent).encode() not in saved(model)

    header, arrays = read_archive(io.BytesIO(saved(model)), "model", version=99)
    header["facts"]["settings"]["meaning"] = "auto"
    for name in ("someone/something", str(encoder)):
        header["meaning"]["source"]["encoder"] = name
        write_archive(file := io.BytesIO(), "model", header, arrays, version=2)
        (answer,) = load(io.BytesIO(file.getvalue())).infer(new[:1])
        assert answer["warnings"][-1]["code"] == "no_encoder"
    assert hub.requests == []
    with pytest.raises(InputError, match="fitted with the sentence encoder 'tiny'"):
        load(io.BytesIO(saved(model)), encoder=write_encoder(tmp_path / "tiny", seed=1)).infer(new)


def test_an_update_keeps_its_topics_and_finds_a_new_subject(records, encoder):
    old = [record for record in records if record["subject"]]
    new = [record for record in records if not record["subject"]][:40]
    corpus = Corpus.from_records(old)
    model = fit(corpus, encoder=encoder)
    updated = fitting.update(model, corpus.append(new))

    assert set(model.topic_ids) < set(updated.topic_ids)
    assert updated.n_topics <= model.n_topics + 2
    assert purity(updated, old + new, slice(len(old), None)) > 0.9


def test_an_update_never_changes_between_words_and_meaning(model, corpus, encoder, encoded):
    grown = corpus.append(headlines(10, seed=1))
    words_alone = fit(corpus, encoder="none", sweeps=6)

    assert fitting.update(words_alone, grown, encoder=encoder).meaning is None
    assert encoded == []
    with pytest.raises(InputError, match="Name that as the encoder"):
        fitting.update(load(io.BytesIO(saved(model))), grown)


def test_topics_of_one_subject_in_two_languages_are_counterparts(encoder):
    records = with_vectors(headlines(1600), encoder)
    random = np.random.default_rng(0)
    for number, record in enumerate(records):
        words = random.choice(WORDS[record["subject"] :: N_SUBJECTS][:200], 12)
        record["text"] = " ".join(word + "q" * (number % 2) for word in words)
    model = fit(Corpus.from_records(records), holdout=0)

    subjects = np.array([record["subject"] for record in records])
    subject_of = (model.document_topic.T @ np.eye(N_SUBJECTS)[subjects]).argmax(axis=1)
    in_second = model.topic_word @ [word.endswith("q") for word in model.vocabulary]
    assert model.n_topics == 2 * N_SUBJECTS
    assert np.minimum(in_second, 1 - in_second).max() < 0.1
    for row, subject in enumerate(subject_of):
        assert {row, *counterparts(model.result, row)[0]} == set(np.flatnonzero(subject_of == subject))
    assert np.array_equal(model.result.meaning.topic_cosines() > 0.8, np.equal.outer(subject_of, subject_of))


def test_a_file_with_directions_of_other_topics_is_refused(model):
    meaning = model.result.meaning
    broken = replace(model.result, meaning=replace(meaning, directions=meaning.directions[1:]))
    with pytest.raises(InputError, match="meaning/directions"):
        load(io.BytesIO(saved(type(model)(broken))))
