"""What a caller may say about a file, the limits on it, and what was found in it."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from nptot_core.errors import InputError, LimitError
from nptot_core.times.axis import Calendar, DateOrder, TimeAxis
from nptot_core.times.numbers import NUMBER_FORMATS
from nptot_core.times.zones import find_zone, portable_zone

MIB = 1 << 20
GIB = 1 << 30

Name = Annotated[str, StringConstraints(min_length=1, max_length=1000)]

_ORDER_ALIASES = {"dayfirst": "dmy", "day": "dmy", "monthfirst": "mdy", "month": "mdy", "yearfirst": "ymd"}
_FORMAT_ALIASES = {
    **{"auto": None, "iso": None, "iso8601": None, "numeric": "number", "excel": "spreadsheet"},
    **{"unix": "epoch_seconds", "epoch_s": "epoch_seconds", "epoch_ms": "epoch_milliseconds"},
}
_CALENDAR_ALIASES = {"thai": "buddhist", "jalali": "persian", "shamsi": "persian"}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


class ReadOptions(BaseModel):
    """How to read a file. Whatever is left unset is found from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text_column: Annotated[list[Name], Field(max_length=100)] | None = Field(
        default=None, description="The column that holds the text; several are read together."
    )
    time_column: Name | None = Field(
        default=None,
        description="The column that holds the date; 'year,month,day' or 'date,time' for a date in parts; "
        "'none' for undated documents.",
    )
    id_column: Name | None = Field(
        default=None, description="The column that identifies a row; 'none' makes ids from the content."
    )
    time_format: Name | None = Field(
        default=None,
        description="year, compact, epoch_seconds, epoch_milliseconds, spreadsheet, number for a plain "
        "numeric axis, or a strptime pattern.",
    )
    date_order: DateOrder | None = Field(
        default=None, description="The order of day, month and year in dates such as 01/02/2020."
    )
    calendar: Calendar | None = Field(
        default=None, description="The calendar of years such as 2564 (buddhist) or 1400 (persian)."
    )
    timezone: Name | None = Field(
        default=None, description="The zone of dates that name none, such as Europe/Berlin; UTC if unset."
    )
    language: Name | None = Field(
        default=None, description="The languages of the texts, as comma-separated codes such as en,ar."
    )
    encoding: Name | None = Field(default=None, description="The character encoding, such as cp1252.")
    delimiter: Name | None = Field(default=None, description="The character between cells, or 'tab'.")
    sheet: Name | None = Field(default=None, description="The sheet of a workbook, by name or number from 1.")
    split_paragraphs: int | None = Field(
        default=None, ge=1, le=10_000, description="Cut each text into documents of this many paragraphs."
    )
    pool_by: Name | None = Field(
        default=None, description="A column such as the author: its texts of one day become one document."
    )

    def axis(self, earlier: TimeAxis | None = None) -> TimeAxis:
        """What these options say of the dates, over what an earlier upload settled."""
        stated = self.model_dump(
            include={"timezone", "time_format", "date_order", "calendar"}, exclude_none=True
        )
        if self.time_format:
            stated["numeric"] = self.time_format == "number"
        return (earlier or TimeAxis()).model_copy(update=stated)

    @field_validator("text_column", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or None

    @field_validator("language", mode="before")
    @classmethod
    def _joined(cls, value: Any) -> Any:
        return ",".join(map(str, value)) or None if isinstance(value, list | tuple) else value

    @field_validator("sheet", mode="before")
    @classmethod
    def _sheet_number(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int) else value

    @field_validator("split_paragraphs", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {"true": 1, "false": None}.get(str(value).lower(), value)

    @field_validator("date_order", mode="before")
    @classmethod
    def _order_alias(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        letters = "".join(filter(str.isalpha, value.lower()))
        return _ORDER_ALIASES.get(letters, letters)

    @field_validator("calendar", mode="before")
    @classmethod
    def _calendar_alias(cls, value: Any) -> Any:
        return _CALENDAR_ALIASES.get(value.lower(), value.lower()) if isinstance(value, str) else value

    @field_validator("time_format")
    @classmethod
    def _known_format(cls, value: str | None) -> str | None:
        if value is None or any(year in value for year in ("%Y", "%y", "%G", "%c", "%x")):
            return value
        name = _FORMAT_ALIASES.get(value.lower(), value.lower())
        if name is not None and name not in NUMBER_FORMATS:
            raise ValueError(f"use one of {', '.join(NUMBER_FORMATS)}, or a pattern with a year, as %d.%m.%Y")
        return name

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, value: str | None) -> str | None:
        if value is not None:
            find_zone(value)
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is None:
            return None
        try:
            "a".encode(value)
        except (LookupError, ValueError):
            raise ValueError(f"unknown encoding {value!r}: use a name such as utf-8 or cp1252") from None
        return codecs.lookup(value).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        character = _DELIMITER_NAMES.get(value.lower(), value)
        if len(character) != 1 or character in '"\r\n\0':
            raise ValueError("give one character other than a quote mark or a line end, or 'tab'")
        return character


def stored_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options from a stored corpus or job, made valid: they may name a zone such as `localtime`."""
    zone = options.get("timezone")
    return {**options, "timezone": portable_zone(zone)} if isinstance(zone, str) else dict(options)


class Limits(BaseModel):
    """The most that one upload may ask of a reader."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_upload_bytes: int = Field(default=2 * GIB, ge=1, description="The size of a file as it is sent.")
    max_expanded_bytes: int = Field(
        default=8 * GIB, ge=1, description="The size of a gzip, zip or Parquet file once expanded."
    )
    max_workbook_bytes: int = Field(
        default=512 * MIB, ge=1, description="The expanded size of a workbook, which is read into memory."
    )
    max_document_bytes: int = Field(
        default=16 * MIB, ge=1, description="The size of one row or document, counted in characters."
    )
    max_json_depth: int = Field(default=64, ge=1, le=200, description="How deeply JSON may nest.")
    max_columns: int = Field(
        default=20_000, ge=1, description="The columns of a table or fields of a record."
    )
    max_vocabulary: int = Field(default=5_000_000, ge=1, description="The distinct words of a corpus.")

    def exceeded(self, limit: str, subject: str, remedy: str) -> LimitError:
        """The refusal for input past one of the limits."""
        return LimitError(
            f"{subject} is past the limit {limit} of {getattr(self, limit):,}: {remedy}, or raise it"
        )


class LayoutError(InputError):
    """A file was opened, but its columns or dates could not be settled. `detected` is what was found."""

    detected: dict[str, Any]


class Layout(BaseModel):
    """How a file was read. Give it back to read more rows in the same way."""

    model_config = ConfigDict(frozen=True)

    format: str = "records"
    compression: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    sheets: list[str] = []
    header_row: int | None = None
    records_path: str | None = None
    columns: list[str] = []
    text_columns: list[str] = []
    spare_text_columns: list[str] = []
    """Read only in rows that have no other text."""
    tokens_column: str | None = None
    vector_column: str | None = None
    time_column: str | None = None
    time_columns: list[str] = []
    """`time_column` and, where a date comes in parts, the columns of its month, day or time of day."""
    id_column: str | None = None
    axis: TimeAxis = TimeAxis()
    split_paragraphs: int | None = None
    pool_by: str | None = None
