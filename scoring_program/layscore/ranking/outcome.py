"""A finished ranking, and a finished comparison. Their fields are the keys of their JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from layscore.leaderboards.decisions import Decisions, LeftOut
from layscore.metrics import Column
from layscore.protocols.rules import Protocol
from layscore.ranking.sensitivity import PodiumChange
from layscore.ranking.texts import Flag
from layscore.results.signature import Signature
from layscore.results.views import data_frame, html_table
from layscore.wording import counted, first_few, visible

FORMAT = 1
_ROWS_IN_NOTEBOOK = 60


@dataclass(frozen=True)
class AspectStanding:
    score: float
    rank: int


@dataclass(frozen=True)
class AspectIntervals:
    score: tuple[float, float]
    rank: tuple[int, int]


@dataclass(frozen=True)
class Uncertainty:
    """95% intervals, by bootstrap. Entries of one `group` cannot be told from its best."""

    rank: tuple[int, int]
    overall: tuple[float, float]
    scores: dict[str, tuple[float, float]]
    aspects: dict[str, AspectIntervals]
    chance_of_first: float
    group: int


@dataclass(frozen=True)
class Standing:
    name: str
    rank: int
    overall: float
    scores: dict[str, float]
    normalised: dict[str, float]
    aspects: dict[str, AspectStanding]
    label: str  # the name, with "#" and a number where several entries share it
    submission: str | None
    submitted: str | None
    warnings: tuple[str, ...]
    uncertainty: Uncertainty | None

    def record(self) -> dict[str, object]:
        record: dict[str, object] = {"rank": self.rank, "name": self.name}
        record |= {"overall": self.overall, **self.scores}
        record |= {f"{key} normalised": value for key, value in self.normalised.items()}
        for name, aspect in self.aspects.items():
            record |= {f"{name} score": aspect.score, f"{name} rank": aspect.rank}
        if spread := self.uncertainty:
            record |= {"rank low": spread.rank[0], "rank high": spread.rank[1]}
            record |= {"chance of first": spread.chance_of_first, "group": spread.group}
        return record | {"submission id": self.submission, "submitted": self.submitted}


@dataclass(frozen=True)
class Resampling:
    resamples: int
    seed: int


@dataclass(frozen=True, repr=False)
class Ranking:
    """`standings` is best first; tied entries are in the order of their names."""

    standings: tuple[Standing, ...]
    protocol: Protocol
    signature: Signature | None
    unofficial: tuple[str, ...]
    decisions: Decisions
    left_out: tuple[LeftOut, ...]
    podium_changes: tuple[PodiumChange, ...]
    bootstrap: Resampling | None
    notes: tuple[str, ...]
    guests: tuple[Standing, ...] = ()  # each from a ranking of the competing entries and itself
    flags: tuple[Flag, ...] = ()
    without_texts: tuple[str, ...] = ()  # the entries that could not be checked for flags
    correlations: dict[str, dict[str, float | None]] = field(default_factory=dict)

    def __repr__(self) -> str:
        top = first_few([f"{standing.rank}. {standing.label}" for standing in self.standings], 3)
        return f"<Ranking{_mark(self.unofficial)} under {self.protocol.name}: {top}>"

    def _repr_html_(self) -> str:
        rows = [
            [str(s.rank), s.label, f"{s.overall:.4g}"]
            + [f"{s.scores[c.key]:.{c.decimals}f}" for c in self.protocol.columns]
            for s in self.standings
        ]
        caption = f"Ranking under {self.protocol.name}."
        return _notebook(caption, ["Place", "Entry", "Overall", *self.protocol.keys], rows, self)

    def to_pandas(self) -> Any:
        """One row for each competing entry, with the columns of `ranking.csv`."""
        return data_frame(self.records())

    def guest_places(self) -> list[str]:
        return [f"{guest.label} would take place {guest.rank}" for guest in self.guests]

    def records(self) -> list[dict[str, object]]:
        shared = {
            "protocol": self.protocol.name,
            "decisions": "; ".join([*self.decisions.describe(), *self.guest_places()]),
            "unofficial": _reasons(self.unofficial),
        }
        return [standing.record() | shared for standing in self.standings]

    def extremes(self, key: str) -> tuple[float, float]:
        values = [standing.scores[key] for standing in self.standings]
        return min(values), max(values)

    def to_dict(self) -> dict[str, Any]:
        deadline = self.decisions.deadline
        extremes = {key: self.extremes(key) for key in self.protocol.keys}
        return {
            "format": FORMAT,
            "protocol": self.protocol.name,
            "rule": self.protocol.overall.rule,
            "official": not self.unofficial,
            "unofficial": self.unofficial,
            "signature": self.signature and self.signature.model_dump(mode="json"),
            "ranking": [asdict(standing) for standing in self.standings],
            "guests": [asdict(standing) for standing in self.guests],
            "min": {key: low for key, (low, _) in extremes.items()},
            "max": {key: high for key, (_, high) in extremes.items()},
            "decisions": asdict(self.decisions) | {"deadline": deadline and deadline.isoformat()},
            "left_out": [asdict(entry) for entry in self.left_out],
            "podium_changes": [asdict(change) for change in self.podium_changes],
            "bootstrap": self.bootstrap and asdict(self.bootstrap),
            "flags": [asdict(flag) for flag in self.flags],
            "without_texts": self.without_texts,
            "correlations": self.correlations,
            "notes": self.notes,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"


@dataclass(frozen=True)
class Difference:
    """`difference` is a's score less b's. `better` is None unless `p_holm` is below 5%.

    `wins`, `ties` and `losses` count the examples on which a is better, level and worse.
    """

    a: str
    b: str
    column: str
    score_a: float
    score_b: float
    difference: float
    interval: tuple[float, float]
    p: float
    p_holm: float
    better: str | None
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True)
class SystemScore:
    """A system in one column, `against` the baseline or else the column's best."""

    score: float
    best: bool
    significant: str | None  # "better" or "worse"
    against: str
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True)
class Scoreboard:
    dataset: str | None  # None for the mean of the datasets
    title: str
    systems: dict[str, dict[str, SystemScore]]
    words: dict[str, float]  # a summary's mean length, for the systems that have their texts
    reference_words: float | None


