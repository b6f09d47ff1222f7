"""Loading the organiser's references. A bad record is named by file and line, never quoted."""

from __future__ import annotations

import ast
import contextlib
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.inputs import fields
from layscore.inputs.fields import among, called, id_text, plain
from layscore.inputs.listing import is_placeholder
from layscore.inputs.reference_files import RecordFile, find_reference_files
from layscore.inputs.types import DatasetRules, Example, InputRules, Notice, References
from layscore.wording import printable

CLUSTER_ARTICLES = 100  # as in the WCEP paper's experiments

# Of a cluster only this much stays in memory: the real file unpacks to about 400 MB.
_LEAD_ARTICLES = 5
_LEAD_CHARACTERS = 2_000

_UNNAMED = ""  # for the field of the answers, where the file holds some and no flag names it
_NO_LITERAL = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
_ANY_REFERENCE = (*fields.SUMMARIES, *fields.REFERENCES)
_USUAL_REFERENCES = "lay_summary, summary, reference, references, target or gold"
_EITHER_LIST = ("reference", "ref", "target", "gold", "groundtruth", "expectedoutput")


def load_references(
    place: Path,
    rules: InputRules,
    *,
    need_reference: bool = True,
    articles: Path | None = None,
    scored: Collection[Path] = (),
) -> References:
    """Read a file or a folder. `articles`, a file or a folder too, supplies the sources.

    `scored` are the files of summaries, in case one of them holds its references too.
    """
    files = find_reference_files(place, rules)
    article_files = find_reference_files(articles, rules) if articles else {}
    examples, clustered, without_ids, notices = {}, set(), set(), []
    for dataset in rules.datasets:
        name, answer = dataset.name, rules.summary_field
        if not answer and any(path.is_file() and path.samefile(files[name]) for path in scored):
            answer = _UNNAMED
        read = sources = _Examples(files[name], dataset, need_reference, answer)
        examples[name] = tuple(read.examples)
        if articles:
            sources = _Examples(article_files[name], dataset, need_reference=None)
            examples[name] = _with_articles(read, sources)
        if sources.has_clusters:
            clustered.add(name)
        if not read.has_ids:
            without_ids.add(name)
        for path in {r.file.path: None for r in (read, sources) if not r.file.is_unicode}:
            message = f"{printable(path.name)} is not UTF-8 and was read as Windows-1252."
            notices.append(Notice("encoding", name, message))
    return References(
        examples, files, frozenset(clustered), frozenset(without_ids), article_files, tuple(notices)
    )


def stream_clusters(path: Path, dataset: DatasetRules) -> Iterator[list[tuple[str, str]]]:
    """For each record, the title and text of the articles that count."""
    file = open_records(path, dataset)
    for place, record in file:
        yield _Record(record, file, place, dataset).cluster() or []


def open_records(path: Path, dataset: DatasetRules, text_field: str = "reference") -> RecordFile:
    named = {plain(name) for name in (dataset.reference_field, dataset.source_field) if name}
    return RecordFile(path, lambda names: among(names, named), text_field)


def source_fields(rules: InputRules) -> set[str]:
    """The plain names of the fields that may hold an article."""
    named = [[plain(d.source_field)] if d.source_field else fields.ARTICLES for d in rules.datasets]
    return {name for names in named for name in names}


def public_article(example: Example, rules: InputRules) -> str:
    """The article as participants were given it, which is all that may drive a warning."""
    if not (rules.hides_abstract and example.reference):  # public inputs hold no reference
        return example.source
    abstract = example.abstract.strip()
    if abstract and abstract in example.source:
        return example.source.replace(abstract, "").lstrip()
    return example.source.partition("\n")[2]


