"""The built-in protocols' columns, scored by the product's own jobs and kept in its cache."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from tabulate import tabulate

from benchmarks import corpus
from layscore.errors import SetupError
from layscore.metrics import Column, Context, Pair, Scored
from layscore.protocols import builtin_files, load_protocol
from layscore.protocols.rules import Protocol
from layscore.report.console import show_progress
from layscore.runtime.cache import Cache, default_folder
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.runtime import Runtime
from layscore.scoring.jobs import Job, no_progress, run_jobs
from layscore.scoring.selection import select


@dataclass(frozen=True)
class Judge:
    """One column of one protocol."""

    protocol: Protocol
    column: Column
    context: Context

    @property
    def reads_article(self) -> bool:
        return self.protocol.metric(self.column.metric or "").READS_SOURCE

    def merits(self, pairs: Sequence[Pair]) -> list[float]:
        """A value for each pair, turned so that higher is better."""
        sign = 1 if self.column.direction == "higher" else -1
        return [sign * result.values[self.column.output or ""] for result in self._run([pairs])[0]]

    def scores(self, files: Sequence[Sequence[Pair]]) -> list[float]:
        """The column's score for each file of summaries."""
        output, metric = self.column.output or "", self.protocol.metric(self.column.metric or "")

        def score(results: list[Scored]) -> float:
            if from_totals := getattr(metric, "from_totals", None):
                return float(from_totals(np.sum([r.statistics for r in results], axis=0))[output])
            return fmean(result.values[output] for result in results)

        return [self.column.scale * score(results) for results in self._run(files)]

    def seconds(self, pairs: Sequence[Pair]) -> float:
        """The processor time for these pairs, with the model loaded and nothing cached."""
        name, runtime = self.column.metric or "", replace(self.context.runtime, cache=Cache(None))
        score, options = self.protocol.metric(name).score, self.protocol.options(name)
        context = Context(runtime, self.context.model)
        list(score([Pair("It loads.", "It loads.", "It loads.")], options, context))
        start = time.process_time()
        list(score(pairs, options, context))
        return time.process_time() - start

    def _run(self, files: Sequence[Sequence[Pair]]) -> list[list[Scored]]:
        name = self.column.metric or ""
        job = Job(name, self.protocol.options(name), self.context, {})
        if not self.reads_article:  # as the engine does, so that one cache serves both
            files = [[Pair(pair.summary, pair.reference) for pair in pairs] for pairs in files]
        keys = [job.add(list(pairs)) for pairs in files]
        run_jobs([job], show_progress if self.context.model else no_progress)
        return [job.collect(of_file) for of_file in keys]


class Panel:
    """The judges of the protocols for PLOS and eLife, but for those whose model is out of reach."""

    def __init__(self, precision: str, keys: Sequence[str] = ()) -> None:
        self._runtime, self._keys = (
            Runtime(precision=precision, cache=Cache(default_folder())),
            keys,
        )
        every = map(load_protocol, builtin_files())
        self.protocols = {p.name: p for p in every if list(p.datasets) == list(corpus.FILES)}
        self._model = functools.cache(self._locate)

    def of_protocol(self, name: str) -> list[Judge]:
        return [j for column in self.protocols[name].columns if (j := self._judge(name, column))]

    def of_aspect(self, aspect: str) -> dict[str, Judge]:
        """Each column once, as the first protocol that has it defines it."""
        first: dict[str, tuple[str, Column]] = {}
        for name, protocol in self.protocols.items():
            for column in protocol.columns:
                if column.aspect == aspect and column.key in (self._keys or [column.key]):
                    first.setdefault(column.key, (name, column))
        return {key: judge for key, found in first.items() if (judge := self._judge(*found))}

    def _judge(self, name: str, column: Column) -> Judge | None:
        if column.metric is None:
            return None
        found, model = self._model(name, column.metric)
        return Judge(self.protocols[name], column, Context(self._runtime, model)) if found else None

    def _locate(self, name: str, metric: str) -> tuple[bool, Checkpoint | None]:
        try:
            models = select(self.protocols[name], [metric]).checkpoints
        except SetupError as error:
            print(f"Not measured: {metric} of {name}. {error}", file=sys.stderr)
            return False, None
        if len(set(models.values())) > 1:
            print(f"Not measured: {metric} of {name} has a model per dataset.", file=sys.stderr)
            return False, None
        return True, next(iter(models.values()), None)


def table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)
