"""The peaks of estimated curves."""

import numpy as np

from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.estimation.estimator import Estimate, ShareEstimator
from nptot_core.estimation.timeline import DATA, Periods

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
    # SciPy's signal takes longer to import than most fits of the command line take to run.
    from scipy import signal

    estimate = estimator.estimate(periods)
    shown = np.flatnonzero(estimate.support == DATA)
    sums, squares = (running_sum(each[shown]) for each in estimator.sample.contributions(periods))
    found: list[Integers] = []
    n_documents = estimate.observed.n_documents[shown]
    for series, (share, size) in enumerate(zip(estimate.share[shown].T, estimate.size[shown].T, strict=True)):
        floor = share.min(initial=1) - 1e-9
        places, shape = signal.find_peaks(np.concatenate([[floor], share, [floor]]), prominence=0, width=0)
        places, prominences = places - 1, shape["prominences"]
        low, high = np.ceil(shape["left_ips"]).astype(int) - 1, shape["right_ips"].astype(int)
        under: list[Floats] = [each[high, series] - each[low, series] for each in (sums, squares)]
        kept = np.flatnonzero(under[0] ** 2 > _FEWEST_DOCUMENTS * under[1])
        kept = kept[np.argsort(-share[places[kept]], kind="stable")]
        errors = np.sqrt(share * (1 - share) / size)[places[kept]]
        least = np.maximum(_LEAST_ERRORS * errors, _LEAST_PROMINENCE * prominences[kept[:1]].sum())
        clear = (prominences[kept] >= least) | (np.arange(len(kept)) == 0)
        tops = zip(places[kept[clear]][:_MOST_PEAKS].tolist(), errors[clear].tolist(), strict=False)
        found.append(shown[[_firmest(share, n_documents, top, error) for top, error in tops]])
    return estimate, found


def _firmest(share: Floats, n_documents: Floats, top: int, error: float) -> int:
    """The top, unless it is a near-empty period that only echoes a full one beside it."""
    for beside in (top - 1, top + 1):
        fuller = 0 <= beside < len(share) and n_documents[beside] > _FULLER * n_documents[top]
        if fuller and share[top] - share[beside] < _TIED_ERRORS * error:
            return beside
    return top
