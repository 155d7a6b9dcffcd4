"""Finds words that belong together, by normalised pointwise mutual information."""

from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Booleans
from nptot_core.corpus.hashing import scramble
from nptot_core.corpus.tokens import Tokens, distinct, grouped

MAX_PHRASE_WORDS = 5


@dataclass(frozen=True)
class Strictness:
    association: float
    """NPMI: 0 for words that meet by chance, 1 for words that are never apart."""
    documents: int
    connectors: int
    """How many stop words a phrase may run through, as "strait of hormuz" does."""


UNASKED = Strictness(association=0.65, documents=10, connectors=0)
ASKED = Strictness(association=0.45, documents=3, connectors=2)


def find_pairs(
    tokens: Tokens, stopped: Booleans, usable: Booleans, strictness: Strictness
) -> list[list[int]]:
    """Pairs of usable terms, with the stop words between them, that meet far more often than by chance."""
    content = np.flatnonzero(~stopped)
    ids = tokens.ids[content]
    counts = np.bincount(ids, minlength=len(usable))
    least = max(strictness.documents, len(content) // 50_000)
    eligible = (usable & (counts >= least))[ids]
    pauses = np.cumsum(~tokens.joined, dtype=np.int32)[content]
    steps = np.diff(content)
    firsts = np.flatnonzero(
        eligible[:-1] & eligible[1:] & (steps <= strictness.connectors + 1) & (np.diff(pauses) == 0)
        & (ids[:-1] != ids[1:])
    )  # fmt: skip
    starts, steps = content[firsts], steps[firsts]
    keys = scramble((ids[firsts].astype(np.int64) << 32 | ids[firsts + 1]).view(np.uint64))
    for place in range(1, strictness.connectors + 1):
        longer = steps > place
        keys[longer] = scramble(keys[longer] + tokens.ids[starts[longer] + place].astype(np.uint64))

    groups, examples, together = grouped(keys)
    total = len(content) + 1
    apart = counts[ids[firsts[examples]]] * counts[ids[firsts[examples] + 1]]
    association = np.log(together * total / apart) / np.log(total / together)
    strong = (together >= least) & (association >= strictness.association)

    chosen = strong[groups]
    spread = distinct(groups[chosen] << 32 | tokens.owners[starts[chosen]]) >> 32
    strong &= np.bincount(spread, minlength=len(strong)) >= min(strictness.documents, len(tokens))
    return [tokens.ids[starts[pair] : starts[pair] + steps[pair] + 1].tolist() for pair in examples[strong]]
