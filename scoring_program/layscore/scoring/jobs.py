"""Running metrics over pairs: each distinct pair once, and not at all if the cache has it."""

import itertools
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from layscore.errors import SetupError
from layscore.metrics import Column, Context, Evidence, Metric, Pair, Record, Scored
from layscore.metrics._interface import reads_references
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import read_ahead
from layscore.scoring.workers import Task, Tasks, Workers, library_versions

Progress = Callable[[Iterable[Scored], str, int], Iterable[Scored]]
Chore = Callable[[], Any]
_TASK_SIZE = 8  # articles
_LOST = "BrokenProcessPool", "KilledWorker", "CancelledError"


def no_progress(results: Iterable[Scored], label: str, total: int) -> Iterable[Scored]:
    return results


def definition(metric: Metric) -> str:
    return str(getattr(metric, "VERSION", 1))


@dataclass(frozen=True)
class _Batched(Pair):
    """A pair whose value depends on the batch that it is in."""

    batch: str = ""
    position: int = 0


@dataclass(eq=False)
class Job:
    """One metric with one set of models, on all the pairs that need it."""

    name: str
    metric: Metric
    options: Record
    columns: Sequence[Column]
    context: Context
    base: Path = Path()
    results: dict[Pair, Scored | None] = field(default_factory=dict)

    def add(self, examples: Sequence[Pair], lowercase: bool = False) -> list[Pair]:
        """Take on one submission's examples of one dataset. Returns what to `collect`."""
        case, pairs = str.lower if lowercase else str, []
        with_references = reads_references(self.metric, self.options)
        for example in examples:
            first, *others = map(case, example.references) if with_references else [""]
            article = case(example.source) if self.metric.READS_SOURCE else ""
            pairs.append(Pair(example.summary, first, article, tuple(others)))
        usable = [index for index, pair in enumerate(pairs) if pair.summary]  # else unusable
        grouping = getattr(self.metric, "groups", lambda *_: None)
        for group in grouping([pairs[index] for index in usable], self.options) or ():
            members = [usable[index] for index in group]
            name = content_key(*(vars(pairs[index]) for index in members))
            for position, index in enumerate(members):
                pairs[index] = _Batched(**vars(pairs[index]), batch=name, position=position)
                self.results[pairs[index]] = None  # in the batch's order
        self.results |= dict.fromkeys(pairs[index] for index in usable)
        return pairs

    @property
    def pending(self) -> list[list[Pair]]:
        """The pairs for each call of the metric."""
        batches: dict[str, list[Pair]] = {}
        for pair in self.results:
            batches.setdefault(getattr(pair, "batch", ""), []).append(pair)
        free = [pair for pair in batches.pop("", []) if self.results[pair] is None]
        calls = [sorted(free, key=lambda pair: (pair.source, pair.reference)), *batches.values()]
        return [pairs for pairs in calls if any(self.results[pair] is None for pair in pairs)]

    def recall(self) -> None:
        """Take what the cache holds. Metrics without a model are quicker than the disk."""
        for pair in self.results if self.context.model else ():
            if (stored := self.context.runtime.cache.get(self._key(pair))) is not None:
                data = json.loads(stored)
                data["evidence"] = tuple(Evidence(**item) for item in data["evidence"])
                self.results[pair] = Scored(**data)

    def require_worst_values(self) -> None:
        members, worst = dir(self.metric), getattr(self.metric, "WORST", {})
        lacks_statistics = "from_totals" in members and "worst_statistics" not in members
        if lacks_statistics or any(column.output not in worst for column in self.columns):
            remedy = "Give a function `worst`, or a module WORST (and `worst_statistics`)."
            raise SetupError(f"{self.name} has no value for an unusable summary. {remedy}")

    def collect(self, pairs: Sequence[Pair]) -> list[Scored]:
        """A grade has no upper bound, so a real summary may pass the worst, which then follows."""
        usable = [result for pair in pairs if (result := self.results.get(pair))]
        if len(usable) == len(pairs):
            return usable
        self.require_worst_values()
        metric: Any = self.metric
        worst = {
            c.output: (min if c.direction == "higher" else max)(
                [metric.WORST[c.output], *(result.values[c.output] for result in usable)]
            )
            for c in self.columns
            if c.output
        }
        statistics = getattr(metric, "worst_statistics", lambda *_: ())
        blanks = {p: statistics(p, self.options) for p in pairs if not p.summary}
        return [self.results.get(p) or Scored(worst, statistics=blanks[p]) for p in pairs]

    def send(self, workers: Workers, calls: Iterable[Sequence[Pair]]) -> Tasks:
        metric = self.metric.__name__ if isinstance(self.metric, ModuleType) else self.metric
        where = self.context.runtime, self.context.model, self.base.absolute()
        task = Task(metric, self.options, *where, library_versions(*self.metric.LIBRARIES))
        return workers.submit(task, calls)

    def by_article(self) -> Iterator[list[Pair]]:
        """What is pending, a few articles at a time: their summaries share the articles' states."""
        for call in self.pending:
            shared = itertools.groupby(call, lambda p: getattr(p, "batch", p.source or p.reference))
            groups = [list(group) for _, group in shared]
            for start in range(0, len(groups), _TASK_SIZE):
                yield list(itertools.chain(*groups[start : start + _TASK_SIZE]))

    def run(self, progress: Progress = no_progress, tasks: Tasks | None = None) -> None:
        """Here, or else by waiting for the tasks that were sent."""
        calls = self.pending
        if tasks:
            done: Any = ((tasks[task], task.result()) for task in as_completed(tasks))
        else:
            done = ((call, self.metric.score(call, self.options, self.context)) for call in calls)
        results = itertools.chain.from_iterable(itertools.starmap(self._store, done))
        for _ in progress(results, self.name, sum(map(len, calls))):
            pass

    def _store(self, pairs: Sequence[Pair], results: Iterable[Scored]) -> Iterator[Scored]:
        outputs = {column.output for column in self.columns}
        for pair, result in itertools.zip_longest(pairs, results):
            if not (pair and isinstance(result, Scored) and outputs <= result.values.keys()):
                raise SetupError(
                    f"The metric {self.name} is faulty. Make it yield one Scored for each pair, "
                    f"with {', '.join(map(str, outputs))}."
                )
            if not all(map(math.isfinite, result.values.values())):
                raise SetupError(f"{self.name} gave a value that is not a number. Check it.")
            self.results[pair] = result
            if self.context.model:  # stored at once, so that a killed run resumes
                stored = json.dumps(asdict(result), default=float).encode()
                self.context.runtime.cache.put(self._key(pair), stored)
            yield result

    def _key(self, pair: Pair) -> str:
        return content_key(
            self.name,
            definition(self.metric),
            self.options.model_dump(mode="json", exclude={"model"}),
            str(self.context.model),
            self.context.runtime.precision,
            library_versions(*self.metric.LIBRARIES),
            vars(pair),
        )


