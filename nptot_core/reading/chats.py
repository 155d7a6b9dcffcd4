"""Chats, logs and diaries: entries that begin with a date, and go on until the next one."""

import re
from collections import Counter
from collections.abc import Iterator

from nptot_core.reading.documents import Skipped
from nptot_core.reading.names import is_familiar
from nptot_core.reading.source import Row, Source, Text, TextSource
from nptot_core.times.column import Survey
from nptot_core.times.names import AMBIGUOUS_ZONES, ZONE_HOURS

_MONTH = r"[^\W\d_]{3,10}\.?"
_DATE = rf"""\d{{1,4}}[-./]\ ?\d\d?[-./]\ ?\d{{1,4}}\.? | \d{{4}}[年년]\ ?\d\d?[月월]\ ?\d\d?[日일]
    | \d\d?\.?\ {_MONTH},?\ \d{{4}} | {_MONTH}\ \d\d?,?\ \d{{4}}"""
_CLOCK = rf"""(?:(?:上午|下午|午前|午後|오전|오후)\ ?)? \d\d?[:.]\d\d (?:[:.]\d\d(?:\.\d{{1,9}})?)?
    (?i:\s?[ap]\.?\s?m\b\.?)? (?:Z|\ ?[-+]\d\d:?\d\d)?
    (?:\ (?:{"|".join([*ZONE_HOURS, *AMBIGUOUS_ZONES])})\b)?"""
_OPENING = re.compile(
    rf"""[\u200e\u200f]* (?P<bracket>[\[(]?)
    (?>(?P<early>{_CLOCK}),\ )? (?>(?P<date>{_DATE}) (?:(?:T|[,،]?\ (?:at\ |à\ |um\ )?)(?P<clock>{_CLOCK}))?)
    (?>[\])]:?\ *|:?\ [-–—]\ |:\ |\ +|:?\s*$)""",
    re.VERBOSE,
)
_SENDER = re.compile(r"<[ @+]?(?P<nick>[^<>\s]{1,40})> |(?P<name>[^:\n]{1,60}?) ?:(?: |$)")
_DOTTED_CLOCK = re.compile(r"^(\d\d?)\.(\d\d)(?:\.(\d\d))?")
# WhatsApp's own words: on iOS they follow a direction mark, and on Android they stand in angle brackets.
_NOT_WRITTEN = re.compile(r"\u200e[^\u200e]*|<[^<>]*>|This message was deleted|You deleted this message")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CELLS = re.compile(r"[\t,;|]")
_LINES_SEEN = 400
_LONGEST_PREAMBLE = 5

Shape = tuple[str, bool]


def _opening_of(line: str) -> re.Match[str] | None:
    return _OPENING.match(_COLOUR.sub("", line).replace("\u00a0", " "))


def _shape(opening: re.Match[str]) -> Shape:
    """Entries open alike, which tells them from a date that begins a line inside one."""
    return opening["bracket"], bool(opening["clock"] or opening["early"])


def _stamp(opening: re.Match[str]) -> str:
    clock = opening["clock"] or opening["early"] or ""
    clock = _DOTTED_CLOCK.sub(lambda parts: ":".join(filter(None, parts.groups())), clock)
    return f"{opening['date']} {clock}".strip()


def chat_source(text: Text, head: str) -> Source | None:
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=_LINES_SEEN)[:_LINES_SEEN] if line.strip()]
    for line in lines[: _LONGEST_PREAMBLE + 1]:
        if _opening_of(line):
            break
        # A table whose cells hold chats has a header, or a quote mark, above the first of them.
        if '"' in line or any(map(is_familiar, _CELLS.split(line)[:100])):
            return None
    else:
        return None
    openings = [opening for line in lines if (opening := _opening_of(line))]
    shape = Counter(map(_shape, openings)).most_common(1)[0][0]
    openings = [opening for opening in openings if _shape(opening) == shape]
    entries = [opening.string[opening.end() :] for opening in openings]
    least = max(min(2, len(lines)), len(lines) * (0.05 if shape[1] else 0.2))
    n_rows_of_cells = sum(bool(_CELLS.match(entry)) or "\t" in entry or "|" in entry for entry in entries)
    if Survey(map(_stamp, openings)).n_dates < least or 2 * n_rows_of_cells > len(entries):
        return None
    senders = [sender[0] for entry in entries if (sender := _SENDER.match(entry))]
    # Headlines have colons too, but not the same words before them again and again.
    recurring = len(set(senders)) <= max(4, 0.8 * len(senders))
    return ChatSource(text, shape, has_senders=recurring and len(senders) >= 0.5 * len(entries))


class ChatSource(TextSource):
    def __init__(self, text: Text, shape: Shape, has_senders: bool) -> None:
        super().__init__(text, format="chat", columns=["date", *["sender"] * has_senders, "message"])
        self.text_columns = ["message"]
        self._shape, self._has_senders = shape, has_senders

    def _opening(self, line: str) -> re.Match[str] | None:
        opening = _opening_of(line)
        return opening if opening and _shape(opening) == self._shape else None

    def rows(self) -> Iterator[Row]:
        for number, opening, lines in self.text.entries(self._opening):
            if opening is None:
                yield Skipped(number, "it comes before the first dated line", "not_a_document")
                continue
            record = {"date": _stamp(opening)}
            first = opening.string[opening.end() :]
            sender = _SENDER.match(first) if self._has_senders else None
            message = "\n".join([first[sender.end() :] if sender else first, *lines[1:]]).strip()
            if self._has_senders:
                if sender is None or _NOT_WRITTEN.fullmatch(message):
                    yield Skipped(number, "it is a notice or an attachment, not a message", "not_a_document")
                    continue
                record["sender"] = (sender["nick"] or sender["name"]).strip("\u200e\u202a\u202c\u202f~ ")
            yield number, record | {"message": message}
