"""The themes that `reduce` finds in a model's further chains."""

import numpy as np

from nptot_core.answers.reduction import themes, topic_likeness
from nptot_core.result.result import Result


def themes_of_chains(fitted: Result, n_themes: int) -> list[list[list[int]]]:
    """For each further chain, its topics' rows in each theme. A seeded topic stays alone there too."""
    found = []
    for chain in fitted.chains:
        result, alone = fitted.with_topics_of(chain), list(zip(range(len(chain.topic_sizes))))
        room = np.where(chain.identity.is_seeded, 0, np.inf)
        found.append(themes(result, topic_likeness(result), alone, n_themes, room))
    return found
