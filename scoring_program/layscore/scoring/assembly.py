"""From what the metrics gave for each example to a submission's Result."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from layscore.checks.characters import taken_for
from layscore.checks.copying import copied_stretches
from layscore.inputs.types import Evidence, Example, Notice, Submission
from layscore.metrics import Column, Scored
from layscore.protocols.rules import Protocol
from layscore.results.result import Examples, Result, summarise
from layscore.results.signature import Signature
from layscore.results.texts import Texts
from layscore.scoring.signing import submission_hash
from layscore.wording import first_few


def assemble(
    protocol: Protocol,
    columns: Sequence[Column],
    signature: Signature,
    submission: Submission,
    prepared: Submission,
    scored: Mapping[str, Mapping[str, Sequence[Scored]]],
    find_warnings: Callable[[], Sequence[Notice]],
) -> Result:
    """`prepared` holds the texts as they were scored, and `scored` each dataset's by metric."""

    def warnings() -> tuple[Notice, ...]:
        found = [*prepared.warnings, *find_warnings()]
        for name, given in submission.examples.items():
            fate = "are blank or unusable, and got the worst value in every column"
            found += notices("unusable", name, [not e.summary for e in given], fate)
            for code, fate, concerned in _remarks(columns, scored[name]):
                found += notices(code, name, concerned, fate)
        return tuple(found)

    def texts() -> dict[str, tuple[Texts, ...]]:
        return {d: tuple(_texts(d, e) for e in found) for d, found in prepared.examples.items()}

    result = summarise(
        {d: _examples(found, scored[d], columns) for d, found in prepared.examples.items()},
        {name: dataset.title for name, dataset in protocol.datasets.items()},
        columns,
        protocol.metric,
        signature=signature,
        unusable=sum(not e.summary for found in prepared.examples.values() for e in found),
        submission_hash=submission_hash(submission),
        aspects=protocol.aspects,
        overall=protocol.overall,
    )
    return result.deferring(warnings=warnings, texts=texts)


def _examples(
    examples: Sequence[Example], scored: Mapping[str, Sequence[Scored]], columns: Sequence[Column]
) -> Examples:
    values, statistics, evidence = {}, {}, []
    for column in columns:
        results = scored[column.metric or ""]
        values[column.key] = tuple(r.values[column.output or ""] * column.scale for r in results)
        if results[0].statistics:
            statistics[column.key] = tuple(result.statistics for result in results)
    for row, example in enumerate(examples):
        items = [replace(item, metric=m) for m in scored for item in scored[m][row].evidence]
        evidence.append(_placed(example.summary, items))
    ids, found = tuple(e.id for e in examples), tuple(evidence) if any(evidence) else None
    return Examples(ids=ids, values=values, statistics=statistics or None, evidence=found)


def _placed(summary: str, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """Metrics mend a text's spacing, case and stops, so their evidence is found by its letters."""

    def letters(text: str) -> Iterator[tuple[int, str]]:
        return ((n, taken_for(c).lower()[0]) for n, c in enumerate(text) if c.isalnum())

    found = list(letters(summary)) if evidence else []
    whole = "".join(letter for _, letter in found)

    def placed(item: Evidence) -> Evidence:
        part, first = "".join(letter for _, letter in letters(item.sentence)), -1
        while item.start is None and part and (first := whole.find(part, first + 1)) >= 0:
            start, end = found[first][0], found[first + len(part) - 1][0] + 1
            if not (summary[start - 1 : start].isalnum() or summary[end : end + 1].isalnum()):
                return replace(item, start=start, end=end)
        return item

    return tuple(map(placed, evidence))


def _texts(dataset: str, example: Example) -> Texts:
    return Texts(
        dataset=dataset,
        id=example.id,
        summary=example.summary,
        references=tuple(filter(None, example.references)),
        fields=dict(example.fields),
        copied=copied_stretches(example.summary, example.source) if example.source else None,
    )


def _remarks(
    columns: Sequence[Column], scored: Mapping[str, Sequence[Scored]]
) -> Iterator[tuple[str, str, list[bool]]]:
    for metric, results in scored.items():
        keys = ", ".join(column.key for column in columns if column.metric == metric)
        fate = f"run past the model's window for {keys}, which does not score the rest"
        yield "model-window", fate, [result.cut for result in results]
        for remark in dict.fromkeys(item for result in results for item in result.remarks.items()):
            yield *remark, [remark in result.remarks.items() for result in results]


def notices(code: str, dataset: str, concerned: Sequence[bool], fate: str) -> list[Notice]:
    places = tuple(itertools.compress(itertools.count(1), concerned))
    share, first = f"{len(places):,} of {len(concerned):,}", first_few(places)
    message = f"{share} summaries {fate} (numbers {first})."
    return [Notice(code, dataset, message, places, places)] if places else []
