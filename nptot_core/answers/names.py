"""What answers call the rows of a result's arrays."""

from collections.abc import Sequence

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.errors import NotFoundError
from nptot_core.result.edits import Edits
from nptot_core.result.identity import Identity
from nptot_core.result.merged import Group


class TopicNames:
    """The topics after the user's edits, a row for each. A merged one stands where its first member did."""

    def __init__(self, identity: Identity, edits: Edits) -> None:
        self.merged_into = edits.merged_into()
        labels = {key: merge.label for key, merge in edits.merges.items()}
        rows: dict[int, list[int]] = {}
        for row, theme in enumerate(identity.themes):
            rows.setdefault(self.merged_into.get(theme.topic_id, theme.topic_id), []).append(row)
            labels[theme.topic_id] = theme.label
        n_themes = {key: merge.n_themes for key, merge in edits.merges.items()}
        self.groups = tuple(
            Group(key, labels[key], tuple(own), n_themes.get(key)) for key, own in rows.items()
        )
        self.ids = list(rows)
        self.label_of = labels | edits.labels  # of members too
        self.labels = [self.label_of[topic_id] for topic_id in self.ids]
        seeded = [theme.topic_id for theme in identity.themes if theme.seeds]
        self.is_renamed = np.isin(self.ids, [*edits.labels, *seeded])  # a person gave its label
        self.is_seeded = np.isin(self.ids, [self.merged_into.get(key, key) for key in seeded])
        self.is_hidden = np.isin(self.ids, edits.hidden)
        # A later fit may have kept none but hidden topics.
        self.is_hidden &= not self.is_hidden.all()
        self.shown: Integers = np.flatnonzero(~self.is_hidden)
        self.hidden_ids = {self.ids[row] for row in np.flatnonzero(self.is_hidden)}
        self._fitted_ids, self._merges = identity.topic_ids, edits.merges
        self._rows = {topic_id: row for row, topic_id in enumerate(self.ids)}

    def __len__(self) -> int:
        return len(self.ids)

    def row_of(self, topic_id: int) -> int:
        if not isinstance(topic_id, bool | list | dict | set | np.ndarray):
            if topic_id in self._rows:
                return self._rows[topic_id]
            if (whole := self._whole_of(topic_id)) in self._rows:
                raise NotFoundError(
                    f"topic {topic_id} is merged into topic {whole} '{self.label_of[whole]}': "
                    "use that one, or undo the merge"
                )
        raise NotFoundError(f"this model has no topic {topic_id!r}: list its topics to see their ids")

    def of(self, rows: Integers | Sequence[int]) -> tuple[list[int], list[str]]:
        """The ids and labels of some rows."""
        return [self.ids[row] for row in rows], [self.labels[row] for row in rows]

    def members(self, row: int) -> list[int]:
        """The ids of the fitted topics in a merged one; none for any other."""
        return [self._fitted_ids[own] for own in self.groups[row].rows if self.ids[row] in self._merges]

    def _whole_of(self, topic_id: int) -> int:
        for key, merge in self._merges.items():
            topic_id = key if topic_id in merge.parts else topic_id
        return topic_id
