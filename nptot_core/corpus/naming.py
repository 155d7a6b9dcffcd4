"""How well each term can name a topic, judged by where it stands in its sentences.

A noun can end a phrase, which an adjective or the first part of a name cannot. It also follows articles or
ends clauses, which a verb seldom does. The rates were set by reading labels of English speeches and tweets.
"""

import numpy as np
import regex
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.function_words import ARTICLE_LANGUAGES, is_chinese_noun
from nptot_core.corpus.rules import Naming, Rewritten, phrase_term
from nptot_core.corpus.tokens import CAPITAL, UPPER, count_where, grouped
from nptot_core.threads import side_by_side

_LEAST_USES = 4
_PRIOR_USES = 5
_NOT_A_NOUN = 0.3
_MAYBE_A_NOUN = 0.6  # many Chinese verbs serve as nouns
_PROPER_NOUN = 1.2
# Rates, as parts of an average content word's, from which a term counts fully as a noun.
_ENDS_PHRASES = 0.4
_ENDS_CLAUSES = 1.1
_FOLLOWS_ARTICLES = 0.45
_BOUND_SHARE = 0.6
_LONGEST_NAME = 4
_CONTEXT_WORDS = 3
_HAN = regex.compile(r"\p{Han}+")
_BRIEF = regex.compile(r"[\p{Latin}\p{Cyrillic}\d]{1,2}")


def learn_naming(sample: Rewritten, terms: list[str], languages: list[str], threads: int = 1) -> Naming:
    tokens = sample.tokens
    fresh = _in_fresh_contexts(sample)
    counts = count_where(tokens.ids, fresh, len(terms))
    judged = np.flatnonzero(counts >= _LEAST_USES).tolist()
    runs, weights = side_by_side(
        threads,
        lambda: _usual_runs(sample, np.flatnonzero(fresh & (counts >= _LEAST_USES)[tokens.ids]), counts),
        lambda: _weights(sample, fresh, counts, not ARTICLE_LANGUAGES.isdisjoint(languages)),
    )
    upper = count_where(tokens.ids, fresh & (tokens.marks & UPPER > 0), len(terms))
    stops = count_where(tokens.ids, fresh & tokens.stops[1:], len(terms))
    is_chinese, is_analysed = "zh" in languages, bool({"ja", "ko"}.intersection(languages))
    for term in judged:
        if _BRIEF.fullmatch(terms[term]) and (upper[term] < counts[term] / 2 or terms[term][-1].isdigit()):
            # "Mr." and "Q3:" are nearly always followed by their mark, and "Öl" and "5G" are not.
            weights[term] = (
                0 if stops[term] > _BOUND_SHARE * counts[term] else min(weights[term], _NOT_A_NOUN)
            )
        elif is_chinese and _HAN.fullmatch(terms[term]):
            weights[term] = 1 if is_chinese_noun(terms[term]) else _MAYBE_A_NOUN
        elif is_analysed and not terms[term].isascii():
            weights[term] = 1  # their analysers leave little but nouns

    names, own_weights = {}, weights.copy()
    for term, run in runs.items():
        parts = [terms[part] for part in run]
        if _is_a_name(parts):
            names[terms[term]], weights[term] = phrase_term(parts), max(own_weights[run[-1]], _NOT_A_NOUN)
    rounded = weights.round(1).tolist()
    return Naming(weights={terms[term]: rounded[term] for term in judged if rounded[term] != 1}, names=names)


def _is_a_name(parts: list[str]) -> bool:
    """As opposed to a stock clause."""
    if all(map(_HAN.fullmatch, parts)):
        return all(len(part) == 1 or is_chinese_noun(part) for part in parts)
    words = " ".join(parts).split()
    return len(words) <= _LONGEST_NAME and not any(word.startswith(("#", "@")) for word in words)


