"""`compare`: which systems really differ, on which columns, datasets and examples."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from layscore.errors import SetupError
from layscore.leaderboards.entries import clean, find_entries, unknown_entry
from layscore.leaderboards.sources import Sources
from layscore.metrics import Column
from layscore.protocols import load_protocol
from layscore.ranking.compared import Comparison, Difference, Scoreboard, SystemScore
from layscore.ranking.significance import ALPHA, contributions, gaps, paired_tests
from layscore.ranking.systems import Lengths, mean_lengths, open_systems, shared_columns
from layscore.ranking.uncertainty import RESAMPLES, paired_sample
from layscore.results.resampling import TAIL, Floats, Sample
from layscore.results.result import Result
from layscore.wording import counted, natural_key

ALL_PAIRS_LISTED = 100  # systems; 500 would have a million rows

Pairing = tuple[int, int, int]  # two systems and a column


def compare(
    sources: Sources,
    *,
    baseline: str | int | None = None,
    protocol: str | Path | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Test every pair of systems, or each against `baseline`, on the columns that all have.

    `sources` is a path, a list of paths, or a dict from each name to its `Result`.
    `protocol` supplies a corpus metric from a file. `resamples` and `seed` move only intervals.
    """
    if resamples < 1 or seed < 0:
        raise SetupError("resamples must be 1 or more, and seed 0 or more.")
    notes: list[str] = []
    results, entries = open_systems(sources, notes)
    if len(labels := list(results)) < 2:
        raise SetupError(" ".join(["Give the results of two systems or more.", *notes]))
    columns = shared_columns(results, notes)
    base = None
    if baseline is not None:
        if len(found := find_entries(entries, str(baseline))) != 1:
            raise unknown_entry(entries, "--baseline", str(baseline))
        base = entries.index(found[0])

    rules = None if protocol is None else load_protocol(protocol)
    sample = paired_sample(entries, [column.key for column in columns], rules)
    datasets = list(results[labels[0]].datasets)
    shares = dict(zip(sorted(datasets), contributions(sample), strict=True))
    pooled = np.concatenate(list(shares.values()), axis=-1) / len(datasets)
    overall = _Tested(pooled, results, columns, base)
    lengths = mean_lengths(results, notes)
    boards = [overall.scoreboard(None, lengths)]
    if len(datasets) > 1:
        boards += [
            _Tested(shares[d], results, columns, base).scoreboard(d, lengths) for d in datasets
        ]
    notes += _too_few_examples(overall)
    pairings = _pairings(overall, notes)
    intervals = _intervals(sample, pairings, resamples, seed)
    reasons = (why for result in results.values() for why in result.signature.unofficial)
    leaders = overall.leaders()
    return Comparison(
        differences=tuple(overall.difference(p, intervals[p]) for p in pairings),
        columns=columns,
        resamples=resamples,
        seed=seed,
        unofficial=tuple(dict.fromkeys(reasons)),
        notes=tuple(map(clean, notes)),
        baseline=None if base is None else labels[base],
        leader=labels[leaders[0]],
        scoreboards=tuple(boards),
        results={labels[i]: results[labels[i]] for i in sorted(leaders, key=lambda i: i != base)},
    )


class _Tested:
    """One family of tests: on one dataset, or on the mean of all."""

    def __init__(
        self,
        shares: Floats,
        results: Mapping[str, Result],
        columns: Sequence[Column],
        base: int | None,
    ) -> None:
        self.shares, self.results, self.columns, self.base = shares, results, columns, base
        self.labels = list(results)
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

    def difference(self, pairing: Pairing, interval: tuple[float, float]) -> Difference:
        a, b, column = pairing
        ahead = self.labels[a if self.merit[a, column] > self.merit[b, column] else b]
        score_a, score_b = float(self.scores[a, column]), float(self.scores[b, column])
        wins, ties, losses = self.tally(*pairing)
        return Difference(
            a=self.labels[a],
            b=self.labels[b],
            column=self.columns[column].key,
            score_a=score_a,
            score_b=score_b,
            difference=score_a - score_b,
            interval=interval,
            p=float(self.p[pairing]),
            p_corrected=float(self.adjusted[pairing]),
            better=ahead if self.adjusted[pairing] < ALPHA else None,
            wins=wins,
            ties=ties,
            losses=losses,
        )

    def scoreboard(self, dataset: str | None, lengths: Lengths) -> Scoreboard:
        labels = self.labels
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
        warnings = {
            name: tuple(
                w for w in self.results[name].warnings if dataset in (None, w.dataset or dataset)
            )
            for name in systems
        }
        title = self.results[labels[0]].datasets[dataset].title if dataset else "All datasets"
        words = {name: lengths[name][dataset] for name in systems if name in lengths}
        reference_words = lengths.get(None, {}).get(dataset) or None
        return Scoreboard(dataset, title, systems, warnings, words, reference_words)


def _too_few_examples(tested: _Tested) -> list[str]:
    systems, columns, examples = tested.shares.shape
    tests = columns * (systems * (systems - 1) // 2 if tested.base is None else systems - 1)
    if tests * 0.5 ** (examples - 1) < ALPHA or tested.adjusted.min() < ALPHA:
        return []
    return [
        f"For {counted(tests, 'test')}, {counted(examples, 'example')} may be too few to show "
        "even a lead on every one. Score more examples, or compare fewer systems."
    ]


def _pairings(tested: _Tested, notes: list[str]) -> list[Pairing]:
    systems, columns = range(len(tested.results)), range(len(tested.columns))
    if tested.base is None and len(systems) <= ALL_PAIRS_LISTED:
        pairings = [(a, b, column) for a, b in combinations(systems, 2) for column in columns]
    else:
        rivals = tested.rivals.tolist()
        pairings = [(a, b, c) for a in systems for c, b in enumerate(rivals) if a != b]
        if tested.base is None:
            notes.append(
                f"Every pair was tested. Of more than {ALL_PAIRS_LISTED} systems, only the tests "
                "against each column's best are listed; --baseline NAME lists another's."
            )
    keys = [natural_key(label) for label in tested.results]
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
