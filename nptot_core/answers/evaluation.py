"""A model's scores: on its own held-out documents, and on any others."""

from typing import Any, get_args

import numpy as np

from nptot_core.answers.inference import NewDocuments, as_records, read_documents
from nptot_core.errors import InputError
from nptot_core.prediction.coherence import TOP_WORDS, mean_coherence, top_words, topic_coherence
from nptot_core.prediction.folding import Predictor
from nptot_core.prediction.scores import Estimator, score
from nptot_core.result.result import Result


def evaluation(result: Result) -> dict[str, Any]:
    """The scores of the held-out documents, and the fit's progress."""
    return result.scores.model_dump() | {"trace": [dict(entry) for entry in result.trace]}


def evaluate(
    result: Result, predictor: Predictor, documents: NewDocuments, estimator: Estimator
) -> dict[str, Any]:
    """The same scores on these documents. Coherence, too, is counted in them."""
    if estimator not in get_args(Estimator):
        raise InputError("estimator must be 'left-to-right' or 'harmonic-mean'")
    bags = read_documents(result.encoder, result.axis, as_records(documents))
    scores = score(predictor, bags, result.documents.times, estimator)
    tops = top_words(result.topic_word, TOP_WORDS)
    coherence = topic_coherence(tops, bags.words, bags.offsets, np.flatnonzero(bags.lengths))
    warnings = []
    if n_unknown := len(bags) - scores.n_scored:
        detail = (
            f"{n_unknown:,} of the {len(bags):,} documents have no word that the model knows, and no score."
        )
        warnings.append({"code": "no_known_words", "detail": detail})
    return scores.model_dump() | {
        "coherence": mean_coherence(coherence, result.topic_sizes),
        "warnings": warnings,
    }
