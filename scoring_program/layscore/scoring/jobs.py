"""Running metrics over pairs: each distinct pair once, and not at all if the cache has it."""

from __future__ import annotations

import functools
import itertools
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version

from layscore import __version__
from layscore.errors import SetupError
from layscore.metrics import Context, Evidence, Metric, Pair, Record, Scored, load_metric
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import read_ahead
from layscore.scoring.forecast import with_forecast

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

    metric: str
    options: Record
    context: Context
    results: dict[Pair, Scored | None]
    find_metric: Callable[[str], Metric] = load_metric

    @property
    def runs_model(self) -> bool:
        return self.context.model is not None

    def add(self, pairs: list[Pair]) -> list[Pair]:
        """Take on one submission's pairs of one dataset. Returns their keys in `results`."""
        grouping = getattr(self.find_metric(self.metric), "groups", None)
        keys = list(pairs)
        for group in (grouping and grouping(pairs, self.options)) or ():
            name = content_key(*(vars(pairs[index]) for index in group))
            for position, index in enumerate(group):
                keys[index] = _Batched(**vars(pairs[index]), batch=name, position=position)
                self.results[keys[index]] = None  # in the batch's order
        self.results |= dict.fromkeys(keys)
        return keys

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
        for pair in self.results if self.runs_model else ():
            if (stored := self.context.runtime.cache.get(self._key(pair))) is not None:
                data = json.loads(stored)
                data["evidence"] = tuple(Evidence(**item) for item in data["evidence"])
                self.results[pair] = Scored(**data)

    def collect(self, keys: Iterable[Pair]) -> list[Scored]:
        return [result for key in keys if (result := self.results[key])]

    def rehearse(self) -> None:
        list(self.find_metric(self.metric).score([], self.options, self.context))

    def run(self, progress: Progress = no_progress, work: Sequence[tuple[str, int]] = ()) -> None:
        """`work` is this job's and each later one's metric and size, for a forecast."""
        calls, metric = self.pending, self.find_metric(self.metric)
        pairs = [pair for call in calls for pair in call]
        results = (one for call in calls for one in metric.score(call, self.options, self.context))
        shown = progress(with_forecast(results, work) if work else results, self.metric, len(pairs))
        for pair, result in itertools.zip_longest(pairs, shown):
            if not (pair and isinstance(result, Scored)):
                raise SetupError(
                    f"The metric {self.metric} is faulty. Make it yield one Scored for each pair."
                )
            if not all(map(math.isfinite, result.values.values())):
                raise SetupError(
                    f"{self.metric} gave a value that is not a number, so nothing was scored. "
                    "Check that its model's files are whole, and use --precision fp32."
                )
            self.results[pair] = result
            if self.runs_model:  # stored at once, so that a killed run resumes
                stored = json.dumps(asdict(result), default=float).encode()
                self.context.runtime.cache.put(self._key(pair), stored)

    def _key(self, pair: Pair) -> str:
        metric = self.find_metric(self.metric)
        return content_key(
            self.metric,
            definition(metric),
            self.options.model_dump(mode="json", exclude={"model"}),
            str(self.context.model),
            self.context.runtime.precision,
            library_versions(*metric.LIBRARIES),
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
        job.rehearse()
    neural = [job for job in due if "torch" in job.find_metric(job.metric).LIBRARIES]
    lexical = [job for job in due if job not in neural]
    if not neural:
        for job in lexical:
            job.run(progress)
        return

    from concurrent.futures import ThreadPoolExecutor

    from layscore.runtime.devices import announce_device, release_memory

    if any(job in neural for job in starting):
        announce_device(neural[0].context.runtime)
    with ThreadPoolExecutor(max_workers=1) as beside:  # the CPU is idle while a GPU works
        overlapped = [beside.submit(job.run) for job in lexical]
        work = [(job.metric, sum(map(len, job.pending))) for job in neural]
        for place, job in enumerate(neural):
            job.run(progress, work[place:])
            if free_models:
                job.context.kept.clear()
                release_memory()
        for future in overlapped:
            future.result()
