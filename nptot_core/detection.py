"""The events of a result: searched for when a fit ends, and followed from one model to the next."""

from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_hexdigest

from nptot_core.answers.labels import Labeller
from nptot_core.answers.wording import Wording
from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus import TrainingSet
from nptot_core.events.lineage import follow, on_other_corpus, with_appended
from nptot_core.events.search import STILL_OPEN, Material, find_events
from nptot_core.events.sources import describe_sources, source_codes, source_column
from nptot_core.memo import Deferred
from nptot_core.result.events import Events, Lineage, Milestone
from nptot_core.result.result import Result
from nptot_core.threads import one_blas_thread, usable_cores

_MOST_ANCESTORS = 1000


def with_events(
    result: Result, training: TrainingSet, previous: Result | None = None, is_update: bool = False
) -> Result:
    """The result with the events of its documents' words, which are searched for when first needed.

    Events that `previous` had keep their ids. An update searches only the time that its documents touch.
    """
    earlier, since = None, None
    if previous is not None:
        # Only what is needed of `previous`, or a long lineage would keep all its models in memory.
        earlier, ids = events_of(previous), result.documents.ids
        earlier = (
            with_appended(earlier, len(ids))
            if is_update
            else on_other_corpus(earlier, previous.documents.ids, ids)
        )
        since = _first_change(previous, result) if is_update and previous.events else None
    return replace(result, events=Deferred(_search, result, training.words, training.offsets, earlier, since))


def events_of(result: Result) -> Events:
    """A model of the first release kept nothing of its documents' words, so its topics alone are searched."""
    if result.events is not None:
        return result.events()
    return _search(result, np.zeros(0, np.int32), np.zeros(len(result.documents) + 1, np.int64), None, None)


@one_blas_thread()
def _search(
    result: Result, words: Integers, offsets: Integers, earlier: Events | None, since: float | None
) -> Events:
    material = _material(result, words, offsets)
    digest = xxh3_64_hexdigest(result.topic_word.data)
    if earlier is None:
        found, key, before, digests = find_events(material), digest, None, []
    else:
        found = find_events(material) if since is None else find_events(material, since, len(earlier))
        found = follow(earlier, found, keep_unmatched=since is not None)
        key, before, digests = earlier.lineage.key, earlier.lineage.now, earlier.lineage.digests
    now, digests = _milestone(result, found, before), [*digests[-_MOST_ANCESTORS:], digest]
    return replace(found, lineage=Lineage(key=key, now=now, before=before, digests=digests))


def _milestone(result: Result, found: Events, before: Milestone | None) -> Milestone:
    fitted = result.documents
    name = source_column(fitted.columns, result.settings.source_column)
    dates = fitted.times.start[fitted.times.dated]
    return Milestone(
        generation=before.generation + 1 if before else 0,
        n_documents=len(fitted),
        next_event_id=max(
            [before.next_event_id if before else 0, *(each.event_id + 1 for each in found.listed)]
        ),
        open_since=dates.max() - STILL_OPEN * found.tick_length if len(dates) else 0,
        topics={theme.topic_id: theme.label for theme in result.identity.themes},
        source_column=name,
        sources={} if name is None else describe_sources(fitted.columns[name], fitted.times),
    )


def _first_change(previous: Result, result: Result) -> float:
    """The earliest date of a document that is new, or has grown as pooled ones do."""
    fitted, n_before = result.documents, len(previous.documents)
    # New words in the vocabulary lengthen old documents too, so a pool's growth is known by its date alone.
    changed = np.arange(len(fitted)) >= n_before
    changed[:n_before] = fitted.times.end[:n_before] != previous.documents.times.end
    starts = fitted.times.start[fitted.times.dated]
    return float(
        min(fitted.times.start[changed & fitted.times.dated].min(initial=np.inf), starts.max(initial=-np.inf))
    )


def _material(result: Result, words: Integers, offsets: Integers) -> Material:
    vocabulary, rules = result.encoder.vocabulary, result.encoder.rules
    return Material(
        documents=result.documents,
        axis=result.axis,
        words=words,
        offsets=offsets,
        vocabulary=vocabulary,
        searched=_subjects(result),
        substance=result.word_substance,
        sources=source_codes(result.documents, result.settings.source_column),
        languages=list(rules.stop_words.lists) or ["en"],
        name=Labeller(Wording(result.topic_word, result.topic_sizes, vocabulary), rules).label_of,
        threads=result.settings.threads or usable_cores(),
    )


def _subjects(result: Result) -> Booleans:
    """(V + K,) False for background topics, and for the words that are mostly theirs."""
    background = result.background
    balance = np.where(background, -result.topic_sizes, result.topic_sizes).astype(np.float32)
    return np.append(balance @ result.topic_word >= 0, ~background)
