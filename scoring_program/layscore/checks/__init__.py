"""Examples in, notices out. The kit ships this room, so it keeps to Python 3.9's own library."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from layscore.checks import artefacts, tricks
from layscore.checks.alignment import Alignment, looks_aligned
from layscore.checks.artefacts import Finding
from layscore.checks.tricks import unsound as unsound
from layscore.errors import Problem, SetupError, SubmissionError
from layscore.inputs.references import public_article
from layscore.inputs.types import Notice, Places, Submission
from layscore.wording import places


def refuse_misreading(submission: Submission) -> None:
    """Raise where every number would be wrong. It runs before every score, so it is cheap."""
    summaries, (subjects, things) = submission.summaries, _subjects(submission)
    doubtful = [name for name in summaries if not looks_aligned(summaries[name], subjects[name])]
    alignment, problems = Alignment(subjects if doubtful else {}, things), []
    for name, texts in summaries.items():
        found = artefacts.non_latin(texts)
        refused = [found] if 2 * len(found[1]) > len(texts) else []
        if name in doubtful and not refused:
            findings, is_misplaced = alignment.judge(name, texts)
            refused = findings if is_misplaced else []
        at = _places(submission, name)
        for finding in refused:
            remedy = "No score of these would mean anything."
            problems.append(Problem(at.file, at.notice(name, *finding).message, remedy))
    if problems:
        raise SubmissionError(problems)
    refuse_wrong_references(submission)


def refuse_wrong_references(submission: Submission) -> None:
    """Each column of references must be in line with the articles, or else with the first."""
    subjects, things = _subjects(submission)
    for name, examples in () if submission.references.hidden else submission.examples.items():
        columns = zip_longest(*(example.references for example in examples), fillvalue="")
        for number, texts in enumerate(columns, 1):
            _, found, what, advice = artefacts.non_latin(texts)
            is_wrong = 2 * len(found) > len(texts)
            if not (is_wrong or looks_aligned(texts, subjects[name])):
                findings, is_wrong = Alignment({name: subjects[name]}, things).judge(name, texts)
                _, found, what, advice = findings[0] if findings else (None, found, what, advice)
            if is_wrong:
                raise SetupError(
                    f"{name}, reference {number}, {len(found)} lines: {what}. {advice}"
                )


def find_warnings(submission: Submission) -> list[Notice]:
    """Those about the texts; `submission.warnings` has those about how the files were read."""
    subjects, things = _subjects(submission)
    alignment, notices = Alignment(subjects, things), []
    for name, summaries in submission.summaries.items():
        at = _places(submission, name)
        if not any(subjects[name]):
            message = "The alignment check was skipped: it needs the articles."
            notices.append(Notice("alignment_skipped", name, message))
        findings = [*alignment.judge(name, summaries)[0], *_text_findings(submission, name)]
        notices += [at.notice(name, *finding) for finding in findings if finding[1]]
        if not submission.references.hidden:
            notices += _reference_notices(submission, name)
    return notices


def checked(submission: Submission) -> Submission:
    """With all its warnings, unless it is refused."""
    refuse_misreading(submission)
    return replace(submission, warnings=(*submission.warnings, *find_warnings(submission)))


def _places(submission: Submission, name: str) -> Places:
    return submission.places.get(name, Places(name, range(1, len(submission.examples[name]) + 1)))


def _subjects(submission: Submission) -> tuple[dict[str, list[str]], str]:
    """What each summary should be about: its public article, else a reference that is no secret."""
    rules, examples = submission.rules, submission.examples.items()
    articles = {name: [public_article(e, rules) for e in found] for name, found in examples}
    if submission.references.hidden or any(map(any, articles.values())):
        return articles, "article"
    return {name: [e.reference for e in found] for name, found in examples}, "reference"


def _text_findings(submission: Submission, name: str) -> Iterator[Finding]:
    examples, rules = submission.examples[name], submission.rules
    texts, articles = [e.summary for e in examples], [public_article(e, rules) for e in examples]
    yield from artefacts.in_any_text(texts, rules.compose_accents)
    yield from artefacts.in_summaries(name, texts, [e.id for e in examples], articles)
    if not submission.references.hidden:
        yield tricks.matching_references(texts, [e.references for e in examples], articles)
    # A cluster's lead is too little to say what is unrelated to it, and it invites extracts.
    is_clustered = name in submission.references.clustered
    yield from tricks.find_tricks(texts, [""] * len(texts) if is_clustered else articles)
    if rules.token_limit is None and not is_clustered:
        yield tricks.copies(texts, articles)


def _reference_notices(submission: Submission, name: str) -> Iterator[Notice]:
    numbered = [(n, t) for n, e in enumerate(submission.examples[name], 1) for t in e.references]
    texts = [text.strip() for _, text in numbered]
    for _, found, what, _ in artefacts.in_any_text(texts, submission.rules.compose_accents):
        if positions := tuple(sorted({numbered[index][0] for index in found})):
            message = f"{what}: the references of {places(positions, 'example')}. Scored as given."
            yield Notice("reference_artefacts", name, message, positions=positions)
