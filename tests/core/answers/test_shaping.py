"""Merging and hiding topics: every answer follows, no other share moves, and all of it can be undone."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from nptot_core import Corpus, fit, load
from nptot_core.errors import InputError, NotFoundError
from nptot_core.fitting import update
from nptot_core.planted import Burst, plant
from nptot_core.result.edits import FIRST_MERGED_ID, Edits, Merge
from tests.support.truth import edges, grid, true_model

BURSTS = [Burst((1, 2), 0.225, 0.02), Burst((1,), 0.725, 0.02, 4)]


@pytest.fixture(scope="module")
def planted():
    return plant(6, 4000, 20, peaks=(0, 0), bursts=BURSTS, n_sources=3, seed=1)


@pytest.fixture(scope="module")
def plain(planted):
    return true_model(planted, left_out={})


@pytest.fixture
def model(plain):
    return plain.with_edits(Edits())


def answers(model):
    words = [model.vocabulary[top] for top in model.result.topic_word.argmax(axis=1)]
    return {
        "topics": model.topics().rows(),
        "curves": model.curves(interval="year").rows(),
        "groups": model.curves(interval="decade", group_by="source").rows(),
        "popularity": model.popularity(2004).rows(),
        "trends": model.trends().rows(),
        "events": model.events()["tags"],
        "components": model.time_components().rows(),
        "documents": model.documents(limit=200).rows(),
        "mixtures": [model.document_topics(use_time, limit=5).meta for use_time in (True, False)],
        "infer": model.infer([words * 5]),
    }


def of_topic(rows, topic_id):
    return [row for row in rows if row["topic_id"] == topic_id]


def test_a_merged_topic_takes_its_members_place_in_every_answer(plain, model):
    topic = model.merge([2, 1], label="Both")
    assert (topic["members"], topic["label"]) == ([1, 2], "Both") and topic["topic_id"] >= FIRST_MERGED_ID
    for name, answer in answers(model).items():
        assert "Both" in str(answer) and plain.labels[1] not in str(answer), name
    assert model.topic_ids == [0, topic["topic_id"], 3, 4, 5] and model.n_topics == 5
    for array in ("topic_word", "topic_sizes", "coherence"):
        assert len(getattr(model, array)) == 5
    for of in (lambda m: m.share([2004]), lambda m: m.prior([2004]), lambda m: m.document_topic.toarray()):
        assert np.allclose(of(model)[:, 1], of(plain)[:, 1:3].sum(axis=1), atol=1e-6)
    assert model.evaluation() == plain.evaluation()
    assert model.evaluate([model.vocabulary[:50]]) == plain.evaluate([model.vocabulary[:50]])


def test_it_has_its_own_words_peaks_and_documents(plain, model):
    topic = model.merge([1, 2])
    assert {plain.topic(member)["words"][0]["word"] for member in (1, 2)} <= {
        w["word"] for w in topic["words"]
    }
    assert topic["label"] not in plain.labels and topic["share"] == pytest.approx(
        plain.topic(1)["share"] + plain.topic(2)["share"]
    )
    assert {peak["time"][:4] for peak in topic["peaks"]} == {"2004", "2014"}
    assert sum(member["weight"] for member in topic["member_topics"]) == pytest.approx(1)
    found = model.documents(topic["topic_id"], limit=None)
    assert set(found["id"]) == {
        name for member in (1, 2) for name in plain.documents(member, limit=None)["id"]
    }
    late = model.topic(topic["topic_id"], "2014-06", "2014-08")
    assert late["words"][0]["word"] == plain.topic(1, "2014-06", "2014-08")["words"][0]["word"]


@pytest.mark.parametrize("edit", [lambda m: m.merge([1, 2]), lambda m: m.hide(1)], ids=["merge", "hide"])
def test_no_other_share_or_interval_moves(plain, model, edit):
    edit(model)
    before, after = answers(plain), answers(model)
    for name in ("curves", "groups", "popularity", "topics"):
        assert of_topic(after[name], 4) == of_topic(before[name], 4), name
    for column in ("change", "lower", "upper"):
        assert of_topic(after["trends"], 4)[0][column] == of_topic(before["trends"], 4)[0][column]
    assert np.allclose(grid(model.curves(), "share").sum(axis=1), 1)


def test_the_interval_allows_for_members_that_occur_together():
    """A topic is cut into four that share every document. Merged again, it must have the interval it had."""
    whole = plant(4, 3000, 60, seed=2)
    cuts = sparse.csr_array(np.eye(4)[:, [0, 0, 0, 0, 1, 2, 3]] * [0.25, 0.25, 0.25, 0.25, 1, 1, 1])
    counts = sparse.csr_array(whole.document_counts @ cuts, dtype=np.float32)
    model = true_model(
        replace(whole, document_counts=counts, topic_word=whole.topic_word[[0, 0, 0, 0, 1, 2, 3]])
    )
    found = model.curves(interval="year", topic_ids=[model.merge(range(4))["topic_id"]])
    expected = true_model(whole).curves(interval="year", topic_ids=[0])
    widths = [np.subtract(table["upper"], table["lower"]) for table in (found, expected)]
    assert np.allclose(*widths, rtol=0.1)
    assert (np.abs(np.subtract(found["share"], expected["share"])) < widths[1] / 2).all()


def test_merged_intervals_hold_the_truth_as_often_as_they_say():
    hits = []
    for seed in range(4):
        planted = plant(12, 3000, 40, seed=seed)
        model = true_model(planted)
        for first in (0, 4, 8):
            model.merge(range(first, first + 4))
        table = model.curves(interval="year")
        truth = planted.period_share(*edges(table)).reshape(-1, 3, 4).sum(axis=2)
        hits.append((grid(table, "lower") <= truth) & (truth <= grid(table, "upper")))
    assert 0.83 <= np.mean(hits) <= 0.98


def test_merges_are_undone_one_at_a_time_or_all_at_once(plain, model):
    first = model.merge([1, 2], "First")["topic_id"]
    second = model.merge([first, 5])
    assert (second["members"], second["label"]) == ([1, 2, 5], "First")
    with pytest.raises(NotFoundError, match=f"merged into topic {second['topic_id']}"):
        model.unmerge(first)
    model.unmerge(second["topic_id"])
    assert model.topic(first)["label"] == "First" and 5 in model.topic_ids
    model.reduce(2)
    model.unmerge()
    assert model.edits == Edits() and answers(model) == answers(plain)


def test_a_hidden_topic_counts_as_other_and_can_be_found_again(plain, model):
    model.hide(1)
    for name, answer in answers(model).items():
        assert plain.labels[1] not in str(answer), name
    assert of_topic(model.curves(), None)[7]["share"] == of_topic(plain.curves(), 1)[7]["share"]
    assert model.popularity(2004)[-1]["share"] == of_topic(plain.popularity(2004), 1)[0]["share"]
    assert 1 not in model.curves(2004, 2004, top=2)["topic_id"] and model.topic(2)["related"] == []
    assert model.document_topics(limit=50)["topic_other"] == plain.document_topics(limit=50)["topic_1"]
    assert model.curves(topic_ids=[1]) == plain.curves(topic_ids=[1]) and model.topic(1)["hidden"]
    assert [row["topic_id"] for row in model.topics(include_hidden=True) if row["hidden"]] == [1]
    model.hide(1, hidden=False)
    assert answers(model) == answers(plain)


def test_reduce_leaves_hidden_topics_alone_and_merges_whole(model):
    model.hide(0)
    model.merge([1, 5])
    topics = model.reduce(2)
    assert len(topics) == 2 and model.topic(0)["hidden"] and len(set(model.labels)) == 3
    assert any({1, 5} <= set(members) for members in topics["members"])


@pytest.mark.parametrize(
    ("edit", "error", "cause"),
    [
        (lambda m: m.merge([0, 99]), NotFoundError, "no topic 99"),
        (lambda m: m.merge([0, "3"]), NotFoundError, "no topic '3'"),
        (lambda m: m.merge([0, 1]), NotFoundError, "topic 1 is merged into"),
        (lambda m: m.merge([0, 0]), InputError, "two different topics"),
        (lambda m: m.merge(0, 3), InputError, "list of topic ids"),
        (lambda m: m.merge([0, 3], "a" * 201), InputError, "at most 200"),
        (lambda m: m.reduce(0), InputError, "from 1"),
        (lambda m: m.reduce(2.5), InputError, "whole number"),
        (lambda m: m.reduce(6), InputError, "5 are listed: undo merges"),
        (lambda m: m.unmerge(0), NotFoundError, "not a merged topic"),
        (lambda m: m.hide([0, 3]), NotFoundError, "no topic"),
        (lambda m: m.hide(0, 3), InputError, "one topic at a time"),
        (lambda m: m.curves(topic_ids=[2]), NotFoundError, "undo the merge"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(model, edit, error, cause):
    model.merge([1, 2])
    before = model.edits
    with pytest.raises(error, match=cause):
        edit(model)
    assert model.edits == before


def test_the_last_topic_cannot_be_hidden(model):
    (only,) = model.reduce(1)["topic_id"]
    assert model.curves()["share"] == pytest.approx([1] * len(model.curves()))
    assert len(model.trends()) == 1 and model.topic(only)["related"] == []
    with pytest.raises(InputError, match="only one"):
        model.hide(only)


def test_edits_survive_a_file_and_a_pickle(model):
    model.merge([model.merge([1, 2])["topic_id"], 3], "Three")
    model.hide(4)
    model.save(file := io.BytesIO())
    for copy in (load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))):
        assert copy.edits == model.edits and copy.curves() == model.curves()


def test_a_topic_cannot_be_in_two_merges():
    merges = {FIRST_MERGED_ID + other: Merge(parts=[0, other], label="a") for other in (1, 2)}
    with pytest.raises(ValueError, match="in two merges"):
        Edits(merges=merges)


def corpus_of(themes):
    tokens = [[f"{theme}{word % 9}" for word in range(20)] for theme in themes]
    return Corpus.from_tokens(tokens, list(range(1900, 1900 + len(tokens))))


@pytest.mark.parametrize(
    "times", [[None] * 6, [2000] * 6, [0.5, 1, 2, None, 4, 5]], ids=["undated", "one date", "numbers"]
)
def test_a_tiny_model_can_be_reduced_whatever_its_dates(times):
    tokens = [["a", "b"], ["c"], ["d", "e"], [], ["a", "c"], ["e"]]
    model = fit(Corpus.from_tokens(tokens, times), kind="tot", n_topics=3, sweeps=5, threads=1)
    for n_topics in (2, 1):
        assert sum(model.reduce(n_topics)["share"]) == pytest.approx(1) and model.n_topics == n_topics
        assert len(model.trends()) == n_topics and len(model.document_topics()) == 6


def test_edits_pass_to_an_update_and_a_refit_names_those_that_it_lacks():
    model = fit(corpus_of("abcde" * 20), threads=1)
    a, b, c, d, e = (model.topics(q=f"{theme}1")[0]["topic_id"] for theme in "abcde")
    kept, lost = (model.merge(*edit)["topic_id"] for edit in (([a, b], "Kept"), ([c, d], "Lost")))
    model.hide(e)

    updated = update(model, corpus_of("abcde" * 24))
    assert len(updated.result.topic_word) == 5 and updated.topic(kept)["members"] == sorted([a, b])
    assert set(updated.topics()["label"]) == {"Kept", "Lost"} and len(updated.changes()) == 0

    refit = fit(corpus_of("axy" * 30), previous=updated, threads=1)
    (notice,) = [notice.detail for notice in refit.warnings if notice.code == "edits_not_carried"]
    assert refit.topic(kept)["members"] == [a] and lost not in refit.topic_ids
    assert f"merged topic {lost} 'Lost'" in notice and f"hiding of topic {e}" in notice
    assert f"topic {b} '{model.names.label_of[b]}' in merged topic {kept} 'Kept'" in notice
    new = refit.merge(set(refit.topic_ids) - {kept})["topic_id"]
    assert [row["topic_id"] for row in refit.changes() if row["kind"] == "new_topic"] == [new]

    returned = fit(corpus_of("abcdexy" * 15), previous=refit, threads=1)
    assert set(returned.topics()["topic_id"]) == {kept, lost, new}
    assert "edits_not_carried" not in [notice.code for notice in returned.warnings]
