"""A submission's scores, as `result.json` holds them."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from layscore.errors import SetupError
from layscore.inputs.types import MATCHES_REFERENCE, Notice
from layscore.metrics import Column, Direction, Metric, load_metric
from layscore.protocols.rules import Overall
from layscore.results.resampling import TAIL, CorpusColumn, Floats, Sample
from layscore.results.signature import Signature, refuse_differences
from layscore.results.views import data_frame, html_table
from layscore.schema import Record

_RESAMPLES = 2000
# Warnings that depend on the references' text.
_PRIVATE_NOTICES = (MATCHES_REFERENCE, "reference-window")


class Examples(Record):
    """One value per example for each column key, in the order of `ids`."""

    ids: tuple[str, ...]
    values: dict[str, tuple[FiniteFloat, ...]]
    statistics: dict[str, tuple[tuple[FiniteFloat, ...], ...]] | None = None  # of corpus columns

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        lists = (*self.values.values(), *(self.statistics or {}).values())
        if any(len(values) != len(self.ids) for values in lists):
            raise ValueError("each column needs one value per id")
        return self


class DatasetResult(Record):
    title: str
    scores: dict[str, FiniteFloat]
    intervals: dict[str, tuple[FiniteFloat, FiniteFloat]]
    examples: Examples | None = None


class Result(Record):
    """What `result.json` holds: numbers and warnings, and no reference text."""

    format: Literal[1, 2] = 2  # 2 only adds fields
    signature: Signature
    submission_hash: str
    columns: tuple[Column, ...]
    aspects: dict[str, Direction]
    overall: Overall
    scores: dict[str, FiniteFloat]
    intervals: dict[str, tuple[FiniteFloat, FiniteFloat]]  # 95%, by bootstrap
    datasets: dict[str, DatasetResult] = Field(min_length=1)
    warnings: tuple[Notice, ...] = ()
    unusable: int = Field(default=0, ge=0)  # summaries that got the worst values

    @property
    def official(self) -> bool:
        return not self.signature.unofficial

    def aggregates_only(self) -> Result:
        """Without what would let a submitter probe hidden references."""
        datasets = {
            name: dataset.model_copy(update={"examples": None})
            for name, dataset in self.datasets.items()
        }
        warnings = tuple(w for w in self.warnings if w.code not in _PRIVATE_NOTICES)
        return self.model_copy(update={"datasets": datasets, "warnings": warnings})

    def __repr__(self) -> str:
        scores = ", ".join(f"{c.key}={self.scores[c.key]:.{c.decimals}f}" for c in self.columns)
        return f"Result({scores}{'' if self.official else '; unofficial'})"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        def cells(part: Result | DatasetResult) -> Iterator[str]:
            for column in self.columns:
                numbers = part.scores[column.key], *part.intervals[column.key]
                yield "{} ({} to {})".format(*(f"{n:.{column.decimals}f}" for n in numbers))

        rows = [[dataset.title, *cells(dataset)] for dataset in self.datasets.values()]
        rows += [["Mean", *cells(self)]] if len(rows) > 1 else []
        reasons = [f"Unofficial: {reason}." for reason in self.signature.unofficial]
        caption = " ".join(["With 95% intervals.", *reasons, *map(str, self.warnings)])
        return html_table(caption, ["", *(f"{c.key} ({c.direction})" for c in self.columns)], rows)

    def to_pandas(self) -> Any:
        """A row for each example or, in a result without them, for each dataset."""
        rows: list[dict[str, object]] = []
        for name, dataset in self.datasets.items():
            if examples := dataset.examples:
                rows += [
                    {"dataset": name, "id": id_} | {k: v[row] for k, v in examples.values.items()}
                    for row, id_ in enumerate(examples.ids)
                ]
            else:
                rows.append({"dataset": name, **dataset.scores})
        return data_frame(rows)

    def to_json(self) -> str:
        data = {"format": self.format, "official": self.official}
        data |= self.model_dump(mode="json", exclude_none=True)
        return json.dumps(data, indent=1, allow_nan=False) + "\n"

    @classmethod
    def load(cls, path: str | Path) -> Result:
        """Open a stored `result.json`, or the folder that holds it."""
        if Path(path).is_dir():
            path = Path(path) / "result.json"
        try:
            return cls.from_json(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The text") -> Result:
        try:
            data: Any = json.loads(text)
            if not isinstance(data, dict):
                raise ValueError("it holds no JSON object")
            if isinstance(data.setdefault("format", 1), int) and data["format"] > 2:
                raise SetupError(
                    f"{source} comes from a newer release: it has format {data['format']}, and "
                    "this layscore reads formats 1 and 2. Upgrade layscore."
                )
            stated = data.pop("official", None)
            result = cls.parse(data)
            if stated not in (None, result.official):
                raise ValueError("`official` contradicts its signature")
            _check_consistency(result)
            return result
        except (ValueError, RecursionError) as error:
            raise SetupError(
                f"{source} is damaged, or is not a layscore result ({error}). Score the "
                "submission again."
            ) from None


def _check_consistency(result: Result) -> None:
    """An edited or half-merged file must not rank on one number and resample another."""
    keys, counts = {column.key for column in result.columns}, result.signature.examples
    parts: dict[str, Result | DatasetResult] = {"the whole": result, **result.datasets}
    for name, part in parts.items():
        if not keys or set(part.scores) != keys or set(part.intervals) != keys:
            raise ValueError(f"the scores of {name} are not those of its columns")
    if set(counts) != set(result.datasets):
        raise ValueError("its datasets are not those of its signature")
    for key, score in result.scores.items():
        _check_mean(score, [d.scores[key] for d in result.datasets.values()], key, "datasets")
    for name, dataset in result.datasets.items():
        if examples := dataset.examples:
            if set(examples.values) != keys or not 0 < len(examples.ids) == counts[name]:
                raise ValueError(f"the examples of {name} do not fit its columns and signature")
            for key in keys - set(examples.statistics or ()):
                _check_mean(
                    dataset.scores[key], examples.values[key], f"{name}'s {key}", "examples"
                )


def _check_mean(score: float, values: Sequence[float], name: str, parts: str) -> None:
    if not math.isclose(score, sum(values) / len(values), rel_tol=1e-6, abs_tol=1e-9):
        raise ValueError(f"it is inconsistent: {name} is not the mean of its {parts}")


def require_comparable(results: Mapping[str, Result], keys: Sequence[str] | None = None) -> None:
    """Refuse results that were made differently; with `keys`, only what decides those counts."""
    by_hash = any(result.signature.options is None for result in results.values())
    facts = {
        name: r.signature.facts([c for c in r.columns if keys is None or c.key in keys], by_hash)
        for name, r in results.items()
    }
    if keys is not None:
        shared = {name for known in facts.values() for name in known}
        matters = {
            "unofficial": False,
            "articles_hash": all(known["articles_hash"] for known in facts.values()),
            "precision": any(name.startswith("models.") for name in shared),
        }
        for known in facts.values():
            known |= {name: None for name, counts in matters.items() if not counts}
    refuse_differences(facts)


def sample_of(
    datasets: Sequence[Sequence[Examples]],
    columns: Sequence[Column],
    find_metric: Callable[[str], Metric] = load_metric,
) -> Sample:
    """`datasets` holds, for each dataset, every system's examples."""
    statistics = datasets[0][0].statistics or {}
    corpus, end = [], len(columns)
    for index, column in enumerate(columns):
        if column.key in statistics:
            features = slice(end, end := end + len(statistics[column.key][0]))
            of_totals = functools.partial(_corpus_score, find_metric(column.metric or ""), column)
            corpus.append(CorpusColumn(index, features, of_totals))

    def table(examples: Examples) -> Floats:
        summed = [(examples.statistics or {})[columns[column.index].key] for column in corpus]
        return np.column_stack([*(examples.values[column.key] for column in columns), *summed])

    return Sample([np.stack([table(e) for e in systems], axis=1) for systems in datasets], corpus)


