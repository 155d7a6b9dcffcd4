"""Models whose topics and assignments are the planted ones, so that a test sees the answers alone."""

from dataclasses import replace

import numpy as np

from nptot_core.assembly import assemble
from nptot_core.corpus import Column, Encoder, TrainingSet
from nptot_core.model import Model
from nptot_core.sampler.posterior import Posterior, TopicCurves
from nptot_core.settings import FitSettings
from nptot_core.times import TimeAxis, Times


def true_model(planted, *, times=None, axis=None, clustered=False, n_components=24, **changes):
    """`times` replaces the planted dates; `changes` replace fields of the training set."""
    times = Times(planted.start, planted.end) if times is None else times
    n_documents, n_topics = planted.document_counts.shape
    sources = [f"outlet-{source}" for source in range(planted.sources.max() + 1)]
    training = TrainingSet(
        **dict.fromkeys(TrainingSet.__dataclass_fields__, ())
        | {
            "words": planted.words,
            "offsets": planted.offsets,
            "vocabulary": planted.vocabulary,
            "times": times,
            "axis": axis or TimeAxis(),
            "ids": planted.ids,
            "held_out": np.zeros(n_documents, dtype=bool),
            "counted": np.ones(n_documents, dtype=bool),
            "clusters": planted.clusters if clustered else np.arange(n_documents, dtype=np.int32),
            "columns": {"source": Column(planted.sources.astype(np.int32), sources)},
            "encoder": Encoder(planted.vocabulary),
            "left_out": {},
            "removed": [],
            "removed_totals": {},
            "corpus_version": 1,
        }
    )
    topic_word = planted.topic_word.astype(np.float32)
    counts, origins = planted.document_counts, np.full(n_topics, -1)
    curves = _rough_curves(times, counts, n_components)
    posterior = Posterior(topic_word, counts.sum(axis=0), counts, curves, origins, sweeps=1, converged=True)
    return Model(assemble(replace(training, **changes), posterior, FitSettings()))


def grid(table, column):
    """A column of curves as (periods, series)."""
    return np.array(table[column], dtype=float).reshape(len(set(table["time"])), -1)


def edges(table):
    """The starts and ends of the periods of curves, in seconds."""
    spelt = (list(dict.fromkeys(table[column])) for column in ("time", "time_end"))
    return [np.array([time[:-1] for time in times], dtype="datetime64[s]").astype(float) for times in spelt]


def _rough_curves(times, counts, n_components):
    """Like the sampler's, these follow the volume and count a topic once a document, not once a word."""
    dated = np.flatnonzero(times.dated)[:20_000]
    present = (counts[dated] > 0).toarray() + 1e-6
    weights = (counts > 0).sum(axis=0) + 1.0
    weights /= weights.sum()
    if not len(dated):
        nothing = np.zeros(0)
        return TopicCurves(
            "gaussian",
            "table",
            1.0,
            0.0,
            1.0,
            weights,
            nothing,
            nothing,
            np.zeros((0, len(weights))),
            np.zeros(2, int),
        )
    first, last = np.quantile(times.middle[dated], [0.002, 0.998], method="nearest")
    scale = last - first or 1.0
    means, sds = np.linspace(0, 1, n_components), np.full(n_components, 0.8 / n_components)
    density = np.exp(-0.5 * ((((times.middle[dated] - first) / scale)[:, None] - means) / sds) ** 2) + 1e-12
    joint = np.ones((n_components, len(weights)))
    for _ in range(4):
        joint = joint * (density.T @ (present / (density @ joint))) + 1e-3
    joint /= joint.sum()
    offsets = np.array([0, n_components])
    return TopicCurves("gaussian", "table", 1.0, first, scale, joint.sum(axis=0), means, sds, joint, offsets)
