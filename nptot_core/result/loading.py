"""Reading a model's file. Kernels check no bounds, so all that is read is checked here."""

import os
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import orjson
from pydantic import BaseModel
from scipy import sparse

from nptot_core.archive import (
    Stored,
    checked_array,
    checked_texts,
    consistent,
    open_archive,
    packed_texts,
    part,
    seekable,
)
from nptot_core.arrays import Floats, Integers
from nptot_core.corpus import Column, Encoder
from nptot_core.entries import checked_label
from nptot_core.memo import Deferred, Value
from nptot_core.result.chains import Chain, SparseTopics
from nptot_core.result.dating import BINS
from nptot_core.result.documents import BLANK, FittedDocuments
from nptot_core.result.edits import Edits
from nptot_core.result.events import read_events
from nptot_core.result.file import KIND, LARGEST_COUNT, VERSION, ChainFacts, Facts, File
from nptot_core.result.identity import Identity
from nptot_core.result.meaning import Meaning, MeaningFacts
from nptot_core.result.prepared import FOLDER, Prepared
from nptot_core.result.result import Result, WordSummaries
from nptot_core.result.usage import WordUsage
from nptot_core.sampler.directions import UNIT
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.settings import MAX_TOPICS
from nptot_core.times import TimeAxis, Times

_FARTHEST_DATE = 1e12
_FARTHEST_NUMBER = 1e30
_ROUNDING = 1e-2


class _Names(BaseModel):
    columns: list[str]
    left_out: dict[str, str] = {}


class _Later:
    """Reads and checks one part of the file: at once or, if lazy, when the field that holds it is read."""

    def __init__(self, lazily: bool) -> None:
        self._lazily = lazily

    def __call__(self, read: Callable[[], Value]) -> Value:
        return cast(Value, self.deferred(read)) if self._lazily else read()

    def deferred(self, read: Callable[[], Value]) -> Deferred[Value]:
        return Deferred(consistent(KIND)(read)) if self._lazily else Deferred.of(read())


def read(file: File) -> tuple[Result, Edits, Prepared | None]:
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as stream:
            return read(stream)
    with seekable(file) as opened:
        return _read(opened, _Later(lazily=False))


def read_lazily(file: IO[bytes]) -> tuple[Result, Edits, Prepared | None]:
    """Large parts are read, and checked, when first used. The file must stay open and unchanged."""
    return _read(file, _Later(lazily=True))


def _read(file: IO[bytes], later: _Later) -> tuple[Result, Edits, Prepared | None]:
    header, arrays = open_archive(file, KIND, version=VERSION)
    with consistent(KIND):
        if "edits" not in header:
            _upgrade_version_1(header)
        # Answers are served as JSON, so a number that it cannot hold, such as 10**30, is refused here.
        orjson.dumps(header["facts"])
        facts = Facts.model_validate(header["facts"])
        n_topics, n_words = len(facts.identity.themes), len(header["encoder"]["vocabulary"])
        topic_curves = _curves(header, arrays, n_topics)
        _require(all(isinstance(entry["word"], str) for entry in facts.removed), "a removed word is not text")
        for theme in facts.identity.themes + facts.identity.retired:
            checked_label(theme.label)

        prepared, stored = None, arrays.part(FOLDER)
        fitted = _documents(header["documents"], arrays, n_topics, facts.axis, later)
        shape, stored_encoder = (len(fitted), n_topics), header.pop("encoder")
        del header["documents"]
        if stored:
            prepared = Prepared.read(stored, *shape, len(header["events"]["listed"]), later)
        summaries = WordSummaries(
            later(lambda: _usage(arrays, n_words)), later(lambda: _matrix(arrays, "timeless", shape))
        )
        meaning = later.deferred(
            lambda: _meaning(header["meaning"], arrays, shape) if "meaning" in header else None
        )
        encoder = later.deferred(lambda: _encoder(stored_encoder, facts.identity))
        result = Result(
            **dict(facts),
            word_dates=later(lambda: _word_dates(arrays, n_words)),
            word_substance=later(lambda: _word_substance(arrays, n_words)),
            encoder=later(encoder),
            topic_word=later(lambda: _topic_word(arrays, n_topics, n_words)),
            topic_sizes=_sizes(arrays, n_topics),
            coherence=checked_array(arrays, "coherence", np.float64, (n_topics,), allow_nan=True),
            topic_curves=topic_curves,
            documents=fitted,
            summaries=Deferred.of(summaries),
            events=later.deferred(lambda: read_events(header, arrays, len(fitted)))
            if "events" in header
            else None,
            meaning=later(meaning),
            chains=later(
                lambda: tuple(
                    _chain(
                        header["chains"][n], arrays.part(f"chains/{n}"), fitted.lengths, encoder(), meaning()
                    )
                    for n in range(facts.settings.chains - 1)
                )
            ),
        )
        return result, Edits.model_validate(header["edits"]), prepared