def run_jobs(
    jobs: Sequence[Job],
    progress: Progress = no_progress,
    free_models: bool = True,
    workers: Workers | None = None,
    chores: list[Chore] | None = None,
) -> None:
    """Given `chores`, a spare core takes them and the lexical metrics while this one imports torch.

    Each chore is then replaced by a call that fetches its result.
    """
    for job in jobs:
        job.recall()
    due = [job for job in jobs if job.pending]
    neural = [job for job in due if "torch" in job.metric.LIBRARIES]
    away = dict.fromkeys(neural, workers) if workers and workers.are_wanted else {}
    if neural and chores and "torch" not in sys.modules and (os.cpu_count() or 1) > 1:
        spare = Workers(["cpu"])
        away |= {j: spare for j in due if j not in neural and isinstance(j.metric, ModuleType)}
        chores[:] = [spare.executor.submit(chore).result for chore in chores]
    for job in due:  # a metric from a file exists only in this process
        if "layscore_metric_" in getattr(job.metric, "__name__", "") + type(job.options).__module__:
            away.pop(job, None)
    try:
        _run(due, neural, away, progress, free_models)
    except BaseException as error:
        for busy in away.values():
            busy.close()
        if away and type(error).__name__.endswith(_LOST):
            raise SetupError(
                "The workers were lost. Check their memory, and run again: the cache keeps what is "
                'done. On several devices, a script must score under `if __name__ == "__main__":`.'
            ) from None
        raise


def _run(
    due: list[Job], neural: list[Job], away: dict[Job, Workers], progress: Progress, free: bool
) -> None:
    # A first call without pairs lets a metric fail before any slow work.
    trials = [task for job, workers in away.items() for task in job.send(workers, [[]])]
    sent = {job: job.send(workers, job.by_article()) for job, workers in away.items()}
    starting = [job for job in due if not (job in away or job.context.kept)]
    read_ahead(job.context.model for job in starting if job.context.model)
    for job in starting:
        list(job.metric.score([], job.options, job.context))
    for trial in trials:
        trial.result()
    if local := [job for job in neural if job not in away]:
        from layscore.runtime.devices import announce_device, release_memory

        if local[0] in starting:
            announce_device(local[0].context.runtime)
    with ThreadPoolExecutor(max_workers=1) as beside:  # the CPU is idle while a GPU works
        lexical = [job for job in due if neural and job not in neural]
        overlapped = [beside.submit(job.run, tasks=sent.get(job)) for job in lexical]
        for job in neural or due:
            job.run(progress, sent.get(job))
            if free and job in local:
                job.context.kept.clear()
                release_memory()
        for future in overlapped:
            future.result()
