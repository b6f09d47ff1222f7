"""The organiser's decisions on which submissions count. None is ever made by default."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from layscore.errors import SetupError
from layscore.leaderboards.entries import Entry, bullets, clean, find_entries, parse_time
from layscore.wording import first_few, natural_key

CLOCK_SLACK = dt.timedelta(minutes=1)
PICK_RULES = {
    "latest": "each team's latest submission counts",
    "first": "each team's first submission counts",
    "leaderboard": "the submission that each team put on the leaderboard counts",
    "all": "every submission is ranked",
}


@dataclass(frozen=True)
class Decisions:
    phase: str | None = None
    deadline: dt.datetime | None = None
    exclude: tuple[str, ...] = ()  # NAME or NAME#ID, each with an optional =REASON
    pick: tuple[str, ...] = ()  # at most one rule, and any number of NAME#ID
    guest: tuple[str, ...] = ()  # NAME or NAME#ID

    def describe(self) -> list[str]:
        return [
            *([f"Phase: {self.phase}"] if self.phase else []),
            *([f"Deadline: {self.deadline.isoformat()}"] if self.deadline else []),
            *(f"Excluded: {clean(exclusion)}" for exclusion in self.exclude),
            *(f"Picked: {PICK_RULES.get(pick, clean(pick))}" for pick in self.pick),
            *(f"Guest: {clean(guest)}" for guest in self.guest),
        ]


@dataclass(frozen=True)
class LeftOut:
    name: str
    submission: str | None
    label: str
    reason: str


def parse_deadline(deadline: str | dt.datetime) -> dt.datetime:
    with suppress(ValueError):
        if (time := dt.datetime.fromisoformat(str(deadline))).tzinfo:
            return time
    raise SetupError(f"The deadline {deadline} needs a time and a zone: 2030-05-04T23:59:59Z.")


def decide(
    entries: list[Entry], decisions: Decisions, notes: list[str]
) -> tuple[list[Entry], list[Entry], list[LeftOut]]:
    """The competing entries and the guests, each in the order of their names; and all others."""
    entries = _in_phase(entries, decisions.phase)
    entries = sorted(entries, key=lambda e: (natural_key(e.name), natural_key(e.handle)))
    notes += _times_out_of_order(entries)
    reasons = {entry.handle: entry.refused for entry in entries if entry.refused}
    reasons |= _exclusions(entries, decisions.exclude)

    def counting(among: list[Entry]) -> list[Entry]:
        return [entry for entry in among if entry.handle not in reasons]

    def named(option: str, wanted: str) -> set[str]:
        if not counting(found := find_entries(entries, wanted, option)):
            raise SetupError(f"{option} {wanted}: it is {reasons[found[0].handle]}.")
        return {entry.handle for entry in counting(found)}

    invited = [named("--guest", wanted) for wanted in decisions.guest]
    aside = set().union(*invited)
    competing = [entry for entry in entries if entry.handle not in aside]
    if decisions.deadline:
        reasons |= _late(counting(competing), decisions.deadline, notes)
    rule, *other_rules = {pick for pick in decisions.pick if pick in PICK_RULES} or [""]
    if other_rules:
        raise SetupError(f"--pick {rule} and --pick {other_rules[0]} contradict each other.")
    picked = {handle for handles in invited if len(handles) == 1 for handle in handles}
    for pick in (pick for pick in decisions.pick if pick != rule):
        handles = named(f"--pick takes {', '.join(PICK_RULES)} or NAME#ID. --pick", pick)
        if len(handles) > 1:
            raise SetupError(f"--pick {pick} names {len(handles)} submissions. Give one NAME#ID.")
        picked |= handles
    guests = [entry for entry in entries if entry.handle in aside]
    reasons |= _passed_over(guests, picked, rule or "all")
    reasons |= _passed_over(counting(competing), picked, rule)
    out = [(entry, reasons[entry.handle]) for entry in entries if entry.handle in reasons]
    left_out = [LeftOut(entry.name, entry.submission, entry.handle, why) for entry, why in out]
    if not counting(competing):
        causes = bullets(f"{e.handle}: {reasons.get(e.handle, 'a guest')}" for e in entries)
        raise SetupError(f"No entry is left to rank:{causes}Mend the entries or the decisions.")
    return counting(competing), counting(guests), left_out


def _in_phase(entries: list[Entry], wanted: str | None) -> list[Entry]:
    given = {entry.phase for entry in entries if entry.phase}
    phases = sorted(p for p in given if not any(set(p) < set(fuller) for fuller in given))
    choices = ", ".join(" or ".join(phase) for phase in phases)
    if wanted is None and phases[1:]:
        raise SetupError(f"The sources cover several phases. Add --phase with one of: {choices}.")
    if wanted is None:
        return entries
    chosen = [phase for phase in phases if wanted.casefold() in map(str.casefold, phase)]
    if len(chosen) != 1:
        remedy = f"Choose one of: {choices}." if phases else "They name none; leave --phase out."
        raise SetupError(f"--phase {wanted} is not one phase of the sources. {remedy}")
    return [entry for entry in entries if set(entry.phase) <= set(chosen[0])]


def _number(submission: str | None) -> int:
    return int(submission) if submission and submission[:99].isdecimal() else 0


def _times_out_of_order(entries: list[Entry]) -> Iterator[str]:
    """Codabench's ids only grow, while a client can write any time."""
    uploads = [entry for entry in entries if _number(entry.submission) and not entry.rerun_of]
    dated = sorted((_number(e.submission), e.submitted, e.handle) for e in uploads if e.submitted)
    if len({number for number, _, _ in dated}) < len(dated):
        return  # CodaLab's ids, which count each user's submissions
    for (_, first, earlier), (_, second, later) in pairwise(dated):
        if first.earliest - second.latest > CLOCK_SLACK:
            fault = f"{later} is dated {second}, before {earlier} ({first}), which has a lower id"
            yield f"{fault}. A client can set this time: check both, and those after them."


