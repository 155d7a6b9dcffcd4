import numpy as np
import pytest

from nptot_core.answers.examples import MAX_EXAMPLE_CHARACTERS, Example, topic_examples
from nptot_core.corpus import Encoder
from nptot_core.corpus.rules import BOILERPLATE, Cut, Rules
from nptot_core.corpus.stop_words import StopWords

VOCABULARY = ["ferry", "harbour", "storm", "渡轮", "港口", "library", "books"]
FERRIES = [0.3, 0.2, 0.1, 0.2, 0.2, 0, 0]
RULES = Rules(
    cuts=[Cut(words=("video",), reason=BOILERPLATE, opens=True)],
    stop_words=StopWords(lists={"en": ["the", "at"]}),
)
GOOD = "The ferry stayed in the harbour all day"


def examples(*candidates):
    topic_word = np.array([FERRIES] * len(candidates)).reshape(-1, len(VOCABULARY))
    return topic_examples(candidates, topic_word, np.full(len(VOCABULARY), 0.02), Encoder(VOCABULARY, RULES))


def example(*texts):
    return examples(texts)[0]


def test_the_sentence_with_the_topics_words_is_chosen_and_its_document_named():
    texts = "The library has books on the storm of last year.", None, f"The library opened late. {GOOD}. Bye."
    assert example(*texts) == Example(f"{GOOD}.", 2)


@pytest.mark.parametrize(
    "text",
    [
        f"RT @port: {GOOD}: https://t.co/x #travel #sea",
        f"VIDEO: {GOOD} | Daily Planet",
        f"<h1>{GOOD}</h1><script>ferry harbour storm</script>",
        f"{GOOD}, via @port www.example.org/a",
        f"🚢 {GOOD}\0\u202e",
        GOOD.replace(" in ", "\nin "),
    ],
)
def test_what_surrounds_a_headline_is_left_out(text):
    assert example(text).text == GOOD


@pytest.mark.parametrize(
    "flawed",
    [
        "Ferry, harbour, storm",
        "The storm kept the ferry in the harbour and…",
        "and the storm kept the ferry in the harbour",
        "But the storm kept the ferry in the harbour",
        "The storm (which kept the ferry in the harbour",
        "See the storm, the ferry and the harbour at http://example.org",
        "The storm kept the ferry in the harbour" + " and on" * 30,
    ],
)
def test_a_whole_short_sentence_beats_one_with_more_of_the_words(flawed):
    assert example(flawed, GOOD).text == GOOD


def test_a_title_or_an_initial_ends_no_sentence():
    sentence = "Gov. Lee and Dr. J. Smith took the U.S. Navy ferry to the harbour."
    assert example(f"Look What They Did. {sentence} It rained.").text == sentence


def test_a_script_without_spaces_is_cut_into_sentences():
    sentence = "今天所有的渡轮都停在港口里面。"
    assert example(f"图书馆很早就开门了。{sentence}明天再见。").text == sentence


def test_text_without_sentences_is_cut_short_at_a_word():
    text = example("ferry harbour " * 100_000).text
    assert len(text) <= MAX_EXAMPLE_CHARACTERS and text.endswith(("ferry…", "harbour…"))


def test_topics_share_no_example_while_there_is_another():
    other = "A storm is on its way to the island tonight"
    assert [each.text for each in examples([GOOD, other], [GOOD, other])] == [GOOD, other]


def test_a_topic_with_no_sentence_of_its_own_has_no_example():
    assert examples([], [None, "", "The library has books."]) == [None, None]
    assert examples() == []
