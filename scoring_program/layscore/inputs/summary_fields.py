"""Which field of a record holds the summary to score."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from layscore.inputs import fields
from layscore.inputs.fields import among, plain, says_it_is_a_models
from layscore.inputs.text import Unreadable
from layscore.inputs.types import DatasetRules, InputRules
from layscore.inputs.unusable import is_placeholder
from layscore.wording import first_few, printable

NAME_IT = "Name the one to score with --field, or call it, and no other, generated_summary."
_PLAINER = (*fields.SUMMARIES, "sentences")
_VAGUE = ("text", "messages", "conversation", "completion", "completions", "choices", "responses")
_LETTER = re.compile(r"(?!(?<=\d)[eE][-+]?\d)[^\W\d_]")  # but not that of 1e-05


def likeliest(names: Collection[str], dataset: DatasetRules, rules: InputRules) -> list[str]:
    """The fields whose names best fit a summary. A reference often lies beside it."""
    if rules.summary_field:
        return fields.called(names, rules.summary_field)
    usual = (among(names, kind) for kind in ([plain(dataset.name)], _PLAINER, _VAGUE))
    return [*filter(says_it_is_a_models, names)] or next(filter(None, usual), [])


def choose_field(
    columns: Mapping[str, list[Any]], keys: Sequence[str], dataset: DatasetRules, rules: InputRules
) -> tuple[str, list[str]]:
    """The field, and the others that hold text, although its name says that it is a model's."""
    named, found = rules.summary_field, likeliest(columns, dataset, rules)
    taken = [*keys, *(d.name for d in rules.every_dataset), *fields.numbered(columns)]
    ruled_out = {*fields.NEVER_AN_ANSWER, *map(plain, taken), plain(dataset.source_field or "")}
    if not found:
        paths = fields.text_paths({name: values[0] for name, values in columns.items()})
        free = [path for path in paths if plain(path) not in ruled_out]
        fault = f"is called {printable(named)}" if named else "holds a summary"
        message = f"No field {fault}; found {first_few([*dict.fromkeys([*columns, *paths])], 20)}"
        raise Unreadable(message, NAME_IT + (rules.rerun("--field", free[-1]) if free else ""))
    name = plain(found[0])
    # In ROUGE's own terms, a "model summary" is the one that a person wrote.
    is_certain = says_it_is_a_models(name) and not name.startswith("modelsumm")
    if is_certain or name == plain(dataset.name):
        ruled_out |= {*_PLAINER, "text", "messages"}
    others = [] if named else [f for f in columns if f not in found and plain(f) not in ruled_out]
    rivals = [field for field in others if _are_texts(columns[field])]
    if len(found := found if is_certain else found + rivals) > 1:
        message = f"The summary could be any of {first_few(found)}"
        raise Unreadable(message, NAME_IT + rules.rerun("--field", found[-1]))
    return found[0], rivals


def _are_texts(values: list[Any]) -> bool:
    """Any words, but for a few labels, such as the run's name, that recur."""
    labels = [value for value in values if isinstance(value, str) and value and " " not in value]
    if len(labels) == len(values) >= 2 * len({*labels}):
        return False
    texts = [value for value in values if isinstance(value, str) and not is_placeholder(value)]
    return any(map(_LETTER.search, texts)) or any(map(fields.text_paths, values))
