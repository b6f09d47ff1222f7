"""Files or lists of summaries as Examples: the one path for the server and the participant."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from layscore.errors import Problem, SubmissionError
from layscore.inputs.candidates import Source, find_files
from layscore.inputs.extractive import check_extracts
from layscore.inputs.fields import is_plural
from layscore.inputs.records import File
from layscore.inputs.summaries import Answers, SummaryReader
from layscore.inputs.text import on_one_line
from layscore.inputs.types import DatasetRules, Example, InputRules, Notice, References, Submission
from layscore.inputs.unusable import Fault, are_alternatives, fault_of, oversized
from layscore.wording import counted, printable, refusal

_BREAK_WITHOUT_STOP = re.compile(r"\w[ \t]{0,9}\r?\n\s{0,9}\S")
_MOST_PROBLEMS = 20


def read_submission(
    sources: Source | Sequence[Source], references: References, rules: InputRules, **options: Any
) -> Submission:
    """Read a folder, a zip, or files as [DATASET=]FILE, with the options of `Reading`."""
    reading = Reading(references, rules, **options)
    reading.add_files([sources] if isinstance(sources, (str, Path)) else sources)
    return reading.submission()


def submission_from_lists(*arguments: Any, **options: Any) -> Submission:
    from layscore.inputs.lists import submission_from

    return submission_from(*arguments, **options)


def describe_accepted(submission: Submission, left_out: Sequence[DatasetRules] = ()) -> str:
    lines = [f"Warning: {warning}" for warning in submission.warnings]
    sizes = ", ".join(
        f"{counted(len(texts), 'summary', 'summaries')} for {name}"
        for name, texts in submission.summaries.items()
    )
    lines.append(f"OK: {sizes}.")
    if left_out:
        lines.append(f"An upload also needs {' and '.join(d.name for d in left_out)}.")
    if submission.warnings:
        count = counted(len(submission.warnings), "warning")
        lines.append(f"It will be scored as given, so read the {count} above.")
    return "\n".join(lines)


@dataclass
class Reading:
    """Collects each dataset's summaries, and raises every problem at once."""

    references: References
    rules: InputRules
    limit: int | None = None
    count_tokens: Callable[[str], int] | None = None
    keep_unusable: bool = False  # as an empty summary, in place of a refusal
    answers: dict[str, Answers] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @contextlib.contextmanager
    def reader(self, dataset: DatasetRules) -> Iterator[SummaryReader]:
        try:
            yield SummaryReader(
                dataset, self.references, self.rules, self.limit, self.keep_unusable
            )
        except SubmissionError as error:
            self.problems += error.problems

    def add_files(self, sources: Sequence[Source]) -> None:
        files, self.problems, self.notices = find_files(sources, self.references, self.rules)
        for dataset in (d for d in self.rules.datasets if d.name in files):
            with self.reader(dataset) as reader:
                # Several files will do, if they all hold the same summaries.
                first, *others = {getattr(f, "data", f): f for f in files[dataset.name]}.values()
                agreed = others and _summaries(reader, first)
                for other in others:
                    if not agreed or _summaries(reader, other) != agreed:
                        this, that = (getattr(f, "path", str(f)) for f in (first, other))
                        message = f"This and {that} are different files for {dataset.name}."
                        raise refusal(this, message, "Keep only the one to be scored.")
                self.answers[dataset.name] = reader.from_file(first)

    def examples(self, dataset: str) -> Sequence[Example]:
        """Those that are scored, as yet without summaries."""
        answers = self.answers[dataset]
        ids = answers.ids or map(str, range(1, len(answers.values) + 1))
        return (self.references.examples[dataset] or [Example(id=key) for key in ids])[: self.limit]

    def submission(self) -> Submission:
        texts = {d.name: self._texts(d) for d in self.rules.datasets if d.name in self.answers}
        every = [(found, index) for found in texts.values() for index in range(len(found))]
        while past := oversized([found[index] for found, index in every]):
            if not self.keep_unusable:
                files = " and ".join(answers.places.file for answers in self.answers.values())
                message = f"Together, the {len(every):,} summaries are past the limit of {past[0]}."
                self._refuse(Problem(files, message, "Shorten the longest, which may loop."))
                break
            for found, index in map(every.__getitem__, past[1]):
                found[index] = ""
        if self.problems:
            raise SubmissionError(self.problems)
        examples = {
            name: tuple(replace(e, summary=text) for e, text in zip(self.examples(name), found))
            for name, found in texts.items()
        }
        places = {name: answers.places for name, answers in self.answers.items()}
        warnings = (*self.references.warnings, *self.notices)
        return Submission(examples, self.references, self.rules, warnings, places)

    def _texts(self, dataset: DatasetRules) -> list[str]:
        """Each summary on one line, or empty where it is unusable."""
        name, answers = dataset.name, self.answers[dataset.name]
        self.problems += answers.problems
        self.notices += answers.notices
        # Among far too many lines, the first show what is wrong.
        count = 10 * len(self.references.examples[name]) if answers.problems else self.limit
        values = answers.values[:count]
        at = replace(answers.places, numbers=answers.places.numbers[:count])
        self.answers[name] = answers._replace(places=at)
        texts = [*map(_text, values)]
        if odd := [index for index, text in enumerate(texts) if text is None]:
            message = "The summary is neither text nor a list of sentences."
            self.problems.append(at.problem(odd[0], message, "Give it as one string."))
            return []
        summaries = [text or "" for text in texts]
        faults = {n: fault for n, text in enumerate(summaries) if (fault := fault_of(text))}
        if answers.problems:  # the count's problem has the blank lines
            faults = {index: fault for index, fault in faults.items() if summaries[index]}
        elif lists := {
            index: [*filter(None, map(on_one_line, value))]
            for index, value in enumerate(values)
            if isinstance(value, (list, tuple)) and index not in faults
        }:
            faults |= self._list_faults(dataset, lists)
        kinds: dict[Fault, list[int]] = defaultdict(list)
        for index, fault in sorted(faults.items()):
            kinds[fault].append(index)
            summaries[index] = ""
        for (message, remedy), (first, *rest) in [*kinds.items()][:_MOST_PROBLEMS]:
            also = f" The same on {at.where(rest)}." if rest else ""
            self._refuse(at.problem(first, message + also, remedy))
        breaks = [
            n for n, v in enumerate(values) if summaries[n] and isinstance(v, str) and "\n" in v
        ]
        if breaks := [index for index in breaks if _BREAK_WITHOUT_STOP.search(values[index])]:
            finding = "Line breaks with no stop before them, which end no sentence"
            advice = "They are read as spaces, which moves ROUGE-L and readability. Add the stops."
            self.notices.append(at.notice(name, "line_breaks", breaks, finding, advice))
        return [] if answers.problems else summaries

    def _list_faults(self, dataset: DatasetRules, lists: dict[int, list[str]]) -> dict[int, Fault]:
        answers = self.answers[dataset.name]
        if self.rules.token_limit is not None:
            examples = self.examples(dataset.name)
            faults, skipped = check_extracts(
                lists, examples, dataset, self.references, self.rules, self.count_tokens
            )
            self.notices += [Notice("extractive_skipped", dataset.name, text) for text in skipped]
            return faults
        several = [index for index, items in lists.items() if len(items) > 1]
        message = "This is a list of candidates, and not the sentences of one summary."
        remedy = "Give one text for each example, or let `layscore select` choose."
        remedy += self.rules.rerun("--field", f"{printable(answers.field)}.0")
        if several and is_plural(answers.field):
            self.problems.append(answers.places.problem(several[0], message, remedy))
            return {}
        alike = sum(are_alternatives(lists[index]) for index in several)
        # Extracts from the articles of one cluster are alike too.
        are_sentences = 2 * alike <= len(lists) or dataset.name in self.references.clustered
        return {} if are_sentences else dict.fromkeys(several, (message, remedy))

    def _refuse(self, problem: Problem) -> None:
        """For a fault that `keep_unusable` would pass."""
        worst = "Run:" not in problem.remedy and self.rules.rerun("--on-invalid", "worst")
        remedy = (
            f"{problem.remedy} Or give it the worst scores.{worst}" if worst else problem.remedy
        )
        if not self.keep_unusable:
            self.problems.append(replace(problem, remedy=remedy))


def _text(value: object) -> str | None:
    """None for what is no summary at all, such as token ids."""
    if isinstance(value, (list, tuple)) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if value is None or value != value:  # how JSON and pandas write a missing value
        return ""
    return on_one_line(value) if isinstance(value, str) else None


def _summaries(reader: SummaryReader, file: File | Path) -> list[str | None]:
    with contextlib.suppress(SubmissionError):
        answers = reader.from_file(file)
        return [] if answers.problems else [*map(_text, answers.values)]
    return []