@dataclass(frozen=True)
class Contrast:
    """An example on which `system` is far from the other one. It holds reference text."""

    system: str
    dataset: str
    number: int
    id: str
    summaries: dict[str, str]
    values: dict[str, dict[str, float]]
    reference: str


@dataclass(frozen=True, repr=False)
class Comparison:
    """The first scoreboard is the overall one. `contrasts` go to the local page only."""

    differences: tuple[Difference, ...]
    columns: tuple[Column, ...]
    resamples: int
    seed: int
    unofficial: tuple[str, ...]
    notes: tuple[str, ...]
    baseline: str | None
    leader: str
    scoreboards: tuple[Scoreboard, ...]
    signature: Signature | None
    contrasts: tuple[Contrast, ...]

    def __repr__(self) -> str:
        found = sum(difference.better is not None for difference in self.differences)
        return (
            f"<Comparison{_mark(self.unofficial)} of {len(self.scoreboards[0].systems)} systems: "
            f"{found} of {counted(len(self.differences), 'difference')} significant>"
        )

    def _repr_html_(self) -> str:
        rows = [
            [name, *(marked(scores[column.key], column, "best ") for column in self.columns)]
            for name, scores in self.scoreboards[0].systems.items()
        ]
        return _notebook(self.legend(), ["System", *(c.key for c in self.columns)], rows, self)

    def legend(self) -> str:
        if self.baseline is None:
            return "† is significantly worse than the column's best."
        return f"* is significantly better than {self.baseline}, and † significantly worse."

    def to_pandas(self) -> Any:
        """One row for each test, with the columns of `comparison.csv`."""
        return data_frame(self.records())

    def records(self) -> list[dict[str, object]]:
        records = [dict(vars(difference)) for difference in self.differences]
        for record in records:
            record["low"], record["high"] = record.pop("interval")
            record["unofficial"] = _reasons(self.unofficial)
            record |= {key: record.pop(key) for key in ("wins", "ties", "losses")}
        return records

    def score_records(self) -> list[dict[str, object]]:
        """One row for each system on each scoreboard."""
        records = []
        for board in self.scoreboards:
            for name, scores in board.systems.items():
                record: dict[str, object] = {"dataset": board.dataset or "all", "system": name}
                record |= {key: cell.score for key, cell in scores.items()}
                record["words"] = board.words.get(name)
                record["best in"] = " ".join(key for key, cell in scores.items() if cell.best)
                for verdict in ("better", "worse"):
                    keys = (key for key, cell in scores.items() if cell.significant == verdict)
                    record[f"significantly {verdict} in"] = " ".join(keys)
                record["than"] = self.baseline or "the best"
                records.append(record | {"unofficial": _reasons(self.unofficial)})
        return records

    def to_json(self) -> str:
        data = {
            "format": FORMAT,
            "official": not self.unofficial,
            "unofficial": self.unofficial,
            "resamples": self.resamples,
            "seed": self.seed,
            "baseline": self.baseline,
            "comparisons": self.differences,
            "scoreboards": self.scoreboards,
            "notes": self.notes,
        }
        return json.dumps(data, indent=1, allow_nan=False, default=vars) + "\n"


def marked(cell: SystemScore, column: Column, best: str = "") -> str:
    """Marks go first, so that the digits of a column stay in line."""
    sign = {"better": "*", "worse": "†", None: ""}[cell.significant]
    return f"{best if cell.best else ''}{sign}{cell.score:z.{column.decimals}f}"


def _mark(unofficial: tuple[str, ...]) -> str:
    return " (UNOFFICIAL)" if unofficial else ""


def _reasons(unofficial: tuple[str, ...]) -> str:
    return "; ".join(f"UNOFFICIAL: {reason}" for reason in unofficial)


def _notebook(
    caption: str, headers: list[str], rows: list[list[str]], outcome: Ranking | Comparison
) -> str:
    cut = f"The first {_ROWS_IN_NOTEBOOK} of {len(rows)}." if rows[_ROWS_IN_NOTEBOOK:] else ""
    parts = [caption, cut, *outcome.notes, _reasons(outcome.unofficial)]
    return visible(html_table(" ".join(filter(None, parts)), headers, rows[:_ROWS_IN_NOTEBOOK]))
