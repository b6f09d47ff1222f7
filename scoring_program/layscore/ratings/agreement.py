"""What ratings say of the systems, of the raters and of the metrics."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from layscore.errors import note
from layscore.metrics import Column, column
from layscore.ratings.reading import Rated, Ratings, examples_of
from layscore.ratings.statistics import alpha, correlations, estimates, row_correlations
from layscore.results.resampling import Floats
from layscore.results.result import Result
from layscore.results.signature import refuse_differences

LEVELS = ("summary", "example", "system")
LENGTH = column("Words", "words", "Length", title="Words (baseline)", direction="lower")

Row = dict[str, Any]


def agreement(results: Mapping[str, Result], ratings: Ratings, seed: int = 0) -> dict[str, Any]:
    """The report as JSON. A summary's rating is its raters' mean; intervals redraw the examples."""
    rated = {summary.system for given in ratings.values() for summary in given}
    results = {system: result for system, result in results.items() if system in rated}
    scores = _scores(results)
    columns = [c.model_dump(include={"key", "title", "direction"}) for c in scores]
    report: dict[str, list[Row]] = {"systems": [], "agreement": [], "correlations": []}
    for criterion, given in ratings.items():
        about, grid = {"criterion": criterion}, _Grid([*results], given, seed)
        report["systems"] += [about | row for row in grid.system_means()]
        units = [values for values in given.values() if len(values) > 1]
        alphas = {"alpha": alpha(units), "ordinal_alpha": alpha(units, ordinal=True)}
        report["agreement"].append(about | alphas | {"n": len(units)})
        for metric, values in scores.items():
            rows = grid.correlations(values)
            report["correlations"] += [about | {"column": metric.key} | row for row in rows]
    return {"format": 1, "seed": seed, "columns": columns, **report}


def _scores(results: Mapping[str, Result]) -> dict[Column, dict[Rated, float]]:
    """Of the columns that all results have, and length. Their examples need not be the same."""
    first, *others = results.values()
    columns = [c for c in first.columns if all(c.key in other.scores for other in others)]
    by_hash = any(result.signature.options is None for result in results.values())
    facts = {system: result.signature.facts(columns, by_hash) for system, result in results.items()}
    is_same = all(other.signature.examples == first.signature.examples for other in others)
    free = ("articles_hash", *(() if is_same else ("examples.", "references_hash")))
    bound = [fact for known in facts.values() for fact in known if not fact.startswith(free)]
    refuse_differences({s: {fact: facts[s].get(fact) for fact in bound} for s in facts})
    scores: dict[Column, dict[Rated, float]] = {}
    has_texts = all(result.texts for result in results.values())
    if not has_texts:
        note("Length is left out: it needs the texts that `layscore score --out` writes.")
    for system, result in results.items():
        for name, examples in examples_of(system, result).items():
            values = {c: examples.values[c.key] for c in columns}
            if has_texts and result.texts and LENGTH.key not in (c.key for c in columns):
                values[LENGTH] = tuple(len(line.summary.split()) for line in result.texts[name])
            summaries = [Rated(system, name, id_) for id_ in examples.ids]
            for metric, found in values.items():
                scores.setdefault(metric, {}).update(zip(summaries, found, strict=True))
    return scores


class _Grid:
    """One criterion's ratings by example and system, with NaN for a gap."""

    def __init__(self, systems: Sequence[str], given: Mapping[Rated, list[float]], seed: int):
        self.systems, examples = systems, sorted({summary[1:] for summary in given})
        self._cells = [[Rated(system, *example) for system in systems] for example in examples]
        self.rated = np.array([[cell in given for cell in row] for row in self._cells])
        self.human = self._filled({summary: fmean(values) for summary, values in given.items()})
        self._estimates = partial(estimates, groups=len(examples), seed=seed)

    def _filled(self, values: Mapping[Rated, float]) -> Floats:
        table = [[values.get(cell, np.nan) for cell in row] for row in self._cells]
        return np.where(self.rated, table, np.nan)

    def system_means(self) -> Iterator[Row]:
        found = self._estimates(partial(_means, self.human))
        for system, n, (mean, ends) in zip(self.systems, self.rated.sum(0), found, strict=True):
            yield {"system": system, "n": int(n), "mean": mean, "mean_interval": ends}

    def correlations(self, values: Mapping[Rated, float]) -> Iterator[Row]:
        metric, human, rated = self._filled(values), self.human, self.rated
        within = row_correlations(metric, human)

        def at_every_level(weights: Floats) -> Floats:
            pooled = correlations(metric[rated], human[rated], weights[:, rated.nonzero()[0]])
            # Rounded, so that the order of a sum breaks no tie.
            systems = row_correlations(*(_means(t, weights).round(10) for t in (metric, human)))
            return np.hstack([pooled, _means(within, weights), systems])

        found = iter(self._estimates(at_every_level))
        counts = rated.sum(), np.isfinite(within[:, 0]).sum(), rated.any(axis=0).sum()
        for level, count in zip(LEVELS, counts, strict=True):
            row: Row = {"level": level, "n": int(count)}
            for name in ("spearman", "kendall"):
                row[name], row[f"{name}_interval"] = next(found)
            yield row


def _means(table: Floats, weights: Floats) -> Floats:
    return np.asarray(weights @ np.nan_to_num(table) / (weights @ np.isfinite(table)))
