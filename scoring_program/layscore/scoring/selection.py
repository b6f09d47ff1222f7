"""Choosing each example's summary among candidates, without its references."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from layscore import checks
from layscore.checks.copying import MOSTLY_COPIED, copied_share
from layscore.errors import SubmissionError, refusal
from layscore.inputs.references import public_article
from layscore.inputs.types import Submission
from layscore.metrics import Column, Context, Pair, Record, Scored
from layscore.metrics._interface import reads_references
from layscore.protocols.rules import Protocol
from layscore.results.resampling import Floats
from layscore.results.result import Examples, Result, summarise
from layscore.scoring.assembly import notices
from layscore.scoring.jobs import definition
from layscore.scoring.preparing import as_scored, composed
from layscore.scoring.weights import Weights
from layscore.wording import first_few

_DOUBTS = {
    "fault": "had no sound candidate",
    "tie": "are the first of equals, as two candidates are under any metric that reads references",
}


@dataclass(frozen=True, repr=False)
class Selection:
    submission: Submission
    choices: list[dict[str, Any]]  # a row for each candidate
    results: dict[str, Result]  # against references, where they were given

    @property
    def summaries(self) -> Any:
        """A list; with several datasets, a dict of lists."""
        lists = {name: list(texts) for name, texts in self.submission.summaries.items()}
        return lists if len(lists) > 1 else lists.popitem()[1]


class _AmongCandidates:
    """A metric whose one pair holds an example's candidates, and gets their matrices."""

    def __init__(self, metric: Any, outputs: Sequence[str]) -> None:
        self.metric = metric = import_module(metric) if isinstance(metric, str) else metric
        self.__name__, self.OUTPUTS = getattr(metric, "__name__", ""), outputs
        self.LIBRARIES, self.READS_SOURCE = metric.LIBRARIES, metric.READS_SOURCE
        self.VERSION = f"{definition(metric)}, {outputs} among candidates"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _AmongCandidates, (self.__name__ or self.metric, self.OUTPUTS)

    def score(self, pairs: Sequence[Pair], options: Record, context: Context) -> Iterator[Scored]:
        if hasattr(self.metric, "pairwise"):
            groups = [pair.references for pair in pairs]
            for found in self.metric.pairwise(groups, self.OUTPUTS, options, context):
                yield Scored({}, statistics=np.ravel([found[o] for o in self.OUTPUTS]).tolist())
            return
        for pair in pairs:
            every = [Pair(a, b, pair.source) for a in pair.references for b in pair.references]
            found = list(self.metric.score(every, options, context))
            yield Scored({}, statistics=tuple(s.values[o] for o in self.OUTPUTS for s in found))


class _Pool:
    """One example's candidates. A distinct text is judged once, and votes as often as it came."""

    def __init__(self, candidates: Sequence[str], article: str, most_copied: float) -> None:
        self.candidates, self.article = candidates, article
        self.texts = list(dict.fromkeys(filter(None, candidates)))
        self.faults = [
            checks.unsound(text, article if copied_share(text, article) >= most_copied else "")
            for text in self.texts
        ]
        is_sound = np.array([not fault for fault in self.faults], dtype=bool)
        self.eligible = is_sound if is_sound.any() else ~is_sound
        self.values: dict[Column, Floats] = {}
        self.merits = np.zeros(len(self.texts))

    def pairs(self, together: bool) -> list[Pair]:
        if together and self.texts:
            return [Pair(self.texts[0], self.texts[0], self.article, tuple(self.texts[1:]))]
        return [Pair(text, source=self.article) for text in self.texts]

    def take(self, weights: Weights, scored: Sequence[Scored], together: bool) -> None:
        if together:  # minimum Bayes risk: the mean against the others, of which a copy is one
            voters = self.eligible | [fault == "copied" for fault in self.faults]
            votes = voters * [self.candidates.count(text) for text in self.texts] - np.diag(voters)
            matrices = np.reshape(scored[0].statistics, (len(weights), *votes.shape))
            with np.errstate(invalid="ignore"):  # a lone candidate has no value
                found = (matrices * votes).sum(axis=2) / votes.sum(axis=1)
        else:
            found = np.array([[one.values[c.output or ""] for one in scored] for c in weights])
        for column, values in zip(weights, found, strict=True):
            self.values[column] = values = values * column.scale
            ends = sorted(values[self.eligible], reverse=column.direction == "lower")
            worst, best = (not together and column.anchors) or (ends[0], ends[-1])
            if abs(best - worst) > 1e-9:
                self.merits += weights[column] * np.clip((values - worst) / (best - worst), 0, 1)

    def rows(self) -> Iterator[dict[str, Any]]:
        """One for each candidate. Among equals, the first is chosen."""
        merits = np.where(self.eligible, self.merits, -1)
        top = np.flatnonzero(merits > merits.max(initial=0) - 1e-9)
        best, is_tied = self.texts[top[0]] if self.texts else "", len(top) > 1
        for number, text in enumerate(self.candidates):
            is_chosen = number == self.candidates.index(best)
            row = {"chosen": is_chosen, "tie": is_tied, "fault": "blank"}
            if text:
                n = self.texts.index(text)
                row |= {"fault": self.faults[n] or "", "combined": float(self.merits[n])}
                row |= {c.key: float(v[n]) for c, v in self.values.items() if np.isfinite(v[n])}
            yield row


