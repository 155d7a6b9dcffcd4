"""A prior that differs by document: what a document counts of a few topics before any token is drawn."""

from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers

# Counts are whole multiples of this, so that float32 adds and removes tokens beside them without rounding.
GRAIN = 2.0**-10


class PseudoCounts(NamedTuple):
    """A sparse matrix by rows, one for each document of the layout. No topic occurs twice in a row."""

    offsets: Integers  # (D + 1,) int64
    topics: Integers  # uint16
    counts: Floats  # float32


def no_pseudo_counts(n_documents: int) -> PseudoCounts:
    return PseudoCounts(np.zeros(n_documents + 1, np.int64), np.zeros(0, np.uint16), np.zeros(0, np.float32))
