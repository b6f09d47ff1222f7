"""`compare`: which systems really differ, on which columns, datasets and examples."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import numpy as np

from layscore.errors import SetupError
from layscore.leaderboards.decisions import find_entries, unknown_entry
from layscore.leaderboards.entries import Entry, clean, name_some
from layscore.leaderboards.gathering import Sources, gather
from layscore.metrics import Column
from layscore.ranking import resampling
from layscore.ranking.outcome import Comparison, Contrast, Difference, Scoreboard, SystemScore
from layscore.ranking.pipeline import label_entries
from layscore.ranking.significance import ALPHA, contributions, gaps, paired_tests
from layscore.ranking.texts import texts_of
from layscore.results.folder import TEXTS, Texts
from layscore.results.resampling import TAIL, Floats, Sample
from layscore.results.result import require_comparable
from layscore.results.signature import library_notes
from layscore.wording import counted, natural_key

ALL_PAIRS_LISTED = 100  # systems; 500 would have a million rows
CONTRASTED_SYSTEMS = 30
CONTRASTS_EACH = 3

Pairing = tuple[int, int, int]  # two systems and a column


def compare(
    sources: Sources,
    *,
    baseline: str | None = None,
    resamples: int = resampling.RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Test every pair of systems, or each against `baseline`, on the columns that all have.

    `sources` is a path, a list of paths, or a dict from each name to its `Result`.
    `resamples` and `seed` decide the intervals only.
    """
    if resamples < 1 or seed < 0:
        raise SetupError("resamples must be 1 or more, and seed 0 or more.")
    notes: list[str] = []
    entries = _systems(sources, notes)
    results = [entry.result for entry in entries if entry.result]
    columns = _shared_columns(entries, notes)
    labels = label_entries(entries)
    base = None
    if baseline is not None:
        if len(named := find_entries(entries, baseline)) != 1:
            raise unknown_entry(entries, "--baseline", baseline)
        base = entries.index(named[0])

    sample = resampling.paired_sample(entries, [column.key for column in columns])
    by_dataset = dict(zip(sorted(results[0].datasets), contributions(sample), strict=True))
    datasets = {name: by_dataset[name] for name in results[0].datasets}
    overall = _Tested(np.concatenate(list(datasets.values()), -1) / len(datasets), columns, base)
    lengths = _lengths(entries, notes)
    boards = [overall.scoreboard(None, "All datasets", labels, lengths)]
    if len(datasets) > 1:
        boards += [
            _Tested(shares, columns, base).scoreboard(
                name, results[0].datasets[name].title, labels, lengths
            )
            for name, shares in datasets.items()
        ]
    notes += _too_few_examples(overall)
    pairings = _pairings(overall, labels, notes)
    intervals = _intervals(sample, pairings, resamples, seed)
    reasons = (why for result in results for why in result.signature.unofficial)
    same = all(result.signature == results[0].signature for result in results)
    return Comparison(
        differences=tuple(overall.difference(p, intervals[p], labels) for p in pairings),
        columns=columns,
        resamples=resamples,
        seed=seed,
        unofficial=tuple(dict.fromkeys(reasons)),
        notes=tuple(map(clean, notes)),
        baseline=None if base is None else labels[base],
        leader=labels[overall.leaders()[0]],
        scoreboards=tuple(boards),
        signature=results[0].signature if same else None,
        contrasts=_contrasts(overall, entries, labels),
    )


