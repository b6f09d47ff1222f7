"""References and articles as examples. A bad record is named by file and line, never quoted."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from layscore.errors import SetupError
from layscore.inputs import fields
from layscore.inputs.fields import called, id_text, plain
from layscore.inputs.pairing import find_key, is_distinct, likely_id
from layscore.inputs.records import RecordFile
from layscore.inputs.reference_files import files_of
from layscore.inputs.reference_records import ANY_REFERENCE, Record
from layscore.inputs.text import Unreadable, as_setup_error
from layscore.inputs.types import DatasetRules, Example, InputRules, Notice, References
from layscore.wording import first_few, printable

_KEY_CHARACTERS = 1_000
_LABEL = re.compile(r"(\S{1,60}( |$)){0,6}")  # short enough to slice results by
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
    """Places are files or folders. `scored` are the summaries' files, which may be among them."""
    places = [place] if isinstance(place, Path) else [*(place or ())]
    if need_reference and not places:
        raise SetupError("These metrics need references. Give them with --references FILE.")
    examples: dict[str, tuple[Example, ...]] = {dataset.name: () for dataset in rules.datasets}
    clustered: dict[str, Path] = {}
    first, without_ids, keys, read = {}, set(), {}, []
    for dataset in rules.datasets if places or articles else ():
        name, article_files = dataset.name, files_of(dataset, [articles] if articles else [], rules)
        needs: list[tuple[Path, bool | None]] = [(path, None) for path in article_files]
        needs[:0] = [(path, need_reference) for path in files_of(dataset, places, rules)]
        files = [_File(path, need, dataset, rules, scored, hidden) for path, need in needs]
        base = max(files, key=lambda file: bool(file.keys))  # whose order and ids count
        for other in (file for file in files if file is not base):
            base.join(other)
        examples[name] = base.finish(need_reference)
        first[name], keys[name] = files[0].path, base.keys
        clustered.update((name, file.path) for file in files if file.has_clusters)
        without_ids |= set() if base.ids else {name}
        read += files
    foreign = dict.fromkeys(printable(f.path.name) for f in read if f.records.foreign_lines)
    notices = [Notice("encoding", "", f"{name} was read as Windows-1252.") for name in foreign]
    paths = tuple(file.path for file in read)
    return References(examples, first, clustered, without_ids, keys, paths, (*notices,), hidden)


def open_records(path: Path, dataset: DatasetRules, *also: str | None) -> RecordFile:
    named = [name for name in (dataset.reference_field, dataset.source_field, *also) if name]
    return RecordFile(path, named, dataset.reference_field or "reference")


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


