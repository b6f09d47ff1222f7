"""Excel workbooks, through openpyxl, which the kit and the platform may lack."""

from __future__ import annotations

import datetime as dt
import io
import warnings
import zipfile
from typing import Any

from layscore.inputs import limits
from layscore.inputs.archives import ZIP_STARTS, open_zip, unpack
from layscore.inputs.tables import IsHeader, Row, are_names, header_row, records_under
from layscore.inputs.text import Unreadable
from layscore.wording import first_few


def is_workbook(data: bytes) -> bool:
    return data.startswith(ZIP_STARTS) and b"xl/workbook.xml" in data


def workbook_sheets(data: bytes, max_bytes: int, max_cells: int) -> dict[str, list[Row]]:
    """Each sheet's rows by its title, the hidden and empty ones too, with every cell as text."""
    try:
        from openpyxl import load_workbook
    except ImportError:
        message = "This is an Excel file, and openpyxl, which reads those, is not installed here"
        raise Unreadable(message, "Save the sheet as CSV, or run `pip install openpyxl`.") from None
    # openpyxl unpacks without a bound, so it gets parts that are unpacked already.
    limits.check_count(data.count(b"PK\x01\x02"), limits.MEMBERS, "parts")
    with open_zip(data) as archive, zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        parts = {p.filename: p for p in archive.infolist() if "xl/media/" not in p.filename}
        limits.check_size(sum(part.file_size for part in parts.values()), max_bytes)
        for name, part in parts.items():
            copy.writestr(name, unpack(archive, part, max_bytes))
    sheets: dict[str, list[Row]] = {}
    count = 0
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            books = [load_workbook(content, read_only=True, data_only=d) for d in (True, False)]
            for sheet, formulas in zip(*(book.worksheets for book in books)):
                sheet.reset_dimensions()  # what a file states of itself can be too small
                formulas.reset_dimensions()
                rows = sheets[sheet.title] = []
                for line, (cells, typed) in enumerate(zip(sheet.rows, formulas.values), 1):
                    # A few bytes can place a cell in the millionth row or the last column.
                    limits.check_count(count := count + (len(cells) or 1), max_cells, "cells")
                    rows.append(Row(line, tuple(map(_text, cells, typed))))
    except Unreadable:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise Unreadable("This is a damaged workbook", "Save it again, or as CSV.") from None
    return sheets


def sheet_records(data: bytes, is_header: IsHeader) -> list[tuple[int, dict[str, str]]]:
    sheets = workbook_sheets(data, limits.UNPACKED_BYTES, limits.SEPARATORS)
    titles = [title for title, rows in sheets.items() if header_row(rows, is_header)]
    if len(titles) > 1:
        raise Unreadable(f"Any of the sheets {first_few(titles)} could be meant", "Keep one.")
    rows = sheets[titles[0]] if titles else next(iter(sheets.values()), [])
    if not (header := header_row(rows, is_header, are_names)):
        raise Unreadable("No header row names its columns", "Add one, as id and summary.")
    padding = ("",) * len(header.cells)  # a sheet stores no empty cell at a row's end
    return records_under(header, (Row(line, cells + padding) for line, cells in rows))


def _text(cell: Any, typed: Any) -> str:
    value = cell.value
    if value is None:
        # A program that writes a formula does not work it out. Excel marks an empty text as such.
        return "" if cell.data_type == "str" else str(getattr(typed, "text", typed) or "")
    if isinstance(value, dt.datetime):
        is_day = "h" not in cell.number_format.lower() and value.time() == dt.time.min
        return (value.date() if is_day else value).isoformat()
    # A spreadsheet's own precision, and its way to write a carriage return.
    return f"{value:.15g}" if isinstance(value, float) else str(value).replace("_x000D_", "\r")
