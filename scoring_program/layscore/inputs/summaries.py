"""From the records of a file or a list to one value for each example, in the examples' order."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from layscore.errors import Problem, SubmissionError
from layscore.inputs import fields, limits
from layscore.inputs.fields import among, called, id_text, plain, says_it_is_a_models
from layscore.inputs.pairing import find_key, is_running_number
from layscore.inputs.records import File, RecordFile
from layscore.inputs.text import as_refusal
from layscore.inputs.types import DatasetRules, InputRules, Notice, Places, References
from layscore.inputs.unusable import is_placeholder
from layscore.wording import counted, first_few, places, printable, refusal

_PLAINER = (*fields.SUMMARIES, "sentences")
_LETTER = re.compile(r"(?!(?<=\d)[eE][-+]?\d)[^\W\d_]")  # but not that of 1e-05
_NAME_IT = "Name the one to score with --field, or call it, and no other, generated_summary."


class Answers(NamedTuple):
    """A dataset's summaries as they were given: texts, lists, or None."""

    values: list[Any]
    places: Places
    field: str
    ids: Sequence[str] = ()  # their own, where there are no references or articles to give some
    notices: Sequence[Notice] = ()
    problems: Sequence[Problem] = ()  # with these, the values are in the file's order


@dataclass
class SummaryReader:
    dataset: DatasetRules
    references: References
    rules: InputRules
    limit: int | None = None
    may_lack: bool = False  # whether a missing id is an empty summary, and no refusal

    def __post_init__(self) -> None:
        self.name = self.dataset.name
        self.ids = [example.id for example in self.references.examples[self.name]]
        self.counts = {len(self.ids), min(len(self.ids), self.limit or len(self.ids))} - {0}
        self.text_field = self.rules.summary_field or "summary"

    def from_list(self, items: Iterable[Any]) -> Answers:
        records = [item if isinstance(item, dict) else {self.text_field: item} for item in items]
        return self._answers(records, Places(self.name, range(1, len(records) + 1)), "item")

    def from_file(self, source: File | Path) -> Answers:
        """A path is the reference file itself, which is past an upload's limits, and in order."""
        named = [*filter(None, [self.rules.summary_field, self.rules.id_field])]
        file = RecordFile(source, named, self.text_field, self._wanted, self.ids)
        shown = source.path if isinstance(source, File) else printable(str(source))
        taken = [self.dataset.reference_field, self.dataset.source_field]
        taken += [*self.rules.other_reference_fields, *fields.ARTICLES]
        skipped = {plain(name or "") for name in taken if isinstance(source, Path)}
        skipped -= {plain(self.rules.summary_field or "")}
        rows = [(n, {k: v for k, v in row.items() if plain(k) not in skipped}) for n, row in file]
        notices = []
        if file.foreign_lines:
            message = (
                f"{shown} is not UTF-8 and was read as Windows-1252. Check the accents and "
                f"quotation marks on {places(file.foreign_lines)}, or save it as UTF-8."
            )
            notices.append(Notice("encoding", self.name, message, file.foreign_lines))
        if file.holder == "line":
            filled = [bool(row.get(self.text_field, "").strip()) for _, row in rows]
            if (
                len(rows[::2]) in self.counts
                and filled[1:]
                and filled == [n % 2 == 1 for n, _ in rows]
            ):
                message = f"{shown} has an empty line after every summary; those were skipped."
                notices.append(Notice("double_spaced", self.name, message))
                rows = rows[::2]
            elif len(rows) not in self.counts and len(rows) + file.blank_end in self.counts:
                # With just the right number of lines, an empty last one is a lost summary.
                rows += [(len(rows) + n + 1, {}) for n in range(file.blank_end)]
        at = Places(shown, [place for place, _ in rows], file.unit)
        found = self._answers([row for _, row in rows], at, file.holder, isinstance(source, Path))
        return found._replace(notices=[*notices, *found.notices])

    def _wanted(self, names: Collection[str]) -> list[str]:
        return [*self._likeliest(names), *among(names, fields.IDS)]

    def _likeliest(self, names: Collection[str]) -> list[str]:
        """The fields whose names best fit a summary. A reference often lies beside it."""
        if self.rules.summary_field:
            return called(names, self.rules.summary_field)
        usual = (among(names, kind) for kind in ([plain(self.name)], _PLAINER, ["text"]))
        return [*filter(says_it_is_a_models, names)] or next(filter(None, usual), [])

    def _answers(
        self, records: list[dict[str, Any]], at: Places, holder: str, is_in_order: bool = False
    ) -> Answers:
        columns: dict[str, list[Any]] = defaultdict(list)
        for record in records:
            for name, value in record.items():
                columns[str(name)].append(value)
        with as_refusal(at.file):
            limits.check_count(len(columns), limits.FIELDS, "fields")
            likeliest = self._likeliest(columns)
            keys = {
                name: [id_text(record.get(name)) for record in records]
                for name, values in columns.items()
                if 2 * len(values) >= len(records) or plain(name) in fields.IDS
                if name not in likeliest
            }
            known, hidden = self.references.keys.get(self.name, {}), self.references.hidden
            ids = () if self.name in self.references.without_ids else self.ids
            key = None if is_in_order else find_key(keys, known, ids, self.rules, is_secret=hidden)
        for name in key[:1] if key else ():
            del columns[name]
        field, notices = self._field(records, columns, at.file) if records else ("", [])
        values = [record.get(field) for record in records]
        if holder == "row" or (holder != "line" and fields.is_plural(field)):
            values = [*map(fields.as_list, values)]
        answers = Answers(values, at, field, notices=notices)
        if key:
            return self._by_id(answers, key[0], keys[key[0]], key[1])
        for name, numbers in keys.items():
            if not (is_in_order or called(known, name)) and is_running_number(name, numbers):
                _check_order(at, name, numbers)
        if len(values) in self.counts or (values and not self.counts):
            return answers
        return answers._replace(problems=[self._wrong_count(answers, holder)])

    def _field(
        self, records: list[dict[str, Any]], columns: dict[str, list[Any]], shown: str
    ) -> tuple[str, list[Notice]]:
        named, found = self.rules.summary_field, self._likeliest(columns)
        others = [other.name for other in self.rules.every_dataset if other.name != self.name]
        taken = [*others, self.dataset.source_field or "", *fields.numbered(columns)]
        ruled_out = {*fields.NEVER_AN_ANSWER, *map(plain, taken)}
        if not found:
            paths = fields.text_paths(records[0])
            free = [path for path in paths if plain(path) not in ruled_out]
            fault = f"is called {printable(named)}" if named else "holds a summary"
            listed = first_few([*dict.fromkeys([*records[0], *columns, *paths])], 20)
            rerun = self.rules.rerun("--field", free[-1]) if free else ""
            raise refusal(shown, f"No field {fault}; found {listed or 'none'}.", _NAME_IT + rerun)
        name = plain(found[0])
        # In ROUGE's own terms, a "model summary" is the one that a person wrote.
        is_certain = says_it_is_a_models(name) and not name.startswith("modelsumm")
        if is_certain or name == plain(self.name):
            ruled_out |= {*_PLAINER, "text"}
        rivals = [
            field
            for field, values in columns.items()
            if not (named or field in found or plain(field) in ruled_out) and _are_texts(values)
        ]
        if len(found := found if is_certain else found + rivals) > 1:
            message = f"The summary could be any of {first_few(found)}."
            raise refusal(shown, message, _NAME_IT + self.rules.rerun("--field", found[-1]))
        if rivals and name in ("output", "outputs"):  # instruction data calls its references that
            message = f"{shown}: {printable(found[0])} is scored, and not {first_few(rivals)}."
            return found[0], [Notice("other_field", self.name, f"{message} {_NAME_IT}")]
        return found[0], []

    def _by_id(self, answers: Answers, name: str, given: list[str], ids: Sequence[str]) -> Answers:
        at, seen, problems = answers.places, Counter(given), []
        if "" in seen:
            message = f"This record has no usable {printable(name)}."
            raise SubmissionError(
                [at.problem(given.index(""), message, "Give every record an id, or none.")]
            )
        remedy = "Use the ids of this phase's articles."
        if not self.ids:
            ids = [*seen]
        elif not ids:
            remedy = "The articles have no ids: leave the field out, or number the records from 1."
            first = int("0" not in seen or str(len(given)) in seen)
            ids = [str(number) for number in range(first, first + len(self.ids))]
        known, ids = {*ids}, ids[: self.limit]
        if unknown := [index for index, key in enumerate(given) if key not in known]:
            message = f"Unknown ids: {first_few([given[index] for index in unknown], 5)}."
            problems.append(at.problem(unknown[0], message, remedy))
        if repeated := [index for index, key in enumerate(given) if seen[key] > 1]:
            names = first_few([key for key in seen if seen[key] > 1], 5)
            message = f"Repeated ids: {names} ({at.where(repeated)})."
            problems.append(at.problem(repeated[0], message, "Keep one summary for each."))
        if (missing := [key for key in ids if key not in seen]) and not self.may_lack:
            message = f"Missing ids ({len(missing)} of {len(ids)}): {first_few(missing, 5)}."
            worst = "" if problems else self.rules.rerun("--on-invalid", "worst")
            remedy = "Add a summary for each." + (
                worst and f" Or give them the worst scores.{worst}"
            )
            problems.append(Problem(at.file, message, remedy))
        if problems:
            return answers._replace(problems=problems)
        by_id = dict(zip(given, zip(answers.values, at.numbers)))
        values, numbers = zip(*(by_id.get(key, (None, 0)) for key in ids))
        return answers._replace(values=[*values], places=replace(at, numbers=numbers), ids=ids)

    def _wrong_count(self, answers: Answers, holder: str) -> Problem:
        found, counts, at = len(answers.values), sorted(self.counts) or [1], answers.places
        expected = " or ".join(map(str, counts[::-1])) if self.counts else "some"
        message = f"Expected {expected} summaries, found {counted(found, holder)}."
        lines = [(value or "").strip() for value in answers.values if holder == "line"]
        if "" in lines and found > counts[0]:
            return at.problem(
                lines.index(""),
                f"{message} This is the first blank line of {lines.count('')}.",
                "Remove them and put each summary on one line, or give JSON Lines with one record "
                "a summary: `layscore pack` joins its paragraphs.",
            )
        remedy = "Give one summary for each article of this phase, in their order."
        if twins := [name for name, e in self.references.examples.items() if len(e) == found > 0]:
            remedy = f"That is the count for {twins[0]}: are the files swapped? {remedy}"
        elif found < counts[-1] and (
            returns := [n for n, text in enumerate(lines) if "\r" in text]
        ):
            message += " This line holds a lone carriage return (CR), which was read as a space."
            return at.problem(returns[0], message, "End every summary with LF.")
        elif len(lines) > counts[-1]:
            remedy += " Remove any header, and any line break inside a summary."
        return Problem(at.file, message, remedy)


def _are_texts(values: list[Any]) -> bool:
    """Any words, but for a few labels, such as the run's name, that recur."""
    labels = [value for value in values if isinstance(value, str) and value and " " not in value]
    waiting = [] if len(labels) == len(values) >= 2 * len({*labels}) else [*values]
    while waiting:
        value = waiting.pop()
        if isinstance(value, (dict, list, tuple)):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and _LETTER.search(value) and not is_placeholder(value):
            return True
    return False


def _check_order(at: Places, name: str, values: Sequence[str]) -> None:
    """Without ids the file's order counts, so a running number must not contradict it."""
    numbers = [(n, int(v)) for n, v in enumerate(values) if v.isdecimal() and len(v) < 19]
    for (_, previous), (index, number) in zip(numbers, numbers[1:]):
        if number < previous:
            message = f"The records have no id, and their {printable(name)} is out of order."
            remedy = "Sort them as the articles are sorted, or give each its article's id."
            raise SubmissionError([at.problem(index, message, remedy)])
