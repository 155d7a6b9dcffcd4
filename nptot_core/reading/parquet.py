"""Parquet, in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.records import as_row
from nptot_core.reading.source import Row, Source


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
            # As nanoseconds, the INT96 times of Spark and Hive would wrap round outside 1677 to 2262.
            with pyarrow.parquet.ParquetFile(
                self._path, buffer_size=MIB, pre_buffer=False, coerce_int96_timestamp_unit="us"
            ) as table:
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
    """Python's times cannot hold them, and pyarrow would ask for pandas."""
    for position, column in enumerate(batch.schema):
        if (coarser := _in_microseconds(column.type)) != column.type:
            batch = batch.set_column(position, column.name, batch.column(position).cast(coarser, safe=False))
    return batch


def _in_microseconds(kind: Any) -> Any:
    import pyarrow
    from pyarrow import types

    def within(field: Any) -> Any:
        return field.with_type(_in_microseconds(field.type))

    if "[ns" not in str(kind):
        return kind
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_time(kind) or types.is_duration(kind):
        return pyarrow.time64("us") if types.is_time(kind) else pyarrow.duration("us")
    if types.is_struct(kind):
        return pyarrow.struct([within(field) for field in kind])
    if types.is_map(kind):
        return pyarrow.map_(within(kind.key_field), within(kind.item_field))
    if types.is_dictionary(kind):
        return _in_microseconds(kind.value_type)
    return pyarrow.large_list(within(kind.value_field)) if hasattr(kind, "value_field") else kind
