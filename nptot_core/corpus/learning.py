"""Draws up a fit's rules from its settings and a sample of its training documents."""

from collections import Counter

import numpy as np

from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus import phrases
from nptot_core.corpus.boilerplate import Sample, find_boilerplate
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.encoder import Encoder
from nptot_core.corpus.function_words import NATURAL_VOCABULARY
from nptot_core.corpus.naming import learn_naming
from nptot_core.corpus.rules import Cut, Naming, Rewriter, Rules, phrase_term
from nptot_core.corpus.spellings import find_aliases
from nptot_core.corpus.stop_words import StopWords, learn_stop_words
from nptot_core.corpus.tokeniser import UNSPACED_WORD
from nptot_core.corpus.tokens import Tokens, chosen, grouped, members
from nptot_core.corpus.vocabulary import non_word_reason
from nptot_core.corpus.wishes import Wishes, read_wishes, words_to_keep
from nptot_core.settings import FitSettings

# What these rules catch is common by nature, so a sample shows it, and their cost stops growing.
SAMPLE_TOKENS = 600_000
_LONGEST_SAMPLED = 20_000


def learn_rules(
    corpus: Corpus,
    fit: FitSettings,
    training: Booleans,
    previous: Encoder | None,
    threads: int = 1,
) -> tuple[Rules, Wishes]:
    """An update learns from the appended documents. The old rules stay, and no new one takes an old word."""
    settings, previous = fit.vocabulary, previous or Encoder([])
    old, old_terms, n_training = previous.rules, set(previous.vocabulary), int(np.count_nonzero(training))
    training = training & (np.arange(len(training)) >= previous.n_documents)
    share = np.count_nonzero(training) / max(n_training, 1)
    documents = corpus.tokens.sampled(training & ~corpus.given, SAMPLE_TOKENS)
    sample, words = corpus.tokens.take(
        documents, _LONGEST_SAMPLED if len(documents) > 20 else SAMPLE_TOKENS
    ).compact(corpus.words)
    counts = Counter(dict(zip(words, sample.counts(len(words)).tolist(), strict=True)))
    counts.update(dict.fromkeys(previous.vocabulary if words else (), len(sample.ids)))
    found = find_aliases(counts, corpus.languages)
    settled = {*old_terms, *old.aliases.values(), *words_to_keep(settings, corpus)}
    aliases = {word: old.aliases.get(alias, alias) for word, alias in found.items() if word not in settled}

    stop_words = StopWords()
    if len(sample.ids):
        stop_words = learn_stop_words(
            corpus.languages, sample, words, corpus.options.language is None, threads
        )
    # "وكان" is a stop word however its stem is judged, and no stop word becomes another word.
    stopped = set(stop_words.words())
    aliases = {word: alias for word, alias in aliases.items() if word not in stopped} | old.aliases
    stop_words = _merged(old.stop_words, stop_words, old_terms)
    wishes = read_wishes(fit, corpus, aliases, stop_words)
    rules = Rules(
        japanese=corpus.japanese,
        aliases=aliases,
        cuts=list(dict.fromkeys([*old.cuts, *wishes.cuts])),
        phrases=list(dict.fromkeys([*old.phrases, *wishes.phrases])),
        stop_words=stop_words,
        kept=sorted(wishes.kept),
    )
    if len(sample.ids):
        cuts = _boilerplate(corpus, rules, documents, sample, words, share, threads)
        rules = rules.model_copy(update={"cuts": list(dict.fromkeys([*cuts, *rules.cuts]))})

    texts = sample, words
    if settings.phrases is True and corpus.given.any():
        documents = corpus.tokens.sampled(training, SAMPLE_TOKENS)
        sample, words = corpus.tokens.take(documents, SAMPLE_TOKENS).compact(corpus.words)
    if settings.phrases is True or (settings.phrases is None and len(words) >= 2 * NATURAL_VOCABULARY):
        firsts = _originals(corpus, documents)
        given, asked = corpus.given[documents[firsts]], settings.phrases is True
        # A text that is copied often makes no phrase, unless the corpus is little else.
        if asked and len(firsts) < len(documents) / 4:
            firsts, given = np.arange(len(documents)), corpus.given[documents]
        rules = _with_phrases(rules, sample.take(firsts), words, given, wishes, asked, old_terms)
    return rules.model_copy(
        update={"naming": _naming(*texts, rules, corpus.languages, previous, threads)}
    ), wishes


