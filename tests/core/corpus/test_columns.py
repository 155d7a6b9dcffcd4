import pytest

from nptot_core.corpus import Corpus, columns, select
from nptot_core.errors import NotFoundError
from nptot_core.settings import FitSettings

LONG = "x" * 301


def corpus_of(metadata):
    return Corpus.from_texts([f"wheat field{n}" for n in range(len(metadata))], metadata=metadata)


@pytest.mark.parametrize("n_documents", [3, 60])
def test_one_long_value_leaves_its_column_whole(n_documents):
    values = [LONG, *("ab"[n % 2] for n in range(n_documents - 1))]
    column = select(corpus_of([{"source": value} for value in values]), FitSettings()).columns["source"]
    assert [column.values[code] for code in column.codes] == values


def test_an_update_takes_long_values_of_its_clusters():
    settings = FitSettings(cluster_by="speech", holdout=0)
    corpus = corpus_of([{"speech": "a"}, {"speech": "b"}])
    grown = corpus.append_texts(["oats", "rye", "corn"], metadata={"speech": [LONG, f"{LONG}y", LONG]})
    assert select(grown, settings, select(corpus, settings).encoder).clusters.tolist() == [0, 1, 2, 3, 2]


def test_running_text_is_let_go_before_a_column_with_one_long_value(monkeypatch):
    monkeypatch.setattr(columns, "MAX_LONG_CHARACTERS", 3000)
    corpus = corpus_of([{"source": "a" if n else LONG, "abstract": f"{n}{LONG}"} for n in range(40)])
    assert list(corpus.columns) == ["source"]
    with pytest.raises(NotFoundError, match="'abstract' holds running text"):
        select(corpus, FitSettings(cluster_by="abstract"))


def test_appends_draw_on_the_same_budget_of_long_values(monkeypatch):
    monkeypatch.setattr(columns, "MAX_LONG_CHARACTERS", 500)
    first = corpus_of([{"abstract": LONG, "source": "a"}])
    grown = first.append_texts(["oats"], metadata=[{"abstract": f"{LONG}y", "source": "b"}])
    assert (first.left_out, grown.left_out) == ({}, {"abstract": "free_text"})


def test_a_refused_column_is_refused_for_its_own_cause():
    corpus = corpus_of([{"link": f"page{n}"} | {f"q{q}": n % 2 for q in range(120)} for n in range(60)])
    training = select(corpus, FitSettings())
    causes = {"q110": "after the first 100", "link": "differs in most", "q500": "not a metadata column"}
    for name, cause in causes.items():
        with pytest.raises(NotFoundError, match=cause):
            columns.find_column(training.columns, name, "where", training.left_out)


def test_a_column_that_was_turned_away_never_comes_back_with_gaps(monkeypatch):
    monkeypatch.setattr(columns, "MAX_COLUMNS", 1)
    monkeypatch.setattr(columns, "MAX_VALUES", 5)
    corpus = corpus_of([{"link": f"page{n}", "party": "a"} for n in range(20)])
    assert corpus.left_out == {"link": "free_text", "party": "excess"}
