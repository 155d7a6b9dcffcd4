"""What users change about a fitted model. The fit's own result is never altered."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from nptot_core.errors import InputError
from nptot_core.result.identity import TopicId

MAX_LABEL_CHARACTERS = 200


def checked_label(label: str | None) -> str | None:
    """A person's label, tidied; None if it is blank."""
    if label is not None and not isinstance(label, str):
        raise InputError(f"a label is text, not {type(label).__name__}")
    tidy = " ".join((label or "").split())
    if len(tidy) > MAX_LABEL_CHARACTERS:
        raise InputError(
            f"a label has at most {MAX_LABEL_CHARACTERS} characters, not {len(tidy):,}: shorten it"
        )
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in tidy):
        raise InputError("a label cannot hold control characters: remove them")
    return tidy or None


class Edits(BaseModel):
    """Edits go by topic id, and an id is never given to another theme.

    So they pass unchanged to the next model of a lineage, and wait there for a theme that it lacks.
    """

    model_config = ConfigDict(frozen=True)

    labels: dict[
        TopicId, Annotated[str, StringConstraints(pattern=r"\S"), AfterValidator(checked_label)]
    ] = {}

    def with_labels(self, labels: Mapping[int, str | None]) -> Self:
        """None or a blank restores a topic's automatic label."""
        changed = self.labels | {int(topic_id): checked_label(label) for topic_id, label in labels.items()}
        return self.model_copy(update={"labels": {key: label for key, label in changed.items() if label}})
