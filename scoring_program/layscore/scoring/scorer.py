"""`Scorer` and `evaluate`. The command line and the platform start here too."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from layscore.checks import checked
from layscore.errors import SetupError
from layscore.inputs.lists import as_path, references_from, submission_from
from layscore.inputs.references import load_references
from layscore.protocols import load_protocol, protocol_file
from layscore.protocols.rules import Protocol
from layscore.results.result import Result
from layscore.runtime.cache import Cache, default_folder
from layscore.runtime.runtime import Runtime
from layscore.scoring.engine import Engine
from layscore.scoring.kept import Kept, LastCallCache
from layscore.scoring.selection import Selection, select
from layscore.scoring.unusable import require_worst_values

Location = str | os.PathLike[str]
Texts = Iterable[Any] | Mapping[str, Iterable[Any]]


class Scorer:
    """Scores again and again, and keeps its models between calls until it is closed.

    The keywords are the flags of `layscore score`. With `on_invalid="worst"`, a blank or unusable
    summary in a list gets each column's worst value in place of a refusal.
    """

    def __init__(
        self,
        protocol: Location | None = None,
        *,
        metrics: str | Sequence[str] | None = None,
        datasets: str | Sequence[str] | None = None,
        limit: int | None = None,
        models: Mapping[str, str | Path] | None = None,
        device: str = "auto",
        precision: str = "fp32",
        cache: bool | Location | Cache = True,
        on_invalid: Literal["refuse", "worst"] = "refuse",
    ) -> None:
        if on_invalid not in ("refuse", "worst"):
            raise SetupError(f'on_invalid is {on_invalid!r}. Give "refuse" or "worst".')
        self._metrics, self._datasets = _names(metrics), _names(datasets)
        self._limit, self._models, self._gives_worst = limit, models, on_invalid == "worst"
        self._runtime = Runtime(device, precision, _cache(cache))
        self._kept = Kept()
        self._selections: dict[object, Selection] = {}
        self._last_engine: tuple[object, Engine] | None = None
        self._protocol: Protocol | None = None
        if protocol is not None:
            self._protocol = load_protocol(
                protocol if isinstance(protocol, str) else Path(protocol)
            )
            self._select(None, self._datasets)  # a slip must not wait for the first epoch's end

    def score(
        self,
        summaries: Location | Texts,
        references: Location | Texts,
        articles: Location | Texts | None = None,
    ) -> Result:
        """Each argument is a list, a dict of lists by dataset, or a path.

        An item of `references` may be a list of several. Raises `SubmissionError` or `SetupError`.
        """
        if isinstance(self._runtime.cache, LastCallCache):
            self._runtime.cache.begin_call()
        return self._score(summaries, references, articles, self._kept)

    def close(self) -> None:
        """Free the models and all else that was kept. A later call loads them again."""
        self._last_engine = None
        self._kept.release()
        if isinstance(self._runtime.cache, LastCallCache):
            self._runtime.cache.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        name = self._protocol.name if self._protocol else None
        return f"Scorer(protocol={name!r}, metrics={self._metrics!r})"

    def _score(self, summaries: Any, references: Any, articles: Any, kept: Kept | None) -> Result:
        if path := as_path(references):
            if articles is not None and not as_path(articles):
                raise SetupError(f"The references are in {path}. Give `articles` as a path too.")
            engine = self._engine(path, as_path(articles))
        else:
            datasets = self._datasets
            if datasets is None and isinstance(references, Mapping):
                datasets = tuple(map(str, references))
            selection = self._select(None, datasets or self._select(None, None).datasets[:1])
            loaded = references_from(references, articles, selection.datasets)
            engine = Engine(selection, loaded, self._runtime)
        if path := as_path(summaries):
            submission = engine.read([path])
        else:
            submission = checked(
                submission_from(
                    summaries,
                    engine.references,
                    engine.selection.rules,
                    limit=self._limit,
                    count_tokens=engine.count_tokens,
                    keep_unusable=self._gives_worst,
                )
            )
        return engine.score([submission], kept=kept)[0].result

    def _engine(
        self, references: Path, articles: Path | None = None, fields: Sequence[str | None] = ()
    ) -> Engine:
        """For references in files, which are read again only once they have changed."""
        stamp = _stamp(references), articles and _stamp(articles), fields
        if self._last_engine is None or self._last_engine[0] != stamp:
            selection = self._select(references, self._datasets)
            if any(fields):
                selection = replace(selection, rules=selection.rules.with_fields(*fields))
            loaded = load_references(references, selection.rules, articles=articles)
            self._last_engine = stamp, Engine(selection, loaded, self._runtime)
        return self._last_engine[1]

    def _select(self, references: Path | None, datasets: Sequence[str] | None) -> Selection:
        file = protocol_file(references) if references and not self._protocol else None
        key = file and _stamp(file), tuple(datasets or ())
        if key not in self._selections:
            protocol = self._protocol or load_protocol(references=references)
            selection = select(protocol, self._metrics, datasets, self._limit, self._models)
            if self._gives_worst:
                require_worst_values(selection)
            self._selections[key] = selection
        return self._selections[key]


def evaluate(
    submission: Location | Texts,
    references: Location | Texts,
    *,
    articles: Location | Texts | None = None,
    protocol: Location | None = None,
    metrics: str | Sequence[str] | None = None,
    datasets: str | Sequence[str] | None = None,
    limit: int | None = None,
    models: Mapping[str, str | Path] | None = None,
    device: str = "auto",
    precision: str = "fp32",
    cache: bool | Location = True,
) -> Result:
    """One call of a `Scorer`, which frees each model as soon as it is done with it.

    One list stands for the one dataset chosen, by default the protocol's first.
    """
    scorer = Scorer(
        protocol,
        metrics=metrics,
        datasets=datasets,
        limit=limit,
        models=models,
        device=device,
        precision=precision,
        cache=cache,
    )
    return scorer._score(submission, references, articles, kept=None)


def _names(names: str | Sequence[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    return tuple(map(str.strip, names.split(",") if isinstance(names, str) else names))


def _cache(choice: bool | Location | Cache) -> Cache:
    if isinstance(choice, Cache):  # the platform's, which is read-only
        return choice
    if not choice:
        return LastCallCache()
    return Cache(default_folder() if choice is True else Path(choice))


def _stamp(path: Path) -> object:
    files = [
        file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.exists()
    ]
    return path.resolve(), *((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files)
