"""Files or lists of summaries as Examples: the one path for the server and the participant."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from layscore.errors import Problem, SubmissionError, refusal
from layscore.inputs import limits
from layscore.inputs.candidates import Found, Source, find_files
from layscore.inputs.records import File
from layscore.inputs.summaries import Summaries
from layscore.inputs.text import as_refusal
from layscore.inputs.types import DatasetRules, InputRules, Notice, References, Submission
from layscore.inputs.unusable import oversized
from layscore.wording import counted


def read_submission(
    sources: Source | Sequence[Source], references: References, rules: InputRules, **options: Any
) -> Submission:
    """Read a folder, a zip, or files as [DATASET=]FILE, with the options of `Summaries`."""
    return assemble(find_files(sources, references, rules), references, rules, **options)


def read_candidates(
    sources: Source | Sequence[Source], references: References, rules: InputRules, **options: Any
) -> list[Submission]:
    found = find_files(sources, references, rules, bound=False)
    return as_runs(found, references, rules, **options)


def as_runs(
    found: Found, references: References, rules: InputRules, **options: Any
) -> list[Submission]:
    """The k-th holds each example's k-th candidate: empty where that is unusable, or lacks."""
    (sources, problems, notices), read, pools, runs = found, {}, {}, []
    if problems:
        raise SubmissionError(problems)
    for dataset in rules.datasets:
        reader = Summaries(
            dataset, references, rules, **options, keep_unusable=True, bare_field="candidates"
        )
        own = read[dataset.name] = _agreed(reader, sources[dataset.name])
        are_lists = own.holds_candidates()
        pools[dataset.name] = [
            v if are_lists and isinstance(v, (list, tuple)) else [v] for v in own.values
        ]
        own.field = "summary"
        with as_refusal(own.at.file):
            limits.check_count(max(map(len, pools[dataset.name])), limits.CANDIDATES, "candidates")
    for k in range(max(len(pool) for own in pools.values() for pool in own)):
        for name, own in read.items():
            own.values = [pool[k] if k < len(pool) else None for pool in pools[name]]
            own.notices = [] if k else own.notices
        runs.append(_submission(read, {name: own.texts() for name, own in read.items()}, notices))
    return runs


def assemble(found: Found, references: References, rules: InputRules, **options: Any) -> Submission:
    """The submission, or every problem at once."""
    (sources, problems, notices), read, texts = found, {}, {}
    for dataset in (d for d in rules.datasets if d.name in sources):
        try:
            reader = Summaries(dataset, references, rules, **options)
            summaries = _agreed(reader, sources[dataset.name])
            texts[dataset.name], read[dataset.name] = summaries.texts(), summaries
        except SubmissionError as error:
            problems += error.problems
    every = [(own, index) for own in texts.values() for index in range(len(own))]
    while past := oversized([own[index] for own, index in every]):
        if not options.get("keep_unusable"):
            files = " and ".join(summaries.at.file for summaries in read.values())
            message = f"Together, the {len(every):,} summaries are past the limit of {past[0]}."
            raise SubmissionError([*problems, Problem(files, message, rules.or_worst("Cut them."))])
        for own, index in map(every.__getitem__, past[1]):
            own[index] = ""
    if problems:
        raise SubmissionError(problems)
    return _submission(read, texts, notices)


def _submission(
    read: dict[str, Summaries], texts: dict[str, list[str]], notices: list[Notice]
) -> Submission:
    examples = {
        name: tuple(replace(e, summary=text) for e, text in zip(own.examples, texts[name]))
        for name, own in read.items()
    }
    first, places = next(iter(read.values())), {name: own.at for name, own in read.items()}
    of_reading = [notice for own in read.values() for notice in own.notices]
    warnings = [*first.references.warnings, *notices, *of_reading]
    return Submission(examples, first.references, first.rules, (*warnings,), places)


def _agreed(summaries: Summaries, sources: Sequence[Any]) -> Summaries:
    """Several files will do, if they all hold the same summaries."""
    first, *others = {s.data if isinstance(s, File) else id(s): s for s in sources}.values()
    for other in others:
        with contextlib.suppress(SubmissionError):
            if summaries.read(first).texts() == summaries.read(other).texts():
                continue
        this, that = (file.path if isinstance(file, File) else str(file) for file in (first, other))
        message = f"This and {that} are different files for {summaries.dataset.name}."
        raise refusal(this, message, "Keep only the one to be scored.")
    return summaries.read(first)


def describe_accepted(submission: Submission, left_out: Sequence[DatasetRules] = ()) -> str:
    lines = [f"Warning: {warning}" for warning in submission.warnings]
    found = submission.examples.items()
    sizes = [f"{counted(len(own), 'summary', 'summaries')} for {name}" for name, own in found]
    lines.append(f"OK: {', '.join(sizes)}.")
    if left_out:
        lines.append(f"An upload also needs {' and '.join(d.name for d in left_out)}.")
    if count := len(submission.warnings):
        lines.append(f"It will be scored as given, so read the {counted(count, 'warning')} above.")
    return "\n".join(lines)