def _corpus_score(metric: Any, column: Column, totals: Floats) -> Floats:
    return np.asarray(metric.from_totals(totals)[column.output] * column.scale)


def summarise(
    examples: Mapping[str, Examples],
    titles: Mapping[str, str],
    columns: Sequence[Column],
    find_metric: Callable[[str], Metric] = load_metric,
    **fields: Any,
) -> Result:
    """Score each dataset by itself, then average the datasets, whatever their sizes."""
    keys = [column.key for column in columns]
    sample = sample_of([[scored] for scored in examples.values()], columns, find_metric)
    drawn = np.concatenate(list(sample.drawn(_RESAMPLES, seed=0)), axis=1)[:, :, 0]
    ends = np.quantile([*drawn, drawn.mean(axis=0)], [TAIL, 1 - TAIL], axis=1).transpose(1, 2, 0)
    *by_dataset, intervals = (dict(zip(keys, pairs, strict=True)) for pairs in ends.tolist())
    datasets = {}
    for (name, scored), observed, bounds in zip(
        examples.items(), sample.observed(), by_dataset, strict=True
    ):
        scores = {key: math.fsum(scored.values[key]) / len(scored.ids) for key in keys}
        scores |= {keys[column.index]: observed[0, column.index] for column in sample.corpus}
        datasets[name] = DatasetResult(
            title=titles[name], scores=scores, intervals=bounds, examples=scored
        )
    means = {k: math.fsum(d.scores[k] for d in datasets.values()) / len(datasets) for k in keys}
    return Result(
        columns=tuple(columns), scores=means, intervals=intervals, datasets=datasets, **fields
    )