def _in_fresh_contexts(sample: Rewritten) -> Booleans:
    """One use of a term for each set of words around it, so that a reposted headline counts once."""
    from nptot_core.corpus.keys import context_keys

    keys = context_keys(sample.tokens.ids, sample.tokens.offsets, sample.stopped, _CONTEXT_WORDS)
    fresh = np.zeros(len(sample.stopped), bool)
    fresh[np.flatnonzero(~sample.stopped)[grouped(keys)[1]]] = True
    return fresh


def _weights(sample: Rewritten, fresh: Booleans, counts: Integers, has_articles: bool) -> Floats:
    tokens, stopped = sample.tokens, sample.stopped

    def uses(chosen: Booleans) -> NDArray[np.int64]:
        return count_where(tokens.ids, chosen & fresh, len(counts))

    def against_average(observed: Integers) -> Floats:
        average = max(observed.sum(), 1) / max(counts.sum(), 1)
        ratios: Floats = (observed / average + _PRIOR_USES) / (counts + _PRIOR_USES)
        return ratios

    before_pause = np.append(~tokens.joined[1:], True)
    before_grammar = np.append(stopped[1:], False) & ~before_pause
    endings = uses(before_pause | before_grammar)
    nounness = against_average(endings) / _ENDS_PHRASES

    # Articles are the grammar words that other grammar words seldom follow.
    followed = count_where(tokens.ids, before_grammar, len(counts))
    articles = followed < stopped.mean() / 4 * tokens.counts(len(counts))
    after_article = np.append(False, (stopped & articles[tokens.ids])[:-1]) & tokens.joined
    is_name = uses(tokens.joined & (tokens.marks & CAPITAL > 0)) > 0.9 * uses(tokens.joined)
    if has_articles and after_article.any():
        framed = np.maximum(
            against_average(uses(after_article)) / _FOLLOWS_ARTICLES,
            against_average(uses(before_pause)) / _ENDS_CLAUSES,
        )
        nounness = np.where(is_name, nounness, np.minimum(nounness, framed))
    # Capitals mark names only where most words do without them.
    is_telling = counts[is_name].sum() < counts.sum() / 3
    weights: Floats = nounness.clip(_NOT_A_NOUN, 1) * np.where(is_name & is_telling, _PROPER_NOUN, 1)
    weights[is_name & (counts >= 3 * _LEAST_USES) & (endings <= 0.02 * counts)] = 0
    return weights


def _usual_runs(sample: Rewritten, places: Integers, counts: Integers) -> dict[int, list[int]]:
    """For the terms that seldom stand alone, the run that most of their uses are part of."""
    ids, joined = sample.tokens.ids, np.append(sample.tokens.joined, False)
    owners = ids[places].astype(np.int64)
    firsts, lasts = places.copy(), places.copy()
    in_run = np.ones(len(places), bool)
    for step, edges in ((-1, firsts), (1, lasts)):
        growing = np.flatnonzero(in_run)
        for _ in range(_LONGEST_NAME):
            # Of two neighbours, the later one is marked if punctuation parts them.
            going = growing[joined[edges[growing] + (step > 0)]]
            groups, _, sizes = grouped(owners[going] << 32 | ids[edges[going] + step])
            growing = going[sizes[groups] >= np.maximum(_BOUND_SHARE * counts[owners[going]], _LEAST_USES)]
            in_run &= (np.bincount(owners[growing], minlength=len(counts)) == 0)[owners]
            in_run[growing] = True
            edges[growing] += step
    longer = np.flatnonzero(in_run & (lasts > firsts))
    every_use = sample.tokens.counts(len(counts))
    runs = {}
    for example in longer[np.unique(owners[longer], return_index=True)[1]].tolist():
        term, run = int(owners[example]), np.arange(firsts[example], lasts[example] + 1)
        # A stop word at either end belongs to the name if it has little other use: the "un" of Kim Jong Un.
        inside = run[~sample.stopped[run] | (every_use[ids[run]] < 2 * counts[term])]
        if 1 < len(inside) < _LONGEST_NAME:
            runs[term] = ids[inside[0] : inside[-1] + 1].tolist()
    return runs
