"""Under a token limit, a list of sentences must be whole sentences of its source, and fit.

Sentence splitters disagree, so a sentence may begin and end wherever a usual one could split.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from layscore.inputs.reference_records import CLUSTER_ARTICLES, Record
from layscore.inputs.references import open_records, public_article
from layscore.inputs.types import DatasetRules, Example, InputRules, References
from layscore.inputs.unusable import Fault
from layscore.wording import printable

_CLOSERS = "\"'”’»)]"
_STOP = re.compile(r"\n|[.!?…](?![\d,;])")
_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof)\.$")
_DOTTED_LETTERS = re.compile(r"\b[^\W\d]\.[^\W\d]\.$")


def check_extracts(
    lists: Mapping[int, list[str]], dataset: DatasetRules, references: References, rules: InputRules
) -> tuple[dict[int, Fault], list[str]]:
    """The faults of these lists, by their example's index, and what could not be checked."""
    limit, faults, skipped = rules.token_limit or 0, {}, []
    try:
        from layscore.sentences import count_tokens
    except ImportError:  # as in the kit, where the words are a lower bound
        skipped.append(f"The exact check of the {limit}-token limit was skipped: it needs NLTK.")

    def count(text: str) -> int:
        text = text.lower() if rules.lowercase else text
        return len(text.split()) if skipped else count_tokens(text)

    examples = references.examples[dataset.name] or [Example(id="")] * (max(lists) + 1)
    sources: Iterator[list[str]] = ([public_article(example, rules)] for example in examples)
    if path := references.clustered.get(dataset.name):
        clusters = (Record(values, dataset).cluster() for _, values in open_records(path, dataset))
        sources = ([text for pair in cluster for text in pair] for cluster in clusters)
    for index, (example, texts) in enumerate(zip(examples, sources)):
        sentences = lists.get(index, [])
        if sentences and count(" ".join(sentences)) > limit:
            totals = map(count, accumulate(sentences, "{} {}".format))
            number, total = next((n, total) for n, total in enumerate(totals) if total > limit)
            fault = f"brings the summary to {total} tokens, past the limit of {limit}"
            remedy = "Leave it out: a list of sentences is never cut."
        elif any(texts) and (missing := _not_in_source(sentences, texts)):
            number = missing[0]
            fault = f"is not a whole sentence of the cluster's first {CLUSTER_ARTICLES} articles"
            remedy = "Copy it whole, or give the summary as one string, which counts as generated."
        else:
            continue
        place = f"Cluster {printable(example.id)}, sentence {number + 1}"
        faults[index] = f"{place} ('{printable(sentences[number], 60)}') {fault}.", remedy
    if not all(examples[index].source for index in lists):
        skipped.append("The check for whole sentences was skipped where articles lack.")
    return faults, skipped


def _not_in_source(sentences: Sequence[str], texts: Iterable[str]) -> list[int]:
    missing = {index: _comparable(sentence) for index, sentence in enumerate(sentences)}
    for text in texts:
        if not missing:
            break
        whole = _comparable(text)
        present = {index: sentence for index, sentence in missing.items() if sentence in whole}
        edges = _sentence_edges(text) if present else set()
        for index, sentence in present.items():
            if any(e + len(sentence) in edges and whole.startswith(sentence, e) for e in edges):
                del missing[index]
    return [*missing]


def _comparable(text: str) -> str:
    """Without case or white space. Through upper case, so that the dotless i agrees too."""
    return "".join(text.upper().casefold().split())


def _sentence_edges(text: str) -> set[int]:
    """Where sentences can begin or end, as offsets into `_comparable(text)`."""
    cuts = {0, len(text)}
    for stop in _STOP.finditer(text):
        end = stop.end()
        before, after = text[max(0, end - 6) : end], text[end : end + 6]
        is_inside_word = stop.group() == "." and after[:1].islower()
        runs_on = _DOTTED_LETTERS.search(before) and after.lstrip()[:1].islower()
        if not (is_inside_word or runs_on or _TITLE.search(before)):
            closers = len(after) - len(after.lstrip(_CLOSERS + " "))
            cuts.update(range(end, end + closers + 1))
    ordered = sorted(cuts)
    lengths = (len(_comparable(text[a:b])) for a, b in zip(ordered, ordered[1:]))
    return {0, *accumulate(lengths)}
