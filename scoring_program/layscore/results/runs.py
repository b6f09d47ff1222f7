"""Which folder under `--out` a run goes to, so that adding one never costs another.

One run has the folder to itself, and several have a subfolder each. Hold the folder's lock from
choosing a place until the files are in it.
"""

import itertools
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from layscore.files import write_files
from layscore.results import folder
from layscore.results.folder import RunRecord
from layscore.results.result import RESULT, Result

log = logging.getLogger(__name__)

_ENDING = re.compile(r"(?i)\.(zip|txt|csv|tsv|jsonl?|parquet|xlsx)$")


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """The last parts of the paths that tell them apart: `a` and `b` for a/run.zip, b/run.zip."""
    routes = [list(path.resolve().parts) for path in paths]
    stems = [[_ENDING.sub("", part) for part in parts] for parts in routes]
    if len(set(map(tuple, stems))) == len(stems):
        routes = stems
    while len(routes) > 1 and len({p[-1] for p in routes}) == 1 and min(map(len, routes)) > 2:
        routes = [parts[:-1] for parts in routes]
    names: list[str] = []
    for depth in range(1, max(map(len, routes), default=0) + 1):
        names = [re.sub(r"[/\\:]", "", "-".join(p[-depth:])).lstrip(".-") or "_" for p in routes]
        if len({name.casefold() for name in names}) == len(names):
            break
    return names


def run_record(out: Path, sources: Sequence[Path], references: dict[str, str]) -> RunRecord:
    first, *others = (os.path.relpath(path, out.resolve()) for path in sorted(sources))
    return RunRecord(source=first, other_sources=tuple(others), references=references)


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
    if stored and stored.references and stored.references.items() <= (run.references or {}).items():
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
        log.info("The earlier result in %s is now in %s.", out, place)
    if folder.is_copy(out):
        write_files(out, {}, stale=dict.fromkeys([folder.RUN, *names]), adopted=names)
    return place


def _free_place(out: Path, run: RunRecord, others: Sequence[RunRecord | None]) -> Path:
    sources = dict.fromkeys(out / record.source for record in [run, *others] if record)
    name, used = distinct_names([*sources])[0], {path.name.casefold() for path in out.iterdir()}
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
    return out / next(name for name in names if name.casefold() not in used)