def _encoder(stored: Any, identity: Identity) -> Encoder:
    encoder = Encoder.from_json(stored)
    _require_top_words(identity, encoder)
    return encoder


def _require_top_words(identity: Identity, encoder: Encoder) -> None:
    signatures = [theme.words for theme in identity.themes]
    _require(len(set(map(len, signatures))) == 1, "the topics' top words differ in number")
    _require(set().union(*signatures) <= encoder.index.keys(), "a top word is not in the vocabulary")


def _topic_word(arrays: Stored, n_topics: int, n_words: int) -> Floats:
    topic_word = checked_array(
        arrays, "topic_word", np.float32, (n_topics, n_words), low=0, high=1 + _ROUNDING
    )
    _require_probabilities(topic_word.sum(axis=1))
    return topic_word


def _word_dates(arrays: Stored, n_words: int) -> Floats | None:
    if "word_dates" not in arrays:
        return None
    return checked_array(arrays, "word_dates", np.float32, (n_words, BINS), low=-100, high=100)


def _word_substance(arrays: Stored, n_words: int) -> Floats | None:
    if "word_substance" not in arrays:
        return None
    return checked_array(arrays, "word_substance", np.float32, (n_words,), low=1e-9, high=100)


def _usage(arrays: Stored, n_words: int) -> WordUsage:
    firsts = checked_array(arrays, "usage/firsts", np.float64, (None,))
    _require((np.diff(firsts) > 0).all(), "the periods of word usage are out of order")
    return WordUsage(firsts, _matrix(arrays, "usage", (len(firsts), n_words)))


def _upgrade_version_1(header: dict[str, Any]) -> None:
    """Version 1 held given labels in the themes, and automatic ones in a list. It knew only words."""
    header["facts"]["settings"]["meaning"] = False
    identity = header["facts"]["identity"]
    themes = identity["themes"] + identity["retired"]
    header["edits"] = {"labels": {theme["topic_id"]: theme["label"] for theme in themes if theme["label"]}}
    for theme, label in zip(identity["themes"], header["facts"].pop("automatic_labels"), strict=True):
        theme["label"] = label
    for theme in identity["retired"]:
        theme["label"] = theme["label"] or theme["words"][0]


def _chain(
    header: Any, arrays: Stored, lengths: Integers, encoder: Encoder, meaning: Meaning | None
) -> Chain:
    facts = ChainFacts.model_validate(header["facts"])
    n_topics, n_words = len(facts.identity.themes), len(encoder.vocabulary)
    _require_top_words(facts.identity, encoder)
    floors = checked_array(arrays, "floors", np.float32, (n_topics,), low=0, high=1 + _ROUNDING)
    above = _matrix(arrays, "above", (n_topics, n_words))
    _require_probabilities(above.sum(axis=1) + floors * (n_words - np.diff(above.indptr)))
    return Chain(
        **dict(facts),
        counts=_counts(arrays, lengths, n_topics),
        topics=SparseTopics(floors, above),
        topic_sizes=_sizes(arrays, n_topics),
        topic_curves=_curves(header, arrays, n_topics),
        directions=_directions(arrays, n_topics, meaning.facts) if meaning else None,
    )


def _require_probabilities(sums: Floats) -> None:
    _require(np.allclose(sums, 1, atol=_ROUNDING), "a topic's words do not sum to 1")


def _curves(header: Any, arrays: Stored, n_topics: int) -> TopicCurves:
    curves = TopicCurves.from_parts(header["curves"], part("curves", arrays))
    _require(0 < n_topics <= 2 * MAX_TOPICS, "the number of topics is out of range")
    _require(len(curves.weights) == n_topics, "the time curves are of other topics")
    return curves


