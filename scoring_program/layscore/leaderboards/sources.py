"""Reading what was gathered into entries. A file is recognised by its content."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.inputs.json_files import columns_to_records, json_values
from layscore.inputs.limits import check_count
from layscore.inputs.text import as_setup_error
from layscore.leaderboards.cells import Labels, fold, parse_number, read_scores
from layscore.leaderboards.checks import mark_impossible
from layscore.leaderboards.entries import Entry, clean
from layscore.leaderboards.exports import distinct_submissions, whole_listing
from layscore.leaderboards.finding import distinct_names
from layscore.leaderboards.gathering import Gathered
from layscore.leaderboards.grids import KEEP_LESS, MAX_CELLS, Grid, cell_text, grid_of, text_grids
from layscore.leaderboards.headers import NAME_HEADERS, is_label
from layscore.leaderboards.tables import platform_failure, split_user, table_entries
from layscore.leaderboards.times import read_time
from layscore.protocols.rules import Protocol
from layscore.results.result import RESULT, Result

_WRAPPING = re.compile(r"^```\w*\r?$|\A//.*", re.MULTILINE)  # a code fence, an opening comment
_SCORE_LINE = re.compile(r"([^:,;\t]+):\s*(\S*)")
_BOARD = re.compile(r".* - (.*)\((\d+)\)")  # Codabench: "<board> - <phase>(<phase id>)"


def read_entries(gathered: Gathered, protocol: Protocol, notes: list[str]) -> list[Entry]:
    labels = Labels(protocol)
    entries = [_with_scores(entry) for entry in gathered.entries]
    tables = list(gathered.tables)
    for entry, name, text in gathered.score_files:
        pairs = _score_pairs(text, entry.source)
        if pairs is None and entry.folder and len(gathered.score_files) == 1:
            tables.append((entry.folder / name, text))  # a table, saved under such a name
            continue
        if pairs is None:
            entries.append(replace(entry, unscored="it holds no `key: value` lines"))
            continue
        read = _named_scores(entry.name, pairs, entry.source, labels)
        entries.append(
            replace(
                read,
                dataset=labels.dataset(name),
                submission=entry.submission,
                on_leaderboard=entry.on_leaderboard,
            )
        )
    entries += _read_files(tables, labels, notes)
    if gathered.records:
        entries += _json_entries(gathered.records, "the given scores", labels, notes)
    return mark_impossible(entries, protocol, notes)


def _with_scores(entry: Entry) -> Entry:
    if entry.result is None:
        return entry
    return replace(entry, scores=entry.result.scores, unofficial=entry.result.signature.unofficial)


def _read_files(
    files: list[tuple[Path, str | list[Grid]]], labels: Labels, notes: list[str]
) -> list[Entry]:
    parents = list(dict.fromkeys(path.resolve().parent for path, _ in files))
    parent_names = dict(zip(parents, distinct_names(parents), strict=True))
    entries = []
    for path, content in files:
        source, dataset = str(path), labels.dataset(path.stem)
        text = _WRAPPING.sub("", content) if isinstance(content, str) else ""
        if isinstance(content, list):
            sheets = [replace(s, captions=(labels.dataset(*s.captions) or "",)) for s in content]
            read = table_entries(sheets, source, labels, notes)
        elif (pairs := _score_pairs(text, source)) is not None:
            name = path.stem.removesuffix("_scores")
            if part := dataset or (name in labels.protocol.datasets and name):
                # team_plos_scores.txt, or team/plos_scores.txt
                rest = re.sub(re.escape(part), "", name, flags=re.IGNORECASE).strip("_-. ")
                name = rest or parent_names[path.resolve().parent]
            read = [_named_scores(name, pairs, source, labels)]
            if (result := path.with_name(RESULT)).is_file():
                read = [replace(read[0], unofficial=Result.load(result).signature.unofficial)]
        elif (data := _parse_json(text, source)) is not None:
            read = _json_entries(data, source, labels, notes)
        else:
            grids = text_grids(text, source, lambda cell: is_label(cell, labels))
            read = table_entries(grids, source, labels, notes)
        phase = _board_phase(path.stem)
        entries += [replace(e, dataset=e.dataset or dataset, phase=e.phase or phase) for e in read]
    return entries


def _parse_json(text: str, source: str) -> Any:
    if not re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{])', text):
        return None
    with as_setup_error(source, "Download it again."):
        # Numbers stay text, so that their decimals say how far they were rounded.
        values = [value for _, value in json_values(text, exact=True)]
    return values[0] if len(values) == 1 else values


def _score_pairs(text: str, source: str) -> list[tuple[str, Any]] | None:
    """One submission's `key: value` lines or flat JSON object; None for anything else."""
    if (data := _parse_json(text, source)) is not None:
        flat = isinstance(data, dict) and not any(isinstance(v, dict | list) for v in data.values())
        return list(data.items()) if flat and data else None
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]
    pairs = [(match[1], match[2]) for line in lines if (match := _SCORE_LINE.fullmatch(line))]
    mostly_scores = sum(bool(parse_number(value)) for _, value in pairs) * 2 >= len(lines)
    return pairs if pairs and (mostly_scores or len(pairs) == len(lines)) else None


