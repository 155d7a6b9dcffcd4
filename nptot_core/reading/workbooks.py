"""Spreadsheets (XLSX, XLS, XLSB and ODS) and Parquet: formats whose cells have types."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.header import (
    HEAD_ROWS,
    GridRow,
    describe_header,
    find_header,
    grid_records,
    is_blank,
    is_typed,
)
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.records import as_row
from nptot_core.reading.source import Row, Source

_CELL_COLUMN = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})\d+"[^>]*(?<!/)>')
_CELL_ROW = re.compile(rb'<(?:\w+:)?c r="[A-Z]{1,3}(\d{1,9})"[^>]*(?<!/)>')
_BYTES_A_CELL = 8
_SAVE_AS_CSV = "save the sheet as CSV"


def check_workbook_size(archive: zipfile.ZipFile, limits: Limits) -> None:
    """A sheet is held as a full rectangle, so one stray cell far from the rest can fill the memory."""
    if sum(member.file_size for member in archive.infolist()) > limits.max_workbook_bytes:
        raise limits.exceeded("max_workbook_bytes", "the expanded workbook", _SAVE_AS_CSV)
    for name in archive.namelist():
        if not (name.startswith("xl/worksheets/") and name.endswith(".xml")):
            continue
        columns, height, tail = {b"A"}, 1, b""
        with archive.open(name) as sheet:
            while chunk := sheet.read(MIB):
                chunk, tail = tail + chunk, chunk[-200:]
                columns.update(_CELL_COLUMN.findall(chunk))
                rows = _CELL_ROW.findall(chunk, max(0, len(chunk) - 4096)) or _CELL_ROW.findall(chunk)
                height = max([height, *map(int, rows)])
        last = max(columns, key=lambda letters: (len(letters), letters))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        if height * width * _BYTES_A_CELL > limits.max_workbook_bytes:
            subject = f"a sheet that reaches cell {last.decode()}{height}"
            raise limits.exceeded("max_workbook_bytes", subject, f"clear its stray cells or {_SAVE_AS_CSV}")


class WorkbookSource(Source):
    def __init__(self, path: Path, kind: str, sheet: str | None, limits: Limits) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, PasswordError

        super().__init__(format=kind)
        self._position = 0
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
                self._sheet = self._choose_sheet(workbook, sheet)
        except PasswordError:
            raise InputError("the workbook has a password: save a copy without one") from None
        except (CalamineError, OSError) as error:
            raise InputError(f"the file is not a readable workbook ({error}): {_SAVE_AS_CSV}") from None
        self.facts["sheet"] = self._sheet.name
        head = _head(self._sheet)
        self._header = find_header(head, limits)
        describe_header(self, self._header, head)

    def _choose_sheet(self, workbook: Any, wanted: str | None) -> Any:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = self.facts["sheets"] = [sheet.name for sheet in sheets]
        if wanted is not None:
            by_name = {str(number): name for number, name in enumerate(names, 1)}
            by_name |= {name.strip().casefold(): name for name in names}
            if (name := by_name.get(wanted.strip().casefold())) is None:
                raise InputError(f"the workbook has no sheet {wanted!r}: set sheet to one of {names}")
            return workbook.get_sheet_by_name(name, load_merged_cells=False)
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
        if not visible:
            raise InputError("the workbook has no sheet of cells")
        best, weights = None, dict[str, float]()
        for name in visible:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            weight = _weight(sheet)
            best = sheet if best is None or weight > max(weights.values()) else best
            weights[name] = weight
        assert best is not None
        if others := [name for name in visible if name != best.name and weights[name]]:
            detail = (
                f"Only the sheet {best.name!r} was read. Set sheet to read {', '.join(map(repr, others))}."
            )
            self.notice("other_sheets", detail)
        return best

    def rows(self) -> Iterator[Row]:
        for row in grid_records(_cells(self._sheet), self._header):
            self._position += 1
            yield row
        self._position = 0

    @property
    def fraction(self) -> float:
        return float(self._position / max(1, self._sheet.height))


def _cells(sheet: Any) -> Iterator[GridRow]:
    if sheet.height:
        yield from enumerate(sheet.iter_rows(), 1)


def _head(sheet: Any) -> list[GridRow]:
    return list(islice((row for row in _cells(sheet) if not is_blank(row[1])), HEAD_ROWS))


def _weight(sheet: Any) -> float:
    """Roughly how much dated text a sheet holds, which tells the data from a cover or a summary."""
    head = [cells for _, cells in _head(sheet)]
    if not head:
        return 0
    words = sum(cell.count(" ") + len(cell) / 20 for cells in head for cell in cells if isinstance(cell, str))
    dated = sum(any(map(is_typed, cells[:30])) for cells in head) / len(head)
    return float(words * (sheet.height / HEAD_ROWS if len(head) == HEAD_ROWS else 1) * (0.05 + dated))


class ParquetSource(Source):
    def __init__(self, path: Path, limits: Limits) -> None:
        super().__init__(format="parquet")
        self._path, self._limits = path, limits
        self._position = 0
        with self._open() as table:
            groups = [table.metadata.row_group(number) for number in range(table.num_row_groups)]
            self._length = table.metadata.num_rows
        size = sum(group.total_byte_size for group in groups)
        if size > limits.max_expanded_bytes:
            raise limits.exceeded("max_expanded_bytes", "the expanded Parquet file", "send it in parts")
        self._batch = max(1, min(2048, 8 * MIB * self._length // max(1, size)))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise InputError(
                "reading Parquet needs pyarrow: install the 'parquet' extra, or send CSV"
            ) from None
        try:
            with pyarrow.parquet.ParquetFile(self._path, buffer_size=MIB, pre_buffer=False) as table:
                yield table
        except InputError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"the Parquet file is damaged or cut off ({error}): export it again") from None

    def rows(self) -> Iterator[Row]:
        self._position = size = 0
        with self._open() as table:
            for batch in table.iter_batches(self._batch, use_threads=False):
                # The stated size leaves out what dictionary encoding saves.
                size += batch.nbytes
                if size > self._limits.max_expanded_bytes:
                    raise self._limits.exceeded("max_expanded_bytes", "the expanded file", "send it in parts")
                for record in _without_nanoseconds(batch).to_pylist():
                    self._position += 1
                    yield as_row(record, self._position, self._limits)

    @property
    def fraction(self) -> float:
        return float(self._position / max(1, self._length))


def _without_nanoseconds(batch: Any) -> Any:
    """Python's datetime cannot hold them, and pyarrow would ask for pandas."""
    import pyarrow

    for position, column in enumerate(batch.schema):
        if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
            coarser = batch.column(position).cast(pyarrow.timestamp("us", column.type.tz), safe=False)
            batch = batch.set_column(position, column.name, coarser)
    return batch
