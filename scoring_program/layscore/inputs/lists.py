"""Summaries, references and articles as a Python program holds them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from layscore.errors import Problem, SetupError, refusal
from layscore.inputs.candidates import Found
from layscore.inputs.submission import as_runs, assemble
from layscore.inputs.types import Example, InputRules, References, Submission
from layscore.inputs.unusable import are_tokens
from layscore.wording import counted, first_few


def as_path(given: object) -> Path | None:
    """A string counts only if it names something: it may as well be a text in place of a list."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.lexists(given)):
        return Path(given)
    return None


def references_from(references: Any, articles: Any, datasets: Sequence[str]) -> References:
    """Either may be None."""
    given = {"references": references, "articles": articles}
    lists = {name: _by_dataset(name, v, datasets) for name, v in given.items() if v is not None}
    examples = {}
    for dataset in datasets:
        answers, sources = (_texts(n, dataset, lists[n]) if n in lists else [] for n in given)
        if answers and sources and len(answers) != len(sources):
            counts = f"{counted(len(answers), 'reference')} and {counted(len(sources), 'article')}"
            raise SetupError(f"{dataset} has {counts}. Give one article per reference.")
        pairs = zip(answers or [[""]] * len(sources), sources or [[""]] * len(answers))
        examples[dataset] = tuple(
            Example("", first, source, tuple(others), str(number))
            for number, ((first, *others), (source,)) in enumerate(pairs, 1)
        )
    return References(examples, {}, without_ids=frozenset(datasets))


def submission_from(
    summaries: Any, references: References, rules: InputRules, **options: Any
) -> Submission:
    """From a list, or a dict of lists by dataset, with the options of `Summaries`."""
    return assemble(_found(summaries, rules), references, rules, **options)


def candidates_from(
    candidates: Any, references: References, rules: InputRules, **options: Any
) -> list[Submission]:
    return as_runs(_found(candidates, rules), references, rules, **options)


def _found(summaries: Any, rules: InputRules) -> Found:
    lists = _by_dataset("summaries", summaries, names := [d.name for d in rules.datasets])
    message = f"Expected one list of summaries; the keys are {first_few([*lists])}."
    missing = [Problem(n, message, f"Pass a list under '{n}'.") for n in names if n not in lists]
    return {name: [items] for name, items in lists.items()}, missing, []


def _by_dataset(name: str, given: Any, datasets: Sequence[str]) -> dict[str, list[Any]]:
    if isinstance(given, Mapping):
        lists = {str(key).lower(): _items(name, items) for key, items in given.items()}
        if len(lists) < len(given):
            raise SetupError(f"`{name}` names a dataset twice. Give one list for each.")
        return lists
    items = _items(name, given)
    if len(datasets) > 1:
        remedy = f"Pass a dict with those keys, or datasets=[{datasets[0]!r}]."
        raise SetupError(f"One list cannot stand for {' and '.join(datasets)}. {remedy}")
    return {datasets[0]: items}


def _items(name: str, given: Any) -> list[Any]:
    remedy = "Give a list of texts, such as [text] for a single one."
    if isinstance(given, str):
        fault, remedy = "is a string that names no file or folder", f"{remedy[:-1]}, or a path."
    elif hasattr(given, "columns") or hasattr(given, "column_names"):
        fault, remedy = "is a whole table", "Give one of its columns."
    elif isinstance(given, (bytes, Set, Mapping)) or not isinstance(given, Iterable):
        fault = f"is of type {type(given).__name__}, not a list"
    elif getattr(given, "ndim", 1) == 0:
        fault = "is an array without a length"
    else:
        return [_plain(item) for item in given]
    if name == "summaries":
        raise refusal(name, f"It {fault}.", remedy)
    raise SetupError(f"`{name}` {fault}. {remedy}")


def _plain(item: Any) -> Any:
    """Python's own types for those of numpy and Arrow, and None for any missing value."""
    for conversion in ("tolist", "as_py"):
        item = getattr(item, conversion)() if hasattr(item, conversion) else item
    is_missing = type(item).__name__ == "NAType" or (isinstance(item, float) and item != item)
    return None if is_missing else item


def _texts(name: str, dataset: str, lists: dict[str, list[Any]]) -> list[list[str]]:
    """For each example its references, or its one article."""
    if not lists.get(dataset):
        raise SetupError(f"`{name}` holds no list for {dataset}. Give one text per example.")
    found = []
    for index, item in enumerate(lists[dataset]):
        is_several = name == "references" and isinstance(item, (list, tuple))
        texts = [_plain(text) for text in item or [None]] if is_several else [item]
        place = f"`{name}`, {dataset}, item {index + 1} (index {index})"
        for text in texts:
            if not isinstance(text, str) or not text.strip():
                kind = "empty" if text is None or isinstance(text, str) else type(text).__name__
                raise SetupError(f"{place} is {kind}. Give a non-empty text.")
        if are_tokens(texts):
            raise SetupError(f"{place} is a list of single words. Join each reference's tokens.")
        found.append([*map(str, texts)])
    return found
