"""References and articles as examples. A bad record is named by file and line, never quoted."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.inputs import fields
from layscore.inputs.fields import called, id_text, plain
from layscore.inputs.pairing import find_key
from layscore.inputs.records import RecordFile
from layscore.inputs.reference_files import files_of
from layscore.inputs.reference_records import ANY_REFERENCE, CLUSTER_ARTICLES, Record  # noqa: F401
from layscore.inputs.text import Unreadable, as_setup_error
from layscore.inputs.types import DatasetRules, Example, InputRules, Notice, References
from layscore.wording import first_few, printable

_KEY_CHARACTERS, _LABEL_CHARACTERS, _LABEL_WORDS = 1_000, 80, 6
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def load_references(
    place: Path | Sequence[Path] | None,
    rules: InputRules,
    *,
    need_reference: bool = True,
    articles: Path | None = None,
    scored: Collection[Path] = (),
    hidden: bool = False,
) -> References:
    """Each place is a file or a folder, and so is `articles`, which supplies the sources.

    `scored` are the files of summaries, in case one of them holds its references too.
    """
    places = [place] if isinstance(place, Path) else [*(place or ())]
    if need_reference and not places:
        raise SetupError("These metrics need references. Give them with --references FILE.")
    read: dict[str, list[_Examples]] = {}
    for dataset in rules.datasets:
        load = partial(_Examples, dataset, rules, hidden, scored)
        files = [load(path, need_reference) for path in files_of(dataset, places, rules)]
        files += [
            load(path, None) for path in files_of(dataset, [articles] if articles else [], rules)
        ]
        for other in files[1:]:
            files[0].join(other)
        if files:
            files[0].finish()
            read[dataset.name] = files
    notices = [
        Notice("encoding", name, f"{printable(f.path.name)} is not UTF-8: read as Windows-1252.")
        for name, files in read.items()
        for f in files
        if f.file.foreign_lines
    ]
    first = {name: files[0] for name, files in read.items()}
    return References(
        {d.name: (*first[d.name].examples,) if read else () for d in rules.datasets},
        {name: file.path for name, file in first.items()},
        {name: file.clusters for name, file in first.items() if file.clusters},
        frozenset(name for name, file in first.items() if not file.ids),
        {name: file.keys for name, file in first.items()},
        tuple(file.path for files in read.values() for file in files),
        tuple(dict.fromkeys(notices)),
        hidden,
    )


def stream_clusters(path: Path, dataset: DatasetRules) -> Iterator[list[tuple[str, str]]]:
    """For each record, the title and text of the articles that count."""
    return (Record(values, dataset).cluster() for _, values in open_records(path, dataset))


def open_records(path: Path, dataset: DatasetRules, *also: str | None) -> RecordFile:
    named = [name for name in (dataset.reference_field, dataset.source_field, *also) if name]
    return RecordFile(path, named, dataset.reference_field or "reference")


def source_fields(rules: InputRules) -> set[str]:
    """The plain names of the fields that may hold an article."""
    named = [[plain(d.source_field)] if d.source_field else fields.ARTICLES for d in rules.datasets]
    return {name for names in named for name in names}


def article_names(dataset: DatasetRules) -> str:
    return dataset.source_field or "article, document or articles"


def public_article(example: Example, rules: InputRules) -> str:
    """The article as participants were given it, which is all that may drive a warning."""
    if not (rules.hides_abstract and example.reference):  # public inputs hold no reference
        return example.source
    abstract = example.abstract.strip()
    if abstract and abstract in example.source:
        return example.source.replace(abstract, "").lstrip()
    return example.source.partition("\n")[2]


@dataclass
class _Examples:
    """One file's examples, which the references and articles of further files can join."""

    dataset: DatasetRules
    rules: InputRules
    hidden: bool
    scored: Collection[Path]
    path: Path
    need_reference: bool | None  # None where only the articles are read

    def __post_init__(self) -> None:
        dataset, rules = self.dataset, self.rules
        self.is_scored = any(path.is_file() and path.samefile(self.path) for path in self.scored)
        self.named = [*filter(None, [dataset.reference_field, *rules.other_reference_fields])]
        self.file = open_records(
            self.path, dataset, rules.id_field, rules.summary_field, *self.named
        )
        if self.need_reference is None:
            self.file.text_field = dataset.source_field or "article"
        self.examples: list[Example] = []
        self.places: list[int] = []
        self.clusters: Path | None = None
        self.columns: dict[str, dict[int, Any]] = defaultdict(dict)  # short values, by index
        self.unseen = {*self.named}
        for place, values in self.file:
            if not self.places:
                self.first_record = values
            self.places.append(place)
            try:
                self._add(Record(values, dataset))
            except Unreadable as fault:
                raise self._error(-1, fault.message, fault.remedy) from None
        if not self.examples:
            raise SetupError(f"{self.path} holds no records. Put the real file in its place.")
        tabs = sum("\t" in example.reference.strip() for example in self.examples)
        if self.file.holder == "line" and 2 * tabs > len(self.examples):
            raise SetupError(
                f"{self.path}: most lines hold a tab, which may part several references, or an id "
                "from its reference. Add a header row, such as ref_1<TAB>ref_2, or give each "
                f"column: --references <(cut -f1 {self.path}) --references <(cut -f2 {self.path})"
            )
        every = range(len(self.examples))
        columns = {name: [id_text(c.get(n)) for n in every] for name, c in self.columns.items()}
        self.keys = {name: c for name, c in columns.items() if len({*c} - {""}) == len(c)}
        self.ids = self._ids(columns)

    def _add(self, record: Record) -> None:
        example, names = record.article(), []
        self.clusters = self.path if record.is_cluster else self.clusters
        if self.need_reference is not None:
            names = record.reference_fields(self.named, self.rules.summary_field, self.is_scored)
            texts = [text for name in names for text in record.references(name)]
            # A public input, which holds no answer at all, does not begin with its abstract either.
            is_abstract = plain(self.dataset.reference_field or "") == "abstract"
            if is_abstract and (self.need_reference or record.first(ANY_REFERENCE)):
                texts = [example.abstract]
            example = _with_references(example, texts)
            self.unseen = {name for name in self.unseen if not called(record.values, name)}
        elif not example.source.strip():
            raise Unreadable(
                f"no article in {article_names(self.dataset)}", self._name("--article-field")
            )
        for name, value in record.values.items():
            is_short = isinstance(value, (str, int, float)) and len(str(value)) <= _KEY_CHARACTERS
            is_answer = name in names or plain(name) in ANY_REFERENCE or value in example.references
            if is_short and not (is_answer or fields.says_it_is_a_models(name)):
                self.columns[name][len(self.examples)] = value
        self.examples.append(example)

    def _ids(self, columns: dict[str, list[str]]) -> list[str]:
        wanted = [*filter(None, [self.rules.id_field]), *fields.IDS]
        name = next((found for usual in wanted for found in called(columns, usual)), None)
        # An article_id recurs where an article has several examples.
        if name is None or (name not in self.keys and plain(name) not in map(plain, wanted[:-3])):
            return []
        seen: dict[str, int] = {}
        for index, key in enumerate(columns[name]):
            if seen.setdefault(key or str(index + 1), index) != index:
                place = self.places[seen[key or str(index + 1)]]
                raise self._error(
                    index, f"its id is also that of {self.file.unit} {place}", "Change one."
                )
        self.keys[name] = [*seen]
        return [*seen]

    def join(self, other: _Examples) -> None:
        """Pair by an id or another key that both files have, else by position."""
        with as_setup_error(f"{self.path} and {other.path}"):
            rules = self.rules if self.ids and other.ids else replace(self.rules, id_field=None)
            key = find_key(self.keys, other.keys, other.ids, rules)
        order = [*range(len(other.examples))]
        things = "article" if other.need_reference is None else "reference"
        if key and key[1]:
            position = {value: index for index, value in enumerate(key[1])}
            order = [position.get(value, -1) for value in self.keys[key[0]]]
            if -1 in order:
                fault = (
                    f"{other.path} has no {things} with its {key[0]} ({order.count(-1)} have none)"
                )
                raise self._error(order.index(-1), fault, "Give files of the same examples.")
            if other.clusters and order != [*range(len(order))]:
                raise SetupError(
                    f"{other.path} holds clusters in another order. Sort it as the references."
                )
        elif len(order) != len(self.examples):
            raise SetupError(
                f"{other.path} holds {len(order):,} {things}s, and {self.path} "
                f"{len(self.examples):,} references. Give one for each, in the same order."
            )
        takes_source = things == "article" or not self.examples[0].source
        for index, (own, added) in enumerate(
            zip(self.examples, [other.examples[n] for n in order])
        ):
            if takes_source:
                own = replace(own, source=added.source, abstract=own.abstract or added.abstract)
            self.examples[index] = _with_references(own, [*own.references, *added.references])
        for name, column in other.columns.items():
            self.columns.setdefault(
                name, {i: column[n] for i, n in enumerate(order) if n in column}
            )
        self.keys = {name: [c[n] for n in order] for name, c in other.keys.items()} | self.keys
        self.ids = self.ids or [other.ids[n] for n in order if other.ids]
        self.clusters = other.clusters if takes_source else self.clusters
        self.unseen &= other.unseen

    def finish(self) -> None:
        """Require what is needed, and give each example its id and its fields for slicing."""
        lacking = [index for index, example in enumerate(self.examples) if not example.reference]
        if self.need_reference and (lacking or (self.unseen and len(self.named) > 1)):
            fault = f"no reference in {first_few(sorted(self.unseen)) or 'any usual field'}"
            remedy = f"Use the file with the answers. {self._name('--reference-field')}"
            if 0 < len(lacking) < len(self.examples):
                fault, remedy = "no reference", "Give one for every example."
            raise self._error(lacking[0] if lacking else 0, fault, remedy)
        # Such as ReviewID or pmid. A test phase does not publish it.
        likely = [c for name, c in self.keys.items() if plain(name).endswith("id")]
        ids = self.ids or (likely[0] if len(likely) == 1 and not self.hidden else ())
        texts = {*fields.IDS, *fields.ARTICLES, "abstract", plain(self.dataset.source_field or "")}
        labels = {
            name: column
            for name, column in self.columns.items()
            if plain(name) not in texts and all(map(_is_label, column.values()))
        }
        for index, example in enumerate(self.examples):
            own = {
                name: _label(column[index]) for name, column in labels.items() if index in column
            }
            self.examples[index] = replace(
                example, id=ids[index] if ids else str(index + 1), fields=own
            )

    def _name(self, flag: str) -> str:
        """How to name a field. The names in a hidden file are not shown: they could be any text."""
        if self.hidden:
            return "Or name the field in the protocol."
        paths = fields.text_paths(self.first_record)
        answer = self.rules.summary_field or next(filter(fields.says_it_is_a_models, paths), "")
        free = [path for path in paths if plain(path) != plain(answer)]
        free.sort(key=lambda path: plain(path) not in fields.ARTICLES)
        flags = [flag, free[-1 if flag == "--reference-field" else 0]] if free else []
        if self.is_scored and not answer and len(others := [p for p in free if p not in flags]):
            flags += ["--field", others[-1]]
        found = first_few([*dict.fromkeys([*self.first_record, *paths])], 20)
        return f"Its fields are {found}; {flag} names one.{self.rules.rerun(*flags)}"

    def _error(self, index: int, fault: str, remedy: str) -> SetupError:
        remedy = remedy or self._name("--reference-field")
        return SetupError(f"{self.path}, {self.file.unit} {self.places[index]}: {fault}. {remedy}")


def _with_references(example: Example, texts: Sequence[str]) -> Example:
    first, *others = [text for text in texts if text.strip()] or [""]
    return replace(example, reference=first, other_references=tuple(others))


def _is_label(value: object) -> bool:
    return len(str(value)) <= _LABEL_CHARACTERS and len(str(value).split()) <= _LABEL_WORDS


def _label(value: object) -> str | float:
    """The same from a table, where a number is text, as from JSON."""
    return float(text) if _NUMBER.fullmatch(text := str(value).strip()) else text
