import numpy as np
import pytest

from nptot_core.corpus import Corpus, select
from nptot_core.errors import NotFoundError
from nptot_core.settings import FitSettings


def rows(numbers, per_speech=5):
    return [{"id": str(n), "tokens": ["word", f"w{n}"], "speech": f"s{n // per_speech}"} for n in numbers]


def sides(corpus, **settings):
    return select(corpus, FitSettings(**settings)).held_out


@pytest.mark.parametrize("holdout", [0.1, 0.3])
def test_the_asked_share_is_held_out_whatever_the_seed(holdout):
    corpus = Corpus.from_records(rows(range(3000)))
    held_out = sides(corpus, holdout=holdout)
    assert held_out.mean() == pytest.approx(holdout, abs=0.025)
    assert np.array_equal(held_out, sides(corpus, holdout=holdout, seed=7))


def test_words_of_held_out_documents_stay_out_of_the_vocabulary():
    training = select(Corpus.from_records(rows(range(200))), FitSettings())
    assert set(training.vocabulary) == {"word", *(f"w{n}" for n in np.flatnonzero(~training.held_out))}
    assert np.diff(training.offsets).tolist() == (2 - training.held_out).tolist()


def test_copies_fall_on_one_side_and_can_count_once():
    corpus = Corpus.from_tokens([[f"w{n % 100}"] for n in range(300)], range(1700, 2000))
    held_out = sides(corpus, holdout=0.3).reshape(3, 100)
    assert held_out.any() and (held_out == held_out[0]).all()
    assert select(corpus, FitSettings()).counted.all()
    assert select(corpus, FitSettings(duplicates="drop")).counted.tolist() == [True] * 100 + [False] * 200


def test_clusters_that_share_a_text_fall_on_one_side():
    records = rows(range(600))
    for n in range(9, 600, 10):
        records[n]["tokens"] = records[n - 9]["tokens"]
    training = select(Corpus.from_records(records), FitSettings(cluster_by="speech", holdout=0.4))
    held_out = training.held_out.reshape(60, 10)
    assert held_out.any() and (held_out == held_out[:, :1]).all()
    assert training.clusters.tolist() == [n // 5 for n in range(600)]


def test_a_stock_sentence_does_not_chain_every_cluster_together():
    records = rows(range(2000))
    for record in records[4::5]:
        record["tokens"] = ["thank", "you"]
    held_out = sides(Corpus.from_records(records), cluster_by="speech", holdout=0.3).reshape(400, 5)
    assert 0.2 < held_out[:, 0].mean() < 0.4
    assert (held_out[:, :4] == held_out[:, :1]).all() and len(set(held_out[:, 4])) == 1


@pytest.mark.parametrize("cluster_by", [None, "speech"])
@pytest.mark.parametrize("seed", range(3))
def test_an_append_moves_no_document(cluster_by, seed):
    rng = np.random.default_rng(seed)
    records = [
        {"id": str(n), "tokens": [f"w{rng.integers(900)}"], "speech": f"s{rng.integers(200)}"}
        for n in range(600)
    ]
    corpus = Corpus.from_records(records[:300])
    for start in (300, 400, 500):
        before = sides(corpus, cluster_by=cluster_by, holdout=0.3)
        corpus = corpus.append(records[start : start + 100])
        assert before.any()
        assert np.array_equal(sides(corpus, cluster_by=cluster_by, holdout=0.3)[:start], before)


@pytest.mark.parametrize(("n_documents", "settings"), [(1, {}), (12, {}), (50, {"cluster_by": "speech"})])
def test_too_little_to_split_is_all_trained_on(n_documents, settings):
    training = select(
        Corpus.from_records(rows(range(n_documents), 100)), FitSettings(holdout=0.9, **settings)
    )
    assert not training.held_out.any()
    assert [notice.code for notice in training.warnings] == ["no_holdout"]


def test_an_update_never_holds_out_what_was_trained_on():
    corpus, settings = Corpus.from_records(rows(range(15))), FitSettings(holdout=0.5)
    grown = corpus.append(rows(range(15, 100)))
    held_out = select(grown, settings, select(corpus, settings).encoder).held_out
    assert held_out[15:].any() and not held_out[:15].any() and select(grown, settings).held_out[:15].any()


def test_an_unknown_cluster_column_lists_the_known_ones():
    with pytest.raises(NotFoundError, match="'speech'"):
        sides(Corpus.from_records(rows(range(5))), cluster_by="author")
