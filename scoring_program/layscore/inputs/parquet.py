"""Parquet, through pyarrow, which the kit and the platform may lack."""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from layscore.inputs import limits
from layscore.inputs.text import Unreadable

PARQUET_START = b"PAR1\x15"
_ROWS_AT_ONCE = 32  # a row may be a cluster of a hundred articles


def parquet_rows(source: Path | bytes) -> Iterator[dict[str, Any]]:
    """A path is streamed. Bytes are an upload's, and are held to its limits first."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        message = "This is a Parquet file, and pyarrow, which reads those, is not installed here"
        raise Unreadable(message, "Save it as JSON Lines or CSV, or install pyarrow.") from None
    try:
        if isinstance(source, bytes):
            _check_limits(source)
        with parquet.ParquetFile(source if isinstance(source, Path) else BytesIO(source)) as file:
            for batch in file.iter_batches(batch_size=_ROWS_AT_ONCE, use_threads=False):
                yield from batch.to_pylist()
    except (ArrowException, OSError, OverflowError, ValueError):
        raise Unreadable("This Parquet file is damaged or cut short", "Save it again.") from None


def _check_limits(data: bytes) -> None:
    from pyarrow import parquet

    facts = parquet.read_metadata(BytesIO(data))
    limits.check_count(facts.num_rows, limits.LINES, "rows")
    limits.check_count(facts.num_columns, limits.FIELDS, "fields")
    groups = map(facts.row_group, range(facts.num_row_groups))
    chunks = [group.column(number) for group in groups for number in range(facts.num_columns)]
    limits.check_count(sum(chunk.num_values for chunk in chunks), limits.SEPARATORS, "values")
    limits.check_size(sum(chunk.total_uncompressed_size for chunk in chunks), limits.FILE_BYTES)
    # One stored text can stand for a million cells, so they are measured before they are made.
    columns = list({chunk.path_in_schema for chunk in chunks})
    table = parquet.ParquetFile(BytesIO(data), read_dictionary=columns).read(use_threads=False)
    arrays = [array for column in table.columns for array in column.chunks]
    limits.check_size(sum(map(_expanded_size, arrays)), limits.FILE_BYTES)


def _expanded_size(array: Any) -> int:
    if hasattr(array, "dictionary"):
        sizes = [len(text) for text in array.dictionary.to_pylist()]
        return sum(sizes[index] for index in array.indices.to_pylist() if index is not None)
    if hasattr(array, "values"):  # a list or a map
        return _expanded_size(array.values)
    return sum(map(_expanded_size, array.flatten())) if array.type.num_fields else int(array.nbytes)
