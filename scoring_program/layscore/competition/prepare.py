"""From the official data files to one phase's hidden references and public inputs."""

import gzip
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import yaml

from layscore.competition.attachments import metric_files, with_files_beside
from layscore.competition.manifest import MANIFEST, Manifest, read_manifest
from layscore.errors import SetupError
from layscore.files import Files, open_atomically, require_free, write_atomically, write_files
from layscore.inputs import fields
from layscore.inputs.fields import plain
from layscore.inputs.records import RecordFile, ending_of
from layscore.inputs.reference_files import find_reference_files
from layscore.inputs.reference_records import CLUSTER_ARTICLES
from layscore.inputs.references import load_references, open_records, public_article, source_fields
from layscore.inputs.types import DatasetRules, Example, InputRules
from layscore.protocols import DEFAULT_PROTOCOL, FORMAT, builtin_files, load_protocol, protocol_file
from layscore.protocols.yaml_files import read_yaml

_PROTOCOL_HEADER = "# This phase's rules. `layscore protocols NAME` prints all that can be set.\n"
_ENDINGS = re.compile(r"(\.(jsonl|ndjson|json|parquet|csv|tsv|txt|xlsx))*(\.gz)?$", re.IGNORECASE)
# A test phase publishes known fields only: an unknown one may be a copy of the answer, or a link
# to it, as WCEP's reference_urls are.
_INPUT_FIELDS = {*fields.IDS, *fields.ABOUT_THE_ARTICLE}
_ARTICLE_FIELDS = ("title", "text", "time")


def prepare_phase(
    sources: Sequence[Path], out: Path, is_test: bool, is_live: bool, protocol: str | None
) -> tuple[dict[str, int], list[str]]:
    """Fill `out`/references and `out`/public. The rules of a protocol.yaml there are kept.

    Return the number of examples by dataset title, and the fields that the public inputs lack.
    """
    hidden, public, inputs = out / "references", out / "public", _data_files(sources)
    rules_file = protocol_file(hidden)
    chosen = load_protocol(protocol or rules_file)
    if rules_file and load_protocol(rules_file).digest != chosen.digest:
        raise SetupError(f"{rules_file} has other rules than {protocol}. Remove it or --protocol.")
    name = (protocol or DEFAULT_PROTOCOL).lower()
    source = rules_file or (None if name in builtin_files() else Path(protocol or ""))
    settings = with_files_beside(read_yaml(source)) if source else {"extends": name}
    rules_text = _rules_text(rules_file, settings, is_test, blind=is_test and not is_live)
    code = metric_files(chosen)
    new_code = code if chosen.folder.resolve() != hidden.resolve() else {}
    rules, withheld = chosen.input_rules(), set[str]()
    # A release before the ledger listed what it wrote in the manifest.
    earlier = [Path(name).name for name in read_manifest(hidden).files]
    adopted = [*earlier, MANIFEST, "protocol.yaml"] if earlier else []
    with tempfile.TemporaryDirectory() as staging:
        answers, twins, counts = {}, {}, {}
        for dataset, name, path in _choose_files(inputs, rules, Path(staging), sources):
            [examples] = load_references(path, chosen.input_rules([dataset.name])).examples.values()
            _require_articles(path, examples, rules)
            counts[dataset.title], file = len(examples), open_records(path, dataset)
            twins[name] = Path(staging, "public", name)
            _write_records(twins[name], _public_records(file, examples, rules, is_test, withheld))
            answers[name] = path if file.is_json_lines else Path(staging, "hidden", name)
            if not file.is_json_lines:
                _write_records(answers[name], (record for _, record in file))
        names = tuple(sorted(answers))
        manifest = Manifest(references="hidden" if is_test else "public", files=names)
        common: dict[str, Any] = {"inputs": inputs, "stale": earlier, "adopted": adopted}
        require_free(hidden, [*names, *new_code, MANIFEST], inputs, adopted)
        public_files: Files = {"protocol.yaml": rules_text, **code, **twins}
        write_files(public, public_files, private=() if is_test else names, **common)
        hidden_files: Files = {MANIFEST: manifest.to_yaml(), **new_code, **answers}
        write_files(hidden, hidden_files, private=names, **common)
    write_atomically(rules_file or hidden / "protocol.yaml", rules_text)
    return counts, sorted(withheld)


def _rules_text(present: Path | None, rules: dict[str, Any], is_test: bool, blind: bool) -> bytes:
    """The command decides whether the phase is blind, and never the protocol that it is given."""

    def as_text(settings: dict[str, Any]) -> bytes:
        text = yaml.safe_dump({"format": FORMAT, **settings}, sort_keys=False, allow_unicode=True)
        return (_PROTOCOL_HEADER + text).encode()

    phase = rules.get("phase") or {}
    if present and phase.get("blind", is_test) == blind:
        return present.read_bytes()
    if present and present.read_bytes() != as_text(rules):
        raise SetupError(f"{present} was edited. Set `blind: {str(blind).lower()}` in `phase:`.")
    return as_text(rules | {"phase": phase | {"blind": blind}})


