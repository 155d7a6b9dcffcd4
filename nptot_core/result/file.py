"""The file of `Model.save`: what it holds, and how it is written."""

import os
import secrets
from pathlib import Path
from typing import IO, Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from scipy import sparse

from nptot_core.archive import (
    Arrays,
    nested,
    packed_texts,
    write_archive,
)
from nptot_core.errors import Notice
from nptot_core.result.chains import Chain
from nptot_core.result.dating import Dating
from nptot_core.result.edits import Edits
from nptot_core.result.events import store_events
from nptot_core.result.identity import Identity
from nptot_core.result.prepared import FOLDER, Prepared
from nptot_core.result.result import Result
from nptot_core.result.scores import Scores
from nptot_core.settings import FitSettings
from nptot_core.times import TimeAxis

File = str | os.PathLike[str] | IO[bytes]

KIND = "model"
VERSION = 2
LARGEST_COUNT = 2**31 - 1

_SMALL_BYTES = 1 << 18
# In the order in which a first curve reads them.
_READ_FIRST = ("lengths", "start", "end", "counted", f"{FOLDER}/order", "clusters", f"{FOLDER}/sums")


class Facts(BaseModel):
    """The fields of a result that are stored as JSON, under their own names."""

    model_config = ConfigDict(allow_inf_nan=False, from_attributes=True)

    settings: FitSettings
    axis: TimeAxis
    identity: Identity
    scores: Scores
    dating: Dating | None
    sweeps: Annotated[int, Field(ge=0, le=LARGEST_COUNT)]
    converged: bool
    trace: list[dict[str, int | float]]
    hyperparameters: dict[str, float]
    warnings: list[Notice]
    removed: list[dict[str, JsonValue]]
    removed_totals: dict[str, JsonValue]
    corpus_version: Annotated[int, Field(ge=0, le=LARGEST_COUNT)]
    software_version: Annotated[str, Field(max_length=40)]


class ChainFacts(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, from_attributes=True)

    identity: Identity
    hyperparameters: dict[str, float]


def save(result: Result, edits: Edits, prepared: Prepared | None, file: File) -> None:
    if not isinstance(file, str | os.PathLike):
        header, arrays = _parts(result, edits)
        arrays |= prepared.arrays() if prepared else {}
        # A database gives a file in large chunks, so what a first answer reads lies together.
        first = [name for name, array in arrays.items() if array.nbytes < _SMALL_BYTES] + list(_READ_FIRST)
        write_archive(
            file, KIND, header, {name: arrays[name] for name in first if name in arrays} | arrays, VERSION
        )
        return
    # Written beside the path and then moved, so that a failure never destroys an earlier file.
    path = Path(file).resolve()
    in_place = path.exists() and not path.is_file()
    unfinished = path if in_place else path.with_name(f".{secrets.token_hex(8)}.unfinished")
    try:
        with unfinished.open("wb") as stream:
            save(result, edits, prepared, stream)
        unfinished.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(file)) from None
    finally:
        if not in_place:
            unfinished.unlink(missing_ok=True)


def compact(matrix: sparse.csr_array) -> sparse.csr_array:
    """With float32 values and int32 indices, which is what kernels assume. Copies only if it must."""
    indices = (array.astype(np.int32, copy=False) for array in (matrix.indices, matrix.indptr))
    return sparse.csr_array((matrix.data.astype(np.float32, copy=False), *indices), shape=matrix.shape)


def _parts(result: Result, edits: Edits) -> tuple[dict[str, Any], Arrays]:
    result.complete()
    fitted, summaries = result.documents, result.summaries()
    curves_header, curves_arrays = result.topic_curves.to_parts()
    header: dict[str, Any] = {
        "facts": Facts.model_validate(result).model_dump(mode="json"),
        "edits": edits.model_dump(mode="json"),
        "encoder": result.encoder.to_json(),
        "curves": curves_header,
        "documents": {"columns": list(fitted.columns), "left_out": fitted.left_out},
    }
    arrays: Arrays = {
        "topic_word": result.topic_word,
        "topic_sizes": result.topic_sizes,
        "coherence": result.coherence,
        "start": fitted.times.start,
        "end": fitted.times.end,
        "lengths": fitted.lengths,
        "counted": fitted.counted,
        "held_out": fitted.held_out,
        "clusters": fitted.clusters,
        "usage/firsts": summaries.usage.firsts,
        **nested("curves", curves_arrays),
        "ids": packed_texts(fitted.ids),
    }
    for place, column in enumerate(fitted.columns.values()):
        arrays |= {f"columns/{place}": column.codes, f"values/{place}": packed_texts(column.values)}
    for name, array in (("word_dates", result.word_dates), ("word_substance", result.word_substance)):
        if array is not None:
            arrays[name] = array
    matrices = {
        "counts": fitted.counts,
        "timeless": summaries.counts_without_time,
        "usage": summaries.usage.counts,
    }
    if meaning := result.meaning:
        header["meaning"] = meaning.facts.model_dump(mode="json")
        arrays |= nested("meaning", {"centre": meaning.centre, "directions": meaning.directions})
        matrices["meaning/wordless"] = meaning.wordless
    arrays |= _matrix_parts(matrices)
    store_events(result.events, header, arrays)
    for number, chain in enumerate(result.chains):
        chain_header, chain_arrays = _chain_parts(chain)
        header.setdefault("chains", []).append(chain_header)
        arrays |= nested(f"chains/{number}", chain_arrays)
    return header, arrays


def _matrix_parts(matrices: dict[str, sparse.csr_array]) -> Arrays:
    arrays: Arrays = {}
    for name, matrix in matrices.items():
        stored = compact(matrix)
        arrays |= nested(name, {"data": stored.data, "indices": stored.indices, "offsets": stored.indptr})
    return arrays


def _chain_parts(chain: Chain) -> tuple[dict[str, Any], Arrays]:
    curves_header, curves_arrays = chain.topic_curves.to_parts()
    header = {"facts": ChainFacts.model_validate(chain).model_dump(mode="json"), "curves": curves_header}
    arrays: Arrays = {
        "topic_sizes": chain.topic_sizes,
        "floors": chain.topics.floors,
        **nested("curves", curves_arrays),
        **_matrix_parts({"counts": chain.counts, "above": chain.topics.above}),
    }
    if chain.directions is not None:
        arrays["meaning/directions"] = chain.directions
    return header, arrays