def _exclusions(entries: list[Entry], exclusions: Sequence[str]) -> dict[str, str]:
    """A submission takes its re-runs along."""
    reasons: dict[str, str] = {}
    for text in exclusions:
        # A name may hold "=" too, so the longest name that exists wins.
        ends = (i for i in range(len(text), 0, -1) if text[i : i + 1] in ("", "="))
        end = next((i for i in ends if find_entries(entries, text[:i])), len(text))
        why = ": ".join(filter(None, ["excluded by the organiser", clean(text[end + 1 :])]))
        reasons |= {entry.handle: why for entry in find_entries(entries, text[:end], "--exclude")}
    originals = {e.handle: reasons.get(f"{e.name}#{e.rerun_of}") for e in entries if e.rerun_of}
    return {handle: reason for handle, reason in originals.items() if reason} | reasons


def _late(entries: list[Entry], deadline: dt.datetime, notes: list[str]) -> dict[str, str]:
    reasons, unsure = {}, []
    for entry in entries:
        submitted, stored = entry.submitted, parse_time(entry.stored)
        if submitted and submitted.earliest > deadline:
            reasons[entry.handle] = f"submitted after the deadline ({submitted})"
        elif stored and stored.earliest > deadline:
            reasons[entry.handle] = f"its file was stored after the deadline ({stored})"
        elif not submitted or submitted.latest > deadline:
            unsure.append(f"{entry.handle} ({entry.date[:40]!r})" if entry.date else entry.handle)
    if unsure:
        raise SetupError(
            f"The deadline needs the exact time of {first_few(unsure)}, with one reading, as in "
            "2030-05-04T09:30Z. Add the platform's list of submissions as a further source."
        )
    if any(entry.submission and not entry.stored for entry in entries):
        notes.append("The deadline rests on times that, on Codabench, a client can set.")
    return reasons


def _passed_over(entries: list[Entry], picked: set[str], rule: str) -> dict[str, str]:
    """Why each submission that does not count was passed over, by handle."""
    teams = defaultdict(list)
    for entry in entries:
        teams[entry.name].append(entry)
    reasons: dict[str, str] = {}
    undecided = []
    for uploads in teams.values():
        handles = [entry.handle for entry in uploads]
        if picked.intersection(handles):
            why = "the organiser picked another submission"
            reasons |= {handle: why for handle in handles if handle not in picked}
        elif rule:
            counting = {entry.handle for entry in _apply(rule, uploads)}
            reasons |= {h: f"not counted: {PICK_RULES[rule]}" for h in handles if h not in counting}
        # Rows of a published table, with neither ids nor times, are entries in their own right.
        elif uploads[1:] and any(entry.submission or entry.listed for entry in uploads):
            undecided.append(", ".join(handles))
    if undecided:
        remedy = f"Say which counts: --pick {' | '.join(PICK_RULES)} | NAME#ID."
        raise SetupError(f"Some teams have several submissions:{bullets(undecided)}{remedy}")
    return reasons


def _apply(rule: str, uploads: list[Entry]) -> list[Entry]:
    if rule == "leaderboard":
        if any(entry.on_leaderboard is None for entry in uploads):
            raise SetupError("--pick leaderboard needs Codabench's list of submissions, as JSON.")
        return [entry for entry in uploads if entry.on_leaderboard]
    if rule == "all" or len(uploads) == 1:
        return uploads
    # Ids rise with time, and so order the submissions of one day.
    numbered = all(_number(entry.submission) for entry in uploads)
    timed = all((t := e.submitted) and (t.earliest == t.latest or not numbered) for e in uploads)
    sign = 1 if rule == "latest" else -1

    def position(entry: Entry) -> tuple[float, int, int]:
        """A re-run stands where its original does, and goes before it."""
        time = entry.submitted.earliest.timestamp() if timed and entry.submitted else 0
        original = _number(entry.rerun_of or entry.submission) * numbered
        return sign * time, sign * original, _number(entry.submission) * numbered

    *_, second, chosen = ordered = sorted(uploads, key=position)
    choice = f"Add --pick {chosen.handle} or --pick {second.handle}."
    if position(second) == position(chosen):
        raise SetupError(f"The sources do not say in which order {chosen.name} submitted. {choice}")
    # Without the stored file's name, a re-run looks like a team's return to an older upload.
    *older, before, last = (entry.result and entry.result.submission_hash for entry in ordered)
    returns = last and last != before and last in older and not (chosen.stored or chosen.rerun_of)
    if rule == "latest" and chosen.submission and (returns or chosen.rerun_of == chosen.submission):
        raise SetupError(f"{chosen.handle} may be your re-run of an older upload. {choice}")
    return [chosen]
