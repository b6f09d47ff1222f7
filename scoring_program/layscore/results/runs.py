"""Which folder under `--out` a run goes to, so that adding one never costs another.

One run has the folder to itself, and several have a subfolder each. Hold the folder's lock from
choosing a place until the files are in it.
"""

import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from layscore.errors import note
from layscore.files import write_files
from layscore.results import folder
from layscore.results.folder import RunRecord
from layscore.results.result import RESULT, Result

_ENDING = re.compile(r"(?i)\.(zip|txt|csv|tsv|jsonl?|parquet|xlsx)$")


def distinct_names(paths: Sequence[Path], joiner: str) -> list[str]:
    """Each path's own name, or as much of it as tells it from the others."""
    parts = [path.parts for path in paths]
    while len(parts) > 1 and min(map(len, parts)) > 2 and len({p[-1] for p in parts}) == 1:
        parts = [p[:-1] for p in parts]  # as in a/output, b/output
    ends = Counter(p[start:] for p in parts for start in range(len(p)))
    shortest = (next((p[-n:] for n in range(1, len(p)) if ends[p[-n:]] == 1), p) for p in parts)
    return [joiner.join(name) for name in shortest]


def run_names(sources: Sequence[Path]) -> list[str]:
    """`a` and `b` for a/run.zip and b/run.zip, or for a.txt and b.txt."""
    paths = [source.resolve() for source in sources]
    stems = [Path(*(_ENDING.sub("", part) for part in path.parts)) for path in paths]
    names = distinct_names(stems if len({*stems}) == len(stems) else paths, "-")
    return [re.sub(r"[/\\:]", "", name).lstrip(".-") or "_" for name in names]


def run_record(out: Path, sources: Sequence[Path], **scope: Any) -> RunRecord:
    first, *others = (os.path.relpath(path, out.resolve()) for path in sorted(sources))
    return RunRecord(source=first, other_sources=tuple(others), **scope)


def stored_runs(out: Path) -> dict[Path, RunRecord | None]:
    """Each folder that holds a result or a refusal."""
    marked = {p.parent for mark in (RESULT, folder.REFUSAL) for p in out.glob(f"[!.]*/{mark}")}
    lone = [out] if folder.stored_result(out) and not folder.is_copy(out) else []
    return {place: folder.read_run(place) for place in [*lone, *sorted(marked)]}


def is_same_run(place: Path, run: RunRecord, result: Result | None) -> bool:
    """Whether `place` holds this submission against these references. `result` is the new one."""
    stored = folder.read_run(place)
    if stored and (stored.source, stored.other_sources) != (run.source, run.other_sources):
        return False
    is_as_long = stored and (stored.limit or math.inf) <= (run.limit or math.inf)
    hashes = stored and stored.references
    if is_as_long and hashes and hashes.items() <= (run.references or {}).items():
        return True
    if not (earlier := folder.stored_result(place)):
        return bool(stored)
    if not (result and earlier.signature.references_hash == result.signature.references_hash):
        return False
    return bool(stored) or earlier.submission_hash == result.submission_hash


def place_for(out: Path, run: RunRecord, result: Result | None, batch: Sequence[RunRecord]) -> Path:
    """Its earlier place, the top of an unused folder, or a new subfolder."""
    stored = stored_runs(out)
    same = [place for place in stored if is_same_run(place, run, result)]
    if len(batch) == 1 and (not stored or same == [out]):
        return out
    moved = vacate_top(out, batch)
    if same:
        return moved if same[0] == out else same[0]
    return _free_place(out, run, [*batch, *stored.values()])


def vacate_top(out: Path, batch: Sequence[RunRecord] = ()) -> Path:
    """Give a lone run a subfolder, and return that."""
    stored, names, place = stored_runs(out), folder.stored_names(out), out
    if out in stored:
        run = stored[out] or RunRecord(source="earlier")
        place = _free_place(out, run, [*batch, *stored.values()])
        folder.store(place, {name: out / name for name in names})
        # Marked only once the subfolder is whole, so that a kill loses and doubles nothing.
        marked = run.model_copy(update={"copy_of": place.name}).model_dump_json()
        write_files(out, {folder.RUN: marked}, adopted=names)
        note(f"The earlier result in {out} is now in {place}.")
    if folder.is_copy(out):
        write_files(out, {}, stale=dict.fromkeys([folder.RUN, *names]), adopted=names)
    return place


def _free_place(out: Path, run: RunRecord, others: Sequence[RunRecord | None]) -> Path:
    sources = dict.fromkeys(out / record.source for record in [run, *others] if record)
    name, used = run_names([*sources])[0], {path.name.casefold() for path in out.iterdir()}
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
    return out / next(name for name in names if name.casefold() not in used)
