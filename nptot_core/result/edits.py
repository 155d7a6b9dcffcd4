"""What users change about a fitted model. The fit's own result is never altered."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from nptot_core.entries import checked_label
from nptot_core.errors import Notice
from nptot_core.result.identity import TopicId
from nptot_core.result.result import Result

# Fits count their ids up from 0. One may be running while a user merges, so the two share no counter.
FIRST_MERGED_ID = 10**9

_MOST_NAMED = 20


Label = Annotated[str, StringConstraints(pattern=r"\S"), AfterValidator(checked_label)]
MergedId = Annotated[TopicId, Field(ge=FIRST_MERGED_ID)]


class Merge(BaseModel):
    model_config = ConfigDict(frozen=True)

    parts: list[TopicId] = Field(min_length=2)
    """Fitted topics, or earlier merges."""
    label: Label
    """The automatic one."""
    n_themes: int | None = Field(default=None, ge=1)
    """If `reduce` made it: how many topics that left, with the hidden ones."""


class Edits(BaseModel):
    """Edits go by topic id, and an id is never given to another theme.

    So they pass unchanged to the next model of a lineage, and wait there for a theme that it lacks.
    """

    model_config = ConfigDict(frozen=True)

    labels: dict[TopicId, Label] = {}
    merges: dict[MergedId, Merge] = {}
    """In the order in which they were made."""
    hidden: list[TopicId] = []

    @model_validator(mode="after")
    def _merges_are_trees(self) -> Self:
        if len(_consistent(self.merges)) < len(self.merges):
            raise ValueError("a topic is in two merges, or in one that was made before it")
        return self

    def members(self) -> dict[int, list[int]]:
        """The fitted topics of each merge that is not part of a later one."""
        members: dict[int, list[int]] = {}
        for topic_id, merge in self.merges.items():
            members[topic_id] = [member for part in merge.parts for member in members.pop(part, [part])]
        return members

    def merged_into(self) -> dict[int, int]:
        """For each fitted topic that is in a merge, the id of the topic that shows in its place."""
        return {member: topic_id for topic_id, members in self.members().items() for member in members}

    def with_labels(self, labels: Mapping[int, str | None]) -> Self:
        """None or a blank restores a topic's automatic label."""
        changed = self.labels | {int(topic_id): checked_label(label) for topic_id, label in labels.items()}
        return self.model_copy(update={"labels": {key: label for key, label in changed.items() if label}})

    def with_hidden(self, topic_id: int, hidden: bool) -> Self:
        changed = {*self.hidden, topic_id} if hidden else set(self.hidden) - {topic_id}
        return self.model_copy(update={"hidden": sorted(changed)})

    def id_for(self, parts: Iterable[int]) -> int:
        """A digest of the parts, so that an id means the same topics in every model and after any undo."""
        digest = hashlib.blake2b(str(sorted(parts)).encode(), digest_size=8).digest()
        topic_id = FIRST_MERGED_ID + int.from_bytes(digest) % FIRST_MERGED_ID
        while topic_id in self.merges:
            topic_id += 1
        return topic_id

    def with_merge(self, topic_id: int, merge: Merge) -> Self:
        return self.model_copy(update={"merges": self.merges | {topic_id: merge}})

    def without_merges(self, topic_ids: Collection[int]) -> Self:
        """Their parts come back with the labels that they had, and hidden if they were."""
        return type(self)(
            labels={key: label for key, label in self.labels.items() if key not in topic_ids},
            merges={key: merge for key, merge in self.merges.items() if key not in topic_ids},
            hidden=[key for key in self.hidden if key not in topic_ids],
        )

    def following(self, before: "Edits", after: "Edits") -> Self:
        """With the change that another model's edits went through, wherever these have none of their own."""
        labels = {
            key: after.labels.get(key)
            for key in before.labels | after.labels
            if self.labels.get(key) == before.labels.get(key)
        }
        merges = dict(self.merges)
        for key in reversed(before.merges):
            if key not in after.merges and not any(key in merge.parts for merge in merges.values()):
                merges.pop(key, None)
        merges = _consistent(
            merges | {key: new for key, new in after.merges.items() if key not in before.merges}
        )
        hidden = set(self.hidden) - (set(before.hidden) - set(after.hidden))
        hidden |= set(after.hidden) - set(before.hidden)
        followed = self.with_labels(labels).model_copy(update={"merges": merges, "hidden": sorted(hidden)})
        return followed.without_merges((self.merges | after.merges).keys() - merges.keys())

    def left_behind(self, retired: Mapping[int, str], present: Collection[int]) -> list[Notice]:
        """Names the edits of the topics that a fit has retired, which come with their automatic labels."""

        def name(topic_id: int, automatic: str) -> str:
            return f"topic {topic_id} '{self.labels.get(topic_id, automatic)}'"

        lost = [f"the label of {name(key, label)}" for key, label in retired.items() if key in self.labels]
        lost += [f"the hiding of {name(key, label)}" for key, label in retired.items() if key in self.hidden]
        for topic_id, members in self.members().items():
            if gone := [name(member, retired[member]) for member in members if member in retired]:
                merged = name(topic_id, self.merges[topic_id].label)
                stands = any(member in present for member in members)
                lost.append(f"{' and '.join(gone)} in merged {merged}" if stands else f"merged {merged}")
        if not lost:
            return []
        more = f"; and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
        detail = (
            "This fit lacks some topics that were edited, so these were not carried over: "
            f"{'; '.join(lost[:_MOST_NAMED])}{more}. Each applies again if a later fit finds its topic."
        )
        return [Notice("edits_not_carried", detail)]


def retired_topics(result: Result) -> dict[int, str]:
    """The automatic labels, by id, of the topics that the model before had and this one lacks."""
    if not result.identity.retired or result.events is None:
        return {}
    before, present = result.events().lineage.before, set(result.identity.topic_ids)
    return {key: label for key, label in (before.topics if before else {}).items() if key not in present}


def _consistent(merges: Mapping[int, Merge]) -> dict[int, Merge]:
    """Those whose parts exist by then, and are in no earlier one."""
    kept: dict[int, Merge] = {}
    taken: set[int] = set()
    for topic_id, merge in merges.items():
        free = {part for part in merge.parts if part < FIRST_MERGED_ID or part in kept} - taken
        if len(free) == len(merge.parts):
            kept[topic_id] = merge
            taken |= free
    return kept
