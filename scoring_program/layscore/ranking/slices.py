"""Scores on the examples that share a value of one of the references' fields."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from layscore.errors import SetupError
from layscore.inputs.fields import plain
from layscore.ranking.compared import SliceScores
from layscore.ranking.significance import Intervals
from layscore.results.resampling import Sample
from layscore.results.result import Result
from layscore.results.texts import Texts
from layscore.wording import first_few, natural_key

MOST_SLICES = 50

Slices = dict[str, list[int]]  # the examples' positions, by value


def every_slice(examples: Sequence[Texts]) -> dict[str, Slices]:
    fields = dict.fromkeys(field for texts in examples for field in texts.fields)
    every = {field: _slices([t.fields.get(field, "") for t in examples]) for field in fields}
    most = min(MOST_SLICES, len(examples) - 1)  # a slice for each example is none
    return {field: slices for field, slices in every.items() if len(slices) <= most}


def _slices(values: Sequence[str | float]) -> Slices:
    """More than four different numbers go by quartile, and equal ones stay together."""
    rows = np.flatnonzero([not isinstance(value, str) for value in values])
    numbers = np.array([value for value in values if not isinstance(value, str)])
    if len(cuts := np.unique(numbers)) > 4:
        cuts = np.quantile(numbers, [0.25, 0.5, 0.75], method="lower")
    parts, slices = np.searchsorted(cuts, numbers), {}
    for inside in (parts == part for part in np.unique(parts)):
        ends = np.unique([numbers[inside].min(), numbers[inside].max()])
        slices[" to ".join(f"{end:.15g}" for end in ends)] = rows[inside].tolist()
    named = [(row, value) for row, value in enumerate(values) if isinstance(value, str)]
    for row, value in sorted(named, key=lambda item: natural_key(item[1])):
        slices.setdefault(value or "(none)", []).append(row)
    return slices


def find_slices(results: Mapping[str, Result], by: str) -> Slices:
    """With the datasets in the order of their names, as in a paired sample."""
    for result in results.values():  # those of earlier releases have no fields
        texts = result.model_copy().texts or {}
        if fields := every_slice([line for name in sorted(texts) for line in texts[name]]):
            break
    if found := fields.get(by) or {plain(name): fields[name] for name in fields}.get(plain(by)):
        return found
    remedy = f"Choose from {first_few([*fields], 30)}" if fields else "Add one, and score again"
    raise SetupError(
        f"--by {by}: the results' references have no such field, of numbers or of up to "
        f"{MOST_SLICES} short labels. {remedy}."
    )


def score_slices(
    slices: Slices, sample: Sample, names: list[str], keys: list[str], resamples: int, seed: int
) -> Iterator[SliceScores]:
    """A slice pools its examples: it may have few or none in a dataset."""
    for value, rows in slices.items():
        pooled = Sample([np.concatenate(sample.datasets)[rows]], sample.corpus)
        drawn = Intervals(pooled, resamples, seed)
        for system, name in sorted(enumerate(names), key=lambda item: natural_key(item[1])):
            scores = dict(zip(keys, drawn.scores[system].tolist(), strict=True))
            ends = {key: drawn.of(system, i) for i, key in enumerate(keys) if len(rows) > 1}
            yield SliceScores(name, value, len(rows), scores, ends)
