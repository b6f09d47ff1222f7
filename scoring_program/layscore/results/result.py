"""A submission's scores, as `result.json` holds them."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, FiniteFloat

from layscore.errors import SetupError
from layscore.inputs.types import Evidence, Notice
from layscore.metrics import Column, Metric, load_metric
from layscore.metrics._interface import Direction
from layscore.protocols.rules import Overall
from layscore.results.migrations import migrated_result
from layscore.results.resampling import TAIL, CorpusColumn, Floats, Sample
from layscore.results.signature import Signature, refuse_differences
from layscore.results.texts import TEXTS, Texts, read_texts
from layscore.results.views import data_frame, html_table
from layscore.schema import LazyRecord, Record

RESULT = "result.json"
FORMAT = 3
_RESAMPLES = 2000
# Warnings that depend on the references' text.
_PRIVATE_NOTICES = ("matches_reference", "reference_artefacts", "reference-window")


class Examples(Record):
    """One value per example for each column key, in the order of `ids`."""

    ids: tuple[str, ...]
    values: dict[str, tuple[FiniteFloat, ...]]
    statistics: dict[str, tuple[tuple[FiniteFloat, ...], ...]] | None = None  # of corpus columns
    evidence: tuple[tuple[Evidence, ...], ...] | None = None


class DatasetResult(LazyRecord):
    title: str
    scores: dict[str, FiniteFloat]
    intervals: dict[str, tuple[FiniteFloat, FiniteFloat]]
    examples: Examples | None = None


class Result(LazyRecord):
    """What `result.json` holds, and the texts that lie beside it."""

    format: Literal[1, 2, 3] = 3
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
    is_rounded: bool | None = None  # to the leaderboard's decimals
    texts: dict[str, tuple[Texts, ...]] | None = Field(default=None, exclude=True)

    @property
    def official(self) -> bool:
        return not self.signature.unofficial

    def aggregates_only(self) -> Result:
        """Without what would let a submitter probe hidden references."""
        datasets = {n: d.model_copy(update={"examples": None}) for n, d in self.datasets.items()}
        warnings = tuple(w for w in self.warnings if w.code not in _PRIVATE_NOTICES)
        return self.model_copy(update={"datasets": datasets, "warnings": warnings, "texts": None})

    def rounded(self) -> Result:
        """Its aggregates with only the leaderboard's decimals: more would describe hidden text."""
        digits, whole = {c.key: c.decimals for c in self.columns}, self.aggregates_only()

        def numbers(part: Result | DatasetResult) -> dict[str, Any]:
            ends = {k: tuple(round(n, digits[k]) for n in v) for k, v in part.intervals.items()}
            scores = {key: round(score, digits[key]) for key, score in part.scores.items()}
            return {"scores": scores, "intervals": ends}

        datasets = {name: d.model_copy(update=numbers(d)) for name, d in whole.datasets.items()}
        return whole.model_copy(update=numbers(self) | {"datasets": datasets, "is_rounded": True})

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

    def example_rows(self) -> list[dict[str, Any]]:
        codes: dict[tuple[str, int], dict[str, None]] = {}
        for warning in self.warnings:
            for position in warning.positions:
                codes.setdefault((warning.dataset, position - 1), {})[warning.code] = None
        return [
            {"dataset": name, "id": id_, **{key: found.values[key][row] for key in self.scores}}
            | {"warnings": " ".join(codes.get((name, row), ()))}
            for name, dataset in self.datasets.items()
            if (found := dataset.examples)
            for row, id_ in enumerate(found.ids)
        ]

    def to_pandas(self, evidence: bool = False) -> Any:
        """A row for each example, or each piece of `evidence`; without examples, each dataset."""
        pieces = [
            {"dataset": name, "id": id_, **asdict(item)}
            for name, dataset in self.datasets.items()
            if evidence and (found := dataset.examples) and found.evidence
            for id_, items in zip(found.ids, found.evidence, strict=True)
            for item in items
        ]
        means = [{"dataset": name, **dataset.scores} for name, dataset in self.datasets.items()]
        return data_frame(pieces if evidence else self.example_rows() or means)

    def to_json(self) -> str:
        data = {"format": self.format, "official": self.official}
        data |= self.model_dump(mode="json", exclude_none=True)
        return json.dumps(data, indent=1, allow_nan=False) + "\n"

    @classmethod
    def load(cls, path: str | Path) -> Result:
        """Open a stored `result.json`, or the folder that holds it."""
        path = Path(path, RESULT) if Path(path).is_dir() else Path(path)
        try:
            result = cls.from_json(path.read_bytes(), str(path))
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        read = functools.partial(result.texts_in, path.absolute().parent)
        return result.deferring(texts=read) if path.name == RESULT else result

    def texts_in(self, folder: Path) -> dict[str, tuple[Texts, ...]] | None:
        """Those that `layscore score` left beside it, read anew and not kept."""
        texts = read_texts(folder)
        ids = {name: tuple(line.id for line in lines) for name, lines in (texts or {}).items()}
        if ids and ids != {n: d.examples and d.examples.ids for n, d in self.datasets.items()}:
            raise SetupError(f"{folder / TEXTS} is not of the result beside it. Remove it.")
        return texts

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The text") -> Result:
        try:
            data: Any = json.loads(text)
            if not isinstance(data, dict):
                raise ValueError("it holds no JSON object")
            if isinstance(data.get("format"), int) and data["format"] > FORMAT:
                raise SetupError(
                    f"{source} comes from a newer release: it has format {data['format']}, and "
                    f"this layscore reads formats up to {FORMAT}. Upgrade layscore."
                )
            stated = data.pop("official", None)
            result = cls.parse(migrated_result(data))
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
    for column in result.columns:
        key, datasets = column.key, result.datasets.values()
        slack = 10**-column.decimals if result.is_rounded else 0
        _check_mean(result.scores[key], [d.scores[key] for d in datasets], key, "datasets", slack)
    for name, dataset in result.datasets.items():
        if not (found := dataset.examples):
            continue
        lists = [found.ids, *found.values.values(), *(found.statistics or {}).values()]
        lengths = {len(values) for values in [*lists, found.evidence or found.ids]}
        if set(found.values) != keys or not found.ids or lengths != {counts[name]}:
            raise ValueError(f"the examples of {name} do not fit its columns and signature")
        for key in keys - set(found.statistics or ()):
            _check_mean(dataset.scores[key], found.values[key], f"{name}'s {key}", "examples")


