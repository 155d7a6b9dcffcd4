import pytest

from nptot_core import Corpus, FitSettings
from nptot_core.corpus import select
from nptot_core.errors import InputError
from nptot_core.settings import validated

FILLER = [
    "The harvest was good and the farmers will sell the wheat.",
    "A tariff on steel is what we need.",
] * 30


def chosen(texts, seeds, language="en", **vocabulary):
    """Each seeded topic's words, and the warnings by code."""
    corpus = texts if isinstance(texts, Corpus) else Corpus.from_texts(texts, language=language)
    training = select(corpus, FitSettings(seeds=seeds, holdout=0, vocabulary=vocabulary))
    words = {seed.label: {training.vocabulary[word] for word in seed.words} for seed in training.seeds}
    assert all(word in training.words for seed in training.seeds for word in seed.words)
    return words, {warning.code: warning.detail for warning in training.warnings}


def test_rare_words_stop_words_and_numbers_are_kept_when_they_are_seeds():
    texts = [*FILLER, "Immigrants came in 1776.", "#Immigration, and anti-immigrant laws.", "A willow."]
    seeds = {"A": ["IMMIGRA*"], "B": ["will", "1776"], "C": ["wil*"]}

    words, _ = chosen(texts, seeds, min_documents=5)

    assert words == {"A": {"immigrants", "#immigration", "immigrant"}, "B": {"will", "1776"}, "C": {"willow"}}


def test_a_stop_word_narrows_a_prefix_but_yields_to_a_seed_in_full():
    texts = [*FILLER, "Taxes on a taxi.", "A tax on wheat."]

    words, _ = chosen(texts, {"Tax": ["tax*", "wheat"]}, stop_words=["taxi", "wheat"])

    assert words == {"Tax": {"tax", "taxes", "wheat"}}


def test_a_phrase_is_joined_and_belongs_to_the_topic_that_names_it():
    texts = [
        *FILLER,
        "The civil war ended.",
        "Civil wars, and a cold war.",
        "Be civil, war is bad.",
        "Rule of law",
    ]
    seeds = {"Civil": ["civi* war*", "rule of law"], "War": ["war"]}

    words, warnings = chosen(texts, seeds, phrases=["cold war"])

    assert words == {"Civil": {"civil war", "civil wars", "rule of law"}, "War": {"war", "cold war"}}
    assert "shared_seeds" not in warnings


def test_an_acronym_is_not_the_stop_word_that_it_spells():
    texts = [f"The WHO warns those who travel of {ill} in the region." for ill in ("flu", "polio")] * 30

    assert chosen(texts, {"Agency": ["WHO"]})[0] == {"Agency": {"WHO"}}


@pytest.mark.parametrize(
    ("language", "text", "seed", "expected"),
    [
        ("de", "Die Flüchtlinge und das Flüchtlingsheim.", "Flüchtling*", {"flüchtlinge", "flüchtlingsheim"}),
        ("zh", "中国经济发展很快，世界经济体合作。", "经济", {"经济", "经济体"}),
        ("zh", "推动新质生产力发展。", "新质生产力", {"新质生产力"}),
        ("ja", "政府は移民の受け入れを議論した。", "移民", {"移民"}),
        ("ko", "경제가 어렵다. 경제는 중요하다. 경제 성장.", "경제", {"경제"}),
        ("ar", "الحرب في غزة مستمرة. غزة وغزة", "غزة", {"غزة"}),
        ("ru", "Миграция и мигранты в городе.", "мигра*", {"миграция", "мигранты"}),
    ],
)
def test_seeds_are_cut_as_their_language_is(language, text, seed, expected):
    assert chosen([text] * 3, {"Topic": [seed]}, language)[0] == {"Topic": expected}


def test_given_tokens_match_whatever_their_case_and_joining():
    corpus = Corpus.from_tokens([["New_York", "city"], ["new", "york", "the"], ["Immigrant", "x"]])

    words, _ = chosen(corpus, {"City": ["new york"], "Other": ["immigra*", "the"]})

    assert words == {"City": {"New_York", "new york"}, "Other": {"Immigrant", "the"}}


def test_seeds_that_match_nothing_and_shared_words_are_named():
    seeds = {"Farm": ["wheat", "barley", "10th"], "Space": ["rocket*", "!"], "Trade": ["tariff", "whea*"]}

    words, warnings = chosen(["The price of wheat.", "A tariff on steel."], seeds)

    assert words == {"Farm": {"wheat"}, "Trade": {"tariff", "wheat"}}
    assert "'barley' of 'Farm', '10th' of 'Farm', 'rocket*' of 'Space'" in warnings["unmatched_seeds"]
    assert "no topic 'Space' until" in warnings["unmatched_seeds"]
    assert "'wheat' ('Farm' and 'Trade')" in warnings["shared_seeds"]


def test_a_string_of_words_is_split_and_labels_are_tidied():
    settings = FitSettings(seeds={" Civil  war ": "slave*, secession; union army"})

    assert settings.seeds == {"Civil war": ["slave*", "secession", "union army"]}
    assert FitSettings(seeds=None) == FitSettings()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seeds": ["tax"]}, "give each topic a label"),
        ({"seeds": 3}, "the setting is seed"),
        ({"seeds": {"Tax": []}}, "'Tax' is empty"),
        ({"seeds": {"Tax": [1]}}, "'Tax' is a string or a list"),
        ({"seeds": {"Tax": {"tax": 2}}}, "'Tax' is a string or a list"),
        ({"seeds": {"Tax": ["*tax"]}}, r"\* can only end a word"),
        ({"seeds": {"Tax": ["imp\udcf4t"]}}, "not valid Unicode"),
        ({"seeds": {" ": ["tax"]}}, "label is blank"),
        ({"seeds": {1: ["tax"]}}, "a label is text"),
        ({"seeds": {"Tax": ["a"], "tax": ["b"]}}, "two topics have the label 'tax'"),
        ({"seeds": {"x" * 201: ["a"]}}, "at most 200 characters"),
        ({"seeds": {"Tax": [f"w{n}" for n in range(201)]}}, "201 terms, over the limit"),
        ({"seeds": {f"t{n}": ["a"] for n in range(201)}}, "201 topics are over the limit"),
        ({"seeds": {f"t{t}": [f"w{n}" for n in range(200)] for t in range(51)}}, "10,200 terms in all"),
        ({"seeds": {"A": ["a"], "B": ["b"]}, "kind": "tot", "n_topics": 2}, "n_topics counts the 2 seeded"),
    ],
)
def test_bad_seeds_are_refused_by_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        validated(FitSettings, settings)
