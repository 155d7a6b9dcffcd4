import pytest

from nptot_core.corpus import Corpus, select, wishes
from nptot_core.errors import LimitError
from nptot_core.settings import FitSettings

TEXTS = [
    "The library lends books to the librarians of the island #reading",
    "Libraries close early, and the ferry leaves the harbour #travel",
    "Climate change and climate changes worry the harbour master",
]


def chosen(corpus=None, **vocabulary):
    return select(corpus or Corpus.from_texts(TEXTS), FitSettings(holdout=0, vocabulary=vocabulary))


def removed(**vocabulary):
    return set(chosen().vocabulary) - set(chosen(**vocabulary).vocabulary)


def complaints(corpus=None, **vocabulary):
    warnings = chosen(corpus, **vocabulary).warnings
    return [notice.detail for notice in warnings if notice.code == "unmatched_words"]


def test_a_final_star_stands_for_any_ending():
    assert removed(stop_words=["Libr*"]) == {"library", "librarians", "libraries"}
    assert removed(stop_words=["#*"]) == {"#reading", "#travel"}
    assert removed(stop_words=["libr*"], keep_words=["librari*"]) == {"library"}
    assert removed(remove_phrases=["climate chang*"]) == {"climate", "change", "changes"}
    assert {"climate change", "climate changes"} <= set(chosen(phrases=["climate chang*"]).vocabulary)
    assert "the" in chosen(keep_words=["th*"]).vocabulary


def test_new_texts_lose_what_a_prefix_removed():
    training = chosen(stop_words=["libr*"])
    assert [training.vocabulary[word] for word in training.encoder.encode("library ferry")] == ["ferry"]


def test_prefixes_reach_given_tokens_as_they_are_spelt():
    corpus = Corpus.from_tokens([["Libra", "library", "a*", "New York"], ["ferry", "librarian"]])
    assert set(chosen(corpus, stop_words=["libr*", "a*", "New York"]).vocabulary) == {"Libra", "ferry"}
    assert complaints(corpus, stop_words=["libr*", "a*", "New York"]) == []


@pytest.mark.parametrize("setting", ["stop_words", "keep_words", "phrases", "remove_phrases"])
def test_entries_that_match_nothing_are_named(setting):
    matching = ["Ferry", "the", "libr*", "harbour master", "climate chang*"]
    unmatched = ["fery", "stop_list.txt", "zoo*", "master harbour", "*", "!!"]
    assert complaints(**{setting: matching}) == []
    (detail,) = complaints(**{setting: matching + unmatched})
    named = ", ".join(f"'{entry}'" for entry in unmatched)
    assert detail.startswith(f"vocabulary.{setting}: nothing in the corpus matches {named}. ")


def test_a_long_list_of_unmatched_entries_is_counted():
    assert "'word9' and 490 more." in complaints(stop_words=[f"word{n}" for n in range(500)])[0]


def test_phrases_that_stand_for_too_many_runs_are_refused(monkeypatch):
    monkeypatch.setattr(wishes, "MAX_COMPLETED_PHRASES", 2)
    with pytest.raises(LimitError, match="longer prefixes"):
        chosen(remove_phrases=["the l*"])
