"""Reading and checking a submission: the one path for the server and the participant."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path

from layscore.errors import Problem, SubmissionError
from layscore.inputs.candidates import Source, find_candidates
from layscore.inputs.extractive import check_extracts
from layscore.inputs.listing import Listing, invalid_summaries, oversized
from layscore.inputs.summary_files import Expected, read_beside_references, read_file, read_records
from layscore.inputs.types import DatasetRules, InputRules, Notice, References, Submission
from layscore.inputs.uploads import File
from layscore.wording import counted, first_few, refusal


def read_submission(
    sources: Source | Sequence[Source],
    references: References,
    rules: InputRules,
    *,
    limit: int | None = None,
    count_tokens: Callable[[str], int] | None = None,
    keep_unusable: bool = False,
) -> Submission:
    """Read a folder, a zip, or files as [DATASET=]FILE; or raise every problem at once."""
    given = [sources] if isinstance(sources, (str, Path)) else sources
    found = find_candidates(given, references, rules)
    checker = _Checker(references, rules, limit, count_tokens)
    checker.problems += found.problems
    checker.notices += found.notices
    for dataset in rules.datasets:
        with checker.collecting():
            if files := found.files.get(dataset.name):
                checker.add_files(dataset, files)
            if path := found.beside_references.get(dataset.name):
                taken = filter(None, [dataset.reference_field, dataset.source_field])
                checker.add(
                    dataset, *read_beside_references(path, [*taken], checker.expect(dataset))
                )
    return checker.finish()


def submission_from_lists(
    summaries: Mapping[str, Sequence[str]],
    references: References,
    rules: InputRules,
    *,
    limit: int | None = None,
    count_tokens: Callable[[str], int] | None = None,
) -> Submission:
    """The same checks for summaries in memory, by dataset name."""
    checker = _Checker(references, rules, limit, count_tokens)
    for dataset in rules.datasets:
        with checker.collecting():
            checker.add_list(dataset, summaries)
    return checker.finish()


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


class _Checker:
    """Collects each dataset's summaries, and every problem and warning on the way."""

    def __init__(
        self,
        references: References,
        rules: InputRules,
        limit: int | None = None,
        count_tokens: Callable[[str], int] | None = None,
    ) -> None:
        self.references, self.rules = references, rules
        self.limit, self.count_tokens = limit, count_tokens
        self.listings: dict[str, Listing] = {}
        self.problems: list[Problem] = []
        self.notices = list(references.warnings)

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except SubmissionError as error:
            self.problems += error.problems

    def expect(self, dataset: DatasetRules) -> Expected:
        name = dataset.name
        counts = _right_counts(self.references, name, self.limit)
        ids = frozenset(example.id for example in self.references.examples[name])
        others = [other.name for other in self.rules.every_dataset if other.name != name]
        return Expected(name, counts, ids, self.rules.summary_field, others)

    def add_files(self, dataset: DatasetRules, files: Sequence[File]) -> None:
        """Take a dataset's candidates, which must all hold the same summaries."""
        first, *others = {file.data: file for file in files}.values()
        expected = self.expect(dataset)

        def texts(file: File) -> list[str] | None:
            with contextlib.suppress(SubmissionError):
                listing = read_file(file, expected)[0]
                ordered = _match(listing, self.references, dataset.name, self.limit)
                return [summary.text for summary in ordered.summaries]
            return None

        agreed = texts(first) if others else None
        for other in others:
            if agreed is None or texts(other) != agreed:
                message = f"This and {other.path} are different files for {dataset.name}."
                raise refusal(first.path, message, "Keep only the one to be scored.")
        self.add(dataset, *read_file(first, expected))

    def add_list(self, dataset: DatasetRules, summaries: Mapping[str, Sequence[str]]) -> None:
        found = [texts for name, texts in summaries.items() if str(name).lower() == dataset.name]
        given = found[0] if len(found) == 1 else None
        if not isinstance(given, Iterable) or isinstance(given, (str, bytes, Mapping, Set)):
            message = f"Expected one list of summaries; the keys are {first_few([*summaries])}."
            raise refusal(dataset.name, message, f"Pass a list under '{dataset.name}'.")
        listing = Listing(dataset.name, (), "item", "item")
        self.add(dataset, *read_records(listing, [*enumerate(given, 1)], self.expect(dataset)))

    def add(self, dataset: DatasetRules, listing: Listing, notices: Iterable[Notice]) -> None:
        self.notices += notices
        try:
            ordered = _match(listing, self.references, dataset.name, self.limit)
        except SubmissionError as error:
            # Among too many lines, the blank ones are no summaries; the count's problem has them.
            plausible = listing.summaries[: 10 * len(self.references.examples[dataset.name])]
            filled = tuple(s for s in plausible if s.text or s.id is not None)
            faults = invalid_summaries(replace(listing, summaries=filled))
            raise SubmissionError([*error.problems, *faults]) from None
        if problems := invalid_summaries(listing):
            raise SubmissionError(problems)
        self.listings[dataset.name] = replace(ordered, summaries=ordered.summaries[: self.limit])

    def finish(self) -> Submission:
        if problems := oversized([*self.listings.values()]):
            raise SubmissionError([*self.problems, *problems])
        for dataset in (d for d in self.rules.datasets if d.name in self.listings):
            problems, notices = check_extracts(
                self.listings[dataset.name], dataset, self.references, self.rules, self.count_tokens
            )
            self.problems += problems
            self.notices += notices
        if self.problems:
            raise SubmissionError(self.problems)
        examples = {
            name: tuple(
                replace(example, summary=summary.text)
                for example, summary in zip(self.references.examples[name], listing.summaries)
            )
            for name, listing in self.listings.items()
        }
        return Submission(examples, self.references, self.rules, (*self.notices,), self.listings)