def _choose_files(
    files: list[Path], rules: InputRules, folder: Path, given: Sequence[Path]
) -> Iterator[tuple[DatasetRules, str, Path]]:
    """Each dataset's file and its published name, chosen among empty namesakes in `folder`."""
    originals: dict[str, Path] = {}
    for path in files:
        name = _with_dataset(path, rules)
        if originals.setdefault(name, path) != path:
            raise SetupError(f"{originals[name]} and {path} would both become {name}. Give one.")
        (folder / name).touch()
    try:
        found = find_reference_files(folder, rules)
    except SetupError as error:
        message = str(error).replace(f"{folder}{os.sep}", "")
        raise SetupError(message.replace(str(folder), ", ".join(map(str, given)))) from None
    for dataset in rules.datasets:
        name = found[dataset.name].name
        packed = ".gz" if name.lower().endswith(".gz") else ""
        yield dataset, f"{_ENDINGS.sub('', name)}.jsonl{packed}", originals[name]


def _require_articles(path: Path, examples: Sequence[Example], rules: InputRules) -> None:
    for number, e in enumerate(examples, 1):
        if not (public_article(e, rules) if _holds_abstract(e, rules) else e.source).strip():
            raise SetupError(
                f"{path}, record {number}: no article, so participants would get none. Give the "
                "file that has them, or set the protocol's source_field to their field."
            )


def _data_files(sources: Sequence[Path]) -> list[Path]:
    if absent := [source for source in sources if not source.exists()]:
        raise SetupError(f"There is no file or folder {absent[0]}. Check the path.")
    listed = [path for source in sources if source.is_dir() for path in source.glob("[!.]*")]
    return [*filter(Path.is_file, sources), *filter(ending_of, sorted(listed))]


def _with_dataset(path: Path, rules: InputRules) -> str:
    stem = _ENDINGS.sub("", path.name)
    ending = path.name[len(stem) :] if ending_of(path) else ".jsonl"
    # A hub names the dataset in a folder only: Task-PLOS/data/test-00000-of-00001.parquet.
    words = {dataset.reference_file.lower() for dataset in rules.datasets}
    if len(words) > 1 and not any(word in stem.lower() for word in words):
        folders = " ".join(path.absolute().parts[-3:-1]).lower()
        if len(named := [word for word in words if word in folders]) == 1:
            stem = f"{named[0]}_{stem}"
    return stem + ending


def _public_records(
    file: RecordFile, examples: Sequence[Example], rules: InputRules, is_test: bool, lost: set[str]
) -> Iterator[dict[str, Any]]:
    """The public twins of `file`'s records. The fields that they lack are added to `lost`."""
    named = {plain(dataset.source_field or "") for dataset in rules.datasets}
    usual = [name for name in fields.ARTICLES if name in source_fields(rules)]
    answers = {plain(dataset.reference_field or "") for dataset in rules.datasets}
    for (_, record), example in zip(file, examples, strict=True):
        public: dict[str, Any] = {"abstract": example.abstract} if rules.hides_abstract else {}
        public |= {name.strip().lower(): value for name, value in record.items() if value != ""}
        # Only the article that is read: a second copy of it may still hold the abstract.
        filled = {plain(name) for name, value in public.items() if value}
        sources = {*named, *[name for name in usual if name in filled][:1]} - {""}
        for name in fields.among(public, sources):
            if isinstance(public[name], list) and plain(name) not in fields.ONE_ARTICLE:
                public[name] = list(map(_clustered_article, public[name][:CLUSTER_ARTICLES]))
            elif _holds_abstract(example, rules):
                public[name] = public_article(example, rules)
            if rules.hides_abstract:
                _drop_abstract_heading(public, str(public[name]))
        allowed = (_INPUT_FIELDS | sources) - answers
        hidden = {name for name in public if is_test and plain(name) not in allowed}
        lost.update(hidden)
        yield {name: value for name, value in public.items() if name not in hidden}


def _write_records(target: Path, records: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(record, default=str).encode() + b"\n" for record in records)
    with open_atomically(target) as file:
        is_packed = target.suffix == ".gz"
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if is_packed else nullcontext(file) as out:
            out.writelines(lines)


def _clustered_article(item: Any) -> Any:
    return {k: item[k] for k in _ARTICLE_FIELDS if k in item} if isinstance(item, dict) else item


def _holds_abstract(example: Example, rules: InputRules) -> bool:
    """Whether the article has an abstract to lose: the same text, or a first line much like it."""
    if not (rules.hides_abstract and example.abstract.strip()):
        return False
    first_line = set(example.source.lstrip().partition("\n")[0].lower().split())
    abstract = set(example.abstract.lower().split())
    is_alike = 2 * len(first_line & abstract) > max(len(first_line), len(abstract))
    return is_alike or example.abstract.strip() in example.source


def _drop_abstract_heading(record: dict[str, Any], article: str) -> None:
    """Keep one heading for each line of the article."""
    lines = article.strip().count("\n") + 1
    for name in ("headings", "section_headings"):
        if isinstance(headings := record.get(name), list) and len(headings) == lines + 1:
            record[name] = headings[1:]