class _Examples:
    """One file's examples. With `need_reference` None, only their articles are read."""

    def __init__(
        self,
        path: Path,
        dataset: DatasetRules,
        need_reference: bool | None,
        answer: str | None = None,
    ) -> None:
        if need_reference is None:
            self.file = open_records(path, dataset, dataset.source_field or "article")
        else:
            self.file = open_records(path, dataset, dataset.reference_field or "reference")
        self.examples: list[Example] = []
        self.has_clusters = self.has_ids = False
        places: dict[str, int] = {}
        for place, values in self.file:
            record = _Record(values, self.file, place, dataset)
            example = record.example(len(self.examples) + 1, need_reference, answer)
            if not self.examples:
                self.has_ids = record.first(fields.IDS) is not None
            if places.setdefault(example.id, place) != place:
                if record.first(fields.IDS[:2]) or not record.first(fields.IDS):
                    fault = f"its id is also that of {self.file.unit} {places[example.id]}"
                    raise record.error(fault, "Change one")
                self.has_ids = False  # an article_id recurs where an article has several examples
            self.has_clusters |= record.is_cluster
            self.examples.append(example)
        if not self.examples:
            raise SetupError(f"{path} holds no records. Put the real file in its place.")
        if len(places) < len(self.examples):
            self.examples = [replace(e, id=str(n)) for n, e in enumerate(self.examples, 1)]


def _with_articles(answers: _Examples, articles: _Examples) -> tuple[Example, ...]:
    """Paired by id where both files have ids, else by position."""
    found, path = articles.examples, articles.file.path
    if answers.has_ids and articles.has_ids:
        by_id = {article.id: article for article in found}
        if lacking := [n for n, e in enumerate(answers.examples, 1) if e.id not in by_id]:
            raise SetupError(
                f"{path} has no article with the id of record {lacking[0]} of {answers.file.path} "
                f"({len(lacking)} have none). Give the articles of these references."
            )
        found = [by_id[example.id] for example in answers.examples]
        if articles.has_clusters and found != articles.examples[: len(found)]:
            raise SetupError(f"{path} holds clusters in another order. Sort it as the references.")
    elif len(found) != len(answers.examples):
        raise SetupError(
            f"{path} holds {len(found):,} articles, and {answers.file.path} "
            f"{len(answers.examples):,} references. Give one for each, in the same order."
        )
    return tuple(
        replace(example, source=article.source, abstract=example.abstract or article.abstract)
        for example, article in zip(answers.examples, found)
    )


