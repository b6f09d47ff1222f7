"""Reasons not to rank entries: missing or impossible scores, other units, other signatures."""

from __future__ import annotations

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from layscore.errors import SetupError
from layscore.leaderboards.cells import Labels
from layscore.leaderboards.decisions import find_entries
from layscore.leaderboards.entries import Entry, bullets, name_some
from layscore.leaderboards.merging import file_of
from layscore.metrics import Column
from layscore.protocols import builtin_files, load_protocol
from layscore.protocols.rules import Protocol
from layscore.results.result import require_comparable
from layscore.results.signature import Signature, library_notes

_SLACK = 1e-6  # a cosine of identical vectors can come out just above 1


def mark_impossible(rows: list[Entry], protocol: Protocol, notes: list[str]) -> list[Entry]:
    """Turn each score outside its column's range into a fault, before any mean can hide it."""
    typed = [row for row in rows if not row.result]
    percentages = _percentage_columns(typed, protocol)
    if percentages:
        notes.append(
            f"{', '.join(percentages)}: read as percentages, though {protocol.name} gives "
            "fractions. The places are the same."
        )

    def fault(column: Column, score: float) -> str | None:
        low, high = column.range or (None, None)
        scale = 100 if column.key in percentages else 1
        low = -math.inf if low is None else low * scale
        high = math.inf if high is None else high * scale
        if score < low - _SLACK * abs(low):
            return f"is {score:.10g}, below the lowest possible score ({low:g})"
        if score > high + _SLACK * abs(high):
            return f"is {score:.10g}, above the highest possible score ({high:g})"
        return None

    def marked(row: Entry) -> Entry:
        given = [(c, row.scores[c.key]) for c in protocol.columns if c.key in row.scores]
        faults = {column.key: why for column, score in given if (why := fault(column, score))}
        if not faults:
            return row
        scores = {key: score for key, score in row.scores.items() if key not in faults}
        return replace(row, scores=scores, faults={**row.faults, **faults})

    return [row if row.result else marked(row) for row in rows]


def _percentage_columns(rows: list[Entry], protocol: Protocol) -> list[str]:
    """Papers print fractions as percentages, which changes no place unless the scales are fixed."""
    above = {
        column.key: [row.scores[column.key] > 1 for row in rows if column.key in row.scores]
        for column in protocol.columns
        if column.range and column.range[1] == 1
    }
    throughout = any(flags and all(flags) for flags in above.values())
    if not throughout or protocol.overall.rule == "fixed_scales":
        return []
    return [key for key, flags in above.items() if 2 * sum(flags) > len(flags)]


def require_teams(entries: list[Entry], named: Sequence[str]) -> None:
    """A row that may sum up the others counts only once the organiser has `named` it."""
    doubtful = [entry for entry in entries if entry.footer]
    if unsettled := [e for e in doubtful if not any(find_entries([e], name) for name in named)]:
        raise SetupError(
            "A row may be a team, or a footer that sums up the teams:"
            + bullets(
                f"{e.handle} ({e.source}): its scores are the other rows' {e.footer}"
                for e in unsettled
            )
            + f"Leave out a footer with {_flags('--exclude', unsettled)}, or keep a team with "
            f"{_flags('--pick', unsettled)}."
        )


def _flags(flag: str, entries: Sequence[Entry]) -> str:
    if len(entries) > 6:
        return f"{flag} NAME"
    return " ".join(
        flag + ("=" if e.handle.startswith("-") else " ") + shlex.quote(e.handle) for e in entries
    )


def require_scores(entries: list[Entry], protocol: Protocol) -> None:
    scored = [entry for entry in entries if not entry.unscored]
    present = [k for k in protocol.keys if any(k in e.scores or k in e.faults for e in scored)]
    if scored and (absent := [key for key in protocol.keys if key not in present]):
        raise SetupError(_absent_columns(scored, present, absent, protocol))
    problems = []
    unranked = [e for e in entries if e.unscored or not e.scores.keys() >= {*protocol.keys}]
    for entry in unranked:
        lacking = [key for key in protocol.keys if key not in entry.scores]
        faults = ", ".join(f"{key} {entry.faults.get(key, 'is missing')}" for key in lacking)
        problems.append(f"{entry.handle} ({entry.source}): {entry.unscored or faults}")
    if problems:
        bare = any(not entry.scores and file_of(entry) != entry.source for entry in unranked)
        raise SetupError(
            "An entry without a finite, possible score in every column cannot be ranked:"
            + bullets(problems)
            + ("A row without scores may be a team, or a title or footer. " if bare else "")
            + f"Supply the scores, or leave it out with {_flags('--exclude', unranked)}."
        )


