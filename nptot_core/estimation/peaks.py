"""The peaks of estimated curves."""

import numpy as np

from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.estimation.estimator import Estimate, ShareEstimator
from nptot_core.estimation.timeline import DATA, Periods
from nptot_core.jit import bare_kernel

_MOST_PEAKS = 6
# A lesser peak stands this many standard errors above its col, and this part as far as the highest does.
_LEAST_ERRORS, _LEAST_PROMINENCE = 3.0, 0.25
# Kish's effective number of the documents that give a peak its share. One document alone has 1.
_FEWEST_DOCUMENTS = 1.5
# A period with this many times the documents takes a peak that it misses by under this part of an error.
_FULLER, _TIED_ERRORS = 10, 0.1


def find_peaks(estimator: ShareEstimator, periods: Periods) -> tuple[Estimate, list[Integers]]:
    """The curves over consecutive periods, and for each series the periods of its peaks, highest first.

    Only periods with data can be peaks. A curve that is highest at either end has a peak there.
    """
    estimate = estimator.estimate(periods)
    shown = np.flatnonzero(estimate.support == DATA)
    sums, squares = (running_sum(each[shown]) for each in estimator.sample.contributions(periods))
    found: list[Integers] = []
    n_documents = estimate.observed.n_documents[shown]
    for series, (share, size) in enumerate(zip(estimate.share[shown].T, estimate.size[shown].T, strict=True)):
        places, low, high, prominences = local_maxima(share)
        under: list[Floats] = [each[high, series] - each[low, series] for each in (sums, squares)]
        kept = np.flatnonzero(under[0] ** 2 > _FEWEST_DOCUMENTS * under[1])
        kept = kept[np.argsort(-share[places[kept]], kind="stable")]
        errors = np.sqrt(share * (1 - share) / size)[places[kept]]
        least = np.maximum(_LEAST_ERRORS * errors, _LEAST_PROMINENCE * prominences[kept[:1]].sum())
        clear = (prominences[kept] >= least) | (np.arange(len(kept)) == 0)
        tops = zip(places[kept[clear]][:_MOST_PEAKS].tolist(), errors[clear].tolist(), strict=False)
        found.append(shown[[_firmest(share, n_documents, top, error) for top, error in tops]])
    return estimate, found


def local_maxima(curve: Floats) -> tuple[Integers, Integers, Integers, Floats]:
    """Their places, the bounds of the slice over which each keeps half its prominence, and the prominences.

    As `scipy.signal.find_peaks`, which takes longer to import than a small fit takes to run.
    """
    floor = curve.min(initial=1) - 1e-9
    found, prominences = np.empty((3, len(curve)), np.int64), np.empty(len(curve))
    count = _find_maxima(np.concatenate([[floor], curve, [floor]]), found, prominences)
    places, low, high = found[:, :count] - 1
    return places, low, high, prominences[:count]


@bare_kernel
def _find_maxima(heights: Floats, found: Integers, prominences: Floats) -> int:
    """The first and last heights are below all others. A flat top's place is its middle."""

    def col(place: int, step: int) -> float:
        """The lowest point on the way to a higher one."""
        top = lowest = float(heights[place])
        while 0 <= place < len(heights) and heights[place] <= top:
            lowest = min(lowest, heights[place])
            place += step
        return lowest

    def last_above(level: float, place: int, step: int) -> int:
        while heights[place] > level:
            place += step
        return place if heights[place] == level and 0 < place < len(heights) - 1 else place - step

    count = risen = 0
    for last in range(1, len(heights) - 1):
        if heights[last] != heights[last - 1]:
            risen = last if heights[last] > heights[last - 1] else 0
        if risen and heights[last + 1] < heights[last]:
            place = (risen + last) // 2
            prominences[count] = heights[place] - max(col(place, -1), col(place, 1))
            half = heights[place] - prominences[count] / 2
            found[0, count], found[1, count] = place, last_above(half, place, -1)
            found[2, count] = last_above(half, place, 1) + 1
            count += 1
    return count


def _firmest(share: Floats, n_documents: Floats, top: int, error: float) -> int:
    """The top, unless it is a near-empty period that only echoes a full one beside it."""
    for beside in (top - 1, top + 1):
        fuller = 0 <= beside < len(share) and n_documents[beside] > _FULLER * n_documents[top]
        if fuller and share[top] - share[beside] < _TIED_ERRORS * error:
            return beside
    return top
