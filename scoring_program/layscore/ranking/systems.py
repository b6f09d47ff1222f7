"""The results that can be set side by side, example by example."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry, label_entries
from layscore.leaderboards.sources import Sources, open_sources
from layscore.metrics import Column
from layscore.metrics._interface import LENGTH
from layscore.ranking.columns import find_columns
from layscore.ranking.uncertainty import has_examples
from layscore.results.result import Result, require_comparable
from layscore.results.signature import library_notes
from layscore.results.texts import TEXTS
from layscore.wording import first_few

# Mean words by system (None: the references) and dataset (None: their mean).
Lengths = dict[str | None, dict[str | None, float]]


def open_systems(sources: Sources, notes: list[str]) -> tuple[dict[str, Result], list[Entry]]:
    """The results by label, and the entries that they are of, in the same order."""
    found, files = open_sources(sources, notes)
    entries = [entry for entry in found if entry.result]
    notes += [f"{e.handle} is left out: {e.refused or e.unscored}" for e in found if not e.result]
    if lacking := [e.source for e in entries if not has_examples(e)] + [f.source for f in files]:
        raise SetupError(
            f"{first_few(lacking)}: no per-example scores. Give folders that `layscore score` "
            "wrote, or in Python a dict from names to results."
        )
    if len({entry.handle for entry in entries}) < len(entries):
        raise SetupError("Two of the results have the same name. Rename one, or give only one.")
    for entry in entries:
        if entry.folder and entry.result:
            entry.result.deferring(texts=partial(entry.result.texts_in, entry.folder))
    labelled = zip(label_entries(entries), entries, strict=True)
    return {label: entry.result for label, entry in labelled if entry.result}, entries


def shared_columns(
    results: Mapping[str, Result], notes: list[str], wanted: Sequence[str] | None = None
) -> tuple[Column, ...]:
    """Systems scored on different metrics can be compared on those they share."""
    every = {column.key: column for result in results.values() for column in result.columns}
    columns = tuple(c for c in every.values() if all(c.key in r.scores for r in results.values()))
    if not columns:
        raise SetupError("The results have no column in common. Score them on the same metrics.")
    if wanted is not None:
        columns = find_columns(columns, wanted)
    elif others := ", ".join(key for key, column in every.items() if column not in columns):
        notes.append(f"{others}: not compared, as some systems lack them.")
    columns = tuple(c for c in columns if wanted or c.aspect != LENGTH) or columns
    require_comparable(results, [column.key for column in columns])
    notes += library_notes([result.signature for result in results.values()])
    return columns


def mean_lengths(results: Mapping[str, Result], notes: list[str]) -> Lengths:
    lengths: Lengths = {}
    for name, result in results.items():
        if texts := result.model_copy().texts:  # of a copy, so that they do not stay in memory
            for owner, side in (name, "summary"), (None, "reference"):
                means = {d: fmean(len(getattr(t, side).split()) for t in texts[d]) for d in texts}
                lengths[owner] = {None: fmean(means.values())} | means
    if lacking := first_few([name for name in results if name not in lengths]):
        notes.append(f"Lengths and texts are left out for {lacking}, for want of {TEXTS}.")
    return lengths
