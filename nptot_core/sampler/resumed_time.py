"""Where an update's time model starts: the parent's last sample, and components for the new dates."""

from dataclasses import replace

import numpy as np

from nptot_core.sampler.continuing import Parent
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.time_step import TimeModel, initial_time_model

_MOST_KEPT = 112  # components; the rest of the room is for new bursts
_NARROWEST_ADDED = 0.02  # of the corpus's range, but for the one that spans all the new dates


def resume_time_model(problem: Problem, parent: Parent, n_slots: int) -> TimeModel:
    bins, layout, priors = problem.bins, problem.layout, problem.settings.priors
    old = parent.curves.components
    kept = np.sort(np.argsort(-old.weights, kind="stable")[:_MOST_KEPT])
    means = (old.means[kept] - bins.origin) / bins.scale
    sds = np.maximum(old.sds[kept] / bins.scale, bins.floor_at(means))
    base = old.weights[kept] + 1e-9
    mixtures = np.tile(base, (n_slots, 1))
    mixtures[: len(old.topic_weights)] = old.topic_weights[:, kept] + 1e-9

    is_new = problem.documents >= len(parent.trained)
    volume = np.bincount(layout.bins[is_new], np.diff(layout.offsets)[is_new], len(bins) + 1)[:-1]
    if volume.any():
        used = np.flatnonzero(volume)
        span = replace(bins, starts=bins.starts[used], ends=bins.ends[used], floors=bins.floors[used])
        added = initial_time_model(span, volume[used].astype(np.int64), n_slots, priors)
        wide = (added.sds >= _NARROWEST_ADDED) | (np.arange(len(added.sds)) == 0)
        growth = volume.sum() / max(problem.volume[:-1].sum() - volume.sum(), 1)
        weights = growth * added.base[wide] / added.base[wide].sum()
        means, sds = np.append(means, added.means[wide]), np.append(sds, added.sds[wide])
        base, mixtures = np.append(base, weights), np.hstack([mixtures, np.tile(weights, (n_slots, 1))])
        mixtures[len(old.topic_weights) :, : len(kept)] *= growth  # a new topic belongs to the new dates
    return TimeModel(
        means,
        sds,
        base / base.sum(),
        mixtures / mixtures.sum(axis=1, keepdims=True),
        priors.curve_concentration or parent.hyperparameters["curve_concentration"],
        priors.component_concentration or parent.hyperparameters["component_concentration"],
    )
