"""Summaries, references and articles as a Python program holds them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from layscore.errors import Problem, SetupError, SubmissionError
from layscore.inputs.listing import why_unusable
from layscore.inputs.submission import submission_from_lists
from layscore.inputs.types import Example, InputRules, References, Submission
from layscore.wording import counted


def as_path(given: object) -> Path | None:
    """A string counts only if it names something: it may as well be a text in place of a list."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.lexists(given)):
        return Path(given)
    return None


def references_from(references: Any, articles: Any, datasets: Sequence[str]) -> References:
    answers = _by_dataset("references", references, datasets)
    sources = None if articles is None else _by_dataset("articles", articles, datasets)
    examples = {}
    for dataset in datasets:
        for name, lists in (("references", answers), ("articles", sources)):
            if lists is not None and not lists.get(dataset):
                raise SetupError(
                    f"`{name}` holds no list for {dataset}. Give one text per example."
                )
        count = len(answers[dataset])
        if sources and len(sources[dataset]) != count:
            raise SetupError(
                f"{dataset} has {counted(count, 'reference')} and "
                f"{counted(len(sources[dataset]), 'article')}. Give one article per reference."
            )
        examples[dataset] = tuple(
            _example(dataset, index, answers[dataset], sources and sources[dataset])
            for index in range(count)
        )
    return References(examples, {}, without_ids=frozenset(datasets))


def submission_from(
    summaries: Any,
    references: References,
    rules: InputRules,
    *,
    limit: int | None = None,
    count_tokens: Callable[[str], int] | None = None,
    keep_unusable: bool = False,
) -> Submission:
    """With `keep_unusable`, a summary that would be refused is handed on as an empty one."""
    lists = _by_dataset("summaries", summaries, [dataset.name for dataset in rules.datasets])
    unusable = {
        name: {n for n, text in enumerate(texts, 1) if keep_unusable and _is_unusable(text)}
        for name, texts in lists.items()
    }
    filled = {
        name: [f"Summary {n}." if n in unusable[name] else t for n, t in enumerate(texts, 1)]
        for name, texts in lists.items()
    }
    read = submission_from_lists(filled, references, rules, limit=limit, count_tokens=count_tokens)
    emptied = {
        name: tuple(
            replace(e, summary="") if n in unusable[name] else e for n, e in enumerate(found, 1)
        )
        for name, found in read.examples.items()
    }
    return replace(read, examples=emptied)


def _is_unusable(summary: object) -> bool:
    """Anything else, such as token ids, is a mistake in the program, and is still refused."""
    return summary is None or (
        isinstance(summary, str) and why_unusable(summary.strip()) is not None
    )


def _by_dataset(name: str, given: Any, datasets: Sequence[str]) -> dict[str, list[Any]]:
    if isinstance(given, Mapping):
        lists = {str(key).lower(): _items(name, items) for key, items in given.items()}
        if len(lists) < len(given):
            raise SetupError(f"`{name}` names a dataset twice. Give one list for each.")
        return lists
    items = _items(name, given)
    if len(datasets) > 1:
        raise SetupError(
            f"One list cannot stand for {' and '.join(datasets)}. Pass a dict with those keys, "
            f"or datasets=[{datasets[0]!r}]."
        )
    return {datasets[0]: items}


def _items(name: str, given: Any) -> list[Any]:
    remedy = "Give a list of texts, such as [text] for a single one."
    if isinstance(given, str):
        fault, remedy = "is a string that names no file or folder", f"{remedy[:-1]}, or a path."
    elif hasattr(given, "columns") or hasattr(given, "column_names"):
        fault, remedy = "is a whole table", "Give one of its columns."
    elif isinstance(given, bytes | Set | Mapping) or not isinstance(given, Iterable):
        fault = f"is of type {type(given).__name__}, not a list"
    elif getattr(given, "ndim", 1) == 0:
        fault = "is an array without a length"
    else:
        return [_plain(item) for item in given]
    if name == "summaries":
        raise SubmissionError([Problem(name, f"It {fault}.", remedy)])
    raise SetupError(f"`{name}` {fault}. {remedy}")


def _plain(item: Any) -> Any:
    """Python's own types for those of numpy and Arrow, and None for any missing value."""
    for conversion in ("tolist", "as_py"):
        item = getattr(item, conversion)() if hasattr(item, conversion) else item
    is_missing = type(item).__name__ == "NAType" or (isinstance(item, float) and item != item)
    return None if is_missing else item


def _example(dataset: str, index: int, answers: list[Any], sources: Any) -> Example:
    def checked(name: str, text: Any) -> str:
        if not isinstance(text, str) or not text.strip():
            found = "empty" if text is None or isinstance(text, str) else type(text).__name__
            raise SetupError(
                f"`{name}`, {dataset}, item {index + 1} (index {index}) is {found}. "
                "Give a non-empty text."
            )
        return str(text)

    several = answers[index] if isinstance(answers[index], list | tuple) else [answers[index]]
    first, *others = (checked("references", _plain(text)) for text in several or [None])
    source = checked("articles", sources[index]) if sources else ""
    return Example("", first, source, tuple(others), str(index + 1))