class _Record:
    def __init__(
        self, values: dict[str, Any], file: RecordFile, place: int, dataset: DatasetRules
    ) -> None:
        # JSON and pandas write a missing value as null, "", [] or NaN.
        self.values = {k: v for k, v in values.items() if v not in (None, "", []) and v == v}
        self.file, self.place, self.dataset = file, place, dataset
        named = dataset.source_field
        self.source_name = self.first([named] if named else fields.ARTICLES)

    def error(self, fault: str, remedy: str) -> SetupError:
        return self.file.error(self.place, fault, remedy)

    def first(self, names: Sequence[str]) -> str | None:
        """The first of these fields that holds something."""
        return next((field for name in names for field in called(self.values, name)), None)

    def example(self, position: int, need_reference: bool | None, answer: str | None) -> Example:
        name = self.first(["abstract"])
        abstract = self._text(self.values[name], name) if name else ""
        if (cluster := self.cluster()) is not None:
            texts = [text for _, text in cluster if text and not text.isspace()]
            lead = "\n".join(text[:_LEAD_CHARACTERS] for text in texts[:_LEAD_ARTICLES])
            source = lead.encode(errors="replace").decode()  # scraped text has broken emoji
        else:
            name = self.source_name
            source = self._text(self.values[name], name) if name else ""
            abstract = abstract or source.lstrip().partition("\n")[0]
        if need_reference is None:
            if not source.strip():
                remedy = "Give one for each example, or name its field with --article-field"
                raise self.error(f"no article in {article_names(self.dataset)}", remedy)
            return Example(id=self._id(position), source=source, abstract=abstract)
        texts = self._references(answer)
        # A public input, which holds no answer at all, does not begin with its abstract either.
        is_abstract = plain(self.dataset.reference_field or "") == "abstract"
        if is_abstract and (need_reference or self.first(_ANY_REFERENCE)):
            texts = [abstract]
        texts = [text for text in texts if text.strip() and not is_placeholder(text)]
        if need_reference and not texts:
            if self.file.is_plain_text:
                raise self.error("no reference", "Write one on every line, with no empty line")
            raise self.error(
                f"no reference in {self.dataset.reference_field or _USUAL_REFERENCES}",
                "Use the file with the answers, not the public inputs, or name the field with "
                "--reference-field or the protocol's reference_field",
            )
        reference, *others = texts or [""]
        return Example("", reference, source, tuple(others), self._id(position), abstract)

    @property
    def is_cluster(self) -> bool:
        """A list of articles, and not one article's sentences or sections."""
        name = self.source_name
        return bool(
            name and isinstance(self.values[name], list) and plain(name) not in fields.ONE_ARTICLE
        )

    def cluster(self) -> list[tuple[str, str]] | None:
        """Title and text of the articles that count; None where the source is no cluster."""
        if not (self.source_name and self.is_cluster):
            return None
        pairs = []
        for article in self.values[self.source_name][:CLUSTER_ARTICLES]:
            parts = article if isinstance(article, dict) else {"text": article}
            title, text = parts.get("title") or "", parts.get("text") or ""
            if "text" not in parts or not isinstance(title, str) or not isinstance(text, str):
                fault = f"an item of {self.source_name} has no text"
                raise self.error(fault, "Give each a text field")
            pairs.append((title, text))
        return pairs

    def _references(self, answer: str | None) -> list[str]:
        if self.dataset.reference_field:
            names = called(self.values, self.dataset.reference_field)
        else:
            names = among(self.values, _ANY_REFERENCE)
            # Beside another candidate, the field that holds the answers is no reference.
            if answer == _UNNAMED and not any(map(fields.says_it_is_a_models, self.values)):
                names = among(names, fields.REFERENCES) or names
            names = [name for name in names if plain(name) != plain(answer or "")] or names
            names = among(names, ["laysummary"]) or names
        readings = [self._texts(name) for name in names]
        numbered = [n for n in self.values if fields.NUMBERED_REFERENCE.fullmatch(plain(n))]
        if numbered and not self.dataset.reference_field:
            if not names or plain(names[0]) not in fields.SUMMARIES:
                readings[:1] = [[t for name in (*names[:1], *numbered) for t in self._texts(name)]]
            else:
                names, readings = [names[0], numbered[0]], [readings[0], self._texts(numbered[0])]
        if other := next((n for n, texts in zip(names, readings) if texts != readings[0]), None):
            raise self.error(
                f"{names[0]} and {other} differ, and either could be the reference",
                "Name one with --reference-field or the protocol's reference_field",
            )
        return readings[0] if readings else []

    def _texts(self, name: str) -> list[str]:
        """A list under `references` is several of them; under `summary`, the sentences of one."""
        value, spelling = self.values[name], plain(name)
        is_plural = spelling.endswith("s") and spelling not in ("highlights", "sentences")
        if is_plural and isinstance(value, str) and value.startswith(("['", '["')):
            # How pandas writes a list into a CSV cell.
            with contextlib.suppress(*_NO_LITERAL), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = ast.literal_eval(value)
        if isinstance(value, list) and is_plural:
            return [self._text(item, name) for item in value if item is not None]
        if isinstance(value, list) and len(value) > 1 and spelling in _EITHER_LIST:
            raise self.error(
                f"the list in {name} could be several references, or the sentences of one",
                "Call the field references for several, or summary for sentences",
            )
        return [self._text(value, name)]

    def _text(self, value: object, name: str, is_whole: bool = True) -> str:
        """Sentences are joined by spaces, and sections by line breaks."""
        if isinstance(value, list):
            is_nested = any(isinstance(part, list) for part in value)
            joint = "\n" if is_nested or (is_whole and plain(name) == "sections") else " "
            return joint.join(self._text(part, name, is_whole=False) for part in value)
        if not isinstance(value, str):
            raise self.error(f"{name} is not text", "Give it as one string")
        try:
            if not value.isascii():
                value.encode()
        except UnicodeError:
            raise self.error(f"{name} holds half a character", "Remove that escape") from None
        return value

    def _id(self, position: int) -> str:
        if (name := self.first(fields.IDS)) is None:
            return str(position)
        if (key := id_text(self.values[name])) is None:
            raise self.error(f"{name} is neither text nor a whole number", "Correct it")
        return self._text(key, name)


def article_names(dataset: DatasetRules) -> str:
    return dataset.source_field or "article, document or articles"
