import json
import random

import numpy as np
import pytest

from nptot_core.corpus import Corpus, Encoder, select, tokens
from nptot_core.corpus.rulebook import trie_of
from nptot_core.corpus.rules import Rewriter, Rules
from nptot_core.corpus.scans import find_runs
from nptot_core.errors import InputError
from nptot_core.settings import FitSettings

WORDS = [f"term{n}" for n in range(1200)]


def prose(n_documents, seed=0, words=WORDS, length=12):
    rng = random.Random(seed)
    return [
        " ".join(
            f"{rng.choice(['the', 'of', 'and', '', '', ''])} {word}" for word in rng.choices(words, k=length)
        )
        for _ in range(n_documents)
    ]


def chosen(texts, metadata=None, times=None, **vocabulary):
    corpus = Corpus.from_texts(texts, times, metadata=metadata)
    return select(corpus, FitSettings(holdout=0, vocabulary=vocabulary))


def count(training, word):
    return (
        int((training.words == training.vocabulary.index(word)).sum()) if word in training.vocabulary else 0
    )


def removed(training, reason):
    return {entry["word"]: entry["n_documents"] for entry in training.removed if entry["reason"] == reason}


FRUIT = [
    "The apple, apple and pear in 2020",
    "An apple or a pear for @sam",
    "The apple with plum x",
    "One kiwi",
]


def test_every_word_is_kept_or_reported():
    training = chosen(FRUIT)
    assert training.vocabulary == ["apple", "pear", "kiwi", "plum"]
    reasons = {entry["word"]: entry["reason"] for entry in training.removed}
    assert reasons.items() >= {"the": "stop_word", "2020": "number", "@sam": "mention"}.items()
    n_removed = sum(total["count"] for total in training.removed_totals.values())
    assert n_removed + len(training.words) == Corpus.from_texts(FRUIT).n_tokens


@pytest.mark.parametrize(
    ("settings", "vocabulary", "reason"),
    [
        ({"stop_words": ["Apple"]}, ["pear", "kiwi", "plum"], "stop_words"),
        ({"min_documents": 2}, ["apple", "pear"], "rare"),
        ({"drop_top": 2}, ["kiwi", "plum"], "drop_top"),
        ({"max_words": 3}, ["apple", "pear", "kiwi"], "max_words"),
        ({"max_words": 2, "keep_words": ["plum"]}, ["apple", "plum"], "max_words"),
        ({"min_documents": 3, "keep_words": ["The", "2020"]}, ["apple", "the", "2020"], "rare"),
        ({"remove_phrases": ["apple with plum"]}, ["apple", "pear", "kiwi"], "remove_phrases"),
        ({"phrases": ["Apple with plum"]}, ["apple", "pear", "apple with plum", "kiwi"], "stop_word"),
        ({"phrases": ["pear in 2020"]}, ["apple", "kiwi", "pear", "pear in 2020", "plum"], "stop_word"),
    ],
)
def test_settings(settings, vocabulary, reason):
    training = chosen(FRUIT, **settings)
    assert training.vocabulary == vocabulary
    assert removed(training, reason)


def test_settings_apply_to_given_tokens_as_they_are_spelt():
    corpus = Corpus.from_tokens([["The", "New", "York", "a"], ["New", "York", "rare", "a"]])
    asked = {"stop_words": ["The"], "phrases": ["New York"], "min_documents": 2}
    assert select(corpus, FitSettings(vocabulary=asked)).vocabulary == ["New York", "a"]


def test_removing_everything_is_refused_with_the_cause():
    with pytest.raises(InputError, match=r"No usable words.*stop_word"):
        chosen(["it is what it is", "and so on"])
    with pytest.raises(InputError, match="as rare"):
        chosen(FRUIT, min_documents=9)


def test_the_frequency_cut_scales_with_the_corpus():
    titles = chosen([f"The {WORDS[2 * n]} of {WORDS[2 * n + 1]}" for n in range(50)])
    assert len(titles.vocabulary) == 100
    assert removed(chosen([*prose(800), "a solitary word"]), "rare").keys() >= {"solitary"}
    assert len(chosen([" ".join(prose(800))]).vocabulary) > 1100


def with_phrases():
    texts = prose(600)
    for n in range(0, 600, 6):
        texts[n] += f" United States {WORDS[n]} health care {WORDS[n + 1]} strait of Hormuz {WORDS[n + 2]}"
        texts[n + 1] = f"{WORDS[n]} health {texts[n + 1]} care {WORDS[n + 3]} united, states {WORDS[n + 4]}"
    for n in range(3, 600, 12):
        texts[n] = f"{WORDS[n]} New York Times {texts[n]}"
    return texts