def _check_mean(mean: float, of: Sequence[float], name: str, parts: str, slack: float = 0) -> None:
    if not math.isclose(mean, sum(of) / len(of), rel_tol=1e-6, abs_tol=1e-9 + slack):
        raise ValueError(f"it is inconsistent: {name} is not the mean of its {parts}")


def require_comparable(results: Mapping[str, Result], keys: Sequence[str] | None = None) -> None:
    """Refuse results that were made differently; with `keys`, only what decides those counts."""
    by_hash = any(result.signature.options is None for result in results.values())
    facts = {
        name: r.signature.facts([c for c in r.columns if keys is None or c.key in keys], by_hash)
        for name, r in results.items()
    }
    # Other columns may have read texts, and run models, that these do not.
    for name in ("references_hash", "articles_hash") if keys is not None else ():
        if not all(known[name] for known in facts.values()):
            facts = {entry: known | {name: None} for entry, known in facts.items()}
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

    @functools.cache
    def bounds() -> list[Any]:
        drawn = np.concatenate(list(sample.drawn(_RESAMPLES, seed=0)), axis=1)[:, :, 0]
        ends = np.quantile([*drawn, drawn.mean(axis=0)], [TAIL, 1 - TAIL], axis=1)
        return list(ends.transpose(1, 2, 0).tolist())

    def intervals(part: int) -> Callable[[], dict[str, Any]]:
        return lambda: dict(zip(keys, map(tuple, bounds()[part]), strict=True))

    datasets = {}
    for part, (name, scored) in enumerate(examples.items()):
        scores = {key: math.fsum(scored.values[key]) / len(scored.ids) for key in keys}
        scores |= {keys[c.index]: sample.observed()[part, 0, c.index] for c in sample.corpus}
        dataset = DatasetResult(title=titles[name], scores=scores, intervals={}, examples=scored)
        datasets[name] = dataset.deferring(intervals=intervals(part))
    means = {k: math.fsum(d.scores[k] for d in datasets.values()) / len(datasets) for k in keys}
    result = Result(columns=tuple(columns), scores=means, intervals={}, datasets=datasets, **fields)
    return result.deferring(intervals=intervals(-1))
