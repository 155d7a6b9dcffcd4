import numpy as np
import pytest

from nptot_core import Corpus, fit
from nptot_core.corpus import Column
from nptot_core.errors import InputError, NotFoundError
from nptot_core.planted import plant
from tests.support.truth import true_model


@pytest.fixture(scope="module")
def planted():
    return plant(6, 3000, 20, n_sources=3, undated=0.1, length_spread=0.5, seed=1)


@pytest.fixture(scope="module")
def model(planted):
    return true_model(planted)


@pytest.mark.parametrize("years", [(2005, 2005), (2001, 2017)])
def test_the_documents_behind_a_point_are_those_of_its_topic_period_and_source(planted, model, years):
    table = model.documents(2, *years, where={"source": "outlet-1"}, limit=None)
    tokens, lengths = planted.document_counts.toarray()[:, 2], np.diff(planted.offsets)
    inside = (planted.dates >= np.datetime64(str(years[0]))) & (
        planted.dates < np.datetime64(str(years[1] + 1))
    )
    expected = np.flatnonzero(inside & (planted.sources == 1) & (tokens >= 0.02 * lengths))
    assert sorted(table["position"]) == expected.tolist() and table.meta["total"] == len(expected)
    assert np.allclose(table["weight"], (tokens / lengths)[table["position"]])
    assert table[0]["weight"] > 0.8 > 0.2 > table[-1]["weight"]
    assert table[0]["topics"][0]["topic_id"] == 2 and table[0]["metadata"] == {"source": "outlet-1"}


def test_without_a_topic_they_are_the_documents_that_the_curve_counts(model):
    table = model.documents(start="2005-03", end="2005-03", limit=None)
    assert len(table) == model.popularity("2005-03").meta["n_documents"] > 0
    assert table["time"] == sorted(table["time"])
    assert model.documents().meta["total"] == 3000 and model.documents(offset=2999)["time"] == [None]


@pytest.mark.parametrize("topic_id", [None, 4])
def test_pages_neither_repeat_nor_skip(model, topic_id):
    whole = model.documents(topic_id, 2003, 2004, limit=None)["id"]
    pages = [
        model.documents(topic_id, 2003, 2004, limit=7, offset=offset)["id"] for offset in range(0, 400, 7)
    ]
    assert [document for page in pages for document in page] == whole
    with pytest.raises(InputError, match="negative"):
        model.documents(offset=-1)


def test_one_document_has_its_whole_mixture(planted, model):
    counts = planted.document_counts.toarray()[17]
    mixture = {topic["topic_id"]: topic["weight"] for topic in model.document("d17")["topics"]}
    assert mixture == pytest.approx(
        {topic: count / counts.sum() for topic, count in enumerate(counts) if count}
    )
    with pytest.raises(NotFoundError, match="no document 'x'"):
        model.document("x")


def test_the_table_of_mixtures_streams_in_corpus_order(planted, model):
    table = model.document_topics()
    assert list(table.columns) == ["id", "time", "source", "n_tokens", *(f"topic_{k}" for k in range(6))]
    assert table["id"] == planted.ids
    mixtures = np.array([table[f"topic_{k}"] for k in range(6)]).T
    assert np.allclose(mixtures, model.document_topic.toarray(), atol=1e-6)
    assert np.allclose(
        mixtures * np.diff(planted.offsets)[:, None], planted.document_counts.toarray(), atol=1e-3
    )
    assert model.document_topics(offset=2990, limit=50).rows() == table.rows()[2990:]


def test_a_metadata_column_never_hides_a_topics(planted):
    column = Column(np.zeros(3000, np.int32), ["x"])
    row = true_model(planted, columns={"topic_0": column, "time": column}).document_topics(limit=1)[0]
    assert row["metadata_topic_0"] == row["metadata_time"] == "x" and isinstance(row["topic_0"], float)


def test_mixtures_without_time_do_not_depend_on_the_date():
    """One word that both themes use is read as whichever theme its date favours, unless told not to."""
    random = np.random.default_rng(0)
    themes = [[f"{theme}{letter}" for letter in "abcdefgh"] + ["bank"] for theme in ("river", "money")]
    years = np.repeat(np.arange(2000, 2020), 30)
    texts = [random.choice(themes[int(year >= 2010)], 20).tolist() for year in years]
    corpus = Corpus.from_tokens([*texts, ["bank"], ["bank"]], [*years.tolist(), 2002, 2017])
    model = fit(corpus, kind="tot-multimodal", n_topics=2, holdout=0, threads=1)
    dated, timeless = (model.document_topics(use_time, offset=600)["topic_0"] for use_time in (True, False))
    assert abs(dated[0] - dated[1]) > 0.7 and abs(timeless[0] - timeless[1]) < 0.05


def test_texts_and_all_metadata_come_from_the_corpus():
    planted = plant(3, 200, 15)
    links = [f"https://example.org/{position}" for position in range(200)]
    corpus = Corpus.from_texts(
        [*planted.texts, ""], [*planted.times, 2005], metadata={"link": [*links, None]}
    )
    model = fit(corpus, sweeps=20, threads=1)
    row = model.documents(model.topic_ids[0], corpus=corpus)[0]
    assert (row["text"], row["metadata"]) == (
        planted.texts[row["position"]],
        {"link": links[row["position"]]},
    )
    assert np.allclose(model.document_topic.sum(axis=1), 1, atol=1e-5)
    with pytest.raises(InputError, match="not the one"):
        model.documents(corpus=Corpus.from_texts(planted.texts[:5], ids=list("abcde")))