def test_phrases_are_found_unless_turned_off():
    texts = with_phrases()
    assert [word for word in chosen(texts).vocabulary if " " in word] == [
        "health care",
        "united states",
        "new york times",
    ]
    asked = chosen(texts, phrases=True)
    found = {word: count(asked, word) for word in asked.vocabulary if " " in word}
    assert found == {"united states": 100, "health care": 100, "strait of hormuz": 100, "new york times": 50}
    assert not any(" " in word for word in chosen(texts, phrases=False).vocabulary)


@pytest.mark.parametrize(
    ("template", "every", "reported"),
    [
        ("{text}. © {year} Acme Publishing Ltd. All rights reserved.", 10, "all rights reserved"),
        ("{text}\n\nNo abstract available.", 8, "no abstract available"),
        ("No abstract available", 8, "no abstract available"),
        ("No abstract available. Copyright {year} Acme.", 7, "no abstract available"),
        ("VIDEO: {text}", 5, "video"),
        ("Acme wire bulletin {text}", 1, "acme wire bulletin"),
        ("{text} - Daily Planet", 25, "daily planet"),
        ("{text} appeared first on Acme Blog", 10, "appeared first on acme blog"),
        (
            "{text} click here to subscribe to our weekly newsletter today {other}",
            10,
            "subscribe to our weekly",
        ),
    ],
)
def test_boilerplate_is_removed_and_reported(template, every, reported):
    texts, others = prose(300), prose(300, seed=1)
    for n in range(0, 300, every):
        texts[n] = template.format(text=texts[n], other=others[n], year=1990 + n % 30)
    training = chosen(texts, times=range(1700, 2000))
    assert all(word.startswith("term") for word in training.vocabulary)
    assert any(
        reported in run and n == len(texts[::every]) for run, n in removed(training, "boilerplate").items()
    )


def test_one_feeds_prefix_is_removed_though_it_is_rare_overall():
    texts = [f"Reuters: {text}" if n < 15 else text for n, text in enumerate(prose(400))]
    assert count(chosen(texts), "reuters") == 15
    assert count(chosen(texts, {"source": ["wire"] * 15 + ["paper"] * 385}), "reuters") == 0


def test_a_labels_word_stays_where_it_is_used_in_earnest():
    texts = [f"World: {text}" for text in prose(100)]
    texts[0] += " world peace"
    assert count(chosen(texts), "world") == 1
    assert count(chosen(texts, keep_words=["world"]), "world") == 101


def test_subjects_hashtags_and_news_that_is_repeated_are_not_boilerplate():
    texts = prose(400)
    for n in range(0, 400, 8):
        texts[n] = f"Ukraine: {texts[n]}"
        texts[n + 1] = f"{WORDS[n]} Ukraine {texts[n + 1]}. #vote"
    texts[202:208] = ["Volcano erupts near village"] * 6
    training = chosen(texts, times=range(1600, 2000))
    assert (count(training, "ukraine"), count(training, "#vote"), count(training, "volcano")) == (100, 50, 6)


def test_a_corpus_made_of_stock_sentences_is_left_whole():
    rng = random.Random(0)
    stock = prose(12, length=5)
    training = chosen([". ".join(rng.sample(stock, 3)) for _ in range(200)])
    assert len(training.words) == 200 * 15


def test_a_template_is_not_cut_down_to_its_one_blank():
    training = chosen([f"The computer research of the state changed {word}" for word in WORDS[:40]])
    assert count(training, "computer") == 40


@pytest.mark.parametrize(
    ("words", "between"), [("学校 教师 学生 考试 图书馆", " "), ("school pupil exam library", " | ")]
)
def test_a_theme_of_a_few_keywords_is_not_boilerplate(words, between):
    rng = random.Random(0)
    keywords = [between.join(rng.choices(words.split(), k=12)) for _ in range(150)]
    training = chosen(prose(200) + keywords)
    assert sum(count(training, word) for word in words.split()) == 150 * 12


def mixed_corpus():
    texts = [
        f"{text}. All rights reserved, 2020." if n % 3 else text for n, text in enumerate(with_phrases())
    ]
    texts += [f"Die {WORDS[n]} war nicht mit der WHO {WORDS[n + 1]}" for n in range(30)]
    texts += [f"The {WORDS[n]} war and who is in {WORDS[n + 1]}" for n in range(30)]
    return Corpus.from_texts([*texts, "", "the"])