def _json_entries(data: Any, source: str, labels: Labels, notes: list[str]) -> list[Entry]:
    try:
        entries = _recognise(data, source, labels, notes)
    except (AttributeError, LookupError, TypeError) as error:
        raise SetupError(
            f"{source} is neither a platform's export nor a list of records with a name and "
            f"scores ({type(error).__name__}: {error}). Download it again."
        ) from None
    if not entries:
        raise SetupError(f"{source} holds no entries. Export a board that has some.")
    return entries


def _recognise(data: Any, source: str, labels: Labels, notes: list[str]) -> list[Entry]:
    if isinstance(data, Mapping) and isinstance(data.get("results"), list):
        data = whole_listing(data, source)
    if isinstance(data, Mapping) and isinstance(data.get("ranking"), list):  # our own
        unofficial = tuple(map(cell_text, data.get("unofficial", ())))
        rows = _recognise(data["ranking"], source, labels, notes)
        return [replace(row, unofficial=unofficial) for row in rows]
    if isinstance(data, Mapping):
        data = _as_records(data, labels) or data
    if not data:
        return []
    if isinstance(data, Mapping):
        if all(_BOARD.fullmatch(str(title)) for title in data):
            return _codabench_results(data, source, labels)
        return [
            _named_scores(str(name), scores.items(), source, labels)
            for name, scores in data.items()
        ]
    if not isinstance(data[0], Mapping):
        return table_entries([grid_of(data, source)], source, labels, notes)
    if "owner" in data[0] and "created_when" in data[0]:
        return [_codabench_submission(s, source, labels) for s in distinct_submissions(data)]
    if "headers" in data[0] and "scores" in data[0]:
        return _codalab_boards(data, source, labels)
    records = [{**r, **r["scores"]} if isinstance(r.get("scores"), Mapping) else r for r in data]
    fields = list(dict.fromkeys(field for record in records for field in record))
    with as_setup_error(source, KEEP_LESS):
        check_count(len(fields) * len(records), MAX_CELLS, "cells")
    table = [fields, *([record.get(field) for field in fields] for record in records)]
    return table_entries([grid_of(table, source)], source, labels, notes)


def _as_records(data: Mapping[Any, Any], labels: Labels) -> list[Any] | None:
    """The shapes that pandas and `json.dump` give a table, but for scores by each entry's name."""
    values = list(data.values())
    fields = [str(field) for value in values if isinstance(value, Mapping) for field in value]
    by_name = sum(bool(labels.key(field)) for field in set(fields))
    if sum(bool(labels.key(str(key))) for key in data) > by_name or "columns" in data:
        return columns_to_records(dict(data))
    numbered = list(map(str, data)) == list(map(str, range(len(data))))
    if numbered and any(fold(field) in NAME_HEADERS for field in set(fields)):
        return values
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], Mapping)]
    return lists[0] if len(lists) == 1 and not fields else None


def _named_scores(name: str, pairs: Any, source: str, labels: Labels) -> Entry:
    """An entry from (label, value) pairs. Labels that the protocol lacks are passed over."""
    if not clean(name):
        raise SetupError(f"{source}: an entry has no name. Give it one, or remove it.")
    texts = [(str(label), cell_text(value)) for label, value in pairs]
    found = labels.keys((label for label, _ in texts), source)
    scores = read_scores({key: texts[index][1] for key, index in found.items()})
    return Entry(clean(name), source, **scores, headings=tuple(label for label, _ in texts))


def _board_phase(title: str) -> tuple[str, ...]:
    match = _BOARD.match(title)
    return (match[2], clean(match[1])) if match else ()


def _codabench_results(boards: Mapping[str, Any], source: str, labels: Labels) -> list[Entry]:
    entries = []
    for title, users in boards.items():
        for user, scores in users.items():
            name, submission = split_user(user)
            entry = _named_scores(name, scores.items(), source, labels)
            phase = _board_phase(title)
            entries.append(replace(entry, submission=submission, phase=phase, on_leaderboard=True))
    return entries


def _codabench_submission(record: Mapping[str, Any], source: str, labels: Labels) -> Entry:
    scores = [(score["column_key"], score["score"]) for score in record.get("scores") or ()]
    status = cell_text(record.get("status"))
    failure = "it was deleted" if record.get("is_soft_deleted") else platform_failure(status)
    running = not failure and not scores and status != "Finished"
    return replace(
        _named_scores(cell_text(record["owner"]), scores, source, labels),
        submission=cell_text(record["id"]),
        **read_time(cell_text(record["created_when"])),
        phase=tuple(filter(None, (cell_text(record.get(f)) for f in ("phase", "phase_name")))),
        on_leaderboard=record.get("on_leaderboard"),
        listed=True,
        refused=failure,
        unscored=f"its status on the platform is still {status}" if running else None,
    )


def _codalab_boards(boards: Sequence[Any], source: str, labels: Labels) -> list[Entry]:
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for board in boards:
        titles = {header["key"]: header["label"] for header in board["headers"]}
        for _, row in board["scores"]:
            scores = rows.setdefault((row["team_name"] or row["username"], str(row["id"])), {})
            for value in row["values"]:
                key = value["name"]
                scores[key if labels.key(key) else titles.get(key, key)] = value["val"]
    return [
        replace(
            _named_scores(name, scores.items(), source, labels),
            submission=number,
            on_leaderboard=True,
        )
        for (name, number), scores in rows.items()
    ]
