"""What a finished chain hands over: averages over its samples."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.errors import InputError, Notice
from nptot_core.sampler.families import BACKGROUND_WEIGHT, DENSITIES, Family, background_density
from nptot_core.sampler.meaning_step import Compass
from nptot_core.settings import Coupling

_INTERVALS_AT_ONCE = 2048


@dataclass(frozen=True)
class TimeComponents:
    """The time components of one sample, in the corpus's own time (seconds, or its numeric axis)."""

    means: Floats  # (C,)
    sds: Floats  # (C,)
    weights: Floats  # (C,) each component's part of the corpus; sums to 1
    topic_weights: Floats  # (K, C) each component's part of a topic's curve; rows sum to 1


@dataclass(frozen=True)
class TopicCurves:
    """Every topic's distribution over time, as a few thinned samples laid end to end.

    Methods take intervals as two arrays in the corpus's time; NaN is undated. Shares here count what the
    time model counts, word tables by default, and so are a document's prior, not its share of words.
    A corpus without dates has samples without components.
    """

    family: Family
    coupling: Coupling
    concentration: float  # the sum of a document's Dirichlet prior
    origin: float  # standard time is (time - origin) / scale
    scale: float
    weights: Floats  # (K,) overall topic weights; sums to 1
    means: Floats  # (M,) the components of all samples, in standard time
    sds: Floats  # (M,)
    joint: Floats  # (M, K) topic weight times component weight; each sample's block sums to 1
    sample_offsets: Integers  # (S + 1,) where each sample's components begin

    def share(self, starts: Floats, ends: Floats) -> Floats:
        """(n, K), rows sum to 1: the probability of each topic given the date."""
        joint = self._joint_density(starts, ends)
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def prior(self, starts: Floats, ends: Floats) -> Floats:
        """(n, K): the Dirichlet prior of a document with that date."""
        return self.concentration * self.share(starts, ends)

    def date_terms(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
        """`prior` and `tilt`, each (n, K): a topic has the weight (count + prior) * tilt * P(word | topic).

        Under `table` coupling the tilt is 1. Under `token` the prior ignores the date, and the tilt is the
        topic's time density over the corpus's.
        """
        share = self.share(starts, ends)
        if self.coupling == "table":
            return self.concentration * share, np.broadcast_to(1.0, share.shape)
        return np.broadcast_to(self.concentration * self.weights, share.shape), share / self.weights

    def log_density(self, starts: Floats, ends: Floats) -> Floats:
        """(n,): log of the corpus's mean density over each interval, per unit of time; 0 if undated."""
        total = self._joint_density(starts, ends).sum(axis=1)
        return np.where(np.isnan(starts), 0.0, np.log(total / self.scale))

    @property
    def components(self) -> TimeComponents:
        """The last sample's components."""
        last = slice(self.sample_offsets[-2], self.sample_offsets[-1])
        joint = self.joint[last]
        return TimeComponents(
            means=self.origin + self.scale * self.means[last],
            sds=self.scale * self.sds[last],
            weights=joint.sum(axis=1),
            topic_weights=(joint / np.maximum(joint.sum(axis=0), 1e-300)).T,
        )

    def reordered(self, order: Integers) -> Self:
        """The same curves, with topic `order[i]` in place i."""
        return replace(self, weights=self.weights[order], joint=self.joint[:, order])

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """A JSON header and named arrays, for an archive."""
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        return {name: value for name, value in values.items() if name not in arrays}, arrays

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        """The inverse of `to_parts`, for data from a file: kernels do not check bounds, so this does."""
        try:
            curves = cls(**header, **arrays)
            sound = curves._is_sound()
        except (TypeError, ValueError, IndexError, AttributeError):
            sound = False
        if not sound:
            raise InputError("the model's time curves are inconsistent: export the model again")
        return curves

    def _is_sound(self) -> bool:
        offsets, n_components = self.sample_offsets, len(self.means)
        numbers = (self.weights, self.means, self.sds, self.joint)
        return bool(
            self.family in DENSITIES
            and self.coupling in ("table", "token")
            and all(array.dtype == np.float64 and np.isfinite(array).all() for array in numbers)
            and np.isfinite([self.concentration, self.origin, self.scale]).all()
            and min(self.concentration, self.scale) > 0
            and self.weights.ndim == self.means.ndim == offsets.ndim == 1
            and self.sds.shape == (n_components,)
            and self.joint.shape == (n_components, len(self.weights))
            and (self.weights > 0).all()
            and (self.sds > 0).all()
            and (self.joint >= 0).all()
            and (self.family != "beta" or (self.sds**2 < self.means * (1 - self.means)).all())
            and offsets.dtype.kind == "i"
            and len(offsets) >= 2
            and (offsets[0], offsets[-1]) == (0, n_components)
            and (np.diff(offsets) >= 0).all()
        )

    def _joint_density(self, starts: Floats, ends: Floats) -> Floats:
        """(n, K): topic weight times time density, in standard time, averaged over the samples."""
        undated = np.isnan(starts)
        packed = np.where(undated, 0, (starts - self.origin) + 1j * (ends - self.origin)) / self.scale
        distinct, positions = np.unique(packed, return_inverse=True)
        low, high = distinct.real.copy(), distinct.imag.copy()
        sample_weight = (1 - BACKGROUND_WEIGHT) / (len(self.sample_offsets) - 1)

        joint = BACKGROUND_WEIGHT * background_density(low, high)[:, None] * self.weights
        for begin in range(0, len(distinct), _INTERVALS_AT_ONCE):
            rows = slice(begin, begin + _INTERVALS_AT_ONCE)
            densities = DENSITIES[self.family](self.means, self.sds, low[rows], high[rows])
            joint[rows] += sample_weight * (densities @ self.joint)
        result: Floats = joint[positions]
        result[undated] = self.weights
        return result


@dataclass(frozen=True)
class Posterior:
    """Topics come largest first."""

    topic_word: Floats  # (K, V) float32, rows sum to 1
    topic_sizes: Floats  # (K,) mean training tokens in each topic
    document_counts: sparse.csr_array  # (D, K) float32 mean tokens; rows of untrained documents are empty
    curves: TopicCurves
    origins: Integers  # (K,) in an update, the row of the parent's topic that this one grew from, or -1
    sweeps: int
    converged: bool  # the training likelihood had levelled off
    # One entry a step: sweep, log_likelihood (a token, leaving it out), n_topics, n_time_components, changed.
    trace: list[dict[str, float]] = field(default_factory=list)
    hyperparameters: dict[str, float] = field(default_factory=dict)  # as named in `Priors`
    warnings: list[Notice] = field(default_factory=list)
    compass: Compass | None = None  # None with words alone
    seeded: dict[int, str] = field(default_factory=dict)  # the seeded topics' labels, by row