@dataclass
class _File:
    """One file's examples, which the references and articles of further files can join."""

    path: Path
    need_reference: bool | None  # None where only the articles are read
    dataset: DatasetRules
    rules: InputRules
    scored: Collection[Path]
    hidden: bool

    def __post_init__(self) -> None:
        path, dataset, rules = self.path, self.dataset, self.rules
        self.is_scored = any(other.is_file() and other.samefile(path) for other in self.scored)
        self.named = [*filter(None, [dataset.reference_field, *rules.other_reference_fields])]
        self.records = open_records(path, dataset, rules.id_field, rules.summary_field, *self.named)
        if self.need_reference is None:
            self.records.text_field = dataset.source_field or "article"
        self.examples: list[Example] = []
        self.places: list[int] = []
        self.values: dict[str, dict[int, object]] = defaultdict(dict)  # the short ones, by index
        self.has_clusters, self.unseen = False, {*self.named}
        for place, values in self.records:
            self.first_record: dict[str, object] = self.first_record if self.places else values
            self.places.append(place)
            try:
                self._add(Record(values, dataset))
            except Unreadable as error:
                raise self._error(-1, error.message, error.remedy) from None
        if not (every := range(len(self.examples))):
            raise SetupError(f"{path} holds no records. Put the real file in its place.")
        tabs = sum("\t" in example.reference.strip() for example in self.examples)
        if self.records.holder == "line" and 2 * tabs > len(every):
            raise SetupError(
                f"{path}: most lines hold a tab, which may part several references, or an id from "
                "its reference. Add a header row, such as ref_1<TAB>ref_2, or give each column: "
                f"--references <(cut -f1 {path}) --references <(cut -f2 {path})"
            )
        columns = {name: [id_text(c.get(n)) for n in every] for name, c in self.values.items()}
        self.keys = {name: c for name, c in columns.items() if 2 * len({*c} - {""}) >= len(c)}
        # An article_id is none where it recurs, since an article has several examples.
        names = [f for n in (rules.id_field or "id", *fields.IDS[:2]) for f in called(columns, n)]
        self.ids: list[str] = []
        names += [name for name in fields.among(columns, fields.IDS) if is_distinct(columns[name])]
        for name in names[:1]:
            seen: dict[str, int] = {}
            for index, key in enumerate(columns[name]):
                if (twin := seen.setdefault(key or str(index + 1), index)) != index:
                    fault = f"its id is also that of {self.records.unit} {self.places[twin]}"
                    raise self._error(index, fault, "Change one.")
            self.ids = self.keys[name] = [*seen]

    def _add(self, record: Record) -> None:
        example, names = record.article(), []
        self.has_clusters |= record.is_cluster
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
            raise Unreadable("no article", self._name_it("--article-field"))
        for name, value in record.values.items():
            is_short = isinstance(value, (str, int, float)) and len(str(value)) <= _KEY_CHARACTERS
            is_answer = name in names or plain(name) in ANY_REFERENCE or value in example.references
            if is_short and not (is_answer or fields.says_it_is_a_models(name)):
                self.values[name][len(self.examples)] = value
        self.examples.append(example)

    def join(self, other: _File) -> None:
        """Pair by an id or another key that both files have, else by position."""
        rules = self.rules if self.ids and other.ids else replace(self.rules, id_field=None)
        with as_setup_error(f"{self.path} and {other.path}"):
            name, known = find_key(self.keys, other.keys, other.ids, rules) or ("", ())
        by_key = dict(zip(known, other.examples))
        found: list[Example | None] = [*other.examples]
        found = [*map(by_key.get, self.keys[name])] if known else found
        if len(found) != len(self.examples):
            counts = f"{len(self.examples):,} examples, and {other.path} {len(found):,}"
            raise SetupError(f"{self.path} holds {counts}. Give the same ones in both.")
        if other.has_clusters and found != other.examples[: len(found)]:
            raise SetupError(f"{other.path} holds other clusters, or another order. Sort it alike.")
        for index, (own, added) in enumerate(zip(self.examples, found)):
            if added is None:
                fault = f"{other.path} lacks its {name} ({found.count(None)} have none)"
                raise self._error(index, fault, "Give the same examples in both.")
            if other.need_reference is None or not own.source:
                own = replace(own, source=added.source, abstract=own.abstract or added.abstract)
            self.examples[index] = _with_references(own, [*own.references, *added.references])
        self.unseen &= other.unseen

    def finish(self, need_reference: bool) -> tuple[Example, ...]:
        """Require what is needed, and give each example its id and its fields for slicing."""
        lacking = [index for index, example in enumerate(self.examples) if not example.reference]
        is_unnamed = len(lacking) == len(self.examples) or (self.named[1:] and self.unseen)
        if need_reference and is_unnamed:
            raise self._error(0, f"no reference in {first_few([*self.unseen]) or 'a usual field'}")
        if need_reference and lacking:
            raise self._error(lacking[0], "no reference", "Give one for every example.")
        likely = "" if self.hidden else likely_id(self.keys)  # a test phase does not publish it
        ids = self.ids or self.keys.get(likely) or range(1, len(self.examples) + 1)
        taken = {*fields.IDS, *source_fields(self.rules), "abstract"}
        labels: list[dict[str, str | float]] = [{} for _ in ids]
        for name, column in self.values.items():
            texts = {index: str(value).strip() for index, value in column.items()}
            if plain(name) not in taken and all(map(_LABEL.fullmatch, texts.values())):
                for index, text in texts.items():
                    labels[index][name] = float(text) if _NUMBER.fullmatch(text) else text
        return tuple(replace(e, id=str(n), fields=f) for e, n, f in zip(self.examples, ids, labels))

    def _name_it(self, flag: str) -> str:
        if self.hidden:  # its names could be any text
            return "Give the right file, or name the field in the protocol."
        paths = fields.text_paths(self.first_record)
        answer = self.rules.summary_field or next(filter(fields.says_it_is_a_models, paths), "")
        free = [path for path in paths if plain(path) not in (plain(answer), *fields.ARTICLES)]
        flags = [flag, free.pop()] if free else []
        flags += ["--field", free.pop()] if free and self.is_scored and not answer else []
        found = first_few([*dict.fromkeys([*self.first_record, *paths])], 20)
        way = f"with {flag}" if self.rules.command else "in the protocol"
        return f"Its fields are {found}. Name a filled one {way}.{self.rules.rerun(*flags)}"

    def _error(self, index: int, fault: str, remedy: str = "") -> SetupError:
        place = f"{self.path}, {self.records.unit} {self.places[index]}"
        return SetupError(f"{place}: {fault}. {remedy or self._name_it('--reference-field')}")


def _with_references(example: Example, texts: Sequence[str]) -> Example:
    first, *others = [text for text in texts if text.strip()] or [""]
    return replace(example, reference=first, other_references=tuple(others))