class _Tested:
    """One family of tests: on one dataset, or on the mean of all."""

    def __init__(self, shares: Floats, columns: Sequence[Column], base: int | None) -> None:
        self.shares, self.columns, self.base = shares, columns, base
        self.signs = np.array([1 if column.direction == "higher" else -1 for column in columns])
        self.scores = shares.sum(axis=-1)
        self.merit = self.scores * self.signs
        self.p, self.adjusted = paired_tests(shares, base)
        # In each column, whom the others are measured against.
        self.rivals = self.merit.argmax(axis=0) if base is None else np.full(len(columns), base)
        every = np.arange(len(columns))
        significant = self.adjusted[:, self.rivals, every] < ALPHA
        self.verdicts = significant * np.sign(self.merit - self.merit[self.rivals, every])
        self.best = gaps(self.merit, self.merit.max(axis=0)) == 0

    def leaders(self) -> list[int]:
        """Systems by their significant leads less their deficits, then by their mean place."""
        beaten = sum(np.searchsorted(np.sort(merit), merit) for merit in self.merit.T)
        return list(map(int, np.lexsort((-beaten, -self.verdicts.sum(axis=1)))))

    def tally(self, a: int, b: int, column: int) -> tuple[int, int, int]:
        """On how many examples a is better than b, level with it, and worse."""
        leads = gaps(self.shares[a, column], self.shares[b, column]) * self.signs[column]
        wins, losses = int(np.count_nonzero(leads > 0)), int(np.count_nonzero(leads < 0))
        return wins, len(leads) - wins - losses, losses

    def difference(
        self, pairing: Pairing, interval: tuple[float, float], labels: Sequence[str]
    ) -> Difference:
        a, b, column = pairing
        ahead = labels[a if self.merit[a, column] > self.merit[b, column] else b]
        score_a, score_b = float(self.scores[a, column]), float(self.scores[b, column])
        wins, ties, losses = self.tally(*pairing)
        return Difference(
            a=labels[a],
            b=labels[b],
            column=self.columns[column].key,
            score_a=score_a,
            score_b=score_b,
            difference=score_a - score_b,
            interval=interval,
            p=float(self.p[pairing]),
            p_holm=float(self.adjusted[pairing]),
            better=ahead if self.adjusted[pairing] < ALPHA else None,
            wins=wins,
            ties=ties,
            losses=losses,
        )

    def scoreboard(
        self,
        dataset: str | None,
        title: str,
        labels: Sequence[str],
        lengths: dict[int | None, dict[str | None, float]],
    ) -> Scoreboard:
        order = sorted(range(len(labels)), key=lambda i: (i != self.base, natural_key(labels[i])))
        systems = {
            labels[system]: {
                column.key: SystemScore(
                    float(self.scores[system, index]),
                    bool(self.best[system, index]),
                    {1: "better", -1: "worse"}.get(self.verdicts[system, index]),
                    labels[rival],
                    *self.tally(system, rival, index),
                )
                for index, (column, rival) in enumerate(zip(self.columns, self.rivals, strict=True))
            }
            for system in order
        }
        words = {labels[system]: lengths[system][dataset] for system in order if system in lengths}
        return Scoreboard(dataset, title, systems, words, lengths.get(None, {}).get(dataset))


