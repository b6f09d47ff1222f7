"""What the readers take and return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from layscore.inputs.fields import plain

# The one warning that depends on reference text. On a platform it would reveal hidden text.
MATCHES_REFERENCE = "matches_reference"


@dataclass(frozen=True)
class DatasetRules:
    """Where one dataset's texts are. A field of None stands for its usual names."""

    name: str
    title: str
    reference_file: str  # a word of the file's name, such as "plos" for PLOS_val.jsonl
    reference_field: str | None = None
    source_field: str | None = None


@dataclass(frozen=True)
class InputRules:
    """The part of a protocol that reading needs, as plain data that the kit stores as JSON."""

    datasets: tuple[DatasetRules, ...]
    token_limit: int | None = None
    lowercase: bool = False
    # The protocol's datasets that were not selected: their files must not be taken for these.
    left_out: tuple[DatasetRules, ...] = ()
    summary_field: str | None = None  # of a submission's records
    compose_accents: bool = False  # whether scoring turns all texts to Unicode NFC

    def with_fields(
        self, summary: str | None = None, reference: str | None = None, article: str | None = None
    ) -> InputRules:
        """These rules with what --field, --reference-field and --article-field name."""
        datasets = tuple(
            replace(
                dataset,
                reference_field=reference or dataset.reference_field,
                source_field=article or dataset.source_field,
            )
            for dataset in self.datasets
        )
        return replace(self, datasets=datasets, summary_field=summary or self.summary_field)

    @property
    def every_dataset(self) -> tuple[DatasetRules, ...]:
        return (*self.datasets, *self.left_out)

    @property
    def hides_abstract(self) -> bool:
        """Whether the abstract is an answer, and so no part of the public article."""
        return any(plain(d.reference_field or "") == "abstract" for d in self.every_dataset)


@dataclass(frozen=True)
class Pair:
    """A summary with the texts that it is judged against. `source` is the article."""

    summary: str = ""
    reference: str = ""
    source: str = ""
    other_references: tuple[str, ...] = ()

    @property
    def references(self) -> tuple[str, ...]:
        return self.reference, *self.other_references


@dataclass(frozen=True)
class Example(Pair):
    """One item of a dataset. A text that is not given is empty, as is an unusable summary."""

    id: str = ""
    abstract: str = ""
    # The record's short texts and numbers, by which results can be sliced.
    fields: Mapping[str, str | float] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Evidence:
    """A part of a summary, the article's passage that it was judged on, and its value."""

    sentence: str
    passage: str
    value: float
    label: str = ""
    metric: str = ""
    start: int | None = None  # its place in the summary, in characters, where it can be found
    end: int | None = None


@dataclass(frozen=True)
class References:
    """A reference folder's examples, by dataset name, in file order."""

    examples: Mapping[str, tuple[Example, ...]]
    files: Mapping[str, Path]
    clustered: frozenset[str] = frozenset()  # datasets whose `source` is only a cluster's lead
    without_ids: frozenset[str] = frozenset()  # datasets whose ids are positions, from 1
    article_files: Mapping[str, Path] = field(default_factory=dict)  # where they are apart
    warnings: tuple[Notice, ...] = ()
    hidden: bool = False  # from the submitter: no warning or refusal may rest on their text


@dataclass(frozen=True)
class Notice:
    """A warning. It never changes a score, and never quotes a reference or an article."""

    code: str
    dataset: str
    message: str
    lines: tuple[int, ...] = ()  # in the submitted file
    positions: tuple[int, ...] = ()  # of the same examples in their dataset, from 1

    def __str__(self) -> str:
        return f"{self.dataset}: {self.message}" if self.dataset else self.message


@dataclass(frozen=True)
class Submission:
    """Examples with their stripped summaries, by dataset name, in the order of the references."""

    examples: Mapping[str, tuple[Example, ...]]
    references: References
    rules: InputRules
    warnings: tuple[Notice, ...] = ()
    listings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def summaries(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(e.summary for e in found) for name, found in self.examples.items()}