def _naming(
    sample: Tokens, words: list[str], rules: Rules, languages: list[str], previous: Encoder, threads: int
) -> Naming:
    old = previous.rules.naming
    if len(words) < NATURAL_VOCABULARY:
        return old
    rewriter = Rewriter(rules, words)
    new = learn_naming(
        rewriter.rewrite(sample, np.zeros(len(sample), bool)), rewriter.terms, languages, threads
    )
    # An update sees only the appended documents, which should not rename old topics.
    known = previous.index if old.weights else {}
    return Naming(
        weights=old.weights | {term: weight for term, weight in new.weights.items() if term not in known},
        names=old.names | {term: name for term, name in new.names.items() if term not in known},
    )


def _originals(corpus: Corpus, documents: Integers) -> Integers:
    """The places among the documents of those that copy no earlier one."""
    return grouped(corpus.fingerprints[documents])[1]


def _merged(old: StopWords, new: StopWords, old_terms: set[str]) -> StopWords:
    if not old.lists and not old_terms:
        return new
    known = old_terms | set(old.words())
    added = {name: [word for word in words if word not in known] for name, words in new.lists.items()}
    fresh = {word for words in added.values() for word in words}
    ordinary = {name: [word for word in words if word in fresh] for name, words in new.ordinary.items()}
    return StopWords(
        lists={name: old.lists.get(name, []) + added.get(name, []) for name in old.lists | added},
        ordinary={
            name: old.ordinary.get(name, []) + ordinary.get(name, []) for name in old.ordinary | ordinary
        },
        acronyms=list(dict.fromkeys([*old.acronyms, *new.acronyms])),
    )


def _boilerplate(
    corpus: Corpus,
    rules: Rules,
    documents: Integers,
    sample: Tokens,
    words: list[str],
    share: float,
    threads: int,
) -> list[Cut]:
    # Runs are matched before phrases and acronyms are made, and so must be found without them.
    plain = {"cuts": [], "phrases": [], "stop_words": rules.stop_words.model_copy(update={"acronyms": []})}
    rewriter = Rewriter(rules.model_copy(update=plain), words)
    rewritten = rewriter.rewrite(sample, np.zeros(len(sample), bool))
    usable = np.array([non_word_reason(term) is None for term in rewriter.terms])
    copies = np.ones(len(documents), bool)
    copies[_originals(corpus, documents)] = False
    dates = np.nan_to_num(corpus.times.start[documents])
    return find_boilerplate(
        Sample(
            rewritten.tokens,
            rewriter.terms,
            content=~rewritten.stopped & usable[rewritten.tokens.ids],
            copies=copies,
            time_ranks=np.searchsorted(np.sort(dates), dates) / len(dates),
            n_documents=len(documents) / share,
            groups=[column.codes[documents] for column in corpus.columns.values()],
        ),
        threads,
    )


def _with_phrases(
    rules: Rules,
    sample: Tokens,
    words: list[str],
    given: Booleans,
    wishes: Wishes,
    asked: bool,
    old_terms: set[str],
) -> Rules:
    """Two rounds of joining pairs: the second finds the phrases of three and four words."""
    strictness = phrases.ASKED if asked else phrases.UNASKED
    for _ in range(2):
        rewriter = Rewriter(rules, words)
        rewritten = rewriter.rewrite(sample, given)
        usable = rewritten.tokens.counts(len(rewriter.terms)) >= strictness.documents
        usable[usable] = [_may_join(term, asked) for term in chosen(rewriter.terms, usable)]
        usable &= ~members(rewriter.terms, wishes.stopped | wishes.kept)
        usable &= ~rewriter.mask(map(str.upper, rules.stop_words.acronyms))
        parts = {phrase_term(phrase): phrase for phrase in rules.phrases}
        found = []
        for pair in phrases.find_pairs(rewritten.tokens, rewritten.stopped, usable, strictness):
            terms = [rewriter.terms[term] for term in pair]
            phrase = tuple(word for term in terms for word in parts.get(term, (term,)))
            if len(phrase) <= phrases.MAX_PHRASE_WORDS and not {terms[0], terms[-1]} <= old_terms:
                found.append(phrase)
        if not found:
            break
        rules = rules.model_copy(update={"phrases": list(dict.fromkeys([*rules.phrases, *sorted(found)]))})
    return rules


def _may_join(term: str, asked: bool) -> bool:
    is_word = non_word_reason(term) is None and not term.startswith("#")
    return is_word and (asked or not UNSPACED_WORD.match(term))
