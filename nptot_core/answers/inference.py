"""The topics and the likely date of new documents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.answers.names import TopicNames
from nptot_core.corpus import Encoder
from nptot_core.corpus.bags import Bags
from nptot_core.errors import InputError, Notice
from nptot_core.prediction.dating import estimate_dates
from nptot_core.prediction.folding import CAREFUL, Predictor
from nptot_core.prediction.new_vectors import directions_of
from nptot_core.result.result import Result
from nptot_core.times import TimeAxis, format_times, read_times
from nptot_core.vectors.sentence_encoder import EncoderName

NewDocument = str | Sequence[str] | Mapping[str, Any]
NewDocuments = Iterable[NewDocument] | str | Mapping[str, Any]

_NO_KNOWN_WORDS = {
    "code": "no_known_words",
    "detail": "None of this document's words is in the model's vocabulary, so it has no topics and no date.",
}
_ONLY_MEANING = {
    "code": "no_known_words",
    "detail": "None of this document's words is in the model's vocabulary, so its topics come from its "
    "meaning alone, and it has no date.",
}
_DATE_NAMES = ("time", "date", "datetime", "year", "created_at", "published")


def infer(
    result: Result,
    predictor: Predictor,
    names: TopicNames,
    documents: NewDocuments,
    level: float,
    encoder: EncoderName | None = None,
) -> list[dict[str, Any]]:
    """One answer a document: its topics, given its date if it has one, and a date from its words alone."""
    if not 0 < level < 1:
        raise InputError("level must lie between 0 and 1, such as 0.9")
    records = as_records(documents)
    bags = read_documents(result.encoder, result.axis, records)
    notices: list[Notice | None] = [None] * len(records)
    if result.meaning is not None:
        directions, notices = directions_of(result.meaning, records, encoder, result.settings)
        bags = replace(bags, directions=directions)
    answers = [
        answer for batch in bags.batches() for answer in _answers(result, predictor, names, batch, level)
    ]
    for answer, notice in zip(answers, notices, strict=True):
        answer["warnings"] += [asdict(notice)] if notice else []
    ids = [None if record.get("id") is None else str(record["id"]) for record in records]
    return [{"id": document_id, **answer} for document_id, answer in zip(ids, answers, strict=True)]


def as_records(documents: NewDocuments) -> list[Mapping[str, Any]]:
    if isinstance(documents, str | Mapping):
        documents = [documents]
    elif hasattr(documents, "columns") and hasattr(documents, "to_dict"):
        documents = documents.to_dict("records")
    return [entry if isinstance(entry, Mapping) else _as_record(entry) for entry in documents]


def read_documents(encoder: Encoder, axis: TimeAxis, records: Sequence[Mapping[str, Any]]) -> Bags:
    """The words and dates as the model's corpus would have read them."""
    contents = [_content(record, number) for number, record in enumerate(records, 1)]
    times, _ = read_times([record.get("timestamp") for record in records], axis)
    return Bags(*encoder.encode_many(contents), times)


def _as_record(entry: object) -> dict[str, Any]:
    return {"tokens" if isinstance(entry, list | tuple | np.ndarray) else "text": entry}


def _content(record: Mapping[str, Any], number: int) -> str | list[str]:
    # Scoring a document as undated because its date had another name would be a wrong result.
    if "timestamp" not in record and (name := next((key for key in _DATE_NAMES if key in record), None)):
        raise InputError(f"document {number}: give its date as 'timestamp', not as '{name}'")
    text, tokens = record.get("text"), record.get("tokens")
    if tokens is not None:
        if not isinstance(tokens, list | tuple | np.ndarray) or not all(isinstance(t, str) for t in tokens):
            raise InputError(f"document {number}: 'tokens' must be a list of strings")
        return list(tokens)
    if isinstance(text, str):
        return text
    # A data frame holds a blank cell as None or NaN.
    if "text" in record and (text is None or (isinstance(text, float) and np.isnan(text))):
        return ""
    raise InputError(f"document {number}: give a string as 'text', or a list of strings as 'tokens'")


def _answers(
    result: Result, predictor: Predictor, names: TopicNames, batch: Bags, level: float
) -> list[dict[str, Any]]:
    if not len(batch):
        return []
    dates = _dates(result, batch, level)
    counts = predictor.fold_in(batch, CAREFUL).sparse_counts(batch.lengths)
    if not batch.lengths.all():
        counts = sparse.csr_array(counts + predictor.wordless_mixtures(batch))
    owners = np.repeat(np.arange(len(batch)), np.diff(counts.indptr))
    order = np.lexsort((-counts.data, owners))
    weights = (counts.data / np.maximum(batch.lengths, 1)[owners])[order].round(6).tolist()
    topic_ids, labels = names.ids, names.labels
    topics = [
        {"topic_id": topic_ids[row], "label": labels[row], "weight": weight}
        for row, weight in zip(counts.indices[order].tolist(), weights, strict=True)
    ]
    return [
        {
            "n_tokens": length,
            "topics": topics[first:last],
            "estimated_time": date if length else None,
            "warnings": [] if length else [dict(_ONLY_MEANING if last > first else _NO_KNOWN_WORDS)],
        }
        for length, (first, last), date in zip(
            batch.lengths.tolist(), pairwise(counts.indptr.tolist()), dates, strict=True
        )
    ]


def _dates(result: Result, batch: Bags, level: float) -> Sequence[dict[str, Any] | None]:
    if result.dating is None or result.word_dates is None:
        return [None] * len(batch)
    median, lower, end = estimate_dates(result.dating, result.word_dates, batch, level)
    # The last second of the latest date: an interval that ends with 1990 must not read as 1991.
    upper = end if result.axis.numeric else np.maximum(end - 1, median)
    spelt = (format_times(times, result.axis) for times in (median, lower, upper))
    return [dict(zip(("median", "lower", "upper"), row, strict=True)) for row in zip(*spelt, strict=True)]
