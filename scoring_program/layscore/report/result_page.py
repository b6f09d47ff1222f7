"""`detailed_results.html`: one submission's scores and, off the platform, its weak spots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from layscore.inputs.types import Example
from layscore.metrics import Column, Evidence
from layscore.report.pages import fill_template
from layscore.results.result import Examples, Result

BINS = 24
WEAKEST_PER_ASPECT = 3
SENTENCES_PER_SUMMARY = 3
HARD_WORD = "hard word"
VERDICTS = ("supported", "unsupported", "contradicted")
# By the evidence's label: a title, what it means, and how many of a summary's sentences to show.
DOUBTS = {
    "contradicted": (
        "Contradicted claims",
        "The model reads the passage as saying otherwise. It errs too, so check each.",
        None,
    ),
    "unsupported": (
        "Unsupported claims",
        "Not found in the article. Lay summaries rightly add background, so these need not be "
        "wrong.",
        SENTENCES_PER_SUMMARY,
    ),
    "": (
        "Least supported sentences",
        "Each summary's lowest-scoring sentences, beside the passage of the article that they were "
        "judged on. Higher is better supported. A low value is a reason to look, not proof of an "
        "error.",
        SENTENCES_PER_SUMMARY,
    ),
}

ByExample = Mapping[str, Sequence[Sequence[Evidence]]]  # by dataset, then summary


@dataclass(frozen=True)
class Histogram:
    """One column's per-example values, on an axis that the datasets share."""

    low: float
    high: float
    heights: dict[str, list[float]]  # by dataset, as shares of its tallest bar
    means: dict[str, float]  # by dataset, as shares of the axis


@dataclass(frozen=True)
class WeakSummary:
    number: int
    id: str
    values: dict[str, float]
    summary: str
    reference: str


@dataclass(frozen=True)
class Findings:
    """One summary's evidence of one kind."""

    number: int
    id: str
    evidence: list[Evidence]


@dataclass(frozen=True)
class Doubts:
    """A section of the page. Its dictionaries are by dataset."""

    title: str
    explanation: str
    summaries: dict[str, list[Findings]]
    counts: dict[str, str]


def render_result(
    result: Result,
    *,
    name: str = "",
    summaries: Mapping[str, Sequence[str]] | None = None,
    examples: Mapping[str, Sequence[Example]] | None = None,
    evidence: ByExample | None = None,
) -> str:
    """The page. Without texts or evidence it shows aggregates only, and so may be public."""
    if summaries is None and examples is None and evidence is None:
        result = result.aggregates_only()
    scored = {key: d.examples for key, d in result.datasets.items() if d.examples}
    aspects: dict[str, list[Column]] = {}
    for column in result.columns:
        aspects.setdefault(column.aspect, []).append(column)
    weakest = {
        dataset: {
            aspect: _weakest(values, columns, summaries[dataset], (examples or {}).get(dataset, ()))
            for aspect, columns in aspects.items()
        }
        for dataset, values in scored.items()
        if summaries and dataset in summaries
    }
    return fill_template(
        "result.jinja",
        result=result,
        system=name,
        aspects=aspects,
        histograms={c.key: _histogram(scored, c.key) for c in result.columns if scored},
        weakest=weakest,
        doubts=[d for label in DOUBTS if (d := _doubts(label, evidence or {}, scored)).summaries],
        hard_words=_findings(HARD_WORD, evidence or {}, scored),
        shows_references=bool(examples or evidence),
    )


def _histogram(scored: Mapping[str, Examples], key: str) -> Histogram:
    values = {name: np.array(measured.values[key]) for name, measured in scored.items()}
    low = min(float(series.min()) for series in values.values())
    high = max(float(series.max()) for series in values.values())
    heights, means = {}, {}
    for name, series in values.items():
        shares = (series - low) / (high - low) if high > low else np.full(len(series), 0.5)
        counts, _ = np.histogram(shares, bins=BINS, range=(0, 1))
        heights[name], means[name] = (counts / counts.max()).tolist(), float(shares.mean())
    return Histogram(low, high, heights, means)


def _weakest(
    scored: Examples, columns: list[Column], summaries: Sequence[str], examples: Sequence[Example]
) -> list[WeakSummary]:
    """Those that beat the fewest other summaries, over an aspect's columns."""
    beaten = np.zeros(len(scored.ids))
    for column in columns:
        merit = np.array(scored.values[column.key]) * (1 if column.direction == "higher" else -1)
        beaten += np.searchsorted(np.sort(merit), merit)
    return [
        WeakSummary(
            number=index + 1,
            id=scored.ids[index],
            values={column.key: scored.values[column.key][index] for column in columns},
            summary=summaries[index],
            reference=examples[index].reference if examples else "",
        )
        for index in np.argsort(beaten, kind="stable")[:WEAKEST_PER_ASPECT].tolist()
    ]


def _findings(
    label: str, evidence: ByExample, scored: Mapping[str, Examples]
) -> dict[str, list[Findings]]:
    found = {
        name: [
            Findings(index + 1, scored[name].ids[index] if name in scored else "", items)
            for index, everything in enumerate(summaries)
            if (items := [item for item in everything if item.label == label])
        ]
        for name, summaries in evidence.items()
    }
    return {name: summaries for name, summaries in found.items() if summaries}


def _doubts(label: str, evidence: ByExample, scored: Mapping[str, Examples]) -> Doubts:
    title, explanation, most = DOUBTS[label]
    summaries, counts = {}, {}
    for name, found in _findings(label, evidence, scored).items():
        lowest = [
            replace(f, evidence=sorted(f.evidence, key=lambda e: e.value)[:most]) for f in found
        ]
        summaries[name] = sorted(lowest, key=lambda findings: findings.evidence[0].value)
        labels = Counter(item.label for items in evidence[name] for item in items)
        claims = ", ".join(f"{labels[verdict]} {verdict}" for verdict in VERDICTS)
        counts[name] = f"claims: {claims}" if label in VERDICTS else ""
    return Doubts(title, explanation, summaries, counts)
