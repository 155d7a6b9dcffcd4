"""A state as a file."""

from dataclasses import asdict
from typing import IO

import numpy as np
from scipy import sparse

from nptot_core.archive import checked_array, consistent, read_archive, write_archive
from nptot_core.sampler.averages import Averages
from nptot_core.sampler.counts import count_words
from nptot_core.sampler.draws import padded
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.schedule import Budget, Schedule
from nptot_core.sampler.state import State, derive_terms
from nptot_core.sampler.time_step import TimeModel
from nptot_core.settings import MAX_TOPICS

_KIND = "checkpoint"
_SCALARS = (
    "document_concentration",
    "topic_concentration",
    "sweep",
    "changed",
    "log_likelihood",
    "reached_topic_limit",
    "trace",
)


def save_state(state: State, file: IO[bytes]) -> None:
    """Write all that is needed to go on exactly as if the chain had never stopped."""
    time, averages = state.time, state.averages
    header = {
        "state": {name: getattr(state, name) for name in _SCALARS},
        "vectors": state.vectors_key,
        "schedule": asdict(state.schedule),
        "time": [time.curve_concentration, time.component_concentration],
        "averages": [averages.n_samples, averages.concentration_sum, len(averages.weights)],
        "documents_shape": averages.document_sums.shape,
    }
    arrays = {name: getattr(state, name) for name in ("z", "weights", "origins", "settled_sizes")}
    arrays |= {name: getattr(time, name) for name in ("means", "sds", "base", "mixtures")}
    arrays |= {name: getattr(averages.document_sums, name) for name in ("data", "indices", "indptr")}
    arrays |= {f"weights/{i}": sample for i, sample in enumerate(averages.weights)}
    arrays |= {f"components/{i}": sample for i, sample in enumerate(averages.components)}
    write_archive(file, _KIND, header, arrays | {"word_sums": averages.word_sums})


def read_state(problem: Problem, file: IO[bytes]) -> State:
    header, arrays = read_archive(file, _KIND)
    with consistent(_KIND):
        if header.get("vectors") != problem.vectors_key:
            raise ValueError("it was made with other vectors")
        weights = checked_array(arrays, "weights", np.float64, (None,), low=0)
        means = checked_array(arrays, "means", np.float64, (None,))
        n_topics, n_components = len(weights), len(means)
        if n_topics > MAX_TOPICS:
            raise ValueError("it has too many topics")
        document_sums = sparse.csr_array(
            (arrays["data"], arrays["indices"], arrays["indptr"]), shape=tuple(header["documents_shape"])
        )
        document_sums.check_format()
        n_samples, concentration_sum, n_curves = header["averages"]
        state = State(
            z=checked_array(arrays, "z", np.uint16, (problem.n_tokens,), high=n_topics - 1),
            weights=weights,
            origins=checked_array(arrays, "origins", np.int64, (n_topics,)),
            settled_sizes=checked_array(arrays, "settled_sizes", np.float64, (n_topics,)),
            time=TimeModel(
                means,
                checked_array(arrays, "sds", np.float64, (n_components,), low=0),
                checked_array(arrays, "base", np.float64, (n_components,), low=0),
                checked_array(arrays, "mixtures", np.float64, (n_topics, n_components), low=0),
                *header["time"],
            ),
            schedule=Schedule(**header["schedule"] | {"budget": Budget(**header["schedule"]["budget"])}),
            averages=Averages(
                checked_array(arrays, "word_sums", np.uint32, (None, None)),
                document_sums,
                n_samples,
                concentration_sum,
                [arrays[f"weights/{i}"] for i in range(n_curves)],
                [arrays[f"components/{i}"] for i in range(n_curves)],
            ),
            vectors_key=problem.vectors_key,
            **header["state"],
        )
    state.n_wk = count_words(problem, state.z, padded(n_topics))
    derive_terms(problem, state)
    return state