def test_the_encoder_reads_texts_as_the_fit_did_after_a_trip_through_json():
    corpus = mixed_corpus()
    training = select(corpus, FitSettings(vocabulary={"phrases": True, "remove_phrases": ["term7"]}))
    assert {"war", "WHO", "united states"} <= set(training.vocabulary) and removed(training, "boilerplate")
    encoder = Encoder.from_json(json.loads(json.dumps(training.encoder.to_json())))
    words, offsets = encoder.encode_many(corpus.texts)
    assert np.array_equal(words, training.words) and np.array_equal(offsets, training.offsets)
    assert np.array_equal(encoder.encode(corpus.texts[6]), words[offsets[6] : offsets[7]])
    assert encoder.encode("wholly unknown").size == encoder.encode_many([])[0].size == 0


def test_a_text_finds_the_words_of_a_model_of_given_tokens():
    encoder = select(Corpus.from_tokens([["Mexico", "the", "1846"]]), FitSettings()).encoder
    assert encoder.encode("The war on MEXICO").tolist() == [1, 0]
    assert encoder.encode(["1846", "mexico"]).tolist() == [2]


@pytest.mark.parametrize(
    "damage", [{"vocabulary": ["a", "a"]}, {"rules": {"phrases": [[]]}}, {"n_trained": -1}]
)
def test_a_malformed_encoder_is_refused(damage):
    with pytest.raises(ValueError):
        Encoder.from_json(Encoder(["a"]).to_json() | damage)


def test_threads_and_the_size_of_a_block_change_nothing(monkeypatch):
    corpus = mixed_corpus()
    whole = select(corpus, FitSettings())
    monkeypatch.setattr(tokens, "BLOCK_TOKENS", 997)
    monkeypatch.setattr("nptot_core.corpus.training._TOKENS_A_TERM", 0)
    pieces = select(corpus, FitSettings(threads=7))
    assert (pieces.vocabulary, pieces.removed) == (whole.vocabulary, whole.removed)
    assert np.array_equal(pieces.words, whole.words) and np.array_equal(pieces.offsets, whole.offsets)


def test_held_out_documents_have_no_say():
    corpus = mixed_corpus()
    training = select(corpus, FitSettings(holdout=0.3))
    alone = chosen([text for text, out in zip(corpus.texts, training.held_out, strict=True) if not out])
    assert (alone.vocabulary, alone.encoder.rules) == (training.vocabulary, training.encoder.rules)


def test_an_update_keeps_old_words_and_adds_new_ones():
    corpus, settings = mixed_corpus(), FitSettings()
    before = select(corpus, settings)
    assert np.array_equal(select(corpus, settings, before.encoder).words, before.words)

    news = [f"Comet: the {text} et le {WORDS[n]} dans une nébuleuse" for n, text in enumerate(prose(30, 5))]
    news = [f"{text} {WORDS[n + 40]}" for n, text in enumerate(news)]
    after = select(corpus.append_texts(news), settings, before.encoder)
    assert after.vocabulary[: len(before.vocabulary)] == before.vocabulary
    assert {"comet", "nébuleuse"} <= set(after.vocabulary) and "dans" not in after.vocabulary


@pytest.mark.parametrize("seed", range(5))
def test_runs_are_found_and_chosen_as_a_plain_scan_would(seed):
    rng = np.random.default_rng(seed)
    ids, offsets = rng.integers(3, size=300).astype(np.int32), np.array([0, 100, 100, 300])
    runs = sorted({tuple(rng.integers(3, size=rng.integers(2, 5)).tolist()) for _ in range(12)})
    words = [tuple("abc"[word] for word in run) for run in runs]
    rewriter = Rewriter(Rules(phrases=words), "abc")
    joined = rewriter.rewrite(tokens.Tokens(ids, np.zeros(300, np.uint8), offsets), np.zeros(3, bool)).tokens

    matches, expected, reached = [], [], 0
    for at in range(300):
        rest = tuple(ids[at : 100 if at < 100 else 300].tolist())
        here = [run for run in runs if rest[: len(run)] == run]
        matches += [[at, runs.index(run)] for run in here]
        if at == reached:
            best = max(here, key=len, default=rest[:1])
            expected.append(" ".join("abc"[word] for word in best))
            reached += len(best)
    assert find_runs(trie_of(runs, 3), ids, offsets).tolist() == matches
    assert [rewriter.terms[term] for term in joined.ids] == expected
