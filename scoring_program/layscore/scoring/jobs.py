"""Running metrics over pairs: each distinct pair once, and not at all if the cache has it."""

import functools
import itertools
import json
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

from layscore import __version__
from layscore.errors import SetupError
from layscore.metrics import Column, Context, Evidence, Metric, Pair, Record, Scored
from layscore.metrics._interface import reads_references
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import read_ahead

Progress = Callable[[Iterable[Scored], str, int], Iterable[Scored]]


def no_progress(results: Iterable[Scored], label: str, total: int) -> Iterable[Scored]:
    return results


@functools.cache
def library_versions(*libraries: str) -> dict[str, str]:
    # A CPU and a CUDA build of one release give the same numbers.
    found = {name: version(name).partition("+")[0] for name in sorted(libraries)}
    return {"layscore": __version__} | found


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
    results: dict[Pair, Scored | None] = field(default_factory=dict)

    def add(self, examples: Sequence[Pair], lowercase: bool = False) -> list[Pair]:
        """Take on one submission's examples of one dataset. Returns what to `collect`.

        A pair holds only what the metric reads. An empty summary is an unusable one.
        """
        case, pairs = str.lower if lowercase else str, []
        with_references = reads_references(self.metric, self.options)
        for example in examples:
            first, *others = map(case, example.references) if with_references else [""]
            article = case(example.source) if self.metric.READS_SOURCE else ""
            pairs.append(Pair(example.summary, first, article, tuple(others)))
        usable = [index for index, pair in enumerate(pairs) if pair.summary]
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
        metric = self.metric
        has_statistics = hasattr(metric, "worst_statistics") or not hasattr(metric, "from_totals")
        if not (
            has_statistics and all(c.output in getattr(metric, "WORST", {}) for c in self.columns)
        ):
            raise SetupError(
                f'on_invalid="worst" needs the worst values of {self.name}. Define WORST in it '
                "(and worst_statistics in a corpus metric), or give the function a `worst`."
            )

    def collect(self, pairs: Sequence[Pair]) -> list[Scored]:
        """A grade has no upper bound, so a real summary may pass the worst, which then follows."""
        usable = [result for pair in pairs if (result := self.results.get(pair))]
        if len(usable) == len(pairs):
            return usable
        metric: Any = self.metric
        worst = {
            c.output: (min if c.direction == "higher" else max)(
                [metric.WORST[c.output], *(result.values[c.output] for result in usable)]
            )
            for c in self.columns
            if c.output
        }
        statistics = getattr(metric, "worst_statistics", lambda *_: ())
        return [
            self.results.get(p) or Scored(worst, statistics=statistics(p, self.options))
            for p in pairs
        ]

    def run(self, progress: Progress = no_progress) -> None:
        calls, outputs = self.pending, {column.output for column in self.columns}
        pairs = [pair for call in calls for pair in call]
        results = (r for call in calls for r in self.metric.score(call, self.options, self.context))
        for pair, result in itertools.zip_longest(pairs, progress(results, self.name, len(pairs))):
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
    jobs: Sequence[Job], progress: Progress = no_progress, free_models: bool = True
) -> None:
    for job in jobs:
        job.recall()
    due = [job for job in jobs if job.pending]
    starting = [job for job in due if not job.context.kept]
    read_ahead(job.context.model for job in starting if job.context.model)
    for job in starting:
        list(job.metric.score([], job.options, job.context))  # it may fail before any slow work
    neural = [job for job in due if "torch" in job.metric.LIBRARIES]
    lexical = [job for job in due if job not in neural]
    if not neural:
        for job in lexical:
            job.run(progress)
        return

    from layscore.runtime.devices import announce_device, release_memory

    if any(job in neural for job in starting):
        announce_device(neural[0].context.runtime)
    with ThreadPoolExecutor(max_workers=1) as beside:  # the CPU is idle while a GPU works
        overlapped = [beside.submit(job.run) for job in lexical]
        for job in neural:
            job.run(progress)
            if free_models:
                job.context.kept.clear()
                release_memory()
        for future in overlapped:
            future.result()
