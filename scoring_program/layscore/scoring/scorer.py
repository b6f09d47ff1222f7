"""`Scorer` and `evaluate`. The command line and the platform start here too."""

import itertools
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self

from layscore import checks
from layscore.errors import SetupError
from layscore.inputs.lists import as_path, candidates_from, references_from, submission_from
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_candidates, read_submission
from layscore.inputs.types import InputRules, References, Submission
from layscore.metrics import Column, Context, ModelOptions, Pair, Scored
from layscore.metrics._interface import reads_references
from layscore.protocols import load_protocol
from layscore.protocols.rules import Protocol
from layscore.results.result import Result
from layscore.results.signature import Signature
from layscore.runtime.cache import Cache, LastCallCache, default_folder
from layscore.runtime.checkpoints import require_neural_extra
from layscore.runtime.runtime import Runtime
from layscore.scoring.assembly import assemble
from layscore.scoring.jobs import Chore, Job, Progress, no_progress, run_jobs
from layscore.scoring.preparing import MetricChoice, as_scored, choose, composed, require_texts
from layscore.scoring.selection import Selection, as_alternatives, chosen_from, judge, yardsticks
from layscore.scoring.signing import sign
from layscore.scoring.weights import Reward, Weights, column_weights
from layscore.scoring.workers import Workers

Location = str | Path
Texts = Location | Iterable[Any] | Mapping[str, Iterable[Any]]
Part = tuple[Any, str, str]  # any label, a dataset and a metric


