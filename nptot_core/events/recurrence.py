"""Telling what the calendar brings from news: weekly chats, seasons, month names and holidays."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.events.postings import Postings, entries
from nptot_core.events.ticks import Ticks
from nptot_core.jit import kernel
from nptot_core.times.names import WORD, fold
from nptot_core.times.periods import DAY, SECONDS

# Each cycle with its slack, how many turns are looked at on either side, and how many must hold an echo.
_CYCLES = ((DAY, 0, 6, 3), (SECONDS["week"], 0, 6, 3), (SECONDS["year"], 7 * DAY, 3, 1))
# An echo has this part of the burst's rate, and this many times the rate in the rest of its cycle.
_ECHO_SIZE, _ECHO_CONTRAST = 0.25, 4
_LEAST_STEM = 5
_MOST_LANGUAGES = 3
_HOLIDAY_SLACK = timedelta(10)


def echoes(
    features: Integers, low: Integers, high: Integers, busiest: Integers, postings: Postings, ticks: Ticks
) -> Booleans:
    """Whether each feature also rises at the same point of other days, weeks or years.

    A story covers the ticks from `low` up to `high`. A run of weekly chats may be one long story, so its
    `busiest` tick stands for it in a cycle that it outlasts.
    """
    exposure = np.pad(postings.exposure, ((0, 0), (1, 0))).cumsum(axis=1)
    recurs = np.zeros(len(features), bool)
    for cycle, slack, turns, fewest in _CYCLES:
        outlasts = (ticks.moments[high - 1] - ticks.moments[low] >= cycle) & (fewest > 1)
        start = ticks.moments[np.where(outlasts, busiest, low)]
        end = ticks.moments[np.where(outlasts, busiest, high - 1)] + ticks.length
        shifts = cycle * np.array([0, *range(-turns, 0), *range(1, turns + 1)])
        margin = (cycle - (end - start)) / 2
        edges = np.stack([start - margin, start - slack, end + slack, end + margin], axis=1)
        edges = edges[:, None, :] + shifts[:, None]
        edges[:, 0, 1:3] = np.stack([start, end], axis=1)
        # An hour early, since a change of the clocks moves the start of a day.
        early = min(3600, ticks.length / 2)
        ranks = ticks.bounds[np.searchsorted(ticks.moments, np.sort(edges) - early)]
        counts = np.diff(
            _entries_before(postings, features, ranks.reshape(-1, 4 * len(shifts))).reshape(ranks.shape)
        )
        sizes = np.diff(exposure[(features >= postings.n_words).astype(int)[:, None, None], ranks])
        rates = counts[..., 1] / np.maximum(sizes[..., 1], 1)
        rest = (counts[..., 0] + counts[..., 2] + 0.5) / np.maximum(sizes[..., 0] + sizes[..., 2], 1e-9)
        diluted = rates[:, :1] * ((end - start) / (end - start + 2 * slack))[:, None]
        echo = (counts[..., 1] >= 2) & (rates >= _ECHO_SIZE * diluted) & (rates >= _ECHO_CONTRAST * rest)
        n_echoes, n_turns = echo[:, 1:].sum(axis=1), (sizes[:, 1:, 1] > 0).sum(axis=1)
        # Anniversaries do not make a story recur: if earlier years are known, one of them must have had it.
        precedent = echo[:, 1 : turns + 1].any(axis=1) | ~sizes[:, 1 : turns + 1, 1].any(axis=1)
        often = (n_echoes >= 3) | ((2 * n_echoes > n_turns) & precedent)
        recurs |= (end - start < cycle / 2) & (n_echoes >= fewest) & often
    return recurs


@kernel
def _entries_before(postings: Postings, features: Integers, ranks: Integers) -> Integers:
    places = np.empty_like(ranks)
    for story, feature in enumerate(features):
        for edge, rank in enumerate(ranks[story]):
            places[story, edge] = entries(postings, feature, 0, rank)[1]
    return places


def names_its_date(
    terms: Sequence[str], weights: Floats, start: float, end: float, languages: Sequence[str]
) -> bool:
    """Whether a story's best words name a holiday of its time, or say little but its month or weekday."""
    if not (terms and 0 < start <= end < 2e11):
        return False
    first, last = (date(1970, 1, 1) + timedelta(seconds=moment) for moment in (start, end))
    first, last = first - _HOLIDAY_SLACK, last + _HOLIDAY_SLACK
    said = [fold(term).lstrip("#") for term in terms[:2]]
    months = {(first.month + step - 1) % 12 + 1 for step in range(min((last - first).days // 28 + 2, 12))}
    alone = len(said) == 1 or weights[1] < weights[0] / 2
    for language in languages[:_MOST_LANGUAGES]:
        if alone and _calendar_words(language).get(said[0]) in {0, *months}:
            return True
        near = (
            name
            for year in {first.year, last.year}
            for day, name in _holidays(language, year)
            if first <= day <= last
        )
        if any(_names(term, name) for name in near for term in said):
            return True
    return False


def _names(term: str, holiday: tuple[str, ...]) -> bool:
    """Whether each word of a term is in a holiday's name, or has the stem of one: Ostern, Ostermontag."""
    words = WORD.findall(term) or [term]
    stems = (word[: max(_LEAST_STEM, len(word) - 2)] for word in words)
    return all(
        any(other.startswith(stem) if len(stem) >= _LEAST_STEM else other == stem for other in holiday)
        for stem in stems
    )


@cache
def _calendar_words(language: str) -> dict[str, int]:
    """Month names with their numbers, and weekdays with 0."""
    from babel import Locale, localedata

    if not localedata.exists(language):
        return {}
    locale = Locale.parse(language)
    words: dict[str, int] = {}
    for context in ("format", "stand-alone"):
        words |= {fold(name): 0 for name in locale.days[context]["wide"].values()}
        words |= {fold(name): number for number, name in locale.months[context]["wide"].items()}
    return words


@cache
def _holidays(language: str, year: int) -> list[tuple[date, tuple[str, ...]]]:
    """The yearly holidays of the country where a language is most spoken, as words of that language."""
    import holidays
    from babel.core import get_global, parse_locale

    country = parse_locale(get_global("likely_subtags").get(language, "und"))[1]
    if country is None or not hasattr(holidays, country):
        return []
    blank = holidays.country_holidays(country)
    spoken = next((code for code in blank.supported_languages if code.split("_")[0] == language), None)
    listed = holidays.country_holidays(
        country, years=[year, year + 1], language=spoken, categories=blank.supported_categories
    )
    named = [(day, name) for day in listed for name in listed.get_list(day)]
    # An election or a state funeral may be a holiday too, but is news.
    yearly = {name for day, name in named if day.year > year}
    return [
        (day, tuple(WORD.findall(fold(name)))) for day, name in named if day.year == year and name in yearly
    ]
