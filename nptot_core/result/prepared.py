"""What a large model's file holds so that its first answers need not read every document's topics.

All of it follows from the result. A file without it gives the same answers, more slowly.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from nptot_core.archive import Arrays, Stored, checked_array
from nptot_core.arrays import Floats, Integers
from nptot_core.memo import deferrable

# Change it whenever the way in which these are worked out changes, so that older files' are ignored.
FOLDER = "prepared-1"


@deferrable("order", "sums")
@dataclass(frozen=True, eq=False)
class Prepared:
    """For the fitted topics, under the default design."""

    order: Integers  # (N,) the timeline's
    correlations: Floats  # (2, K) in documents and in clusters
    cuts: Integers  # (B,) ranks in `order`, ascending from 0
    sums: Floats  # (B, K) over the documents before each cut
    event_topics: Integers  # (events, a few) each event's main topics, and then -1

    def arrays(self) -> Arrays:
        return {f"{FOLDER}/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def read(
        cls, arrays: Stored, n_documents: int, n_topics: int, n_events: int, later: Callable[[Any], Any]
    ) -> Self:
        """Call it inside `consistent`. `later` may put off a call until its field is read."""
        cuts = checked_array(arrays, "cuts", np.int64, (None,), low=0, high=n_documents)
        topics = checked_array(arrays, "event_topics", np.int32, (n_events, None), low=-1, high=n_topics - 1)
        if cuts[0] != 0 or (np.diff(cuts) <= 0).any() or (topics[:, 0] < 0).any():
            raise ValueError("its prepared sums or events are out of order")
        return cls(
            later(lambda: checked_array(arrays, "order", np.int32, (None,), low=0, high=n_documents - 1)),
            checked_array(arrays, "correlations", np.float64, (2, n_topics), low=0, high=1),
            cuts,
            later(lambda: checked_array(arrays, "sums", np.float64, (len(cuts), n_topics), low=0, high=1e15)),
            topics,
        )