def _too_few_examples(tested: _Tested) -> list[str]:
    systems, columns, examples = tested.shares.shape
    tests = columns * (systems * (systems - 1) // 2 if tested.base is None else systems - 1)
    if tests * 0.5 ** (examples - 1) < ALPHA or tested.adjusted.min() < ALPHA:
        return []
    return [
        f"For {counted(tests, 'test')}, {counted(examples, 'example')} may be too few to show "
        "even a lead on every one. Score more examples, or compare fewer systems."
    ]


def _pairings(tested: _Tested, labels: Sequence[str], notes: list[str]) -> list[Pairing]:
    systems, columns = range(len(labels)), range(len(tested.columns))
    if tested.base is None and len(labels) <= ALL_PAIRS_LISTED:
        pairings = [(a, b, column) for a, b in combinations(systems, 2) for column in columns]
    else:
        rivals = tested.rivals.tolist()
        pairings = [(a, b, c) for a in systems for c, b in enumerate(rivals) if a != b]
        if tested.base is None:
            notes.append(
                f"Every pair was tested. Of more than {ALL_PAIRS_LISTED} systems, only the tests "
                "against each column's best are listed; --baseline NAME lists another's."
            )
    keys = [natural_key(label) for label in labels]
    return sorted(pairings, key=lambda pairing: (keys[pairing[0]], keys[pairing[1]]))


def _intervals(
    sample: Sample, pairings: Sequence[Pairing], resamples: int, seed: int
) -> dict[Pairing, tuple[float, float]]:
    """95% paired bootstrap intervals. Drawn scores are kept as small offsets, in half the room."""
    observed = sample.observed().mean(axis=0)
    offsets = np.empty((*observed.shape, resamples), dtype=np.float32)
    done = 0
    for batch in sample.drawn(resamples, seed):
        window = slice(done, done := done + batch.shape[1])
        offsets[..., window] = np.moveaxis(batch.mean(axis=0) - observed, 0, -1)
    positions = np.array([TAIL, 1 - TAIL]) * (resamples - 1)
    intervals = {}
    for a, b, column in pairings:
        drawn = np.sort(offsets[a, column] - offsets[b, column])
        ends = np.interp(positions, np.arange(resamples), drawn)
        low, high = (ends + (observed[a, column] - observed[b, column])).tolist()
        intervals[a, b, column] = low, high
    return intervals


def _lengths(
    entries: Sequence[Entry], notes: list[str]
) -> dict[int | None, dict[str | None, float]]:
    """Mean words by system (None: the references) and dataset (None: their mean)."""

    def words(texts: dict[str, list[Texts]], field: str) -> dict[str | None, float]:
        means: dict[str | None, float] = {
            name: fmean(len(getattr(line, field).split()) for line in lines)
            for name, lines in texts.items()
        }
        return means | {None: fmean(means.values())}

    lengths: dict[int | None, dict[str | None, float]] = {}
    for index, entry in enumerate(entries):
        if texts := texts_of(entry):
            lengths[index] = words(texts, "summary")
            if None not in lengths:
                lengths[None] = words(texts, "reference")
    if lacking := [entry.handle for index, entry in enumerate(entries) if index not in lengths]:
        notes.append(
            f"Length and the examples that differ most are left out for {name_some(lacking, 6)}: "
            f"they need the {TEXTS} that `layscore score` writes."
        )
    return lengths


def _contrasts(
    tested: _Tested, entries: Sequence[Entry], labels: Sequence[str]
) -> tuple[Contrast, ...]:
    """Where each of the best systems is furthest from the baseline, or else from the leader."""
    order = tested.leaders()
    rival = order[0] if tested.base is None else tested.base
    if (theirs := texts_of(entries[rival])) is None:
        return ()
    shown = [system for system in order if system != rival][:CONTRASTED_SYSTEMS]
    positions = [(name, index) for name, lines in theirs.items() for index in range(len(lines))]

    def values(system: int) -> Floats:
        result = entries[system].result
        assert result is not None
        parts = [part for name in theirs if (part := result.datasets[name].examples)]
        return np.hstack([[part.values[c.key] for c in tested.columns] for part in parts])

    table = {system: values(system) for system in (rival, *shown)}
    spread = np.std(list(table.values()), axis=(0, 2))
    keys = [column.key for column in tested.columns]
    contrasts = []
    for system in sorted(shown, key=lambda system: natural_key(labels[system])):
        if (ours := texts_of(entries[system])) is None:
            continue
        apart = np.abs(gaps(table[system], table[rival])).T @ (1 / np.where(spread, spread, 1))
        for position in np.argsort(-apart, kind="stable")[:CONTRASTS_EACH].tolist():
            if not apart[position]:
                break
            name, index = positions[position]
            sides = {labels[system]: (system, ours), labels[rival]: (rival, theirs)}
            contrasts.append(
                Contrast(
                    system=labels[system],
                    dataset=name,
                    number=index + 1,
                    id=theirs[name][index].id,
                    summaries={k: texts[name][index].summary for k, (_, texts) in sides.items()},
                    values={
                        k: dict(zip(keys, table[side][:, position].tolist(), strict=True))
                        for k, (side, _) in sides.items()
                    },
                    reference=theirs[name][index].reference,
                )
            )
    return tuple(contrasts)


def _systems(sources: Sources, notes: list[str]) -> list[Entry]:
    gathered = gather(sources, notes)
    entries = [entry for entry in gathered.entries if entry.result]
    notes += [
        f"{entry.handle} is not compared: {entry.refused or entry.unscored}"
        for entry in gathered.entries
        if not entry.result
    ]
    lacking = [entry.source for entry in entries if not resampling.has_examples(entry)]
    lacking += [entry.source for entry, _, _ in gathered.score_files]
    lacking += ["the given scores"] if gathered.records else []
    if lacking := lacking + [str(path) for path, _ in gathered.tables]:
        raise SetupError(
            f"{name_some(lacking)}: no per-example scores, which a paired test needs. Give "
            "folders that `layscore score` wrote, or in Python a dict from names to results."
        )
    if len(entries) < 2:
        raise SetupError(" ".join(["Give the results of two systems or more.", *notes]))
    if len({entry.handle for entry in entries}) < len(entries):
        raise SetupError("Two of the results have the same name. Rename one, or give only one.")
    return entries


def _shared_columns(entries: Sequence[Entry], notes: list[str]) -> tuple[Column, ...]:
    """Systems scored on different metrics can be compared on those they share."""
    results = {entry.handle: entry.result for entry in entries if entry.result}
    every = {column.key: column for result in results.values() for column in result.columns}
    columns = tuple(c for c in every.values() if all(c.key in r.scores for r in results.values()))
    if not columns:
        raise SetupError("The results have no column in common. Score them on the same metrics.")
    require_comparable(results, [column.key for column in columns])
    notes += library_notes([result.signature for result in results.values()])
    if len(columns) < len(every):
        others = ", ".join(key for key, column in every.items() if column not in columns)
        notes.append(f"{others}: not compared, as some systems lack them.")
    return columns
