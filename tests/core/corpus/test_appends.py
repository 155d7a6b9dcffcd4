"""Any sequence of appends gives what one upload of the same rows gives."""

import io
from itertools import pairwise

import numpy as np
import pytest

from nptot_core.corpus import CONFLICT, Corpus, select
from nptot_core.errors import InputError, LimitError
from nptot_core.fitting import fit, update
from nptot_core.planted import plant
from nptot_core.reading import Limits
from nptot_core.settings import FitSettings
from tests.support.feeds import ARRIVALS, facts, once_each, posts

POOLING = {"pool_by": "author", "timezone": "Europe/Berlin"}


def reopened(corpus):
    corpus.save(file := io.BytesIO())
    return Corpus.open(file)


def test_pool_by_joins_one_authors_local_day():
    rows = [
        ("2020-01-01T14:00:00.25Z", "ada", 1, "second of hers"),
        ("2020-01-01T10:00:00Z", "bo", 1, "only of his"),
        ("2020-01-01T09:00:00Z", "ada", 2, "first of hers"),
        ("2020-01-01T16:00:00Z", "ada", 1, "next day there"),
        (None, "ada", 1, "no date here"),
    ]
    rows = [dict(zip(("timestamp", "author", "likes", "text"), row, strict=True), lang="en") for row in rows]
    corpus = Corpus.from_records(rows, pool_by="author", timezone="Asia/Tokyo")
    assert corpus.texts == [
        "first of hers\n\nsecond of hers",
        "only of his",
        "next day there",
        "no date here",
    ]
    midnights = np.array(["2019-12-31T15", "2019-12-31T15", "2020-01-01T15"], "datetime64[s]").astype(float)
    assert corpus.times.start[:3].tolist() == midnights.tolist()
    assert corpus.metadata[0] == {"author": "ada", "lang": "en", "pooled_rows": 2}
    assert [corpus.words[word] for word in corpus.tokens.ids[:4]] == ["first", "of", "hers", "second"]
    assert corpus.columns["likes"].codes.tolist() == [-1, 0, 0, 0]
    assert corpus.columns["pooled_rows"].values == ["2", "1"]
    assert set(Corpus.from_records(rows[::-1], pool_by="author", timezone="Asia/Tokyo").ids) == set(
        corpus.ids
    )


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize("seed", range(6))
def test_appends_give_what_one_upload_gives(arrival, seed):
    options = {} if seed == 5 else POOLING
    uploads = arrival(posts(seed, ids=seed % 2), seed)
    versions = [Corpus.from_records(uploads[0], **options)]
    saved = versions[0]
    for upload in uploads[1:]:
        versions.append(versions[-1].append(upload))
        saved = reopened(saved).append(upload)
    grown, whole = versions[-1], Corpus.from_records(once_each(uploads), **options)
    assert facts(grown) == facts(saved) == facts(whole)
    assert (grown.texts, grown.metadata, grown.n_skipped) == (whole.texts, whole.metadata, 0)
    assert grown.append(uploads[-1]) is grown and grown.encoded is versions[0].encoded
    assert grown.sizes == list({corpus.version: len(corpus) for corpus in versions}.values())
    assert all(later.ids[: len(earlier)] == earlier.ids for earlier, later in pairwise(versions))


def test_lists_pool_across_appends_too():
    first = Corpus.from_texts(["wheat"], ["2020-01-01 10:00"], metadata={"Author": [7]}, pool_by="author")
    grown = first.append_texts(["rail"], ["2020-01-01 09:00"], metadata={"Author": ["7"]})
    assert (grown.ids, grown.texts, grown.version) == (first.ids, ["rail\n\nwheat"], 2)
    assert len(grown.append_tokens([["comet"]], ["2020-01-01 09:00"])) == 2
    with pytest.raises(InputError, match="no column 'author'"):
        Corpus.from_texts(["wheat"], [2020], pool_by="author")


def test_a_pool_cannot_outgrow_the_limit_by_appends():
    rows = [{"timestamp": f"2020-01-01 0{n}:30", "author": "ada", "text": "wheat " * 100} for n in range(2)]
    with pytest.raises(LimitError, match="pool"):
        Corpus.from_records(rows[:1], **POOLING).append(rows[1:], limits=Limits(max_document_bytes=1000))


def test_a_grown_pool_stays_on_its_side_of_the_split_and_is_taken_in_by_an_update():
    texts = [row["text"] for row in plant(3, 400, 20, n_words=90, seed=2).records()]
    rows = [
        {
            "timestamp": f"2020-01-{n % 10 + 1:02} {8 + n // 200}:30",
            "author": f"a{n % 200 // 10}",
            "text": text,
        }
        for n, text in enumerate(texts)
    ]
    morning = Corpus.from_records(rows[:200], pool_by="author")
    day = morning.append(rows)
    held_out = select(morning, FitSettings()).held_out
    assert held_out.any() and np.array_equal(select(day, FitSettings()).held_out, held_out)
    model = fit(morning, sweeps=10, threads=1)
    updated = update(model, day)
    assert (updated.n_documents, updated.corpus_version) == (200, 2)
    assert updated.result.documents.lengths.sum() > 1.8 * model.result.documents.lengths.sum()
    assert update(updated, day) is updated


def speech(*paragraphs):
    return [{"id": "speech", "timestamp": "2020", "text": "\n\n".join(paragraphs)}]


def test_a_split_text_that_grows_at_its_end_gains_its_new_parts():
    grown = Corpus.from_records(speech("wheat", "rail"), split_paragraphs=1).append(
        speech("wheat", "rail", "comet")
    )
    assert facts(grown) == facts(Corpus.from_records(speech("wheat", "rail", "comet"), split_paragraphs=1))


@pytest.mark.parametrize(
    ("size", "changed"),
    [(1, ["comet", "wheat", "rail", "bank"]), (2, ["wheat", "rail", "bank", "vote", "flood"])],
)
def test_a_split_text_that_changes_is_not_mixed_with_its_old_parts(size, changed):
    first = Corpus.from_records(speech("wheat", "rail", "bank"), split_paragraphs=size)
    after = first.append(speech(*changed))
    assert after.texts == first.texts
    assert {row.code for row in after.skipped} == {CONFLICT} and "'speech'" in after.skipped[-1].reason


def test_split_lists_are_appended_with_the_corpus_s_date_order():
    first = Corpus.from_texts(["wheat\n\nrail"], ["25/02/2020"], split_paragraphs=1)
    assert first.append_texts(["comet"], ["01/03/2020"]).time_range["last"][:10] == "2020-03-01"


def test_texts_that_share_ids_are_added_once():
    def year(number):
        return [{"id": str(n), "timestamp": str(number), "text": f"wheat w{number} n{n}"} for n in range(30)]

    corpus = Corpus.from_records(year(2020) + year(2021), id_column="id")
    assert corpus.append(year(2021)) is corpus
    grown = corpus.append(year(2022) + year(2021) + year(2020))
    assert (len(grown), grown.n_skipped) == (90, 0)


def test_appends_cannot_pass_the_limit_on_words():
    with pytest.raises(LimitError, match="max_vocabulary"):
        Corpus.from_texts(["wheat rail"]).append([{"text": "comet bank"}], limits=Limits(max_vocabulary=3))
