"""The smallest published encoder, which is also the default for English."""

import numpy as np
import pytest

from nptot_core import Corpus, fit
from nptot_core.vectors.catalogue import ENGLISH
from nptot_core.vectors.fetching import EncoderUnavailableError
from nptot_core.vectors.sentence_encoder import open_encoder
from tests.support.processes import missing

THINGS = {
    "animals": "horse rabbit tiger dolphin sparrow beaver camel otter falcon zebra",
    "food": "bread cheese soup noodles pancakes salad pizza yoghurt biscuits stew",
    "music": "violin trumpet piano flute cello drums guitar oboe harp banjo",
}
FRAMES = ["A {} and a {}", "The {} or the {}", "On {} with {}"]


@pytest.fixture(scope="module")
def english():
    try:
        return open_encoder(ENGLISH.name)
    except EncoderUnavailableError:
        return missing("The English encoder, from the Hugging Face hub,")


def test_a_vector_depends_on_its_text_alone(english):
    texts = ["Rates rise", "The senate passed the budget. " * 400, "é \ud800 [SEP] 中文", "", "Rates rise"]
    together = english.embed(texts, threads=3)

    assert np.array_equal(together, np.vstack([english.embed([text]) for text in texts]))
    assert np.linalg.norm(together.astype(float), axis=1) == pytest.approx(1, abs=1e-3)
    assert np.array_equal(together[1], english.embed([texts[1][:1500] + " Another end."])[0])


def test_a_default_fit_knows_subjects_from_words_that_it_never_saw(english):
    texts, kinds = [], []
    for kind, listed in THINGS.items():
        names = listed.split()
        pairs = [(first, second) for place, first in enumerate(names) for second in names[:place]]
        texts += [FRAMES[number % 3].format(*pair) for number, pair in enumerate(pairs)]
        kinds += [kind] * len(pairs)
    model = fit(Corpus.from_texts(texts, language="en"), detail="coarse")

    assert (model.meaning["encoder"], model.meaning["dimensions"]) == (ENGLISH.name, 384)
    largest = np.array(model.topic_ids)[model.document_topic.toarray().argmax(axis=1)]
    kind_of = dict(zip(largest.tolist(), kinds, strict=True))
    assert [kind_of[topic] for topic in largest] == kinds
    answers = model.infer(["An elephant and a wolf", "Rice with dumplings", "A clarinet and a saxophone"])
    assert [answer["n_tokens"] for answer in answers] == [0, 0, 0]
    assert [kind_of[answer["topics"][0]["topic_id"]] for answer in answers] == list(THINGS)
