"""From a finished chain to its result: held-out documents, scores, dating and topic ids."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from nptot_core.answers.labels import Labeller
from nptot_core.answers.wording import Wording
from nptot_core.arrays import Booleans, Floats
from nptot_core.corpus import TrainingSet, scans
from nptot_core.corpus.bags import Bags
from nptot_core.errors import Notice
from nptot_core.memo import Deferred
from nptot_core.prediction.coherence import mean_coherence, top_words, topic_coherence
from nptot_core.prediction.dating import learn_dating
from nptot_core.prediction.folding import Predictor, spread_rows, within_budget
from nptot_core.prediction.scores import score
from nptot_core.result.documents import FittedDocuments
from nptot_core.result.file import compact
from nptot_core.result.identity import SIGNATURE_WORDS, Identity, identify
from nptot_core.result.meaning import Meaning, MeaningFacts
from nptot_core.result.result import Result, WordSummaries
from nptot_core.result.scores import Scores
from nptot_core.result.substance import word_substance
from nptot_core.result.usage import count_usage
from nptot_core.sampler.neighbours import Smoothed
from nptot_core.sampler.posterior import Posterior, TopicCurves
from nptot_core.settings import FitSettings
from nptot_core.threads import one_blas_thread, side_by_side
from nptot_core.times import TimeAxis, Times
from nptot_core.updating import Update

_MOST_SCORED_TOKENS = 250_000
_FEW_SCORED_DOCUMENTS = 20
_DOCUMENTS_AT_ONCE = 100_000


@one_blas_thread()
def assemble(
    training: TrainingSet,
    posterior: Posterior,
    settings: FitSettings,
    previous: Identity | None = None,
    threads: int = 1,
    smoothed: Smoothed | None = None,
    update: Update | None = None,
) -> Result:
    """Finish a fit. The ids of `previous` pass to the topics that match its themes."""
    documents = Bags(
        training.words, training.offsets, training.times, smoothed.directions if smoothed else None
    )
    compass = update.compass(posterior, smoothed) if update else posterior.compass
    predictor = Predictor(posterior.topic_word, posterior.curves, compass)
    tested = training.held_out & training.counted
    trained = ~training.held_out & training.counted
    is_open = update.reopened if update else np.ones(len(documents), bool)

    counts, timeless = posterior.document_counts, None
    if (is_open & ~trained).any():
        counts = counts + _fold_in(predictor, documents, is_open & ~trained, threads)
    if update:
        before, lengths = update.previous, documents.lengths
        counts = counts + update.carried(before.documents.counts, posterior.origins, lengths)
        timeless = update.carried(before.summaries().counts_without_time, posterior.origins, lengths)
    counts = compact(counts)
    meaning = _meaning(smoothed, predictor, documents) if smoothed else None
    topic_word = np.ascontiguousarray(posterior.topic_word, dtype=np.float32)
    topic_sizes = _topic_totals(counts, training.counted)

    tops = top_words(posterior.topic_word, SIGNATURE_WORDS)
    coherence, (dating, word_dates), substance = side_by_side(
        threads,
        lambda: topic_coherence(tops, training.words, training.offsets, np.flatnonzero(trained)),
        lambda: learn_dating(documents, len(training.vocabulary), trained, tested),
        lambda: word_substance(
            training.words, training.offsets, np.flatnonzero(training.counted), len(training.vocabulary)
        ),
    )
    sample = documents.take(within_budget(np.flatnonzero(tested), documents.lengths, _MOST_SCORED_TOKENS))
    scores = score(predictor, sample, training.times, threads=threads).model_copy(
        update={
            "coherence": mean_coherence(coherence, posterior.topic_sizes),
            "n_held_out": int(tested.sum()),
        }
    )
    labeller = Labeller(Wording(topic_word, topic_sizes, training.vocabulary), training.encoder.rules)
    return Result(
        settings=settings,
        encoder=training.encoder,
        axis=training.axis,
        topic_word=topic_word,
        topic_sizes=topic_sizes,
        # Laid out as a file would give it back, since the order of a sum changes its last digit.
        topic_curves=replace(posterior.curves, joint=np.ascontiguousarray(posterior.curves.joint)),
        documents=FittedDocuments(
            ids=training.ids,
            times=training.times,
            counts=counts,
            lengths=documents.lengths.astype(np.int32),
            counted=training.counted,
            held_out=training.held_out,
            clusters=training.clusters,
            columns=training.columns,
            left_out=training.left_out,
        ),
        summaries=Deferred(
            _summarise_words,
            predictor,
            documents,
            training.counted,
            training.axis,
            threads,
            is_open,
            timeless,
        ),
        identity=identify(
            topic_word,
            tops,
            training.vocabulary,
            labeller.labels,
            posterior.origins,
            previous,
            labeller.is_sound,
            {row: (label, settings.seeds[label]) for row, label in posterior.seeded.items()},
        ),
        coherence=coherence,
        scores=scores,
        dating=dating,
        word_dates=word_dates,
        word_substance=substance,
        sweeps=posterior.sweeps,
        converged=posterior.converged,
        trace=posterior.trace,
        hyperparameters=posterior.hyperparameters,
        removed=training.removed,
        removed_totals=training.removed_totals,
        corpus_version=training.corpus_version,
        meaning=update.meaning(meaning, posterior.origins, documents) if update and meaning else meaning,
        warnings=[
            *training.warnings,
            *posterior.warnings,
            *_score_warnings(scores, int(np.count_nonzero(documents.lengths[tested]))),
        ],
    )


def _fold_in(predictor: Predictor, documents: Bags, wanted: Booleans, threads: int) -> sparse.csr_array:
    """(D, K), with empty rows for the documents that are not `wanted`."""
    some = documents if wanted.all() else documents.take(np.flatnonzero(wanted))
    return spread_rows(predictor.counts(some, threads), wanted)


@one_blas_thread()
def _summarise_words(
    predictor: Predictor,
    documents: Bags,
    counted: Booleans,
    axis: TimeAxis,
    threads: int,
    is_open: Booleans,
    carried: sparse.csr_array | None,
) -> WordSummaries:
    usage = count_usage(documents, counted, len(predictor.word_topic), axis)
    timeless = _fold_in(predictor, documents.undated(), is_open, threads)
    return WordSummaries(usage, compact(timeless if carried is None else timeless + carried))


def _topic_totals(counts: sparse.csr_array, counted: Booleans) -> Floats:
    """(K,) tokens in each topic, summed in float64 a block at a time."""
    totals = np.zeros(counts.shape[1])
    for low in range(0, len(counted), _DOCUMENTS_AT_ONCE):
        offsets = counts.indptr[low : low + _DOCUMENTS_AT_ONCE + 1]
        entries = slice(offsets[0], offsets[-1])
        kept = np.repeat(counted[low : low + _DOCUMENTS_AT_ONCE], np.diff(offsets))
        totals += np.bincount(counts.indices[entries], counts.data[entries] * kept, len(totals))
    return totals


def _meaning(smoothed: Smoothed, predictor: Predictor, documents: Bags) -> Meaning:
    assert predictor.compass is not None
    facts = MeaningFacts(
        source=smoothed.source,
        n_documents=len(smoothed.directions.positions),
        closeness=smoothed.closeness,
        **predictor.compass.pull._asdict(),
    )
    wordless = compact(predictor.wordless_mixtures(documents))
    return Meaning(facts, smoothed.centre, predictor.compass.directions, wordless)


def _score_warnings(scores: Scores, n_scorable: int) -> list[Notice]:
    if scores.n_scored < n_scorable:
        detail = (
            f"Perplexity and likelihood are measured on a sample of {scores.n_scored:,} of the "
            f"{scores.n_held_out:,} held-out documents. All of them have topics and count in every answer."
        )
        return [Notice("scores_sampled", detail)]
    if scores.n_held_out and scores.n_scored < _FEW_SCORED_DOCUMENTS:
        detail = (
            f"Only {scores.n_scored} held-out documents have a known word, so perplexity and likelihood "
            "are rough. Raise holdout, or add documents, before comparing models by them."
        )
        return [Notice("few_held_out", detail)]
    return []


def warm_up() -> None:
    """Compile the kernels that a small fit of tokens does not reach."""
    scans.warm_up()
    one = np.ones(1)
    curves = TopicCurves("gaussian", "table", 1, 0, 1, one, one, one, one[:, None], np.arange(2))
    documents = Bags(np.zeros(104, np.int32), np.array([0, 4, 44, 104]), Times(np.ones(3), np.full(3, 2.0)))
    score(Predictor(one[:, None], curves), documents, documents.times)
    topic_coherence(np.zeros((1, 1), np.int64), documents.words, documents.offsets, np.arange(3))
    learn_dating(documents, 1, np.ones(3, bool), np.zeros(3, bool))
