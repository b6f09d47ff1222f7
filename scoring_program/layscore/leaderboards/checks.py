"""Reasons not to rank entries: missing or impossible scores, other units, other signatures."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median_high

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry, bullets, find_entries
from layscore.protocols.rules import Protocol
from layscore.results.result import require_comparable
from layscore.results.signature import Signature, library_notes
from layscore.wording import first_few

_SLACK = 1e-6  # a cosine of identical vectors can come out just above 1


def mark_impossible(rows: list[Entry], protocol: Protocol, notes: list[str]) -> Iterator[Entry]:
    """Turn each score outside its column's range into a fault, before any mean can hide it."""
    ranges = {column.key: column.range for column in protocol.columns if column.range}
    # Papers print fractions as percentages, which changes no place unless the scales are fixed.
    for key, (low, high) in ranges.items() if protocol.overall.rule != "fixed_scales" else ():
        if high == 1 and 2 * sum(row.scores.get(key, 0) > 1 for row in rows) > len(rows):
            ranges[key] = low and low * 100, 100
            notes.append(f"{key} was read as percentages. The places are the same.")
    for row in rows:
        faults = {}
        for key, (low, high) in ranges.items():
            score = row.scores.get(key, math.nan)
            if low is not None and score < low - _SLACK * abs(low):
                faults[key] = f"is {score:.10g}, below the lowest possible score ({low:g})"
            elif high is not None and score > high + _SLACK * abs(high):
                faults[key] = f"is {score:.10g}, above the highest possible score ({high:g})"
        scores = {key: score for key, score in row.scores.items() if key not in faults}
        yield replace(row, scores=scores, faults={**row.faults, **faults}) if faults else row


def other_units(entries: list[Entry], protocol: Protocol) -> dict[str, str]:
    """Fractions among percentages, or the reverse, by handle. Both can be in a column's range."""
    found: dict[str, str] = {}
    for column in (c for c in protocol.columns if c.direction == "higher" or c.scale == 100):
        # Each dataset's own rows, as their mean would hide one that is in other units.
        cells = [(e, row, row.scores[column.key]) for e in entries for row in e.parts or [e]]
        measured = [score for entry, _, score in cells if entry.result]
        usual = median_high([score for score in measured or [c[2] for c in cells] if score] or [0])
        if protocol.overall.rule == "fixed_scales" and column.scale == 100 and not measured:
            usual *= 100 if usual < 1 else 1  # on such a scale, a whole column's units matter
        for entry, row, score in cells if usual > 0 else ():
            converted = score * 100 if score < 1 else score / 100
            if not entry.result and (score < 1) != (usual < 1) and 1 / 4 < converted / usual < 4:
                units = "percentages" if score < 1 else "fractions"
                place = f" in {row.source}" if entry.parts else ""
                reason = f"{column.key} is {score:.4g}{place}, where the column has {units}"
                found.setdefault(entry.handle, f"{reason} (if it is in other units, convert it)")
    return found


def require_decisions(
    entries: list[Entry], objections: Mapping[str, str], picks: Sequence[str], notes: list[str]
) -> None:
    """An entry with an objection counts only once the organiser has picked it by name."""
    picked = {entry.handle for pick in picks for entry in find_entries(entries, pick)}
    reasons = {e.handle: why for e in entries if (why := e.objection or objections.get(e.handle))}
    if undecided := [e for e in entries if e.handle in reasons and e.handle not in picked]:
        raise SetupError(
            "These entries count only if you say so:"
            + bullets(f"{e.handle} ({e.source}): {reasons[e.handle]}" for e in undecided)
            + f"Leave them out with {_options('--exclude', undecided)}, or rank them as they are "
            f"with {_options('--pick', undecided)}. A baseline can be a --guest."
        )
    notes += [f"{handle} counts as picked, despite this: {why}." for handle, why in reasons.items()]


def _options(flag: str, entries: Sequence[Entry]) -> str:
    names = ["NAME"] if entries[6:] else [entry.handle for entry in entries]
    return " ".join(flag + ("=" if name[:1] == "-" else " ") + shlex.quote(name) for name in names)


def require_scores(entries: list[Entry], protocol: Protocol, digest: str) -> None:
    keys, scored = protocol.keys, [entry for entry in entries if not entry.unscored]
    present = [key for key in keys if any(key in e.scores or key in e.faults for e in scored)]
    if scored and len(present) < len(keys):
        files = first_few(list(dict.fromkeys(entry.file for entry in scored)), 4)
        absent = ", ".join(key for key in keys if key not in present)
        is_old = any(e.result and e.result.signature.protocol_hash != digest for e in scored)
        raise SetupError(
            f"{files}: no {absent}, which {protocol.name} ranks by. "
            + ("They were scored under an earlier rule, or a variant, of it. " if is_old else "")
            + "Score every metric, or give the right --protocol (`layscore protocols` lists them)."
            + (f" To rank unofficially, add --columns {','.join(present)}." if present else "")
        )

    def cause(entry: Entry) -> str:
        lacking = (key for key in keys if key not in entry.scores)
        return ", ".join(f"{key} {entry.faults.get(key, 'is missing')}" for key in lacking)

    if unranked := [entry for entry in entries if entry.unscored or cause(entry)]:
        raise SetupError(
            "An entry without a finite, possible score in every column cannot be ranked:"
            + bullets(f"{e.handle} ({e.source}): {e.unscored or cause(e)}" for e in unranked)
            + "A row without scores may be a team, or a title or footer. Supply the scores, or "
            f"leave it out with {_options('--exclude', unranked)}."
        )


def shared_signature(
    entries: list[Entry], protocol: Protocol, notes: list[str], keys: Sequence[str]
) -> Signature | None:
    """The signature of every entry, if all have one. Only what decides `keys` must agree."""
    if not (results := {entry.handle: entry.result for entry in entries if entry.result}):
        return None
    require_comparable(results, keys)
    notes += library_notes([result.signature for result in results.values()])
    result = next(iter(results.values()))
    signature = result.signature
    roles = {column.key: (column.aspect, column.direction) for column in protocol.columns}
    recast = any(roles.get(c.key) not in (None, (c.aspect, c.direction)) for c in result.columns)
    used = signature.protocol
    if used == protocol.name and (recast or signature.protocol_hash != protocol.digest):
        used = f"an earlier rule or a variant of {used}"
    if used != protocol.name:
        notes.append(f"The results were scored under {used}, and are ranked under {protocol.name}.")
    if unsigned := first_few([entry.handle for entry in entries if not entry.result]):
        notes.append(f"{unsigned}: no signature, so nothing shows that they were scored alike.")
    with suppress(SetupError):  # they agree in `keys` only
        require_comparable(results)
        return None if unsigned else signature
    return None
