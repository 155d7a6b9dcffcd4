"""Tables that are parts of one: the files of a zip, or the sheets of a workbook."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from nptot_core.errors import InputError
from nptot_core.reading.archives import dates_in
from nptot_core.reading.documents import Skipped
from nptot_core.reading.header import is_typed
from nptot_core.reading.names import BODY, fold_name, parse_name
from nptot_core.reading.prose import LEAST_WORDS, measure, text_of
from nptot_core.reading.source import PART_DATE, Record, Row, Source

_ROWS_WEIGHED = 30
_PARTS_WEIGHED = 20
_GROUPS_COMPARED = 50


@dataclass(eq=False)
class Part:
    name: str
    open: Callable[[], Source]
    n_rows: int | None = None
    _kept: Source | None = None

    @contextmanager
    def opened(self, source: Source | None = None) -> Iterator[Source]:
        """Errors name the part."""
        try:
            source = source or self._kept or self.open()
            self._kept = source if source.streams else None
            yield source
        except InputError as error:
            raise type(error)(f"{self.name!r}: {error}") from None

    def weigh(self) -> float:
        """Roughly how much dated text it holds, which tells the data from a cover, a summary or a list."""
        with self.opened() as source:
            rows = [list(record.values())[:100] for record in _first_records(source)]
        counts = (
            measure(text_of(cell))[0] for cells in rows for cell in cells if isinstance(cell, str | list)
        )
        words = sum(count if count >= LEAST_WORDS else count / 10 for count in counts)
        dated = sum(any(map(is_typed, cells)) for cells in rows) / max(1, len(rows))
        return words * max(1, (self.n_rows or 0) / _ROWS_WEIGHED) * (0.05 + dated)


def _first_records(source: Source) -> list[Record]:
    return [row[1] for row in islice(source.rows(), _ROWS_WEIGHED) if not isinstance(row, Skipped)]


@dataclass
class Group:
    """Parts with like columns."""

    columns: set[str]
    has_header: bool
    parts: list[Part] = field(default_factory=list)

    def fits(self, columns: set[str], has_header: bool) -> bool:
        shared = self.columns & columns
        if 2 * len(shared) > len(self.columns):
            return True
        # Records leave out the fields that they have no value for, and tables lose a column now and then.
        sparse = not (has_header and self.has_header) or shared == columns
        return sparse and any(name.is_only(BODY) and not name.foreign for name in map(parse_name, shared))

    @cached_property
    def weight(self) -> float:
        weighed = self.parts[:: -(-len(self.parts) // _PARTS_WEIGHED)]
        return sum(part.weigh() for part in weighed) * len(self.parts) / len(weighed)


def group_parts(parts: list[Part]) -> list[Group]:
    """The group with the most dated text comes first."""
    if len(parts) == 1:
        return [Group(set(), False, parts)]
    groups: list[Group] = []
    widths: dict[int, Group] = {}
    for part in parts:
        with part.opened() as source:
            declared = source.facts.get("columns")
            names = declared or [name for record in _first_records(source) for name in record]
        columns = set(map(fold_name, names))
        group = next((g for g in groups[:_GROUPS_COMPARED] if g.fits(columns, bool(declared))), None)
        if group is None and _lacks_header(source):
            group = widths.get(len(columns))
        if group is None:
            groups.append(group := Group(columns, bool(declared)))
            widths.setdefault(len(columns), group)
        group.parts.append(part)
    return groups if len(groups) == 1 else sorted(groups, key=lambda group: -group.weight)


def _lacks_header(source: Source) -> bool:
    """As the later pieces of a table that was cut up do."""
    return "header_row" in source.facts and source.facts["header_row"] is None


class PartsSource(Source):
    """Parts that are read one after another. Rows are counted straight through."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        with parts[0].opened() as first:
            super().__init__(**first.facts)
        self.canonical, self.text_columns = first.canonical, first.text_columns
        self._first = self._reading = first
        self._dates: list[str | None] = []
        self._rows_before = [0]
        self._position = 0

    def rows(self) -> Iterator[Row]:
        passed = 0
        for position, part in enumerate(self._parts):
            self._position = position
            self._rows_before[position : position + 1] = [passed]
            with part.opened(None if position else self._first) as source:
                self._reading = source
                names, last = self._our_names(source), 0
                for row in source.rows():
                    if isinstance(row, Skipped):
                        last = row.row
                        yield Skipped(passed + last, row.reason, row.code, row.id)
                    else:
                        last, record = row
                        if names:
                            record = {names.get(name, name): cell for name, cell in record.items()}
                        yield (
                            passed + last,
                            record | {PART_DATE: self._dates[position]} if self._dates else record,
                        )
            passed += last
            self.notices = source.notices | self.notices
            self.name = self.name or source.name

    def _our_names(self, part: Source) -> dict[str, str]:
        """The first part's spelling of each heading that this part spells otherwise or lacks."""
        ours, theirs = self.facts.get("columns", []), part.facts.get("columns", [])
        if _lacks_header(part) and len(ours) == len(theirs):
            if ours != theirs:
                part.notices.pop("no_header", None)
            return {their: our for their, our in zip(theirs, ours, strict=True) if their != our}
        spellings = {fold_name(name): name for name in ours if name not in theirs}
        return {name: spellings[fold_name(name)] for name in theirs if fold_name(name) in spellings}

    def date_by_parts(self, least: int) -> bool:
        dates = dates_in([part.name for part in self._parts])
        if None not in dates and len(set(dates)) >= least:
            self._dates = dates
        return bool(self._dates)

    def locate(self, row: int) -> str:
        if len(self._parts) == 1:
            return self._first.locate(row)
        position = max(0, bisect_left(self._rows_before, row) - 1)
        return f"row {row - self._rows_before[position]} of {self._parts[position].name!r}"

    @property
    def fraction(self) -> float:
        return (self._position + self._reading.fraction * (len(self._parts) == 1)) / len(self._parts)
