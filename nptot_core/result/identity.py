"""Topic ids that mean the same theme in every later model of a lineage."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.tokeniser import UNSPACED_WORD
from nptot_core.settings import MAX_TOPICS

SIGNATURE_WORDS = 30
# Likeness is the Bhattacharyya coefficient of two topics' top words: 0 with none in common, 1 if equal.
_SAME_THEME = 0.5
# A topic that an update adds has split from the old one that it is most like, unless none comes this close.
_SPLIT_FROM = 0.15

TopicId = Annotated[int, Field(ge=0, lt=2**31)]


class Theme(BaseModel):
    """What an id stands for."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    topic_id: TopicId
    words: list[str] = Field(min_length=1, max_length=SIGNATURE_WORDS)
    weights: list[Annotated[float, Field(ge=0, le=1)]]
    label: str
    """The automatic one, or the one that it was seeded under."""
    seeds: list[str] = []
    """The words that it was seeded with, as they were typed."""
    parent_id: TopicId | None = None
    """The topic that an update split it from."""

    @model_validator(mode="after")
    def _one_weight_a_word(self) -> Self:
        if len(self.words) != len(self.weights):
            raise ValueError("a theme needs one weight for each word")
        return self


class Identity(BaseModel):
    """A model's ids, and what the next model needs in order to go on with them."""

    model_config = ConfigDict(frozen=True)

    themes: list[Theme]
    """One for each topic, in the model's order."""
    retired: list[Theme] = Field(default=[], max_length=MAX_TOPICS)
    """Earlier models' themes that this one lacks, latest first. One that returns gets its id back."""
    new_ids: list[TopicId] = []
    """Themes that no earlier model had. The first model of a lineage has none."""
    next_id: TopicId

    @model_validator(mode="after")
    def _ids_are_distinct(self) -> Self:
        ids = [theme.topic_id for theme in self.themes + self.retired]
        if len(set(ids)) < len(ids) or max(ids, default=-1) >= self.next_id:
            raise ValueError("topic ids are repeated or out of range")
        return self

    @property
    def topic_ids(self) -> list[int]:
        return [theme.topic_id for theme in self.themes]

    @property
    def is_seeded(self) -> Booleans:
        return np.array([bool(theme.seeds) for theme in self.themes])

    @property
    def seeded_rows(self) -> dict[str, int]:
        """By label."""
        return {theme.label: row for row, theme in enumerate(self.themes) if theme.seeds}


def identify(
    topic_word: Floats,
    tops: Integers,
    vocabulary: Sequence[str],
    label: Callable[[Mapping[int, str]], Sequence[str]],
    origins: Integers,
    previous: Identity | None,
    is_sound: Callable[[str], bool] = lambda label: True,
    seeded: Mapping[int, tuple[str, list[str]]] | None = None,
) -> Identity:
    """Give each topic the id of the earlier theme that it matches, or an id never used before.

    `tops` are the topics' likeliest words; `origins` are the rows of `previous` that they grew from, or -1.
    An earlier theme's label is kept for as long as it describes the topic, unless `is_sound` finds fault with
    its words. `label` gives every topic's, from the kept ones by row. `seeded` has the label and the
    seeds of each seeded topic, by row.
    """
    weights = np.take_along_axis(topic_word, tops, axis=1).astype(float).round(7).tolist()
    themes = [
        Theme(topic_id=row, words=[vocabulary[word] for word in top], weights=weights[row], label="")
        for row, top in enumerate(tops.tolist())
    ]
    given = {row: name for row, (name, _) in (seeded or {}).items()}
    for row, (name, seeds) in (seeded or {}).items():
        themes[row] = themes[row].model_copy(update={"label": name, "seeds": seeds})
    if previous is None:
        return Identity(themes=_labelled(themes, label(given)), next_id=len(themes))

    earlier, n_current = previous.themes + previous.retired, len(previous.themes)
    alike = likeness(themes, earlier)
    matches = _match(_allowing_for_seeds(alike, themes, earlier), origins, n_current)
    is_update = (origins >= 0).any()
    new_ids: list[int] = []
    kept: dict[frozenset[str], tuple[int, str]] = {}
    for row, theme in enumerate(themes):
        if row in matches:
            match = earlier[matches[row]]
            topic_id, parent_id = match.topic_id, match.parent_id
            if not match.seeds and _describes(match.label, theme) and is_sound(match.label):
                kept.setdefault(label_key(match.label), (row, match.label))
        else:
            topic_id, closest = previous.next_id + len(new_ids), int(alike[row, :n_current].argmax())
            has_split = is_update and not theme.seeds and alike[row, closest] >= _SPLIT_FROM
            parent_id = earlier[closest].topic_id if has_split else None
            new_ids.append(topic_id)
        themes[row] = theme.model_copy(update={"topic_id": topic_id, "parent_id": parent_id})
    continued, taken = set(matches.values()), set(map(label_key, given.values()))
    return Identity(
        themes=_labelled(
            themes, label({row: name for key, (row, name) in kept.items() if key not in taken} | given)
        ),
        retired=[theme for place, theme in enumerate(earlier) if place not in continued][:MAX_TOPICS],
        new_ids=new_ids,
        next_id=previous.next_id + len(new_ids),
    )


