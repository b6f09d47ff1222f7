"""Files or lists of summaries as Examples: the one path for the server and the participant."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from layscore.errors import Problem, SubmissionError, refusal
from layscore.inputs.candidates import Found, Source, find_files
from layscore.inputs.records import File
from layscore.inputs.summaries import Summaries
from layscore.inputs.types import DatasetRules, InputRules, References, Submission
from layscore.inputs.unusable import oversized
from layscore.wording import counted


def read_submission(
    sources: Source | Sequence[Source], references: References, rules: InputRules, **options: Any
) -> Submission:
    """Read a folder, a zip, or files as [DATASET=]FILE, with the options of `Summaries`."""
    given = [sources] if isinstance(sources, (str, Path)) else sources
    return assemble(find_files(given, references, rules), references, rules, **options)


def assemble(found: Found, references: References, rules: InputRules, **options: Any) -> Submission:
    """The submission, or every problem at once."""
    (sources, problems, notices), read, texts = found, {}, {}
    for dataset in (d for d in rules.datasets if d.name in sources):
        try:
            summaries = _agreed(
                Summaries(dataset, references, rules, **options), sources[dataset.name]
            )
            texts[dataset.name], read[dataset.name] = summaries.texts(), summaries
            notices += summaries.notices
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
    examples = {
        name: tuple(replace(e, summary=text) for e, text in zip(summaries.examples, texts[name]))
        for name, summaries in read.items()
    }
    places = {name: summaries.at for name, summaries in read.items()}
    return Submission(examples, references, rules, (*references.warnings, *notices), places)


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
