"""Entries on some of the datasets, or on the examples that people rated."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from statistics import fmean

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry
from layscore.protocols.rules import Protocol
from layscore.ranking.uncertainty import find_metric
from layscore.ratings import with_ratings
from layscore.results.result import summarise


def rated(entries: Mapping[str, Entry], ratings: str, protocol: Protocol) -> list[Entry]:
    results = {label: entry.result for label, entry in entries.items() if entry.result}
    if lacking := entries.keys() - results.keys():
        raise SetupError(f"--ratings needs a result of `layscore score` for {min(lacking)}.")
    results = with_ratings(results, ratings, partial(find_metric, protocol))
    return [entry.with_result(results[label]) for label, entry in entries.items()]


def on_datasets(rows: list[Entry], protocol: Protocol) -> Iterator[Entry]:
    """On the datasets that are left in `protocol`. A mean of all cannot be taken apart."""
    metrics = partial(find_metric, protocol)
    for row in (row for row in rows if row.dataset in (None, *protocol.datasets)):
        if (result := row.result) and protocol.datasets.keys() <= result.datasets.keys():
            parts = {name: result.datasets[name] for name in protocol.datasets}
            if examples := {name: part.examples for name, part in parts.items() if part.examples}:
                kept = ("signature", "submission_hash", "aspects", "overall", "warnings")
                fields = {name: getattr(result, name) for name in kept}
                titles = {name: part.title for name, part in parts.items()}
                result = summarise(examples, titles, result.columns, metrics, **fields)
            scores = {key: fmean(part.scores[key] for part in parts.values()) for key in row.scores}
            yield replace(row, result=result, scores=scores)
        elif row.scores and not row.dataset:
            reason = f"--datasets needs its scores for {' and '.join(protocol.datasets)} apart"
            yield replace(row, scores={}, unscored=None if row.listed else reason)
        else:
            yield row