def _absent_columns(
    entries: list[Entry], present: list[str], absent: list[str], protocol: Protocol
) -> str:
    files = name_some(dict.fromkeys(file_of(entry) for entry in entries), 4)
    headings = {*present}.union(*{entry.headings for entry in entries})
    fitting = []
    for name in builtin_files():
        labels = Labels(load_protocol(name))
        if {labels.key(heading) for heading in headings} >= {*labels.protocol.keys}:
            fitting.append(name)
    return (
        f"{files}: no {', '.join(absent)}, which {protocol.name} ranks by. Score every metric, or "
        + (
            f"choose a --protocol whose columns are all there ({', '.join(fitting)})."
            if fitting
            else "give the right --protocol (`layscore protocols` lists them)."
        )
        + (
            f" To rank by {', '.join(present)} and no other column, unofficially, add --columns "
            f"{','.join(present)}."
            if present
            else ""
        )
    )


def check_units(rows: list[Entry], protocol: Protocol, notes: list[str]) -> None:
    """Catch fractions among percentages. Both are in range, so the rows are compared."""
    if all(row.result for row in rows):
        return  # their signatures are compared instead
    if protocol.overall.rule == "fixed_scales":
        _require_percentages(rows, protocol)
    rising = [column for column in protocol.columns if column.direction == "higher"]
    shares = [c for c in rising if c.scale == 100] or [c for c in rising if c.metric] or rising
    typical = {}
    for column in shares:
        values = [row.scores[column.key] for row in rows if column.key in row.scores]
        if values and min(values) >= 0 and max(values) > 1:
            typical[column.key] = median(value for value in values if value > 1)
    fractions, doubtful = [], []
    for row in rows:
        given = {key: row.scores[key] for key in typical if key in row.scores}
        alike = [
            k for k, v in given.items() if v <= 1 and typical[k] / 4 < 100 * v < typical[k] * 4
        ]
        if alike and len(given) > 1 and max(given.values()) <= 1:
            fractions.append(f"{row.handle} ({row.source}): {alike[0]} is {given[alike[0]]:.4g}")
        elif alike:
            doubtful.append(f"{row.handle} ({', '.join(alike)})")
    if fractions:
        raise SetupError(
            "Some scores are fractions where the others are percentages:"
            + bullets(fractions)
            + "Convert them, or score those submissions again."
        )
    if doubtful:
        notes.append(
            f"Check that these are not fractions among percentages: {name_some(doubtful)}. "
            "They are about a hundredth of the others' scores."
        )


def _require_percentages(rows: list[Entry], protocol: Protocol) -> None:
    """On fixed scales, a table that is wholly in fractions would rank in another order."""
    keys = [column.key for column in protocol.columns if column.scale == 100]
    if 0 < max((row.scores.get(key, 0) for row in rows for key in keys), default=0) <= 1:
        raise SetupError(
            f"{file_of(rows[0])}: {', '.join(keys)} are fractions, and the fixed scales of "
            f"{protocol.name} are percentages. Multiply them by 100."
        )


def shared_signature(
    entries: list[Entry], protocol: Protocol, notes: list[str], keys: Sequence[str] | None = None
) -> Signature | None:
    """The signature of every entry, if all have one. With `keys`, other columns may differ."""
    results = {entry.handle: entry.result for entry in entries if entry.result}
    if not results:
        return None
    require_comparable(results, keys)
    notes += library_notes([result.signature for result in results.values()])
    result = next(iter(results.values()))
    signature = result.signature
    roles = {(column.key, column.aspect, column.direction) for column in protocol.columns}
    if signature.protocol != protocol.name:
        notes.append(
            f"The results were scored under {signature.protocol}, and are ranked under "
            f"{protocol.name}."
        )
    elif signature.protocol_hash != protocol.digest or not roles >= {
        (column.key, column.aspect, column.direction) for column in result.columns
    }:
        notes.append(
            f"The results were scored under a variant of {protocol.name}, and are ranked under "
            f"{protocol.name} itself. If the variant ranks differently, give it with --protocol."
        )
    if unsigned := [entry.handle for entry in entries if not entry.result]:
        notes.append(
            f"{name_some(unsigned)}: no signature, so nothing shows that they were scored as "
            "the others were."
        )
        return None
    try:
        require_comparable(results)
    except SetupError:  # they agree in `keys` only
        return None
    return signature
