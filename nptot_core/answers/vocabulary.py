"""The words that a model kept, and those that it removed."""

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.result.result import Result
from nptot_core.table import Table


def vocabulary_report(result: Result, frequency: Floats, page: slice) -> Table:
    """A kept word's count is the model's own: its expected number of tokens."""
    vocabulary = result.encoder.vocabulary
    n_words = len(vocabulary)
    places = range(n_words + len(result.removed))[page]
    kept = np.argsort(-frequency, kind="stable")[places.start : places.stop]
    counts = np.rint(frequency[kept] * result.topic_sizes.sum()).astype(int).tolist()
    rows = [
        {"word": vocabulary[word], "kept": True, "count": count}
        for word, count in zip(kept.tolist(), counts, strict=True)
    ]
    removed = result.removed[max(places.start - n_words, 0) : max(places.stop - n_words, 0)]
    rows += [entry | {"kept": False} for entry in removed]
    meta = {
        "total": n_words + len(result.removed),
        "n_kept": n_words,
        "removed_totals": result.removed_totals,
    }
    return Table.from_rows(("word", "kept", "reason", "count"), rows, meta)
