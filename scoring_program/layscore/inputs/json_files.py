"""JSON and JSON Lines alike, and the shapes in which pandas and json.dump write records."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

from layscore.inputs.fields import IDS, among
from layscore.inputs.text import Unreadable

JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')
_NEXT_VALUE = re.compile(r"\S")
_REMEDY = "Write one JSON record a line, as json.dumps does; plain text belongs in a .txt file."


def json_values(text: str, line: int = 1, *, exact: bool = False) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its first line. With `exact`, decimal numbers stay text."""
    decoder = json.JSONDecoder(parse_float=str if exact else float, object_pairs_hook=_record)
    start = end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        if end and not {"\n", "\r"} & set(text[end : found.start()]):
            raise Unreadable("This is not valid JSON (text after the record)", _REMEDY, line)
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, an unclosed record is noticed only on the next line.
            line += 0 if end else text.count("\n", start, error.pos)
            around = " ".join(text[max(start, error.pos - 20) : error.pos + 20].split())
            message = f"This is not valid JSON ({error.msg})"
            raise Unreadable(message, _REMEDY, line, f"'{around}'") from None
        except (RecursionError, ValueError):
            raise Unreadable("The JSON is nested too deeply, or endless", _REMEDY, line) from None
        except KeyError as error:
            raise Unreadable("A key is repeated", "Keep one.", line, str(error)) from None
        yield line, value


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def unfold(
    value: Any, wanted: Callable[[Collection[str]], list[str]], *, may_be_one: bool
) -> list[Any] | None:
    """The records in a file's only value; None where it is itself one, or none.

    `wanted` picks the fields that the caller reads. A list in such a field is a column, or, where
    the file `may_be_one` record, that record's sentences.
    """
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = {key: items for key, items in value.items() if isinstance(items, list)}
    if {"columns", "data"} <= lists.keys():
        return columns_to_records(value)
    columns = [value[name] for name in wanted(value)]
    if any(not isinstance(column, dict if may_be_one else (list, dict)) for column in columns):
        return None
    if len(lists) == 1:
        (items,) = lists.values()
        holds_records = all(isinstance(item, dict) for item in items)
        if (holds_records and len(columns) <= 1) or not (columns or may_be_one):
            return items
    if columns:
        shape = type(columns[0]), len(columns[0])
        if any((type(column), len(column)) != shape for column in columns):
            raise Unreadable("Its columns differ in length", "Give each one item for each example.")
        kept = {key: c for key, c in value.items() if type(c) is shape[0] and len(c) == shape[1]}
        return columns_to_records(kept)
    if value and all(isinstance(item, dict) for item in value.values()):
        return _keyed(value)
    return None


def columns_to_records(value: Any) -> list[dict[str, Any]] | None:
    """The rows of an object of equally long lists, or of what `DataFrame.to_json` writes."""
    if not (isinstance(value, dict) and value):
        return None
    columns = list(value.values())
    if isinstance(header := value.get("columns"), list) and isinstance(value.get("data"), list):
        rows, names = value["data"], list(map(str, header))
        if not all(isinstance(r, list) and len(r) == len({*names}) == len(names) for r in rows):
            return None
        records = [dict(zip(names, row)) for row in rows]
        labels = list(map(str, index)) if isinstance(index := value.get("index"), list) else []
        return _keyed(dict(zip(labels, records))) if len({*labels}) == len(rows) else records
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, row)) for row in zip(*columns)]
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return _keyed({key: {name: value[name][key] for name in value} for key in columns[0]})
    return None


def _keyed(records: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Keys that count from 0 are pandas' index. Others are ids, unless the records have some."""
    is_index = records.keys() == set(map(str, range(len(records))))
    return [
        record if among(record, IDS) else {"index" if is_index else "id": key, **record}
        for key, record in records.items()
    ]
