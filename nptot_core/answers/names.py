"""What answers call the rows of a result's arrays."""

from collections.abc import Sequence

from nptot_core.arrays import Integers
from nptot_core.errors import NotFoundError
from nptot_core.result.edits import Edits
from nptot_core.result.identity import Identity


class TopicNames:
    """Each row's topic id, and its label after the user's edits."""

    def __init__(self, identity: Identity, edits: Edits) -> None:
        self.ids = identity.topic_ids
        self.labels = [edits.labels.get(theme.topic_id, theme.label) for theme in identity.themes]
        self._rows = {topic_id: row for row, topic_id in enumerate(self.ids)}

    def __len__(self) -> int:
        return len(self.ids)

    def row_of(self, topic_id: int) -> int:
        if topic_id not in self._rows:
            raise NotFoundError(f"this model has no topic {topic_id!r}: list its topics to see their ids")
        return self._rows[topic_id]

    def of(self, rows: Integers | Sequence[int]) -> tuple[list[int], list[str]]:
        """The ids and labels of some rows."""
        return [self.ids[row] for row in rows], [self.labels[row] for row in rows]
