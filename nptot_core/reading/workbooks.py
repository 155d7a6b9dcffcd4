"""Spreadsheets: XLSX, XLS, XLSB and ODS."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.header import HEAD_ROWS, GridRow, describe_header, find_header, grid_records, is_blank
from nptot_core.reading.names import listing
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.parts import Part, PartsSource, group_parts
from nptot_core.reading.source import Row, Source

_CELL_COLUMN = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})\d+"[^>]*(?<!/)>')
_CELL_ROW = re.compile(rb'<(?:\w+:)?c r="[A-Z]{1,3}(\d{1,9})"[^>]*(?<!/)>')
_BYTES_A_CELL = 8
_SAVE_AS_CSV = "save the sheet as CSV"


def workbook_kind(names: set[str]) -> str | None:
    """From the names inside a zip."""
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "xl/workbook.bin" in names:
        return "xlsb"
    return "ods" if {"content.xml", "mimetype"} <= names else None


def check_workbook_size(archive: zipfile.ZipFile, limits: Limits) -> None:
    """A sheet is held as a full rectangle, so one stray cell far from the rest can fill the memory."""
    if sum(member.file_size for member in archive.infolist()) > limits.max_workbook_bytes:
        raise limits.exceeded("max_workbook_bytes", "the expanded workbook", _SAVE_AS_CSV)
    n_cells = 0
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
        n_cells += height * width
        if n_cells * _BYTES_A_CELL > limits.max_workbook_bytes:
            subject = f"a sheet that reaches cell {last.decode()}{height}"
            raise limits.exceeded("max_workbook_bytes", subject, f"clear its stray cells or {_SAVE_AS_CSV}")


def workbook_source(path: Path, kind: str, wanted: str | None, limits: Limits) -> Source:
    """The sheet that is wanted, or the visible sheets with like columns that hold the most dated text."""
    names, sheets = _load_sheets(path, wanted)
    parts = [Part(sheet.name, partial(SheetSource, sheet, limits), sheet.height) for sheet in sheets]
    best, *others = group_parts(parts)
    source = PartsSource(best.parts)
    read = [part.name for part in best.parts]
    source.facts |= {"format": kind, "sheets": names, "sheet": ", ".join(read)}
    if unread := [part.name for group in others if group.weight for part in group.parts]:
        detail = f"The documents were read from {listing(read)}. Set sheet to read {listing(unread)}."
        source.notice("other_sheets", detail)
    return source


def _load_sheets(path: Path, wanted: str | None) -> tuple[list[str], list[Any]]:
    from python_calamine import (
        CalamineError,
        CalamineWorkbook,
        PasswordError,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            found = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in found]
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible] or names
            chosen = visible if wanted is None else [_find_sheet(names, wanted)]
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
    except PasswordError:
        raise InputError("the workbook has a password: save a copy without one") from None
    except (CalamineError, OSError) as error:
        raise InputError(f"the file is not a readable workbook ({error}): {_SAVE_AS_CSV}") from None
    if not sheets:
        raise InputError("the workbook has no sheet of cells")
    return names, [sheet for sheet in sheets if sheet.height] or sheets[:1]


def _find_sheet(names: list[str], wanted: str) -> str:
    by_name = {str(number): name for number, name in enumerate(names, 1)}
    by_name |= {name.strip().casefold(): name for name in names}
    if (name := by_name.get(wanted.strip().casefold())) is None:
        raise InputError(f"the workbook has no sheet {wanted!r}: set sheet to one of {names}")
    return name


class SheetSource(Source):
    def __init__(self, sheet: Any, limits: Limits) -> None:
        super().__init__()
        self._sheet = sheet
        self._position = 0
        head = list(islice((row for row in self._cells() if not is_blank(row[1])), HEAD_ROWS))
        self._header = find_header(head, limits)
        describe_header(self, self._header, head)

    def _cells(self) -> Iterator[GridRow]:
        if self._sheet.height:
            yield from enumerate(self._sheet.iter_rows(), 1)

    def rows(self) -> Iterator[Row]:
        for position, row in enumerate(grid_records(self._cells(), self._header)):
            self._position = position
            yield row

    @property
    def fraction(self) -> float:
        return float(self._position / max(1, self._sheet.height))
