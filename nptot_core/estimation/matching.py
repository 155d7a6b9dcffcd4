"""Which topics of another chain stand for a topic, and how well they reproduce it.

Two topics' likeness is the geometric mean of the cosine of their words and the correlation of their shares of
documents. Both come from sums of products, so a sum of topics needs no further pass over the documents.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats
from nptot_core.result.result import Result

Groups = Sequence[Sequence[int]]

_MOST_DOCUMENTS = 200_000
# Of a topic's words: a sum of squares under this is rounding, as where one topic has every word.
_ROUNDING = 1e-6


class _Profiles(NamedTuple):
    """A chain's topics, scaled so that they add up."""

    words: Floats  # (K, V) tokens
    documents: sparse.csr_array  # (n, K) tokens over the root of the document's length
    totals: Floats  # (K,) tokens in those documents, over the root of all of them

    def products(self, other: "_Profiles") -> Floats:
        """(2, K, K'): of words, and of documents' shares about their means, weighted by length."""
        covariance = (self.documents.T @ other.documents).toarray() - np.outer(self.totals, other.totals)
        return np.stack([self.words @ other.words.T, covariance])


class Matching(NamedTuple):
    """The first chain's K topics beside the K' of one other. Products are as `_Profiles` gives them."""

    first: Floats  # (2, K, K)
    across: Floats  # (2, K, K')
    other: Floats  # (2, K', K')
    sizes: Floats  # (K,) the tokens behind them

    def counterparts(self, groups: Groups) -> Floats:
        """(K', groups), with a 1 at each topic of the other chain that stands for a group of the first's.

        One topic has the one most like it. Several have all those whose likest topic is among them.
        """
        own, others = (np.diagonal(each, axis1=1, axis2=2) for each in (self.first, self.other))
        alike = _likeness(self.across, own[:, :, None], others[:, None], self.sizes[:, None])
        chosen, likest = np.zeros((alike.shape[1], len(groups))), alike.argmax(axis=0)
        for column, rows in enumerate(map(list, groups)):
            if len(rows) > 1 and (inside := np.isin(likest, rows)).any():
                chosen[:, column] = inside
            else:
                chosen[(self.sizes[rows] @ alike[rows]).argmax(), column] = 1
        return chosen

    def likest_of(self, groups: Groups, offered: Groups) -> Floats:
        """As `counterparts`, with each group's chosen among the `offered` groups of the other chain."""
        members, others = _indicators(groups, len(self.sizes)), _indicators(offered, self.other.shape[1])
        alike = _likeness(
            members.T @ self.across @ others,
            _paired(members, self.first, members)[:, :, None],
            _paired(others, self.other, others)[:, None],
            (self.sizes @ members)[:, None],
        )
        chosen: Floats = others[:, alike.argmax(axis=1)]
        return chosen

    def likeness(self, groups: Groups, counterparts: Floats) -> Floats:
        """(groups,) from 0 to 1: of each group and its counterpart."""
        members = _indicators(groups, len(self.sizes))
        return _likeness(
            _paired(members, self.across, counterparts),
            _paired(members, self.first, members),
            _paired(counterparts, self.other, counterparts),
            self.sizes @ members,
        )


def match_chains(result: Result) -> list[Matching]:
    """One for each further chain."""
    fitted = result.documents
    chosen = np.flatnonzero(fitted.counted & (fitted.lengths > 0))
    if len(chosen) > _MOST_DOCUMENTS:
        chosen = np.sort(np.random.default_rng(0).choice(chosen, _MOST_DOCUMENTS, replace=False))
    roots = np.sqrt(fitted.lengths[chosen].astype(float))

    def profiles(topic_word: Floats, sizes: Floats, counts: sparse.csr_array) -> _Profiles:
        documents = sparse.csr_array(counts[chosen].multiply(1 / roots[:, None]))
        words = topic_word * sizes.astype(np.float32)[:, None]
        return _Profiles(words, documents, roots @ documents / np.linalg.norm(roots))

    first = profiles(result.topic_word, result.topic_sizes, fitted.counts)
    own, sizes = first.products(first), first.totals * np.linalg.norm(roots) + 1e-9
    others = (profiles(chain.topics.dense(), chain.topic_sizes, chain.counts) for chain in result.chains)
    return [Matching(own, first.products(other), other.products(other), sizes) for other in others]


def _likeness(across: Floats, own: Floats, other: Floats, sizes: Floats) -> Floats:
    """From the three sums of products of words and of documents. Two constant shares agree."""
    least = np.stack([np.full_like(sizes, 1e-30), _ROUNDING * sizes])
    cosines = np.clip((across + least) / np.sqrt(np.abs((own + least) * (other + least))), 0, 1)
    likeness: Floats = np.sqrt(cosines[0] * cosines[1])
    return likeness


def _indicators(groups: Groups, n_topics: int) -> Floats:
    members = np.zeros((n_topics, len(groups)))
    for column, rows in enumerate(groups):
        members[list(rows), column] = 1
    return members


def _paired(left: Floats, products: Floats, right: Floats) -> Floats:
    """(2, n): the products of the sums of topics in each column of `left` and the same of `right`."""
    sums: Floats = (left * (products @ right)).sum(axis=1)
    return sums
