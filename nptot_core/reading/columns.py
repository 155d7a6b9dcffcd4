"""The layout of a file: options first, then an earlier layout, then the evidence of the sample."""

import re
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading import names
from nptot_core.reading.names import fold_name, listing, parse_name
from nptot_core.reading.options import Layout, ReadOptions
from nptot_core.reading.sample import Sample
from nptot_core.reading.source import Source
from nptot_core.reading.text_columns import TextColumns
from nptot_core.reading.time_columns import choose_time_columns
from nptot_core.times.axis import TimeAxis

_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+?\d+")


class ColumnChooser:
    def __init__(self, source: Source, sample: Sample, options: ReadOptions, earlier: Layout | None) -> None:
        self._source, self._sample, self._options = source, sample, options
        self._earlier = earlier or Layout()
        self._appending = bool(self._earlier.text_columns or self._earlier.tokens_column)
        self._present = set(sample.columns)
        self._texts = TextColumns(sample)
        self.unread: list[str] = []
        """The columns of running text that the layout leaves out, though no option asked for that."""
        self._folded = {fold_name(column): column for column in reversed(sample.columns)}
        # Records written for this program keep their meaning under the layout of any file.
        self._canonical = source.canonical and not self._present.isdisjoint({"text", "tokens"})

    def layout(self, axis: TimeAxis) -> Layout:
        tokens = self._tokens_column()
        asked = self._asked_text_columns(tokens)
        times = self._time_columns({*(asked or ()), tokens or ""}, axis, asked)
        texts = asked if asked is not None else self._texts.choose(set(times))
        id_column = self._id_column(texts or [tokens or ""], times)
        spares = []
        if not self._options.text_column:
            taken = {*times, tokens or "", id_column or ""}
            spares = [] if self._canonical else self._texts.spares(texts, taken)
            self.unread = self._texts.unread(texts, {*taken, *spares, *self._earlier.columns})
        pool_by = self._options.pool_by or self._earlier.pool_by
        facts: dict[str, Any] = self._source.facts | {"columns": self._sample.columns}
        return Layout(
            **facts,
            text_columns=texts,
            spare_text_columns=list(dict.fromkeys(self._earlier.spare_text_columns + spares)),
            tokens_column=tokens,
            time_column=times[0] if times else None,
            time_columns=times,
            id_column=id_column,
            axis=axis,
            split_paragraphs=self._options.split_paragraphs or self._earlier.split_paragraphs,
            pool_by=pool_by
            and (self._find(pool_by) or (pool_by if self._appending else self._require(pool_by, "pool_by"))),
        )

    def _find(self, column: str) -> str | None:
        return column if column in self._present else self._folded.get(fold_name(column))

    def _require(self, column: str, option: str) -> str:
        if found := self._find(column):
            return found
        raise InputError(
            f"{option}: there is no column {column!r}; the columns are {listing(self._sample.columns)}"
        )

    def _require_all(self, given: str, option: str) -> list[str]:
        parts = [given] if self._find(given) else given.split(",")
        return [self._require(part, option) for part in parts]

    def _is_none(self, given: str) -> bool:
        return given.lower() == "none" and not self._find(given)

    def _restated(self, asked: list[str], earlier: list[str]) -> bool:
        """An append may come with the first upload's options, and yet be records written for this program."""
        same = fold_name(",".join(asked)) == fold_name(",".join(earlier))
        return self._appending and same and not all(map(self._find, earlier))

    def _tokens_column(self) -> str | None:
        if "tokens" not in self._present or (self._options.text_column and not self._canonical):
            return None
        cells = [cell for cell in self._sample.cells("tokens") if cell is not None]
        is_listed = any(hasattr(cell, "__len__") and not isinstance(cell, str) for cell in cells)
        return "tokens" if is_listed or (self._canonical and "text" not in self._present) else None

    def _asked_text_columns(self, tokens: str | None) -> list[str] | None:
        asked, earlier = self._options.text_column, self._earlier.text_columns
        if asked and not self._restated(asked, earlier):
            found = (column for given in asked for column in self._require_all(given, "text_column"))
            return list(dict.fromkeys(found))
        kept = [column for column in map(self._find, earlier) if column]
        if self._canonical and "text" in self._present and "text" not in kept:
            return ["text"]
        if kept:
            # A batch of JSON records may happen to lack a field that later rows have.
            return [self._find(column) or column for column in earlier]
        if self._source.text_columns:
            return self._source.text_columns
        if tokens or self._canonical:
            return ["text"] if "text" in self._present or not self._sample.complete else []
        if self._appending:
            if "text" in self._present:
                return ["text"]
            if earlier != ["text"]:
                raise InputError(
                    f"the corpus's text is in {listing(earlier)}, which these rows lack: "
                    f"set text_column to one of {listing(self._sample.columns)}"
                )
        return None

    def _time_columns(self, taken: set[str], axis: TimeAxis, texts: list[str] | None) -> list[str]:
        asked, earlier = self._options.time_column, self._earlier.time_columns
        if asked and not self._restated([asked], earlier):
            return [] if self._is_none(asked) else self._require_all(asked, "time_column")
        if earlier and self._find(earlier[0]):
            return [self._find(column) or column for column in earlier]
        if "timestamp" in self._present and (self._canonical or self._appending):
            return ["timestamp"]
        if self._appending and not earlier:
            return []
        columns, doubt = choose_time_columns(
            self._sample, taken, axis, lambda dates: texts or self._texts.choose(dates)
        )
        if columns and earlier:
            doubt = f"These rows lack {earlier[0]!r}, so their dates were read from {columns[0]!r}."
        if doubt:
            self._source.notice("doubtful_time_column", doubt)
        if not columns and self._canonical and not self._sample.complete:
            return ["timestamp"]
        return columns

    def _id_column(self, texts: list[str], times: list[str]) -> str | None:
        asked, earlier = self._options.id_column, self._earlier.id_column
        if asked and not self._restated([asked], [earlier or ""]):
            return None if self._is_none(asked) else self._require(asked, "id_column")
        if earlier and (found := self._find(earlier)):
            return found
        if self._canonical:
            return "id" if "id" in self._present else None
        if self._appending and not earlier:
            return None
        free = [column for column in self._sample.columns if column not in texts and column not in times]
        ranked = sorted((rank, at, column) for at, column in enumerate(free) if (rank := _id_rank(column)))
        contents = [tuple(str(record.get(column)) for column in texts) for record in self._sample.records]
        return next((column for rank, _, column in ranked if self._identifies(column, rank, contents)), None)

    def _identifies(self, column: str, rank: int, contents: list[tuple[str, ...]]) -> bool:
        cells = self._sample.cells(column)
        pairs = {
            (str(cell), text) for cell, text in zip(cells, contents, strict=True) if cell not in (None, "")
        }
        filled = sum(cell not in (None, "") for cell in cells) / len(cells)
        if not pairs or any(isinstance(cell, list | bool) or len(str(cell)) > 300 for cell in cells):
            return False
        # Web of Science calls its keywords ID.
        if sum("; " in cell for cell, _ in pairs) > len(pairs) / 4:
            return False
        rounded = any(
            _ROUNDED_NUMBER.fullmatch(cell)
            if isinstance(cell, str)
            else isinstance(cell, float) and cell > 1 << 53
            for cell in cells
        )
        distinct = len({cell for cell, _ in pairs})
        if rank <= _PLAIN_ID:
            # A few repeats are mistakes, to be reported; many mean that it identifies something else.
            usable = not rounded and len(pairs) - distinct <= max(2, 0.1 * len(pairs)) and filled >= 0.5
            if not usable and filled >= 0.5:
                why = "was rounded by a spreadsheet" if rounded else "repeats across different texts"
                self._source.notice(
                    "id_not_used", f"{column!r} {why}, so it is kept as metadata, not as the id."
                )
            return usable
        enough_rows = rank < _UNKNOWN_ID or len(pairs) >= 50
        return not rounded and enough_rows and filled >= 0.98 and len(pairs) - distinct <= 0.02 * len(pairs)


_PLAIN_ID, _ITEM_ID, _UNKNOWN_ID = 2, 50, 51


def _id_rank(column: str) -> int | None:
    """Lower is surer."""
    name = parse_name(column)
    if name.foreign or name.has(names.OTHER_THINGS):
        return None
    if name.phrase in names.OWN_ID:
        return names.OWN_ID.index(name.phrase) + 1 + 15 * min(2, name.depth)
    if name.phrase.endswith("id") and name.phrase[:-2] in names.ITEMS:
        return _ITEM_ID
    if name.words[-1:] != ("id",):
        return None
    return _ITEM_ID if name.is_only(names.ITEMS | {"id"}) else _UNKNOWN_ID
