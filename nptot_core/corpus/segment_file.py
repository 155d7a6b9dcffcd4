"""A segment as a file, without its texts. Format 1 had no vectors, and held pools already merged."""

from dataclasses import asdict, replace
from typing import IO, Any

import numpy as np

from nptot_core.archive import Arrays, Header, checked_array, consistent, read_archive, write_archive
from nptot_core.corpus.columns import Column
from nptot_core.corpus.pools import merged_memberships
from nptot_core.corpus.segment import Memberships, Segment
from nptot_core.corpus.tokens import Tokens
from nptot_core.corpus.vectors import Vectors
from nptot_core.errors import Notice
from nptot_core.reading import Layout, ReadOptions, Skipped, stored_options
from nptot_core.times import Times

_FORMAT = 2
_PLAIN_FIELDS = ("ids", "words", "left_out", "japanese", "sizes", "n_skipped")
_HASH_FIELDS = ("fingerprints", "contents", "parents")


def write_segment(file: IO[bytes], segment: Segment, languages: list[str] | None = None) -> None:
    """`languages` are known only for a whole corpus."""
    memberships = segment.memberships
    header = {
        **{name: getattr(segment, name) for name in _PLAIN_FIELDS},
        "languages": languages,
        "columns": [[name, column.values] for name, column in segment.columns.items()],
        "layout": segment.layout.model_dump(mode="json"),
        "options": segment.options.model_dump(mode="json"),
        "skipped": [asdict(row) for row in segment.skipped],
        "warnings": [asdict(notice) for notice in segment.warnings],
        "pool_ids": memberships and memberships.pool_ids,
    }
    arrays = {
        **{name: getattr(segment, name) for name in (*_HASH_FIELDS, "given")},
        **{f"column{number}": column.codes for number, column in enumerate(segment.columns.values())},
        "start": segment.times.start,
        "end": segment.times.end,
        "tokens": segment.tokens.ids,
        "marks": segment.tokens.marks,
        "offsets": segment.tokens.offsets,
    }
    if segment.vectors is not None:
        arrays["vectors"] = segment.vectors
    if memberships:
        days = memberships.days
        arrays |= {"day_start": days.start, "day_end": days.end, "lengths": memberships.lengths}
    write_archive(file, "corpus", header, arrays, _FORMAT)


def read_segment(file: IO[bytes]) -> tuple[Segment, list[str] | None]:
    """What `write_segment` was given."""
    header, arrays = read_archive(file, "corpus", _FORMAT)
    with consistent("corpus"):
        is_format_1 = "pool_ids" not in header
        if is_format_1:
            header |= {"left_out": dict.fromkeys(header["free_text"], "free_text"), "japanese": False}
        each = (len(header["ids"]),)
        ids = checked_array(arrays, "tokens", np.int32, (None,), low=0, high=len(header["words"]) - 1)
        offsets = checked_array(arrays, "offsets", np.int64, (each[0] + 1,))
        if offsets[0] != 0 or offsets[-1] != len(ids) or (np.diff(offsets) < 0).any():
            raise ValueError("its documents do not cover its tokens")
        columns = {
            name: Column(
                checked_array(arrays, f"column{number}", np.int32, each, low=-1, high=len(values) - 1), values
            )
            for number, (name, values) in enumerate(header["columns"])
        }
        fields: dict[str, Any] = {name: header[name] for name in _PLAIN_FIELDS}
        fields |= {name: checked_array(arrays, name, np.uint64, each) for name in _HASH_FIELDS}
        segment = Segment(
            **fields,
            times=_times(arrays, "", each),
            tokens=Tokens(ids, checked_array(arrays, "marks", np.uint8, ids.shape), offsets),
            given=checked_array(arrays, "given", np.bool_, each),
            columns=columns,
            layout=Layout.model_validate(header["layout"]),
            options=ReadOptions.model_validate(stored_options(header["options"])),
            skipped=[Skipped(**row) for row in header["skipped"]],
            warnings=[Notice(**notice) for notice in header["warnings"]],
            vectors=_vectors(arrays, each),
            memberships=_memberships(header, arrays, each),
        )
        if is_format_1 and segment.layout.pool_by:
            segment = replace(segment, memberships=merged_memberships(segment))
        return segment, header["languages"]


def _times(arrays: Arrays, prefix: str, each: tuple[int]) -> Times:
    ends = (checked_array(arrays, prefix + end, np.float64, each, allow_nan=True) for end in ("start", "end"))
    return Times(*ends)


def _vectors(arrays: Arrays, each: tuple[int]) -> Vectors | None:
    if "vectors" not in arrays:
        return None
    dtype = np.float16 if arrays["vectors"].dtype == np.float16 else np.float32
    return checked_array(arrays, "vectors", dtype, (*each, None), allow_nan=True)


def _memberships(header: Header, arrays: Arrays, each: tuple[int]) -> Memberships | None:
    if (pool_ids := header.get("pool_ids")) is None:
        return None
    if (len(pool_ids),) != each:
        raise ValueError("its pools do not cover its rows")
    lengths = checked_array(arrays, "lengths", np.int64, each, low=0)
    return Memberships(pool_ids, _times(arrays, "day_", each), lengths)
