import io
import json

import numpy as np
import pandas as pd
import pytest

from nptot_core.archive import ArchiveError, read_archive, write_archive
from nptot_core.corpus import CONFLICT, Corpus, columns, select
from nptot_core.errors import InputError, LimitError
from nptot_core.reading import Limits
from nptot_core.settings import FitSettings

ROWS = [
    {"id": "a", "timestamp": "2020-01-05", "text": "Wheat harvest fails", "source": "north"},
    {"id": "b", "timestamp": "2020-03-01", "text": "Rail strike ends", "source": "south"},
    {"id": "c", "timestamp": None, "text": "WHEAT harvest fails! https://example.org/1"},
]
NEW = {"id": "d", "timestamp": "2021-01-01", "text": "Comet comet comet seen", "source": "west"}


def documents(corpus):
    ids, offsets = corpus.tokens.ids, corpus.tokens.offsets
    return [[corpus.words[word] for word in ids[offsets[d] : offsets[d + 1]]] for d in range(len(corpus))]


def reopened(corpus):
    file = io.BytesIO()
    corpus.save(file)
    return Corpus.open(file)


def test_summary():
    corpus = Corpus.from_records(ROWS)
    assert (corpus.n_documents, corpus.n_tokens, corpus.n_undated, corpus.n_duplicates) == (3, 9, 1, 1)
    assert corpus.time_range["first"] == "2020-01-05T00:00:00Z"
    assert corpus.columns["source"].codes.tolist() == [0, 1, -1]
    assert json.loads(json.dumps(corpus.detected))["text_columns"] == ["text"]
    assert "3 documents" in repr(corpus)


def test_from_file_reports_progress_and_can_drop_texts(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join(map(json.dumps, ROWS)))
    seen = []
    corpus = Corpus.from_file(path, keep_texts=False, on_progress=seen.append)
    assert documents(corpus) == documents(Corpus.from_records(ROWS))
    assert corpus.texts is None and seen


def test_lists_line_up_with_their_documents_blanks_included():
    frame = pd.DataFrame({"text": ["Wheat", None, "Rail"], "year": [1990, 1991, None], "page": [1, None, 1]})
    corpus = Corpus.from_texts(frame["text"], frame["year"], ids=frame.index, metadata=frame[["page"]])
    assert documents(corpus) == [["wheat"], [], ["rail"]]
    assert corpus.ids == ["0", "1", "2"]
    assert corpus.times.dated.tolist() == [True, True, False]
    assert corpus.columns["page"].values == ["1"]


def test_lists_take_the_upload_options():
    assert Corpus.from_texts(["wheat", "rail"], [0.5, 2.5], time_format="number").times.start.tolist() == [
        0.5,
        2.5,
    ]
    assert (
        Corpus.from_texts(["wheat"], ["01/02/2020"], date_order="dmy").time_range["first"][:10]
        == "2020-02-01"
    )
    split = Corpus.from_texts(["Wheat fails.\n\nRail ends.", "Comet seen."], [1990, 1991], split_paragraphs=1)
    assert select(split, FitSettings()).clusters.tolist() == [0, 0, 1]