def _sizes(arrays: Stored, n_topics: int) -> Floats:
    return checked_array(arrays, "topic_sizes", np.float64, (n_topics,), low=0, high=1e15)


def _counts(arrays: Stored, lengths: Integers, n_topics: int) -> sparse.csr_array:
    counts = _matrix(arrays, "counts", (len(lengths), n_topics))
    _require(
        np.allclose(counts.sum(axis=1), lengths, rtol=0.1), "a document's topics do not sum to its length"
    )
    return counts


def _directions(arrays: Stored, n_topics: int, facts: MeaningFacts) -> Integers:
    shape = n_topics, facts.source.dimensions
    return checked_array(arrays, "meaning/directions", np.int16, shape, low=-UNIT, high=UNIT)


def _meaning(header: Any, arrays: Stored, shape: tuple[int, int]) -> Meaning:
    facts = MeaningFacts.model_validate(header)
    dimensions = facts.source.dimensions
    return Meaning(
        facts,
        checked_array(arrays, "meaning/centre", np.float32, (dimensions,), low=-1, high=1),
        _directions(arrays, shape[1], facts),
        _matrix(arrays, "meaning/wordless", shape),
    )


def _documents(header: Any, arrays: Stored, n_topics: int, axis: TimeAxis, later: _Later) -> FittedDocuments:
    if "ids" in header:
        # Earlier files hold these lists in their headers.
        lists = {f"values/{place}": values for place, values in enumerate(header["columns"].values())}
        packed = {name: packed_texts(texts) for name, texts in (lists | {"ids": header["ids"]}).items()}
        arrays, header = ChainMap(packed, arrays), header | {"columns": list(header["columns"])}  # type: ignore[arg-type]
    names = _Names.model_validate(header)
    lengths = checked_array(arrays, "lengths", np.int32, (None,), low=0)
    shape = lengths.shape

    def ids() -> list[str]:
        found = checked_texts(arrays, "ids")
        _require(len(found) == len(lengths), "its documents and their ids differ in number")
        return found

    def column(place: int) -> Column:
        values = later.deferred(lambda: checked_texts(arrays, f"values/{place}"))
        codes = later(
            lambda: checked_array(
                arrays, f"columns/{place}", np.int32, shape, low=BLANK, high=len(values()) - 1
            )
        )
        return Column(codes, later(values))

    return FittedDocuments(
        ids=later(ids),
        times=later(lambda: _times(arrays, shape, axis)),
        counts=later(lambda: _counts(arrays, lengths, n_topics)),
        lengths=lengths,
        counted=later(lambda: checked_array(arrays, "counted", np.bool_, shape)),
        held_out=later(lambda: checked_array(arrays, "held_out", np.bool_, shape)),
        clusters=later(
            lambda: checked_array(arrays, "clusters", np.int32, shape, low=0, high=len(lengths) - 1)
        ),
        columns={name: column(place) for place, name in enumerate(names.columns)},
        left_out=names.left_out,
    )


def _times(arrays: Stored, shape: tuple[int, ...], axis: TimeAxis) -> Times:
    farthest = _FARTHEST_NUMBER if axis.numeric else _FARTHEST_DATE
    start, end = (
        checked_array(arrays, name, np.float64, shape, low=-farthest, high=farthest, allow_nan=True)
        for name in ("start", "end")
    )
    _require(((start <= end) | (np.isnan(start) & np.isnan(end))).all(), "a date ends before it starts")
    return Times(start, end)


def _matrix(arrays: Stored, name: str, shape: tuple[int, int]) -> sparse.csr_array:
    data = checked_array(arrays, f"{name}/data", np.float32, (None,), low=0, high=LARGEST_COUNT)
    indices = checked_array(arrays, f"{name}/indices", np.int32, data.shape, low=0, high=shape[1] - 1)
    offsets = checked_array(arrays, f"{name}/offsets", np.int32, (shape[0] + 1,), low=0, high=len(data))
    _require(
        offsets[0] == 0 and offsets[-1] == len(data) and (np.diff(offsets) >= 0).all(),
        f"'{name}' is out of order",
    )
    return sparse.csr_array((data, indices, offsets), shape=shape)


def _require(sound: Any, fault: str) -> None:
    if not sound:
        raise ValueError(fault)
