"""Mentions and search on a corpus alone, against plain counts of the texts."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nptot_core import Corpus, InputError, fit, load
from nptot_core.errors import LimitError, NotFoundError

TEXTS = [
    "The Civil War and the immigrants.",
    "A war, civil or not; civil. War came",
    "Immigration made the U.S. strong",
    "Tell us of #immigration and COVID-19",
    "Mr. Speaker, a civil",
    "war of the nation's twenty-five states in 1812",
    "Flüchtlinge auf der Straße",
    "",
]
ENGLISH = Corpus.from_texts(TEXTS)


def found(corpus, q):
    return corpus.search(q, limit=None)["position"]


@pytest.mark.parametrize(
    ("q", "positions"),
    [
        ("the", [0, 2, 5]),
        ("immigra*", [0, 2, 3]),
        ("immigra", []),
        ("#immigration", [3]),
        ("#*", [3]),
        ("civil war", [0]),
        ("civ* w*", [0]),
        ("war, tell", [0, 1, 3, 5]),
        ("strong OR tell", [2, 3]),
        ('"civil war" strong', [0, 2]),
        ("“war, civil”", [1]),
        (["strong", "civil war"], [0, 2]),
        ("u.s.", [2]),
        ("Mr. Speaker", [4]),
        ("covid", [3]),
        ("Covid-19", [3]),
        ("nation", [5]),
        ("twenty five", [5]),
        ("1812", [5]),
        ("FLU\u0308CHTLING*", [6]),
    ],
)
def test_a_query_finds_what_a_reader_would(q, positions):
    assert found(ENGLISH, q) == positions


WORDS = st.sampled_from(["a", "ab", "abc", "b", "ba"])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(WORDS | st.just(","), max_size=8).map(" ".join), max_size=8),
    st.lists(
        st.lists(WORDS | WORDS.map("{}*".format), min_size=1, max_size=3).map(" ".join),
        min_size=1,
        max_size=3,
    ),
)
def test_counts_equal_a_plain_count(texts, terms):
    texts = [*texts, "other"]
    holders = {
        term: {n for n, text in enumerate(texts) if re.search(rf"\b{term}\b".replace("*", r"\w*"), text)}
        for term in terms
    }
    table = Corpus.from_texts(texts).search(terms)
    assert table["position"] == sorted(set().union(*holders.values()))
    assert table.meta["terms"] == [{"term": term, "n_documents": len(own)} for term, own in holders.items()]


def test_chinese_is_found_however_its_sentence_was_cut():
    texts = [
        "推动经济社会高质量发展",
        "社会主义市场经济体制",
        "新冠肺炎疫情防控",
        "已经，济南的5G网络",
        "哈哈哈大笑",
    ]
    corpus = Corpus.from_texts(texts)
    parts = {text[low : low + n] for text in texts[:3] for low in range(len(text)) for n in (1, 2, 5)}
    for q in sorted(parts | {"5G网络", "哈哈大"}):
        assert found(corpus, q) == [n for n, text in enumerate(texts) if q in text], q


def test_japanese_and_korean_are_found_by_their_words():
    japanese = Corpus.from_texts(["東京都の天気は晴れです", "京都に行きました"], language="ja")
    assert found(japanese, "京都") == found(japanese, "行く") == [1]
    assert found(Corpus.from_texts(["정부는 오늘 발표했다", "정부미 가격", "새 정부"]), "정부") == [0, 2]


def test_given_tokens_are_found_in_any_case_and_spelling():
    corpus = Corpus.from_tokens([["New York", "10th"], ["new_york"], ["new", "YORK"], ["york", "new"]])
    assert (found(corpus, "new york"), found(corpus, "10th")) == ([0, 1, 2], [0])


@pytest.mark.parametrize(
    ("q", "cause"),
    [
        ("", "q is empty"),
        (" , ", "q is empty"),
        ([], "q is empty"),
        (None, "q is empty"),
        (7, "string"),
        ("*", "only end a word"),
        ("im*tion", "only end a word"),
        ("?!", "holds no word"),
        ("10th amendment", "'10th' cannot be found"),
        ("https://example.org/a", "cannot be found"),
        ([f"w{n}" for n in range(201)], "limit of 200"),
        ("war " * 60, "limit of 200 characters"),
    ],
)
def test_a_query_that_cannot_be_answered_names_the_cause(q, cause):
    with pytest.raises(InputError, match=cause):
        ENGLISH.mentions(q)


def test_a_term_that_matches_nothing_is_named():
    (warning,) = ENGLISH.search("war, tarif").meta["warnings"]
    assert "'tarif'" in warning["detail"] and "'war'" not in warning["detail"]


@pytest.fixture(scope="module")
def news():
    random = np.random.default_rng(0)
    years, outlets = random.integers(2000, 2020, 6000), random.integers(0, 3, 6000)
    chance = np.linspace(0.02, 0.4, 20)
    holds = random.random(6000) < chance[years - 2000]
    texts = np.where(holds, "a tariff on steel and coal", "fine weather").tolist()
    metadata = {"dc:source": [["a:1", "b", None][outlet] for outlet in outlets]}
    return Corpus.from_texts(texts, years.tolist(), metadata=metadata), years, outlets, holds, chance


def test_a_curve_counts_documents_and_covers_the_truth(news):
    corpus, years, _, holds, chance = news
    table = corpus.mentions("tariff*", interval="year")
    assert table["n_mentions"] == np.bincount(years - 2000, holds).tolist()
    assert table["observed"] == pytest.approx(np.divide(table["n_mentions"], table["n_documents"]))
    assert np.mean((table["lower"] <= chance) & (chance <= table["upper"])) >= 0.8
    assert np.subtract(table["upper"], table["lower"]).max() < 0.1

    part = np.array(table["observed"])
    by_words = corpus.mentions("tariff", interval="year", weight_by="words")
    assert by_words["observed"] == pytest.approx(6 * part / (6 * part + 2 * (1 - part)))
    assert max(corpus.mentions("absent")["upper"]) < 0.01


def test_each_group_is_selected_by_the_name_that_group_by_gives_it(news):
    corpus, years, outlets, holds, _ = news
    grouped = corpus.mentions("tariff", 2005, 2009, "year", group_by="dc:source")
    for outlet, name in enumerate(["a:1", "b", "(blank)"]):
        alone = corpus.mentions("tariff", 2005, 2009, "year", where=f"dc:source:{name}")
        assert [row | {"group": name} for row in alone] == [row for row in grouped if row["group"] == name]
        chosen = np.flatnonzero(holds & (outlets == outlet) & (years >= 2005) & (years <= 2009))
        listed = corpus.search("tariff", 2005, 2009, {"dc:source": name}, limit=5, offset=2)
        assert listed.meta["total"] == sum(alone["n_mentions"]) == len(chosen)
        assert listed["position"] == chosen[np.argsort(years[chosen], kind="stable")][2:7].tolist()
    with pytest.raises(NotFoundError, match="group_by: 'party'"):
        corpus.mentions("tariff", group_by="party")
    with pytest.raises(LimitError, match="periods"):
        corpus.mentions("tariff", interval="minute")


def test_an_appended_or_pickled_corpus_answers_for_itself():
    assert found(ENGLISH, "strong") == found(pickle.loads(pickle.dumps(ENGLISH)), "strong") == [2]
    assert found(ENGLISH.append_texts(["strong again"]), "strong") == [2, 8]


def test_a_models_documents_can_be_narrowed_by_words(tmp_path):
    texts = [["apple pear plum", "steel coal iron"][n % 2] + " the" * (n % 3 == 0) for n in range(60)]
    corpus = Corpus.from_tokens([text.split() for text in texts], list(range(1950, 2010)))
    model = fit(corpus, sweeps=5, holdout=0)
    topic_id = model.topics()[0]["topic_id"]
    ranked = [row["id"] for row in model.documents(topic_id, limit=None) if row["position"] % 3 == 0]
    assert len(ranked) > 4 and model.documents(topic_id, q="the", limit=3, offset=1)["id"] == ranked[1:4]

    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.documents(q="the", corpus=corpus.append_tokens([["the"]], [2011])).meta["total"] == 20
    with pytest.raises(InputError, match="pass it as corpus="):
        loaded.documents(q="the")
    with pytest.raises(InputError, match="not the one"):
        loaded.documents(q="the", corpus=ENGLISH)


@pytest.mark.parametrize("name", ["mentions", "contrasts"])
def test_the_manuals_examples_run(name):
    page = (Path(__file__).parents[3] / "docs" / f"{name}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    exec("".join(blocks), {})
