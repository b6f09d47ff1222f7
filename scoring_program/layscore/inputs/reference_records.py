"""The references and the article in one record. No fault quotes it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from layscore.inputs import fields
from layscore.inputs.fields import among, called, numbered, plain
from layscore.inputs.text import Unreadable
from layscore.inputs.types import DatasetRules, Example
from layscore.inputs.unusable import BROKEN, are_tokens, is_placeholder

ANY_REFERENCE = (*fields.SUMMARIES, *fields.REFERENCES)
CLUSTER_ARTICLES = 100  # as in the WCEP paper's experiments
# Of a cluster only this much stays in memory: the real file unpacks to about 400 MB.
_LEAD_ARTICLES, _LEAD_CHARACTERS = 5, 2_000
_EITHER_LIST = ("reference", "ref", "target", "gold", "groundtruth", "expectedoutput", "label")


class Record:
    def __init__(self, values: dict[str, Any], dataset: DatasetRules) -> None:
        # JSON and pandas write a missing value as null, "", [] or NaN.
        self.values = {k: v for k, v in values.items() if v not in (None, "", []) and v == v}
        named = dataset.source_field
        self._source = self.first([named] if named else fields.ARTICLES)
        is_list = isinstance(self.values.get(self._source), list)
        self.is_cluster = is_list and plain(self._source) not in fields.ONE_ARTICLE

    def first(self, names: Sequence[str]) -> str:
        """The first of these fields that holds something."""
        return next((field for name in names for field in called(self.values, name)), "")

    def article(self) -> Example:
        if (name := self.first(fields.IDS)) and not _text(fields.id_text(self.values[name]), name):
            raise Unreadable(f"{name} is neither text nor a whole number", "Correct it.")
        abstract = _text(self.values[name], name) if (name := self.first(["abstract"])) else ""
        if self.is_cluster:
            texts = [text for _, text in self.cluster() if text.strip()]
            lead = "\n".join(text[:_LEAD_CHARACTERS] for text in texts[:_LEAD_ARTICLES])
            # Scraped text has broken emoji.
            return Example(source=lead.encode(errors="replace").decode(), abstract=abstract)
        source = _text(self.values[self._source], self._source) if self._source else ""
        return Example(source=source, abstract=abstract or source.lstrip().partition("\n")[0])

    def cluster(self) -> list[tuple[str, str]]:
        """Title and text of the articles that count."""
        pairs = []
        for article in self.values[self._source][:CLUSTER_ARTICLES] if self.is_cluster else ():
            parts = article if isinstance(article, dict) else {"text": article}
            title, text = parts.get("title") or "", parts.get("text") or ""
            if "text" not in parts or not isinstance(title, str) or not isinstance(text, str):
                raise Unreadable(f"an item of {self._source} has no text", "Give each a text.")
            pairs.append((title, text))
        return pairs

    def reference_fields(self, named: list[str], answer: str | None, is_scored: bool) -> list[str]:
        """`answer` is the field to score; `is_scored`, whether this file holds the answers too."""
        if named:
            return [field for name in named for field in called(self.values, name)[:1]]
        others = [name for name in self.values if plain(name) != plain(answer or "")]
        names = among(others, ANY_REFERENCE)
        if is_scored and not answer and not any(map(fields.says_it_is_a_models, self.values)):
            names = among(names, fields.REFERENCES) or names
        names, more = among(names, ["laysummary"]) or names, numbered(others)
        for name in names[1:] + (more[:1] if among(names, fields.SUMMARIES) else []):
            if self.references(name) != self.references(names[0]):
                raise Unreadable(f"{names[0]} and {name} differ; either could be the reference", "")
        # As often, a label is a class.
        labels = [
            n for n in among(others, ["label", "labels"]) if fields.text_paths(self.values[n])
        ]
        found = names[:1] + more or numbered(others, ANY_REFERENCE) or labels
        return found or among(self.values, ANY_REFERENCE)[:1]

    def references(self, name: str) -> list[str]:
        """A list under `references` is several of them; under `summary`, the sentences of one."""
        value = fields.as_list(self.values[name])
        if isinstance(value, list) and len(value) > 1 and plain(name) in _EITHER_LIST:
            message = f"the list in {name} could be several references, or the sentences of one"
            raise Unreadable(message, "Call it references for several, or summary for sentences.")
        items = value if isinstance(value, list) and fields.is_plural(name) else [value]
        if are_tokens(items):
            raise Unreadable(f"{name} is a list of single words", "Join each reference's tokens.")
        texts = [_text(item, name) for item in items if item is not None]
        return [text for text in texts if not is_placeholder(text)]


def _text(value: object, name: str, is_whole: bool = True) -> str:
    """Sentences are joined by spaces, and sections by line breaks."""
    if isinstance(value, list):
        is_nested = any(isinstance(part, list) for part in value)
        joint = "\n" if is_nested or (is_whole and plain(name) == "sections") else " "
        return joint.join(_text(part, name, is_whole=False) for part in value)
    if not isinstance(value, str):
        raise Unreadable(f"{name} is not text", "Give it as one string.")
    if not value.isascii() and BROKEN.search(value):
        raise Unreadable(f"{name} holds half a character", "Remove that escape.")
    return value
