"""Working out what a large model's file holds for its first answers, and checking that of a foreign file."""

import numpy as np

from nptot_core.answers.events import main_topics
from nptot_core.answers.view import TopicView
from nptot_core.archive import consistent
from nptot_core.estimation import designs
from nptot_core.estimation.timeline import order_of
from nptot_core.result.documents import FittedDocuments
from nptot_core.result.file import KIND
from nptot_core.result.prepared import Prepared


def prepare(fitted: TopicView) -> Prepared | None:
    result = fitted.result
    if fitted.prepared or result.events is None or len(result.documents) < designs.MANY_DOCUMENTS:
        return fitted.prepared
    sample = fitted.estimators.default.sample
    cuts, sums = sample.sums.blocks
    event_topics = main_topics(result, result.events().members)
    return Prepared(sample.timeline.order, np.array(sample.correlations), cuts, sums, event_topics)


def check_order(prepared: Prepared, documents: FittedDocuments) -> None:
    with consistent(KIND):
        if not np.array_equal(prepared.order, order_of(documents.times, documents.counted)):
            raise ValueError("its documents are not in order of time")