def _labelled(themes: Sequence[Theme], labels: Sequence[str]) -> list[Theme]:
    return [theme.model_copy(update={"label": label}) for theme, label in zip(themes, labels, strict=True)]


def likeness(themes: Sequence[Theme], others: Sequence[Theme]) -> Floats:
    """(themes, others), from 0 to 1. Words are compared by spelling, so vocabularies may differ."""
    both = [*themes, *others]
    column: dict[str, int] = {}
    columns = [column.setdefault(word, len(column)) for theme in both for word in theme.words]
    roots = np.concatenate([np.sqrt(np.divide(theme.weights, sum(theme.weights) or 1)) for theme in both])
    matrix = sparse.csr_array((roots, columns, np.cumsum([0, *(len(theme.words) for theme in both)])))
    product: Floats = (matrix[: len(themes)] @ matrix[len(themes) :].T).toarray()
    return product


def label_key(label: str) -> frozenset[str]:
    """Equal for labels with the same words in any order."""
    return frozenset(label.casefold().split(", "))


def _describes(label: str, theme: Theme) -> bool:
    """Whether most of an automatic label's words, its first among them, are still top words of the theme."""
    words = [word.casefold() for word in theme.words]
    present = [any(_holds(name, word) for word in words) for name in label.casefold().split(", ")]
    return present[0] and 2 * sum(present) > len(present)


def _holds(name: str, word: str) -> bool:
    """A label may give the whole of a name of which the vocabulary has a part."""
    return word in name if UNSPACED_WORD.match(name) else f" {word} " in f" {name} "


def _allowing_for_seeds(alike: Floats, themes: Sequence[Theme], earlier: Sequence[Theme]) -> Floats:
    """A seeded topic is the theme of its label, whatever its words.

    It never continues an unseeded theme, whose name, merge or hiding would then be its own.
    """
    alike = alike.copy()
    places = {
        theme.label.casefold(): place for place, theme in reversed([*enumerate(earlier)]) if theme.seeds
    }
    for row, theme in enumerate(themes):
        if theme.seeds:
            alike[row] *= [bool(other.seeds) for other in earlier]
            if (place := places.get(theme.label.casefold())) is not None:
                alike[row, place] = 2
    return alike


def _match(alike: Floats, origins: Integers, n_current: int) -> dict[int, int]:
    """Pair topics with earlier themes one to one: by descent first, then the most alike first."""
    rows, places = np.nonzero(alike >= _SAME_THEME)
    # A theme still on show outranks a retired twin of it, unless the twin is clearly the closer.
    merit = alike[rows, places] + (places < n_current) * 0.1
    matches = {row: origin for row, origin in enumerate(origins.tolist()) if origin >= 0}
    taken = set(matches.values())
    for pair in np.argsort(-merit, kind="stable"):
        row, place = int(rows[pair]), int(places[pair])
        if row not in matches and place not in taken:
            matches[row] = place
            taken.add(place)
    return matches
