"""Searching all that participants can read for hidden references, however spaced or cased."""

import contextlib
import html
import io
import json
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from layscore.competition.phases import Phase
from layscore.errors import SetupError
from layscore.files import Members
from layscore.inputs.fields import plain
from layscore.inputs.records import stream_records
from layscore.inputs.references import source_fields
from layscore.inputs.types import Example

_WORD = re.compile(r"[^\W_]+")
_HEAD = 5  # words; a shorter reference turns up in other texts by chance
_SENTENCE_END = re.compile(r"[.!?\n]")
_SAME_ARTICLE = 0.8  # the share of the shorter one that both hold; an abstract may be gone


class _Place(NamedTuple):
    phase: str
    dataset: str
    number: int


class LeakSearch:
    """Looks for all hidden references in one pass over a text, by their first words."""

    def __init__(self, phases: Sequence[Phase]) -> None:
        self._phases = phases
        self._quoted: set[_Place] = set()
        self._by_head: dict[tuple[str, ...], list[tuple[str, _Place]]] = defaultdict(list)
        self._searched: set[bytes | Path] = {p for one in phases for p in one.public.files.values()}
        for hidden, example in _examples(phases, with_public_references=False):
            for words in map(_words, example.references):
                self._by_head[tuple(words[:_HEAD])].append((" ".join(words), hidden))

    def check_public_data(self) -> list[str]:
        """Refuse a leak in any phase's public data, and return warnings.

        A news article sometimes holds its summary word for word. That is the data's nature, and
        only worth a warning, unless it is true of most of a dataset.
        """
        for phase in self._phases if self._by_head else ():
            sources = source_fields(phase.protocol.input_rules())
            for path in sorted(set(phase.public.files.values())):
                for line, record in stream_records(path):
                    for field, value in record.items():
                        if plain(field) in sources:
                            self._quoted |= self._find(value)
                        else:
                            _refuse(self._find(value), f"{path}, line {line}, field {field}")
        _refuse_published_articles(self._phases)
        return list(self._judge_quotations())

    def check_files(self, files: Members, archive: str = "") -> None:
        """Refuse a leak in `files`, which may repeat what the public articles were seen to hold."""
        for name, content in files.items():
            if content not in self._searched and self._by_head:
                self._searched.add(content)
                data = content.read_bytes() if isinstance(content, Path) else content
                for place, value in _readable_parts(archive + name, data):
                    _refuse(self._find(value) - self._quoted, place)

    def _find(self, value: object) -> set[_Place]:
        words = _words(" ".join(_strings(value)))
        heads = self._by_head.keys() & zip(*(words[i:] for i in range(_HEAD)), strict=False)
        text = " ".join(words) if heads else ""
        return {hidden for head in heads for whole, hidden in self._by_head[head] if whole in text}

    def _judge_quotations(self) -> Iterator[str]:
        counts = Counter((hidden.phase, hidden.dataset) for hidden in self._quoted)
        for phase in self._phases:
            for dataset, examples in phase.hidden.examples.items():
                if count := counts[phase.settings.label, dataset]:
                    fact = (
                        f"Phase {phase.settings.label}: public articles hold {count} of the "
                        f"{len(examples)} hidden references of {dataset} word for word."
                    )
                    if 2 * count > len(examples):
                        raise SetupError(f"{fact} Publish what `layscore prepare` writes.")
                    yield fact


def _examples(
    phases: Sequence[Phase], with_public_references: bool
) -> Iterator[tuple[_Place, Example]]:
    for phase in (p for p in phases if p.has_public_references == with_public_references):
        for dataset, examples in phase.hidden.examples.items():
            for number, example in enumerate(examples, 1):
                yield _Place(phase.settings.label, dataset, number), example


def _refuse_published_articles(phases: Sequence[Phase]) -> None:
    """Beside the same article, another phase's reference is the answer, however it was edited."""
    hidden = {_sentences(e.source): at for at, e in _examples(phases, with_public_references=False)}
    counts = Counter(sentence for article in hidden for sentence in article)
    usual = {sentence for sentence, count in counts.items() if count > 1}  # such as a licence
    owners = {sentence: at for article, at in hidden.items() for sentence in article - usual}
    sizes = {at: sum(map(len, article - usual)) for article, at in hidden.items()}
    for public, example in _examples(phases, with_public_references=True):
        article, shared = _sentences(example.source), Counter[_Place]()
        for sentence in article & owners.keys():
            shared[owners[sentence]] += len(sentence)
        size = sum(map(len, article - usual))
        alike = (at for at, n in shared.items() if n >= _SAME_ARTICLE * min(size, sizes[at]))
        if same := article and (hidden.get(article) or min(alike, default=None)):
            raise SetupError(
                f"Record {same.number} of {same.dataset} in phase {same.phase} has a hidden "
                f"reference, but phase {public.phase} publishes the same article with one, as "
                f"record {public.number} of {public.dataset}. Remove it from either phase."
            )


def _sentences(article: str) -> frozenset[str]:
    return frozenset("".join(_words(part)) for part in _SENTENCE_END.split(article)) - {""}


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _refuse(found: set[_Place], place: str) -> None:
    if found:
        first = min(found)
        raise SetupError(
            f"{place}: participants could read hidden reference {first.number} of {first.dataset} "
            f"in phase {first.phase} here. Publish only what `layscore prepare --phase test` puts "
            "in public/, and use other examples in every other phase."
        )


def _readable_parts(name: str, content: bytes) -> Iterator[tuple[str, object]]:
    if name.endswith((".zip", ".whl")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from _readable_parts(f"{name}/{member}", archive.read(member))
        return
    text = content.decode(errors="replace")
    yield name, html.unescape(text)
    if name.endswith((".json", ".jsonl")):  # their escapes hide words from a plain search
        for part in text.split("\n") if name.endswith(".jsonl") else [text]:
            with contextlib.suppress(ValueError):
                yield name, json.loads(part)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
