"""From the rows of all sources to one entry for each submission."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry
from layscore.protocols.rules import Protocol


def one_entry_each(rows: list[Entry], protocol: Protocol) -> list[Entry]:
    rows = [row for row in rows if not row.dataset] + list(_averaged(rows, protocol))
    entries, listed = [r for r in rows if not r.listed], [r for r in rows if r.listed]
    if not entries and not any(row.scores for row in listed):
        fault = f"lists submissions, and holds no scores for {protocol.name}"
        raise SetupError(f"{listed[0].file} {fault}. Score the uploads first, or check --protocol.")
    if entries and listed:
        entries = list(_with_listed_facts(entries, listed))
    return list(_numbered(entries or listed))


def _averaged(rows: list[Entry], protocol: Protocol) -> Iterator[Entry]:
    """The rows that are of one dataset each, as the plain mean of the datasets."""
    parts: dict[str, dict[str, Entry]] = defaultdict(dict)
    for row in rows:
        if row.dataset and (first := parts[row.handle].setdefault(row.dataset, row)) is not row:
            fault = f"{row.name} already has {row.dataset} scores ({first.source})"
            raise SetupError(f"{row.source}: {fault}. Give each row its own name.")
    datasets = list(protocol.datasets)
    present = [name for name in datasets if any(row.dataset == name for row in rows)]
    unofficial = []
    if parts and present != datasets and all(row.dataset or row.listed for row in rows):
        unofficial.append(f"only {', '.join(present)} of the datasets {', '.join(datasets)}")
        datasets = present
    for by_dataset in parts.values():
        found = tuple(by_dataset.values())
        keys = [key for key in protocol.keys if all(key in row.scores for row in found)]
        absent = [name for name in datasets if name not in by_dataset]
        unscored = next((row.unscored for row in found if row.unscored), None)
        yield replace(
            found[0],
            source=" and ".join(row.source for row in found),
            scores={key: fmean(row.scores[key] for row in found) for key in keys},
            rounding={key: fmean(row.rounding[key] for row in found) for key in keys},
            faults={k: f"{f} for {r.dataset}" for r in found for k, f in r.faults.items()},
            dataset=None,
            parts=found,
            unofficial=(*found[0].unofficial, *unofficial),
            unscored=f"it has no scores for {', '.join(absent)}" if absent else unscored,
            objection=next((row.objection for row in found if row.objection), None),
        )


def _with_listed_facts(entries: list[Entry], listed: list[Entry]) -> Iterator[Entry]:
    """Beside other scores, a platform's list of submissions only says who sent what, and when."""
    by_handle = {row.handle: [row] for row in listed if row.submission}
    on_board = defaultdict(list)  # CodaLab's list has no ids
    for row in listed:
        if not row.submission and row.on_leaderboard:
            on_board[row.name].append(row)
    matched = {}
    for entry in entries:
        if len(rows := by_handle.get(entry.handle, on_board[entry.name])) != 1:
            yield entry
            continue
        row = matched[id(rows[0])] = rows[0]
        pulled = entry if entry.stored or entry.rerun_of else row  # a pull knows more than a list
        shown = entry.on_leaderboard if row.on_leaderboard is None else row.on_leaderboard
        yield replace(
            entry,
            date=pulled.date if pulled.submitted else entry.date,
            stored=pulled.stored,
            rerun_of=pulled.rerun_of,
            phase=tuple(dict.fromkeys(entry.phase + row.phase)),
            on_leaderboard=shown,
            note=entry.note
            or row.note
            or ((row.refused or row.unscored) if entry.result else None),
        )
    if not matched:
        raise SetupError(f"{listed[0].file} lists none of the scored submissions. Check its phase.")
    phases, rescored = {row.phase for row in matched.values()}, any(e.result for e in entries)
    reason = "it is in the platform's list, and not among the scores given"
    for row in listed:
        if id(row) not in matched and row.phase in phases:
            # A team's best run may be the one that was not downloaded.
            refused = row.refused or (None if rescored and row.submission else reason)
            yield replace(row, scores={}, faults={}, unscored=reason, refused=refused)


def _numbered(entries: list[Entry]) -> Iterator[Entry]:
    """One table may name a team twice. Two sources that do so are probably a mistake."""
    counts = Counter(entry.handle for entry in entries)
    seen: Counter[str] = Counter()
    firsts: dict[tuple[str, ...], Entry] = {}
    for e in sorted(entries, key=lambda e: e.submitted.earliest.timestamp() if e.submitted else 0):
        first = firsts.setdefault((e.handle, *(() if e.submission else e.phase)), e)
        # CodaLab counts per user, so a team's folders of one export can share a number.
        siblings = e.submission and e.folder and e.folder.parent == Path(first.source).parent
        if e.file != first.file and not (siblings and first.folder):
            remedy = "Give it once, or name each file after its dataset."
            raise SetupError(f"{e.handle} is in both {first.source} and {e.source}. {remedy}")
        seen[e.handle] += 1
        if counts[e.handle] == 1:
            yield e
        else:
            number = e.submission and f"{e.submission}.{seen[e.handle]}"
            yield replace(e, submission=number, copy=seen[e.handle])
