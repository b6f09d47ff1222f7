"""Other processes that run metrics: one for each device of this machine, or a Dask cluster's."""

import functools
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from layscore import __version__
from layscore.errors import SetupError
from layscore.metrics import Context, Pair, Scored
from layscore.runtime.cache import Cache
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.runtime import Runtime, reuse_freed_memory

log = logging.getLogger(__name__)
Tasks = dict["futures.Future[list[Scored]]", Sequence[Pair]]

# In a worker: the device that it was given, and the models that it keeps.
_own_device: list[str] = []
_contexts: dict[object, Context] = {}
_one_at_a_time = threading.Lock()  # a Dask worker may have threads


@functools.cache
def library_versions(*libraries: str) -> dict[str, str]:
    # A CPU and a CUDA build of one release give the same numbers.
    found = {name: version(name).partition("+")[0] for name in sorted(libraries)}
    return {"layscore": __version__} | found


@dataclass(frozen=True)
class Task:
    """The signature names the caller's libraries and model, so a worker's must be the same."""

    metric: Any  # a module goes by its name
    options: Any
    runtime: Runtime
    model: Checkpoint | None
    base: Path  # where the name of a model's folder starts
    versions: Mapping[str, str]

    def __call__(self, pairs: Sequence[Pair]) -> list[Scored]:
        metric = import_module(self.metric) if isinstance(self.metric, str) else self.metric
        if (own := library_versions(*metric.LIBRARIES)) != self.versions:
            raise SetupError(f"A worker has {own}, not {self.versions}. Install those there.")
        with _one_at_a_time:
            if (key := (self.runtime.device, self.runtime.precision, self.model)) not in _contexts:
                _contexts[key] = self._context()
            return list(metric.score(pairs, self.options, _contexts[key]))

    def _context(self) -> Context:
        if _own_device or not self.model:  # on the caller's machine, or with no files to compare
            runtime = replace(self.runtime, device=_own_device or self.runtime.device)
            return Context(runtime, self.model)
        names = self.options.model
        for name in [names] if isinstance(names, str) else names.values():
            if (model := self.options.locate(name, self.base)).revision == self.model.revision:
                return Context(self.runtime, model)
        raise SetupError(f"A worker has other files than {self.model}. Copy that model there.")


class Workers:
    """They start when they are first used."""

    def __init__(self, devices: Sequence[str], scheduler: str | None = None) -> None:
        if scheduler and len(devices) > 1:
            raise SetupError("With a scheduler, give one device: each worker runs on its own.")
        self._devices, self._scheduler = devices, scheduler
        self.are_wanted = bool(scheduler) or len(devices) > 1

    @functools.cached_property
    def executor(self) -> futures.Executor:
        if self._scheduler:
            try:
                from distributed import Client

                client: Any = Client(self._scheduler, set_as_default=False)
            except (ImportError, OSError, ValueError) as error:
                remedy = "Start it, and install layscore with its extra `cluster`."
                raise SetupError(f"Cannot use {self._scheduler} ({error}). {remedy}") from None
            log.info("Cluster: %s, with %d workers so far", self._scheduler, len(client.nthreads()))
            self._stop = client.close
            return cast(futures.Executor, client.get_executor(pure=False))
        spawning = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        unclaimed = spawning.SimpleQueue()
        for device in self._devices:
            unclaimed.put(device)
        count = len(self._devices)
        pool = futures.ProcessPoolExecutor(count, spawning, _start, (unclaimed, count))
        self._stop = functools.partial(pool.shutdown, wait=False, cancel_futures=True)
        return pool

    def submit(self, task: Task, calls: Iterable[Sequence[Pair]]) -> Tasks:
        if self._scheduler or type(task.runtime.cache) is not Cache:
            # States stay on this machine: they can give a hidden text away.
            task = replace(task, runtime=replace(task.runtime, cache=Cache(None)))
        return {self.executor.submit(task, pairs): pairs for pairs in calls}

    def close(self) -> None:
        if vars(self).pop("executor", None):
            self._stop()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Workers, (self._devices, self._scheduler)


def _start(unclaimed: Any, count: int) -> None:
    def end_with_parent() -> None:
        cast(Any, multiprocessing.parent_process()).join()
        os._exit(1)

    _own_device.append(unclaimed.get())
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // count)))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    reuse_freed_memory()