@contextlib.contextmanager
def naming(run: str) -> Iterator[None]:
    """Every run has files of the same names."""
    try:
        yield
    except SubmissionError as error:
        raise SubmissionError(replace(p, file=f"{run}: {p.file}") for p in error.problems) from None


def as_alternatives(runs: Mapping[str, Submission], is_checked: bool) -> dict[str, Submission]:
    """Without references or articles, nothing else has put their examples in one order."""
    (leader, first), aligned = next(iter(runs.items())), {}
    for name, run in runs.items():
        examples = {}
        for dataset, expected in first.examples.items():
            by_id = {example.id: example for example in run.examples[dataset]}
            if by_id.keys() != {example.id for example in expected}:
                fault = f"Its {len(by_id)} examples are not the {len(expected)} of {leader}."
                raise refusal(name, fault, "Give runs on the same examples, with the same ids.")
            examples[dataset] = tuple(by_id[example.id] for example in expected)
        aligned[name] = composed(replace(run, examples=examples))
        if is_checked:
            with naming(name):
                checks.refuse_misreading(run)
    return aligned


def chosen_from(
    runs: Mapping[str, Submission], choices: Sequence[Mapping[str, Any]], may_be_blank: bool
) -> Submission:
    first, examples = next(iter(runs.values())), {}
    warnings = [*dict.fromkeys(warning for run in runs.values() for warning in run.warnings)]
    for dataset in first.examples:
        rows = [row for row in choices if row["chosen"] and row["dataset"] == dataset]
        if not may_be_blank and (blank := [r["id"] for r in rows if r["fault"] == "blank"]):
            raise refusal(dataset, f"No usable candidate for {first_few(blank)}.", "Give each one.")
        for code, fate in _DOUBTS.items():
            warnings += notices(code, dataset, [bool(row[code]) for row in rows], fate)
        examples[dataset] = tuple(
            runs[r["candidate"]].examples[dataset][n] for n, r in enumerate(rows)
        )
    return replace(first, examples=examples, warnings=tuple(warnings), places={})


def judge(
    protocol: Protocol, weights: Weights, runs: Mapping[str, Submission], run: Callable[..., Any]
) -> list[dict[str, Any]]:
    """A row for each candidate. `run` is the scorer's, and gets no reference."""
    by_metric: dict[str, dict[Column, float]] = defaultdict(dict)
    for column, weight in weights.items():
        by_metric[column.metric or ""][column] = weight
    among = {
        name: _AmongCandidates(protocol.metric(name), [c.output or "" for c in columns])
        for name, columns in by_metric.items()
        if reads_references(protocol.metric(name), protocol.options(name))
    }
    first, pools = next(iter(runs.values())), {}
    prepared = [as_scored(submission).summaries for submission in runs.values()]
    for dataset, examples in first.examples.items():
        # Only a metric that scores a candidate directly can reward it for being nearly a copy.
        most_copied = 1 if len(among) == len(by_metric) else MOSTLY_COPIED
        if protocol.token_limit or dataset in first.references.clustered:  # extracts are invited
            most_copied = math.inf
        for n, example in enumerate(examples):
            article = public_article(example, first.rules)
            pools[n, dataset] = _Pool([own[dataset][n] for own in prepared], article, most_copied)
    work = {(*at, m): pool.pairs(m in among) for at, pool in pools.items() for m in by_metric}
    for (n, dataset, metric), scored in run(work, wrapped=among).items():
        if scored:
            pools[n, dataset].take(by_metric[metric], scored, metric in among)
    return [
        {"dataset": dataset, "id": first.examples[dataset][n].id, "candidate": name, **row}
        for (n, dataset), pool in pools.items()
        for name, row in zip(runs, pool.rows(), strict=True)
    ]


def yardsticks(
    protocol: Protocol, results: Sequence[Result], runs: Sequence[Submission]
) -> dict[str, Result]:
    """The mean run, the best run and the best possible, for each column by itself."""
    first, one_of = results[0], np.eye(len(runs))
    mixed: dict[str, dict[str, Any]] = defaultdict(dict)
    for dataset, column in itertools.product(first.datasets, first.columns):
        key, sign = column.key, column.sign
        found = [examples for result in results if (examples := result.datasets[dataset].examples)]
        values = np.array([examples.values[key] for examples in found])
        counts = [e.statistics[key] for e in found if e.statistics and key in e.statistics]
        usable = np.array([[bool(e.summary) for e in run.examples[dataset]] for run in runs])
        usable |= ~usable.any(axis=0)
        for name, shares in {  # each run's share in each example
            "mean run": usable / usable.sum(axis=0),
            "best run": one_of[:, [np.argmax([sign * result.scores[key] for result in results])]],
            "best possible": one_of[:, (sign * values).argmax(axis=0)],
        }.items():
            own = mixed[name].setdefault(dataset, {"ids": found[0].ids, "values": {}})
            own["values"][key] = (shares * values).sum(axis=0).tolist()
            if counts:
                own.setdefault("statistics", {})[key] = (shares[..., None] * counts).sum(0).tolist()
    titles = {name: dataset.title for name, dataset in first.datasets.items()}
    same = {field: getattr(first, field) for field in ("signature", "aspects", "overall")}
    finish = partial(summarise, titles=titles, columns=first.columns, find_metric=protocol.metric)
    return {
        name: finish({d: Examples(**own[d]) for d in own}, submission_hash=name, **same)
        for name, own in mixed.items()
    }
