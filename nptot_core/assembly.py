"""From a finished chain to a model: held-out documents, scores, dating and topic ids."""

import numpy as np
from scipy import sparse

from nptot_core.analysis.coherence import mean_coherence, top_words, topic_coherence
from nptot_core.analysis.dating import learn_dating
from nptot_core.analysis.folding import Bags, Predictor, within_budget
from nptot_core.analysis.identity import SIGNATURE_WORDS, identify
from nptot_core.analysis.scores import Scores, score
from nptot_core.arrays import Booleans
from nptot_core.corpus import TrainingSet
from nptot_core.errors import Notice
from nptot_core.model import Model
from nptot_core.sampler.posterior import Posterior, TopicCurves
from nptot_core.settings import FitSettings
from nptot_core.times import Times

_MOST_SCORED_TOKENS = 250_000
_FEW_SCORED_DOCUMENTS = 20


def assemble(
    training: TrainingSet,
    posterior: Posterior,
    settings: FitSettings,
    previous: Model | None = None,
    threads: int = 1,
) -> Model:
    """Finish a fit. `previous` is the model whose ids and labels pass to matching topics."""
    documents = Bags(training.words, training.offsets, training.times)
    predictor = Predictor(posterior.topic_word, posterior.curves)
    tested = training.held_out & training.counted
    trained = ~training.held_out & training.counted

    counts = posterior.document_counts
    if not trained.all():
        counts = counts + _folded_in(predictor, documents, ~trained, threads)

    tops = top_words(posterior.topic_word, SIGNATURE_WORDS)
    coherence = topic_coherence(tops, training.words, training.offsets, np.flatnonzero(trained))
    sample = documents.take(within_budget(np.flatnonzero(tested), documents.lengths, _MOST_SCORED_TOKENS))
    scores = score(predictor, sample, training.times, threads=threads).model_copy(
        update={
            "coherence": mean_coherence(coherence, posterior.topic_sizes),
            "n_held_out": int(tested.sum()),
        }
    )
    lineage = None
    if previous is not None:
        lineage = previous.identity.labelled(dict(zip(previous.topic_ids, previous.labels, strict=True)))
    dating, word_dates = learn_dating(documents, len(training.vocabulary), trained, tested)
    return Model.from_fit(
        training,
        posterior,
        settings,
        document_counts=counts,
        identity=identify(posterior.topic_word, tops, training.vocabulary, posterior.origins, lineage),
        coherence=coherence,
        scores=scores,
        dating=dating,
        word_dates=word_dates,
        warnings=[
            *training.warnings,
            *posterior.warnings,
            *_score_warnings(scores, int(np.count_nonzero(documents.lengths[tested]))),
        ],
    )


def _folded_in(predictor: Predictor, documents: Bags, wanted: Booleans, threads: int) -> sparse.csr_array:
    """(D, K) topic counts, with only the wanted documents' rows filled."""
    counts = predictor.counts(documents.take(np.flatnonzero(wanted)), threads)
    offsets = counts.indptr[np.append(0, np.cumsum(wanted))]
    return sparse.csr_array((counts.data, counts.indices, offsets), (len(documents), counts.shape[1]))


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
    """Compile the kernels behind scores and inference."""
    one = np.ones(1)
    curves = TopicCurves("gaussian", "table", 1, 0, 1, one, one, one, one[:, None], np.arange(2))
    documents = Bags(np.zeros(104, np.int32), np.array([0, 4, 104]), Times(np.ones(2), np.full(2, 2.0)))
    score(Predictor(one[:, None], curves), documents, documents.times)
    topic_coherence(np.zeros((1, 1), np.int64), documents.words, documents.offsets, np.arange(2))
    learn_dating(documents, 1, np.ones(2, bool), np.zeros(2, bool))
