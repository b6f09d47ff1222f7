"""One dataset's summaries: from a file or a list to one text for each example."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from layscore.errors import Problem, SubmissionError
from layscore.inputs import fields, limits, unusable
from layscore.inputs.extractive import check_extracts
from layscore.inputs.fields import id_text, plain
from layscore.inputs.generations import Choices, Failed, answer_in, answer_start, as_record
from layscore.inputs.pairing import find_key, first_out_of_order, likely_id
from layscore.inputs.records import File, RecordFile
from layscore.inputs.summary_fields import NAME_IT, choose_field, likeliest
from layscore.inputs.text import as_refusal
from layscore.inputs.types import DatasetRules, Example, InputRules, Notice, Places, References
from layscore.wording import counted, first_few, places, printable

_BREAK_WITHOUT_STOP = re.compile(r"\w[ \t]{0,9}\r?\n\s{0,9}\S")


@dataclass
class Summaries:
    dataset: DatasetRules
    references: References
    rules: InputRules
    limit: int | None = None
    keep_unusable: bool = False  # as an empty summary, in place of a refusal
    bare_field: str = "summary"  # what a value that is in no record counts as

    def read(self, source: File | Path | list[Any]) -> Summaries:
        """Put `values`, at the places `at`, in the order of `examples`. A path has no limits."""
        name, rules = self.dataset.name, self.rules
        self.examples: Sequence[Example] = self.references.examples[name]
        self.counts = sorted({len(self.examples), len(self.examples[: self.limit])} - {0})
        self.notices: list[Notice] = []
        self.field = rules.summary_field or self.bare_field
        own = self.references.files.get(name)
        self.is_beside = isinstance(source, Path) and bool(own and source.samefile(own))
        if isinstance(source, list):
            self.holder, self.at = "item", Places(name, range(1, len(source) + 1))
            records = [item if isinstance(item, dict) else {self.field: item} for item in source]
        else:
            records = self._records(source)
        records = [as_record(record, self.field) for record in records]
        with as_refusal(self.at.file):
            key, given, known = self._choose_fields(records)
        self.values: list[Any] = [answer_in(record.get(self.field)) for record in records]
        if self.holder == "row":
            self.values = [*map(fields.as_list, self.values)]
        if not self.examples:
            ids = dict.fromkeys(given or map(str, range(1, len(records) + 1)))
            self.examples, known = [Example(id=key) for key in ids], [*ids]
        if problems := self._sort(key, given, known) if key else self._count():
            # Among far too many lines, the first show what else is wrong.
            texts = enumerate(map(unusable.as_text, self.values[: 10 * len(self.examples)]))
            faults = {n: fault for n, text in texts if text and (fault := unusable.fault_of(text))}
            raise SubmissionError([*problems, *self._problems(faults)])
        self.examples, self.values = self.examples[: self.limit], self.values[: self.limit]
        self.at = replace(self.at, numbers=self.at.numbers[: self.limit])
        position = {line: number for number, line in enumerate(self.at.numbers, 1)}
        for index, notice in enumerate(self.notices):
            found = sorted(position[line] for line in notice.lines if line in position)
            self.notices[index] = replace(notice, positions=tuple(found))
        return self

    def texts(self) -> list[str]:
        """Each summary on one line, or empty where it is unusable."""
        given = [*map(unusable.as_text, self.values)]
        if None in given:
            message = "The summary is neither text nor a list of sentences."
            raise SubmissionError([self.at.problem(given.index(None), message, "Give one string.")])
        texts = [text or "" for text in given]
        faults = {n: fault for n, text in enumerate(texts) if (fault := unusable.fault_of(text))}
        wordless = [index for index, fault in faults.items() if fault == unusable.WORDLESS]
        if (
            self.rules.takes_wordless
            and not self.keep_unusable
            and 100 * len(wordless) <= len(texts)
        ):
            faults = {index: fault for index, fault in faults.items() if index not in wordless}
            self._warn("wordless", wordless, "No word at all", "Such lines are scored as they are.")
        written = {n: value for n, value in enumerate(self.values) if isinstance(value, str)}
        reasoned = {n: start for n, text in written.items() if (start := answer_start(text))}
        for index in faults.keys() & reasoned.keys():
            faults[index] = f"After its reasoning: {faults[index][0]}", "Let the model finish."
        for index, value in enumerate(self.values):
            if isinstance(value, Failed):
                faults[index] = value.message, "Send it again."
        faults |= self._list_faults(faults)
        if faults and not self.keep_unusable:
            raise SubmissionError(self._problems(faults))
        texts = ["" if index in faults else text for index, text in enumerate(texts)]
        self._warn("reasoning", [*reasoned], "Reasoning before the answer", "It is not scored.")
        broken = (n for n, text in written.items() if texts[n] and "\n" in text)
        found = [n for n in broken if _BREAK_WITHOUT_STOP.search(written[n], reasoned.get(n, 0))]
        advice = "They are read as spaces, which moves ROUGE-L and readability. Add the stops."
        self._warn("line_breaks", found, "Line breaks without a stop end no sentence", advice)
        return texts

    def _warn(self, code: str, found: Sequence[int], what: str, advice: str) -> None:
        if found:
            self.notices.append(self.at.notice(self.dataset.name, code, found, what, advice))

    def _note(self, code: str, message: str, lines: tuple[int, ...] = ()) -> None:
        self.notices.append(Notice(code, self.dataset.name, message, lines))

    def _records(self, source: File | Path) -> list[dict[str, Any]]:
        dataset, rules = self.dataset, self.rules

        def wanted(names: Collection[str]) -> list[str]:
            return likeliest(names, dataset, rules) + fields.among(names, fields.IDS)

        named = [name for name in (rules.summary_field, rules.id_field) if name]
        file = RecordFile(source, named, self.field, wanted, {e.id for e in self.examples})
        taken = {plain(n) for n in (dataset.reference_field, *rules.other_reference_fields) if n}
        taken = taken - {*map(plain, named)} if self.is_beside else set()
        rows = [(n, {k: v for k, v in row.items() if plain(k) not in taken}) for n, row in file]
        shown = source.path if isinstance(source, File) else printable(str(source))
        if lines := file.foreign_lines:
            message = f"{shown} was read as Windows-1252. Check {places(lines)}, or save as UTF-8."
            self._note("encoding", message, lines)
        if file.holder == "line" and len(rows) not in self.counts:
            filled = [place for place, row in rows if row.get(self.field, "").strip()]
            if len(filled) in self.counts and filled == [*range(1, len(rows) + 1, 2)]:
                self._note("double_spaced", f"{shown}: the empty line after each one was skipped.")
                rows = rows[::2]
            elif len(rows) + file.blank_end in self.counts:  # so the last summaries were lost
                rows += [(len(rows) + n + 1, {self.field: ""}) for n in range(file.blank_end)]
        self.holder, self.at = file.holder, Places(shown, [place for place, _ in rows], file.unit)
        return [row for _, row in rows]

    def _choose_fields(self, records: list[Any]) -> tuple[str, Sequence[str], Sequence[str]]:
        """Set the summary's field. Return the key's, with its values here and in the references."""
        name, references, is_in_order = self.dataset.name, self.references, self.is_beside
        columns: dict[str, list[Any]] = defaultdict(list)
        for record in records:
            for field, value in record.items():
                columns[str(field)].append(value)
        limits.check_count(len(columns), limits.FIELDS, "fields")
        answers = likeliest(columns, self.dataset, self.rules)
        theirs = references.keys.get(name, {})
        ours = {
            field: [id_text(record.get(field)) for record in records]
            for field, values in columns.items()
            if field not in answers
            and (2 * len(values) > len(records) or plain(field) in fields.IDS)
        }
        ids = [] if name in references.without_ids else [example.id for example in self.examples]
        found = None if is_in_order else find_key(ours, theirs, ids, self.rules, references.hidden)
        key, known = found or ("" if self.examples else likely_id(ours), ())
        if records:
            keys = [key, *(field for field in theirs if " " not in "".join(theirs[field]))]
            self.field, rivals = choose_field(columns, keys, self.dataset, self.rules)
            if rivals and plain(self.field) == "output":  # instruction data's name for a reference
                self._note("other_field", f"output is scored, not {first_few(rivals)}. {NAME_IT}")
        for field in () if key or is_in_order else ours.keys() - theirs:
            if index := first_out_of_order(field, ours[field]):
                message = f"The records have no id, and their {printable(field)} is out of order."
                remedy = "Sort them as the articles are sorted, or give each its article's id."
                raise SubmissionError([self.at.problem(index, message, remedy)])
        return key, ours.get(key, ()), known

    def _sort(self, key: str, given: Sequence[str], ids: Sequence[str]) -> list[Problem]:
        at, seen, problems = self.at, Counter(given), []
        if "" in seen:
            message = f"This record has no usable {printable(key)}."
            return [at.problem(given.index(""), message, "Give every record an id, or none.")]
        remedy = "Use the ids of this phase's articles."
        if not ids:
            remedy = "The articles have no ids: leave the field out, or number the records from 1."
            prefix = given[0].rstrip("0123456789")  # as in request-1, request-2
            first = int(f"{prefix}0" not in seen or f"{prefix}{len(given)}" in seen)
            ids = [f"{prefix}{number}" for number in range(first, first + len(self.examples))]
            self.examples = tuple(replace(e, id=own) for e, own in zip(self.examples, ids))
        known, ids = {*ids}, ids[: self.limit]
        if unknown := [index for index, own in enumerate(given) if own not in known]:
            message = f"Unknown ids: {first_few([given[index] for index in unknown], 5)}."
            problems.append(at.problem(unknown[0], message, remedy))
        if repeated := [index for index, own in enumerate(given) if seen[own] > 1]:
            message = f"Repeated ids: {first_few([own for own in seen if seen[own] > 1], 5)}"
            message += f" ({at.where(repeated)})."
            problems.append(at.problem(repeated[0], message, "Keep one."))
        if (missing := [own for own in ids if own not in seen]) and not self.keep_unusable:
            message = f"Missing ids ({len(missing)} of {len(ids)}): {first_few(missing, 5)}."
            problems.append(Problem(at.file, message, self.rules.or_worst("Add their summaries.")))
        if not problems:
            by_id = dict(zip(given, zip(self.values, at.numbers)))
            values, numbers = zip(*(by_id.get(own, (None, 0)) for own in ids))
            self.values, self.at = [*values], replace(at, numbers=numbers)
        return problems

    def _count(self) -> list[Problem]:
        found, counts = len(self.values), self.counts or [len(self.values) or 1]
        if found in counts:
            return []
        expected = " or ".join(map(str, counts[::-1]))
        message = f"Expected {expected} summaries, found {counted(found, self.holder)}."
        lines = [value.strip() for value in self.values if self.holder == "line"]
        if "" in lines and found > counts[0]:
            message += f" This is the first blank line of {lines.count('')}."
            remedy = "Put each summary on one line, or give JSON Lines to `layscore pack`."
            return [self.at.problem(lines.index(""), message, remedy)]
        remedy = "Give one summary for each article of this phase, in their order."
        for twin in [name for name, e in self.references.examples.items() if len(e) == found > 0]:
            remedy += f" That is the count for {twin}: are the files swapped?"
        if {len(example.references) for example in self.examples} == {found} != {1}:
            remedy += " References are listed by example: turn sacreBLEU's layout with zip(*refs)."
        if lines:
            remedy += " A header counts as a line, and a lone carriage return (CR) as a space."
        return [Problem(self.at.file, message, remedy)]

    def holds_candidates(self) -> bool:
        """Whether its lists are no sentences of one summary."""
        lists = [value for value in self.values if isinstance(value, (list, tuple))]
        several = [value for value in lists if len(value) > 1]
        if several and (fields.is_plural(self.field) or Choices in map(type, several)):
            return True
        # Extracts from the articles of one cluster are alike too.
        if self.rules.token_limit or self.dataset.name in self.references.clustered:
            return False
        return 2 * sum(map(unusable.are_alternatives, several)) > len(lists)

    def _list_faults(self, faulty: Collection[int]) -> dict[int, unusable.Fault]:
        lists = {
            index: [*filter(None, map(unusable.as_text, value))]
            for index, value in enumerate(self.values)
            if isinstance(value, (list, tuple)) and index not in faulty
        }
        if lists and self.holds_candidates():
            remedy = "Join sentences into one text. Among candidates, `layscore select` chooses."
            if fields.is_plural(self.field) and Choices not in map(type, self.values):
                remedy += self.rules.rerun("--field", f"{printable(self.field)}.0")
            fault = "This is a list of candidates, and not the sentences of one summary.", remedy
            if fields.is_plural(self.field) or Choices in map(type, self.values):
                raise SubmissionError([self.at.problem(min(lists), *fault)])
            return dict.fromkeys(lists, fault)
        if not (lists and self.rules.token_limit):
            return {}
        faults, skipped = check_extracts(lists, self.dataset, self.references, self.rules)
        for message in skipped:
            self._note("extractive_skipped", message)
        return faults

    def _problems(self, faults: dict[int, unusable.Fault]) -> list[Problem]:
        """One for each kind of fault, naming all its places."""
        kinds, problems = defaultdict(list), []
        for index, fault in sorted(faults.items()):
            kinds[fault].append(index)
        for (message, remedy), (first, *rest) in [*kinds.items()][:20]:
            also = f" The same on {self.at.where(rest)}." if rest else ""
            problems.append(self.at.problem(first, message + also, self.rules.or_worst(remedy)))
        return problems
