"""A model's scores: on its own held-out documents, and on any others."""

from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from nptot_core.analysis.coherence import TOP_WORDS, mean_coherence, top_words, topic_coherence
from nptot_core.analysis.inference import NewDocuments, read_documents
from nptot_core.analysis.scores import Estimator, score
from nptot_core.errors import InputError

if TYPE_CHECKING:
    from nptot_core.model import Model


def evaluation(model: "Model") -> dict[str, Any]:
    """The scores of the held-out documents, and the fit's progress."""
    return model.scores.model_dump() | {"trace": [dict(entry) for entry in model.trace]}


def evaluate(
    model: "Model", documents: NewDocuments, estimator: Estimator = "left-to-right"
) -> dict[str, Any]:
    """The same scores on these documents. Coherence, too, is counted in them."""
    if estimator not in get_args(Estimator):
        raise InputError("estimator must be 'left-to-right' or 'harmonic-mean'")
    _, bags = read_documents(model, documents)
    scores = score(model.predictor, bags, model.fitted.times, estimator)
    tops = top_words(model.topic_word, TOP_WORDS)
    coherence = topic_coherence(tops, bags.words, bags.offsets, np.flatnonzero(bags.lengths))
    warnings = []
    if n_unknown := len(bags) - scores.n_scored:
        detail = (
            f"{n_unknown:,} of the {len(bags):,} documents have no word that the model knows, and no score."
        )
        warnings.append({"code": "no_known_words", "detail": detail})
    return scores.model_dump() | {
        "coherence": mean_coherence(coherence, model.topic_sizes),
        "warnings": warnings,
    }