def test_given_tokens_are_all_kept_and_not_copied():
    corpus = Corpus.from_tokens([["The", "of", "2020"], [], np.array(["of", "new york", "@x"])])
    training = select(corpus, FitSettings(holdout=0))
    assert training.vocabulary == ["of", "The", "2020", "new york", "@x"]
    assert training.words is corpus.tokens.ids


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Corpus.from_texts([], []), "no documents"),
        (lambda: Corpus.from_texts(["12 345", "https://example.org !!"]), "no usable words"),
        (lambda: Corpus.from_tokens([[], []]), "no usable words"),
        (lambda: Corpus.from_texts(["a", "b"], [1990]), "2 documents but 1 times"),
        (lambda: Corpus.from_texts("one text"), "give a list"),
        (lambda: Corpus.from_texts([["a", "b"]]), "from_tokens"),
        (lambda: Corpus.from_tokens(["a b"]), "from_texts"),
        (lambda: Corpus.from_tokens([[["a"]]]), "flat list"),
        (lambda: Corpus.from_tokens([["a", None]]), "not a string"),
        (lambda: Corpus.from_texts(["a", "b"], ids=[1, 1]), "repeated"),
        (lambda: Corpus.from_texts(["wheat"], colour="red"), "unknown setting 'colour'"),
        (lambda: Corpus.from_texts(["wheat"], language="klingon"), "no stop words for 'klingon'"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_too_many_distinct_words_are_refused():
    with pytest.raises(LimitError, match="max_vocabulary"):
        Corpus.from_records(ROWS, limits=Limits(max_vocabulary=4))


@pytest.mark.parametrize("stored", [lambda corpus: corpus, reopened])
def test_append_adds_the_new_ignores_the_known_and_reports_the_changed(stored):
    first = stored(Corpus.from_records(ROWS))
    before = documents(first)
    assert first.append(ROWS) is first

    changed = ROWS[1] | {"text": "Rail strike goes on"}
    second = first.append([ROWS[0], changed, NEW])
    assert (second.ids, second.version, first.version) == (["a", "b", "c", "d"], 2, 1)
    assert documents(second) == [*before, ["comet", "comet", "comet", "seen"]]
    assert documents(first) == before
    assert second.columns["source"].values[second.columns["source"].codes[3]] == "west"
    assert [(row.code, row.id) for row in second.skipped] == [(CONFLICT, "b")]
    assert second.append([ROWS[0], changed, NEW]) is second


@pytest.mark.parametrize("change", [{"timestamp": "2020-01-06"}, {"source": "east"}])
def test_another_date_or_metadata_is_other_content(change):
    corpus = Corpus.from_records(ROWS).append([ROWS[0] | change])
    assert (corpus.version, corpus.n_skipped) == (1, 1)


def test_lists_without_ids_can_be_appended_twice():
    first = Corpus.from_texts(["wheat", "wheat"], [1990, 1990])
    second = first.append_texts(["wheat", "rail"], [1990, 1991])
    assert documents(second) == [["wheat"], ["wheat"], ["rail"]]
    assert second.append_texts(["rail"], [1991]) is second
    assert second.append_tokens([["Comet"]], [1992]).given.tolist() == [False, False, False, True]
    assert second.append([NEW]).ids[-1] == "d"


def test_a_saved_corpus_gives_the_same_fit_input_without_its_texts():
    corpus = Corpus.from_records(ROWS)
    again = reopened(corpus)
    assert again.texts is None
    assert (again.ids, again.detected, documents(again)) == (corpus.ids, corpus.detected, documents(corpus))
    assert np.array_equal(select(again, FitSettings()).words, select(corpus, FitSettings()).words)


@pytest.mark.parametrize("name", ["tokens", "offsets", "column0"])
def test_an_inconsistent_file_is_refused(name):
    file, damaged = io.BytesIO(), io.BytesIO()
    Corpus.from_records(ROWS).save(file)
    header, arrays = read_archive(file, "corpus", 2)
    arrays[name][-1] = 99
    write_archive(damaged, "corpus", header, arrays)
    with pytest.raises(ArchiveError, match="inconsistent"):
        Corpus.open(damaged)


def test_free_text_metadata_stays_out_of_a_fit(monkeypatch):
    metadata = [{"party": "ab"[n % 2], "link": f"page{n}", "note": "long " * 100} for n in range(60)]
    corpus = Corpus.from_texts(["wheat"] * 60, metadata=metadata)
    assert list(select(corpus, FitSettings()).columns) == ["party"]
    assert list(select(corpus, FitSettings(cluster_by="link")).columns) == ["party", "link"]
    monkeypatch.setattr(columns, "MAX_VALUES", 20)
    assert Corpus.from_texts(["wheat"] * 60, metadata=metadata).left_out == {"link": "free_text"}


def test_a_row_has_the_same_id_from_lists_as_from_records():
    corpus = Corpus.from_texts(["Wheat harvest fails"] * 2, ["2020-01-05"] * 2)
    again = corpus.append([{"timestamp": "2020-01-05", "text": "Wheat harvest fails"}] * 2)
    assert (again.n_documents, again.version) == (2, corpus.version)


def test_a_lone_surrogate_does_not_stop_a_document_from_getting_an_id():
    assert Corpus.from_texts(["wheat \ud800 harvest"], [2020]).n_tokens == 2
