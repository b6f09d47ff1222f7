"""From checked submissions to results."""

from __future__ import annotations

import functools
import hashlib
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from layscore.checks import checked
from layscore.errors import SetupError
from layscore.inputs.candidates import Source
from layscore.inputs.submission import read_submission
from layscore.inputs.types import Example, Notice, References, Submission
from layscore.metrics import Evidence, Pair, Scored
from layscore.results.result import Examples, Result, summarise
from layscore.results.signature import WORST_VALUES, Signature
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.runtime import Runtime
from layscore.scoring.jobs import Job, Progress, no_progress, run_jobs
from layscore.scoring.kept import Kept
from layscore.scoring.selection import Selection
from layscore.scoring.unusable import with_worst
from layscore.wording import first_few


@dataclass(frozen=True)
class Evaluation:
    """A result with the texts behind it, which only a local report may show."""

    result: Result
    summaries: Mapping[str, Sequence[str]]
    examples: Mapping[str, Sequence[Example]]
    evidence: Mapping[str, Sequence[Sequence[Evidence]]]


class Engine:
    """Scores any number of submissions against one set of references."""

    def __init__(self, selection: Selection, references: References, runtime: Runtime) -> None:
        self.selection, self.references, self.runtime = selection, references, runtime
        self.examples = {
            name: references.examples[name][: selection.limit] for name in selection.datasets
        }
        self._metrics = {name: selection.protocol.metric(name) for name in selection.metrics}
        self._source_readers = [name for name, m in self._metrics.items() if m.READS_SOURCE]
        self._require_single_references()
        if self._source_readers:
            self._require_articles()

    @property
    def count_tokens(self) -> Callable[[str], int] | None:
        if self.selection.rules.token_limit is None:
            return None
        from layscore.sentences import count_tokens

        return count_tokens

    def read(self, sources: Sequence[Source]) -> Submission:
        rules, limit = self.selection.rules, self.selection.limit
        return checked(
            read_submission(
                sources, self.references, rules, limit=limit, count_tokens=self.count_tokens
            )
        )

    @functools.cached_property
    def references_hash(self) -> str:
        every = (example for examples in self.examples.values() for example in examples)
        return _hash("\0".join([e.reference, *e.other_references]) for e in every)

    @functools.cached_property
    def signature(self) -> Signature:
        selection, precision = self.selection, self.runtime.precision
        reasons = list(selection.unofficial)
        if any(len(kept) < len(self.references.examples[n]) for n, kept in self.examples.items()):
            reasons.append(f"scored on the first {selection.limit} examples of each dataset only")
        if selection.checkpoints and precision != "fp32":
            reasons.append(f"the models ran in {precision}, not fp32")
        sources = (example.source for examples in self.examples.values() for example in examples)
        return Signature(
            **selection.signed,
            references_hash=self.references_hash,
            articles_hash=_hash(sources) if self._source_readers else None,
            examples={name: len(examples) for name, examples in self.examples.items()},
            precision=precision if selection.checkpoints else "fp32",
            unofficial=tuple(reasons),
        )

    def score(
        self,
        submissions: Sequence[Submission],
        progress: Progress = no_progress,
        kept: Kept | None = None,
    ) -> list[Evaluation]:
        """Each model is loaded once for all of them and, unless it is `kept`, then freed.

        An empty summary stands for an unusable one, which only `on_invalid="worst"` lets in.
        """
        selection, prepared = self.selection, list(map(self._prepare, submissions))
        jobs: dict[tuple[str, Checkpoint | None], Job] = {}
        orders: list[dict[tuple[str, str], tuple[Job, list[Pair], list[Pair]]]]
        orders = [{} for _ in prepared]
        for metric, dataset in itertools.product(self._metrics, self.examples):
            checkpoint = selection.checkpoints.get((metric, dataset))
            context = (kept or Kept()).context(metric, self.runtime, checkpoint)
            new = Job(metric, selection.options[metric], context, {}, selection.protocol.metric)
            job = jobs.setdefault((metric, checkpoint), new)
            for order, submission in zip(orders, prepared, strict=True):
                pairs = self._pairs(submission, metric, dataset)
                order[metric, dataset] = job, pairs, job.add([p for p in pairs if p.summary])
        run_jobs(list(jobs.values()), progress, free_models=kept is None)
        evaluations = []
        for order, submission, sent in zip(orders, prepared, submissions, strict=True):
            scored = {
                where: with_worst(selection, job.metric, pairs, job.collect(keys))
                for where, (job, pairs, keys) in order.items()
            }
            evaluations.append(self._evaluate(submission, submission_hash(sent), scored))
        return evaluations

    def _prepare(self, submission: Submission) -> Submission:
        """Apply the protocol's lowercasing, then its token limit."""
        rules, summaries, warnings = self.selection.rules, {}, list(submission.warnings)
        for dataset in self.examples:
            texts = [s.lower() if rules.lowercase else s for s in submission.summaries[dataset]]
            summaries[dataset] = tuple(texts)
            fate = "are blank or unusable, and got the worst value in every column"
            warnings += _notices("unusable", dataset, [not text for text in texts], fate)
            if rules.token_limit is not None:
                from layscore.sentences import cut_to_tokens

                summaries[dataset] = tuple(cut_to_tokens(t, rules.token_limit) for t in texts)
                cut = [a != b for a, b in zip(texts, summaries[dataset], strict=True)]
                fate = f"were cut to the limit of {rules.token_limit} tokens"
                warnings += _notices("token-limit", dataset, cut, fate)
        examples = {d: tuple(Example(s) for s in t) for d, t in summaries.items()}
        return Submission(examples, self.references, rules, tuple(warnings))

    def _pairs(self, submission: Submission, metric: str, dataset: str) -> list[Pair]:
        reads_source = metric in self._source_readers
        case = str.lower if self.selection.rules.lowercase else str
        return [
            Pair(
                summary,
                case(example.reference),
                case(example.source) if reads_source else "",
                tuple(map(case, example.other_references)),
            )
            for summary, example in zip(
                submission.summaries[dataset], self.examples[dataset], strict=True
            )
        ]

    def _evaluate(
        self, submission: Submission, digest: str, scored: Mapping[tuple[str, str], list[Scored]]
    ) -> Evaluation:
        columns, warnings = self.selection.columns, list(submission.warnings)
        evidence: dict[str, list[list[Evidence]]] = {}
        values: dict[str, dict[str, Any]] = {dataset: {} for dataset in self.examples}
        statistics: dict[str, dict[str, Any]] = {dataset: {} for dataset in self.examples}
        for column, dataset in itertools.product(columns, self.examples):
            results = scored[column.metric or "", dataset]
            if any(column.output not in result.values for result in results):
                raise SetupError(f"The metric {column.metric} gave no {column.output}. Correct it.")
            values[dataset][column.key] = [
                r.values[column.output or ""] * column.scale for r in results
            ]
            if hasattr(self._metrics[column.metric or ""], "from_totals"):
                statistics[dataset][column.key] = [result.statistics for result in results]
        for (metric, dataset), results in scored.items():
            keys = ", ".join(column.key for column in columns if column.metric == metric)
            fate = f"run past the model's window for {keys}, which does not score the rest"
            warnings += _notices("model-window", dataset, [r.cut for r in results], fate)
            for remark in dict.fromkeys(item for r in results for item in r.remarks.items()):
                concerned = [remark in result.remarks.items() for result in results]
                warnings += _notices(remark[0], dataset, concerned, remark[1])
            lists = evidence.setdefault(dataset, [[] for _ in results])
            for items, one in zip(lists, results, strict=True):
                items += one.evidence
        examples = {
            dataset: Examples(
                ids=tuple(example.id for example in self.examples[dataset]),
                values=values[dataset],
                statistics=statistics[dataset] or None,
            )
            for dataset in self.examples
        }
        signature = self.signature
        if unusable := sum(texts.count("") for texts in submission.summaries.values()):
            reasons = (*signature.unofficial, WORST_VALUES)
            signature = signature.model_copy(update={"unofficial": reasons})
        result = summarise(
            examples,
            {dataset.name: dataset.title for dataset in self.selection.rules.datasets},
            columns,
            self.selection.protocol.metric,
            signature=signature,
            unusable=unusable,
            submission_hash=digest,
            aspects=self.selection.protocol.aspects,
            overall=self.selection.protocol.overall,
            warnings=warnings,
        )
        return Evaluation(
            result,
            submission.summaries,
            self.examples,
            {d: lists for d, lists in evidence.items() if any(lists)},
        )

    def _require_single_references(self) -> None:
        unable = [n for n, m in self._metrics.items() if not getattr(m, "SEVERAL_REFERENCES", 0)]
        for dataset, examples in self.examples.items() if unable else ():
            if several := [n for n, e in enumerate(examples, 1) if e.other_references]:
                raise SetupError(
                    f"{self.references.files.get(dataset, dataset)}: record {several[0]} has "
                    f"several references, and {', '.join(unable)} can read only one. Give one "
                    "each, or choose other --metrics."
                )

    def _require_articles(self) -> None:
        readers = ", ".join(self._source_readers)
        others = ",".join(m for m in self.selection.metrics if m not in self._source_readers)
        for dataset, examples in self.examples.items():
            file = self.references.files.get(dataset, dataset)
            if dataset in self.references.clustered:
                raise SetupError(
                    f"{file} holds clusters, and {readers} can read only one article. "
                    "Join each cluster into a field `article`."
                )
            if lacking := [n for n, e in enumerate(examples, 1) if not e.source.strip()]:
                raise SetupError(
                    f"{file}: record {lacking[0]} has no article ({len(lacking)} have none), "
                    f"which {readers} must read. Use references with articles"
                    + (f", or choose --metrics {others}." if others else ".")
                )


def submission_hash(submission: Submission) -> str:
    return _hash(t for name, texts in sorted(submission.summaries.items()) for t in (name, *texts))


def _hash(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))
    return digest.hexdigest()[:16]


def _notices(code: str, dataset: str, concerned: Sequence[bool], fate: str) -> list[Notice]:
    if not (places := tuple(itertools.compress(itertools.count(1), concerned))):
        return []
    message = f"{len(places):,} of {len(concerned):,} summaries {fate}"
    return [Notice(code, dataset, f"{message} (numbers {first_few(places)}).", places)]
