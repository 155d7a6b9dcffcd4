"""Which topics make up one theme."""

from collections.abc import Sequence

import numpy as np

from nptot_core.result.result import Result


def themes(result: Result, groups: Sequence[Sequence[int]], n_themes: int) -> list[list[int]]:
    """Join groups of fitted topics until `n_themes` remain. Each is a list of places in `groups`."""
    roots = np.sqrt(result.topic_word)
    alike = roots @ roots.T
    found = [[place] for place in range(len(groups))]
    while len(found) > n_themes:
        rows = [[row for place in own for row in groups[place]] for own in found]
        _, a, b = max(
            (alike[np.ix_(rows[a], rows[b])].mean(), a, b) for b in range(len(rows)) for a in range(b)
        )
        found[a] += found.pop(b)
    return found
