"""Searching all that participants can read for hidden references, however spaced or cased."""

import html
import json
import re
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
_JSON_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[nrt\\])")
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
                        found = self._find(json.dumps(value, ensure_ascii=False, default=str))
                        if plain(field) in sources:
                            self._quoted |= found
                        else:
                            _refuse(found, f"{path}, line {line}, field {field}")
        _refuse_published_articles(self._phases)
        warnings = []
        totals = Counter(at[:2] for at, _ in _examples(self._phases, with_public_references=False))
        for (label, dataset), count in sorted(Counter(at[:2] for at in self._quoted).items()):
            share = f"{count} of the {totals[label, dataset]} hidden references of {dataset}"
            warnings.append(f"Phase {label}: public articles hold {share} word for word.")
            if 2 * count > totals[label, dataset]:
                raise SetupError(
                    f"{warnings[-1]} Remove them from the articles, and prepare again."
                )
        return warnings

    def check_files(self, files: Members, archive: str = "") -> None:
        """Refuse a leak in `files`, which may repeat what the public articles were seen to hold."""
        for name, content in files.items():
            if self._by_head and content not in self._searched:
                self._searched.add(content)
                data = content.read_bytes() if isinstance(content, Path) else content
                _refuse(self._find(data.decode(errors="replace")) - self._quoted, archive + name)

    def _find(self, text: str) -> set[_Place]:
        words = _words(text)
        heads = self._by_head.keys() & zip(*(words[i:] for i in range(_HEAD)), strict=False)
        text = " ".join(words) if heads else ""
        return {hidden for head in heads for whole, hidden in self._by_head[head] if whole in text}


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
    text = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
    return _WORD.findall(html.unescape(text).lower())


def _refuse(found: set[_Place], place: str) -> None:
    if found:
        first = min(found)
        raise SetupError(
            f"{place}: participants could read hidden reference {first.number} of {first.dataset} "
            f"in phase {first.phase} here. Remove it, and give each phase its own examples."
        )
