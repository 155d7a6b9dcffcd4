"""Everyday chatter from several outlets, with stories planted in it."""

from datetime import date, timedelta

import numpy as np

from nptot_core import Corpus, fit

FIRST_DAY = date(2021, 1, 1)
OUTLETS = [f"outlet-{number}" for number in range(5)]


def day(number):
    return str(FIRST_DAY + timedelta(int(number)))


def chatter(days=300, n_documents=3000, seed=0, sources=OUTLETS, first=0):
    """(day, source, words) on six themes that never change."""
    random = np.random.default_rng(seed)
    return [
        (
            first + random.integers(days),
            random.choice(sources),
            [f"t{theme}w{n}" for n in random.integers(60, size=6)],
        )
        for theme in random.integers(6, size=n_documents)
    ]


def story(words, first, days=3, n_documents=24, sources=OUTLETS):
    """Each document has chatter, and two or more of the story's words."""
    random = np.random.default_rng([first, *words.encode()])
    documents = chatter(days, n_documents, random.integers(2**31), sources, first)
    words = words.split()
    return [
        (
            first + place * days // n_documents,
            source,
            [*random.choice(words, min(len(words), 2), replace=False), *own[:4]],
        )
        for place, (_, source, own) in enumerate(documents)
    ]


def columns(documents, spell=day):
    """The arguments of `Corpus.from_tokens` and `append_tokens`."""
    days, sources, tokens = zip(*documents, strict=True)
    return {
        "token_lists": [list(map(str, words)) for words in tokens],
        "times": [when if isinstance(when, str) else spell(when) for when in days],
        "metadata": {"outlet": list(map(str, sources))},
    }


def fitted(documents, spell=day, time_format=None, **settings):
    corpus = Corpus.from_tokens(**columns(documents, spell), time_format=time_format)
    return fit(corpus, sweeps=8, threads=1, holdout=0, **settings)


def about(events, word):
    """The one event that has the word among its first three."""
    (event,) = [event for event in events if word in event["words"][:3]]
    return event