def _right_counts(references: References, dataset: str, limit: int | None) -> set[int]:
    full = len(references.examples[dataset])
    return {full, min(full, limit or full)}


def _match(listing: Listing, references: References, dataset: str, limit: int | None) -> Listing:
    counts = _right_counts(references, dataset, limit)
    if listing.summaries and listing.summaries[0].id is not None:
        ids = [example.id for example in references.examples[dataset]]
        given = {summary.id for summary in listing.summaries}
        is_numbered = dataset in references.without_ids
        if is_numbered and "0" in given and str(len(listing.summaries)) not in given:
            ids = [str(position) for position in range(len(ids))]
        if given <= set(ids[: min(counts)]):
            ids = ids[: min(counts)]
        return _match_ids(listing, ids, is_numbered)
    if len(listing.summaries) not in counts:
        raise SubmissionError([_wrong_count(listing, references, dataset, counts)])
    return listing


def _match_ids(listing: Listing, ids: list[str], is_numbered: bool) -> Listing:
    known = set(ids)
    seen = Counter(summary.id for summary in listing.summaries)
    problems = []
    if unknown := [summary for summary in listing.summaries if summary.id not in known]:
        remedy = (
            "The articles have no ids: leave the field out, or number the records from 1."
            if is_numbered
            else "Use the ids of this phase's articles."
        )
        message = f"Unknown ids: {first_few([summary.id for summary in unknown], 5)}."
        problems.append(listing.problem(unknown[0].place, message, remedy))
    if repeated := [summary for summary in listing.summaries if seen[summary.id] > 1]:
        names = first_few(list(dict.fromkeys(summary.id for summary in repeated)), 5)
        message = f"Repeated ids: {names} ({listing.where(repeated)})."
        problems.append(listing.problem(repeated[0].place, message, "Keep one summary for each."))
    if missing := [key for key in ids if key not in seen]:
        message = f"Missing ids ({len(missing)} of {len(ids)}): {first_few(missing, 5)}."
        problems.append(Problem(listing.path, message, "Add a summary for each."))
    if problems:
        raise SubmissionError(problems)
    by_id = {summary.id: summary for summary in listing.summaries}
    return replace(listing, summaries=tuple(by_id[key] for key in ids))


def _wrong_count(
    listing: Listing, references: References, dataset: str, counts: set[int]
) -> Problem:
    found = len(listing.summaries)
    expected = " or ".join(str(count) for count in sorted(counts, reverse=True))
    message = f"Expected {expected} summaries, found {counted(found, listing.holder)}."
    blank = [summary.place for summary in listing.summaries if not summary.text]
    if blank and found > min(counts) and listing.holder == "line":
        return listing.problem(
            blank[0],
            f"{message} This is the first blank {listing.unit} of {len(blank)}.",
            "Remove them and put each summary on one line, or give JSON Lines with one record a "
            "summary: `layscore pack` joins its paragraphs.",
        )
    remedy = "Give one summary for each article of this phase, in their order."
    if twins := [name for name, examples in references.examples.items() if len(examples) == found]:
        remedy = f"That is the count for {twins[0]}: are the files swapped? {remedy}"
    elif listing.lone_returns and found < max(counts):
        message += " This line holds a lone carriage return (CR), which was read as a space."
        return listing.problem(listing.lone_returns[0], message, "End every summary with LF.")
    elif found > max(counts) and listing.holder == "line":
        remedy += " Remove any header, and any line break inside a summary."
    return Problem(listing.path, message, remedy)
