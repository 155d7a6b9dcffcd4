"""Every answer stays sound on the least that a corpus can be."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nptot_core import Corpus, fit, load
from nptot_core.planted import plant
from nptot_core.table import Table
from tests.support.truth import true_model

PLANTED = plant(3, 120, 12, n_words=60)
TOKENS, TIMES = PLANTED.token_lists, PLANTED.times
CASES = {
    "one document": (TOKENS[:1], ["2005-03-04"], {}, {}),
    "one word": ([["word"]] * 30, TIMES[:30], {}, {}),
    "one date": (TOKENS, ["2005-03-04T10:00:00Z"] * 120, {}, {}),
    "two dates": (TOKENS, [2005, 2006] * 60, {}, {}),
    "no dates": (TOKENS, [None] * 120, {}, {}),
    "one dated document": (TOKENS, [2005] + [None] * 119, {}, {}),
    "only empty documents are dated": ([[], [], *TOKENS], [2005, 2006] + [None] * 120, {}, {}),
    "empty documents": ([[], *TOKENS, []], [1999, *TIMES, 2021], {}, {}),
    "mixed precision": (TOKENS, [time[: (4, 7, 10)[n % 3]] for n, time in enumerate(TIMES)], {}, {}),
    "stray dates": (TOKENS, ["9998-12-31", "0101-01-01", *TIMES[2:]], {}, {}),
    "one topic": (TOKENS, TIMES, {}, {"kind": "tot-multimodal", "n_topics": 1}),
    "spare topics": (TOKENS[:10], TIMES[:10], {}, {"kind": "tot", "n_topics": 40}),
    "one cluster": (TOKENS, TIMES, {}, {"cluster_by": "speech"}),
    "numeric axis": (TOKENS, np.linspace(-1e-6, 3e-6, 120), {"time_format": "number"}, {}),
    "one number": (TOKENS, [0] * 120, {"time_format": "number"}, {}),
    "large numbers": (TOKENS, 1e18 + 1e9 * np.arange(120), {"time_format": "number"}, {}),
}


def every_answer(model):
    topic_id, at = model.topic_ids[-1], (model.time_range or {"first": 2005})["first"]
    answers = [
        *(model.topics(), model.topics(q="word"), model.topic(topic_id), model.topic(topic_id, at)),
        *(model.topic(topic_id, end=at), model.curves(), model.curves(top=1), model.curves(at, at)),
        *(model.curves(group_by="side"), model.curves(where="side:0"), model.popularity(at)),
        *(model.time_components(), model.events(), model.trends(), model.trends(at), model.trends(end=at)),
        *(model.documents(), model.documents(topic_id, at), model.document_topics(use_time=False)),
        *(model.document(model.result.documents.ids[0]), model.vocabulary_report()),
    ]
    return [(answer.rows(), answer.meta) if isinstance(answer, Table) else answer for answer in answers]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_answers_are_sound(case):
    tokens, times, options, settings = CASES[case]
    metadata = {"side": np.arange(len(tokens)) % 2, "speech": ["only"] * len(tokens)}
    model = fit(
        Corpus.from_tokens(tokens, times, metadata=metadata, **options), sweeps=10, threads=1, **settings
    )
    model.corpus = None
    answers = every_answer(model)
    json.dumps(answers, allow_nan=False)

    curves, popular = model.curves(), model.popularity((model.time_range or {"first": 2005})["first"])
    assert all(0 <= row["lower"] <= row["share"] <= row["upper"] <= 1 for row in [*curves, *popular])
    assert sum(curves["share"]) == pytest.approx(len(curves) / model.n_topics)
    assert len(curves) <= 250 * model.n_topics and (len(curves) > 0) == (case != "no dates")
    assert np.allclose(model.share(list(times)).sum(axis=1), 1) and np.allclose(
        model.document_topic.sum(axis=1), 1
    )

    file = io.BytesIO()
    model.save(file)
    assert every_answer(load(io.BytesIO(file.getvalue()))) == answers


def test_one_document_claims_little():
    row = true_model(plant(3, 1, 500)).curves()[0]
    assert row["upper"] - row["lower"] > 0.5


def test_threads_that_ask_a_new_model_at_once_get_the_same_answers():
    planted = plant(5, 2000, 20, n_sources=4)

    def ask(model, source):
        return (
            model.curves(where=f"source:outlet-{source % 4}"),
            model.events(),
            model.topics(),
            model.nbytes > 0,
        )

    shared, alone = true_model(planted), true_model(planted)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [shared] * 8, range(8))) == [ask(alone, source) for source in range(8)]


def test_nbytes_counts_the_caches_and_filters_cannot_grow_it_without_bound(monkeypatch):
    monkeypatch.setattr("nptot_core.memo._PASSING_BYTES", 0)
    monkeypatch.setattr("nptot_core.memo._PASSING_BYTES_A_DOCUMENT", 25)
    model = true_model(plant(5, 4000, 20, n_sources=20))
    cold = model.nbytes
    assert cold > model.topic_word.nbytes + model.result.documents.counts.data.nbytes + 4 * 4000 * 20
    model.warm()
    warm = model.nbytes
    model.curves(group_by="source")
    assert cold + 100_000 < warm < model.nbytes <= warm + 100_000


def test_a_model_can_be_sent_to_another_process():
    model = true_model(PLANTED)
    assert model.curves() == pickle.loads(pickle.dumps(model)).curves()