class Scorer:
    """Scores again and again, and keeps its models between calls until it is closed.

    The keywords are the flags of `layscore score`, and `metrics` takes functions too.
    """

    def __init__(
        self,
        protocol: Location | Protocol | None = None,
        *,
        metrics: MetricChoice | Sequence[MetricChoice] | None = None,
        datasets: str | Sequence[str] | None = None,
        limit: int | None = None,
        models: Mapping[str, str | Path] | None = None,
        device: Any = "auto",
        scheduler: str | None = None,
        precision: str = "fp32",
        cache: bool | Location | Cache = True,
        on_invalid: Literal["refuse", "worst"] = "refuse",
    ) -> None:
        if on_invalid not in ("refuse", "worst"):
            raise SetupError(f'on_invalid is {on_invalid!r}. Give "refuse" or "worst".')
        if limit is not None and (limit is True or not isinstance(limit, Integral) or limit < 1):
            raise SetupError(f"The limit is {limit!r}. Give a whole number above 0.")
        self._choices = _listed(metrics), dict(models or {})
        self._datasets, self.limit = _listed(datasets), limit
        self._gives_worst, self._follows_references = on_invalid == "worst", protocol is None
        if not isinstance(cache, Cache):
            folder = default_folder() if cache is True else Path(cache or "")
            cache = Cache(folder) if cache else LastCallCache()
        self.runtime = Runtime(device, precision, cache)
        self._workers = Workers(self.runtime.device.split(","), scheduler)
        self._contexts: dict[object, Context] = {}
        if protocol is not None:  # a slip must not wait for the first epoch's end
            self._adopt(protocol if isinstance(protocol, Protocol) else load_protocol(protocol))

    def _adopt(self, declared: Protocol) -> None:
        self._declared = declared
        self.protocol, self.columns = choose(declared, *self._choices)
        self.rules = self.protocol.input_rules(self._datasets)
        self.metrics = list(dict.fromkeys(c.metric for c in self.columns if c.metric))
        if self._gives_worst:
            for metric in self.metrics:
                self.job(metric, Context()).require_worst_values()

    @property
    def reads_references(self) -> bool:
        rules = self.protocol
        return any(reads_references(rules.metric(m), rules.options(m)) for m in self.metrics)

    def score(
        self, summaries: Texts, references: Texts | None = None, articles: Texts | None = None
    ) -> Result:
        """Each argument is a list, a dict of lists by dataset, or a path.

        An item of `references` may be a list of several. Raises `SubmissionError` or `SetupError`.
        """
        return self.score_all([self.read(summaries, references, articles)], keep_models=True)[0]

    def read(self, summaries: Any, references: Any = None, articles: Any = None) -> Submission:
        loaded, rules = self._references(summaries, references, articles)
        if path := as_path(summaries):
            return self.read_files([path], loaded, rules)
        return self._accepted(submission_from(summaries, loaded, rules, **self._reading))

    def read_files(
        self, sources: Sequence[Any], references: References, rules: InputRules
    ) -> Submission:
        return self._accepted(read_submission(sources, references, rules, **self._reading))

    @property
    def _reading(self) -> dict[str, Any]:
        return {"limit": self.limit, "keep_unusable": self._gives_worst}

    def _accepted(self, submission: Submission) -> Submission:
        require_texts(self.protocol, self.metrics, submission)
        if not self._gives_worst:
            checks.refuse_misreading(submission)
        elif submission.references.paths:
            checks.refuse_wrong_references(submission)
        return composed(submission)

    def _references(
        self, summaries: Any, references: Any, articles: Any
    ) -> tuple[References, InputRules]:
        path, article_path = as_path(references), as_path(articles)
        if self._follows_references:
            self._adopt(load_protocol(references=path))
        rules = self.rules
        if isinstance(references, References):
            return references, rules
        if path and articles is not None and not article_path:
            raise SetupError(f"The references are in {path}. Give `articles` as a path too.")
        if path or (references is None and article_path):
            needed = bool(path) and self.reads_references
            return load_references(path, rules, need_reference=needed, articles=article_path), rules
        given = next((t for t in (references, articles) if t is not None), summaries)
        names = [*map(str, given)] if isinstance(given, Mapping) else [*self.protocol.datasets][:1]
        rules = rules if self._datasets or as_path(given) else self.protocol.input_rules(names)
        return references_from(references, articles, [d.name for d in rules.datasets]), rules

    def score_all(
        self,
        submissions: Sequence[Submission],
        progress: Progress = no_progress,
        keep_models: bool = False,
        own_program: bool = False,
    ) -> list[Result]:
        """Score what `read` or `read_files` gave. Each model is loaded once for all of them.

        In our `own_program`, which a new process can safely import, a spare core checks them.
        """
        prepared = list(map(as_scored, submissions))
        work = {
            (number, dataset, metric): examples
            for number, submission in enumerate(prepared)
            for dataset, examples in submission.examples.items()
            for metric in self.metrics
        }
        checkers: list[Chore] = [partial(checks.find_warnings, given) for given in submissions]
        scored, results = self.run(work, progress, keep_models, checkers if own_program else []), []
        for number, (given, ready) in enumerate(zip(submissions, prepared, strict=True)):
            own = {d: {m: scored[number, d, m] for m in self.metrics} for d in given.examples}
            parts = self.signature(given), given, ready, own, checkers[number]
            results.append(assemble(self.protocol, self.columns, *parts))
        return results

    def select(
        self,
        candidates: Any,
        references: Any = None,
        articles: Any = None,
        weights: Mapping[str, float] | None = None,
    ) -> Selection:
        """Choose from each example's list of candidates. References are only for the report."""
        loaded, rules = self._references(candidates, references, articles)
        path = as_path(candidates)
        read = partial(read_candidates, path) if path else partial(candidates_from, candidates)
        runs = read(loaded, rules, limit=self.limit)
        numbered = {str(number): run for number, run in enumerate(runs, 1)}
        return self.select_among(numbered, weights, keep_models=True)

    def select_among(
        self,
        runs: Mapping[str, Submission],
        weights: Mapping[str, float] | None,
        progress: Progress = no_progress,
        keep_models: bool = False,
    ) -> Selection:
        counted = column_weights(self.protocol, self.columns, weights)
        aligned = as_alternatives(runs, is_checked=not self._gives_worst)
        first = next(iter(aligned.values()))
        has_references = any(e.reference for found in first.examples.values() for e in found)
        metrics = self.metrics if has_references else [*{c.metric or "" for c in counted}]
        require_texts(self.protocol, metrics, first, has_references)
        run = partial(self.run, progress=progress, keep_models=keep_models)
        choices = judge(self.protocol, counted, aligned, run)
        chosen, results = chosen_from(aligned, choices, self._gives_worst), {}
        if has_references:
            every = [chosen, *aligned.values()]
            results["chosen"], *scored = self.score_all(every, progress, keep_models)
            results |= yardsticks(self.protocol, scored, every[1:])
        return Selection(chosen, choices, results)

    def reward(
        self,
        references: str | None = None,
        articles: str | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> Reward:
        """A function for TRL. `references` and `articles` name columns of the training data."""
        if self._follows_references:
            self._adopt(load_protocol())
        named = {"references": references, "articles": articles}
        fields = {role: name for role, name in named.items() if name}
        counted = column_weights(self.protocol, self.columns, weights)
        return Reward(self._measure, self.protocol, counted, fields)

    def _measure(
        self, columns: Weights, completions: Any, references: Any = None, articles: Any = None
    ) -> list[dict[Column, float]]:
        loaded, rules = self._references(completions, references, articles)
        read = composed(submission_from(completions, loaded, rules, keep_unusable=True))
        require_texts(self.protocol, metrics := [*{c.metric or "" for c in columns}], read)
        ((dataset, examples),) = as_scored(read).examples.items()
        sound = [n for n, e in enumerate(examples) if not checks.unsound(e.summary, "")]
        work = {(n, dataset, metric): [examples[n]] for n in sound for metric in metrics}
        values: list[dict[Column, float]] = [{} for _ in examples]
        for (n, _, metric), (scored,) in self.run(work, no_progress, keep_models=True).items():
            own = (column for column in columns if column.metric == metric)
            values[n] |= {c: scored.values[c.output or ""] * c.scale for c in own}
        return values

    def run(
        self,
        work: Mapping[Part, Sequence[Pair]],
        progress: Progress,
        keep_models: bool,
        chores: list[Chore] | None = None,
        wrapped: Mapping[str, Any] | None = None,
    ) -> dict[Part, list[Scored]]:
        if isinstance(self.runtime.cache, LastCallCache):
            self.runtime.cache.begin_call(keep_models)
        jobs: dict[object, Job] = {}
        added = {}
        for part, pairs in work.items():
            context = self.context(*part[1:])
            if not (job := jobs.get(key := (part[2], context.model))):
                job = jobs[key] = self.job(part[2], context)
            if wrapped and job.name in wrapped:
                job.metric, job.columns = wrapped[job.name], ()
            added[part] = job, job.add(pairs, self.protocol.lowercase)
        run_jobs(list(jobs.values()), progress, not keep_models, self._workers, chores)
        return {part: job.collect(pairs) for part, (job, pairs) in added.items()}

    def job(self, name: str, context: Context) -> Job:
        columns = [column for column in self.columns if column.metric == name]
        metric, options = self.protocol.metric(name), self.protocol.options(name)
        return Job(name, metric, options, columns, context, self.protocol.folder)

    def context(self, dataset: str, metric: str) -> Context:
        """Asking for it downloads the metric's model, if that is missing."""
        options, base = self.protocol.options(metric), self.protocol.folder
        name = options.model_for(dataset) if isinstance(options, ModelOptions) else ""
        if (metric, name, base) not in self._contexts:
            if "torch" in self.protocol.metric(metric).LIBRARIES:
                require_neural_extra([metric])
            model = options.locate(name, base) if isinstance(options, ModelOptions) else None
            self._contexts[metric, name, base] = Context(self.runtime, model)
        return self._contexts[metric, name, base]

    def signature(self, submission: Submission) -> Signature:
        parts = itertools.product(self.metrics, submission.examples)
        models = {(m, d): model for m, d in parts if (model := self.context(d, m).model)}
        precision = self.runtime.precision
        return sign(self.protocol, self._declared, self.columns, models, submission, precision)

    def close(self) -> None:
        """Free the models and all else that was kept. A later call loads them again."""
        self._contexts = {}
        self._workers.close()
        if isinstance(self.runtime.cache, LastCallCache):
            self.runtime.cache.begin_call(keeps=False)
        if devices := sys.modules.get("layscore.runtime.devices"):  # else no model ran
            devices.release_memory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_contexts": {}}


def evaluate(
    submission: Texts,
    references: Texts | None = None,
    articles: Texts | None = None,
    **options: Any,
) -> Result:
    """One call of a `Scorer` with these options. It frees each model as soon as it is done."""
    scorer = Scorer(**options)
    return scorer.score_all([scorer.read(submission, references, articles)])[0]


def _listed(names: Any) -> list[Any]:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return [names] if callable(names) else list(() if names is None else names)
