"""Segments put end to end, which gives what one upload of all their rows gives."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.corpus.columns import join_columns
from nptot_core.corpus.segment import Memberships, Segment, commonest_first
from nptot_core.corpus.tokens import Tokens, offsets_of
from nptot_core.corpus.vectors import join_vectors
from nptot_core.reading import Layout
from nptot_core.times import Times


def join(segments: Sequence[Segment], *, for_fitting: bool = True) -> Segment:
    """Unless `for_fitting`, words keep the numbers that they had first, which is several times quicker."""
    if len(segments) == 1:
        return segments[0]
    lengths = [len(segment) for segment in segments]
    firsts = offsets_of(np.array(lengths)).tolist()
    words, tokens = _join_tokens(segments)
    if for_fitting:
        words, tokens = commonest_first(words, tokens)
    left_out = {name: cause for segment in segments for name, cause in segment.left_out.items()}
    columns, left_out = join_columns([segment.columns for segment in segments], firsts, left_out)
    has_texts = any(segment.texts is not None for segment in segments)
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(segment, name) for segment in segments])
        for name in ("given", "fingerprints", "contents", "parents")
    }
    dated = next((segment for segment in segments if segment.times.dated.any()), segments[0])
    return Segment(
        **arrays,
        ids=_chained(segment.ids for segment in segments),
        times=_join_times([segment.times for segment in segments]),
        words=words,
        tokens=tokens,
        columns=columns,
        left_out=left_out,
        japanese=segments[0].japanese,
        sizes=[first + size for first, each in zip(firsts, segments, strict=False) for size in each.sizes],
        layout=with_axis_of(segments[0].layout, dated.layout),
        options=segments[0].options,
        skipped=_chained(segment.skipped for segment in segments),
        n_skipped=sum(segment.n_skipped for segment in segments),
        warnings=list(dict.fromkeys(_chained(segment.warnings for segment in segments))),
        vectors=join_vectors([segment.vectors for segment in segments], lengths),
        memberships=_join_memberships(segments),
        texts=_chained(each.texts or _none_for(each) for each in segments) if has_texts else None,
        metadata=_chained(each.metadata or [{} for _ in each.ids] for each in segments)
        if has_texts
        else None,
    )


def with_axis_of(first: Layout, dated: Layout) -> Layout:
    """A corpus keeps the layout of its first upload, and the axis of its first upload with a date."""
    return first.model_copy(update={"axis": dated.axis})


def _none_for(segment: Segment) -> list[str | None]:
    return [None] * len(segment)


def _chained(lists: Iterable[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(lists))


def _join_times(parts: Sequence[Times]) -> Times:
    return Times(np.concatenate([part.start for part in parts]), np.concatenate([part.end for part in parts]))


def _numbered(numbers: dict[str, int], values: list[str]) -> NDArray[np.int32]:
    """The number of each value. Those not seen before take the next numbers."""
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


def _join_tokens(segments: Sequence[Segment]) -> tuple[list[str], Tokens]:
    first = segments[0]
    numbers = dict(zip(first.words, range(len(first.words)), strict=True))
    ids, end = np.empty(sum(segment.n_tokens for segment in segments), np.int32), first.n_tokens
    ids[:end] = first.tokens.ids
    for segment in segments[1:]:
        renumbered = _numbered(numbers, segment.words)
        for _, block in segment.tokens.blocks():
            ids[end : end + len(block.ids)] = renumbered[block.ids]
            end += len(block.ids)
    marks = np.concatenate([segment.tokens.marks for segment in segments])
    offsets = offsets_of(np.concatenate([segment.tokens.lengths for segment in segments]))
    return list(numbers), Tokens(ids, marks, offsets)


def _join_memberships(segments: Sequence[Segment]) -> Memberships | None:
    if all(segment.memberships is None for segment in segments):
        return None
    parts = [
        segment.memberships
        or Memberships([""] * len(segment), segment.times, np.zeros(len(segment), np.int64))
        for segment in segments
    ]
    return Memberships(
        _chained(part.pool_ids for part in parts),
        _join_times([part.days for part in parts]),
        np.concatenate([part.lengths for part in parts]),
    )
