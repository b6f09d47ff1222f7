"""A finished comparison. The fields of its records are the keys of its JSON."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from layscore.inputs.types import Notice
from layscore.metrics import Column
from layscore.results.result import Result
from layscore.results.signature import Signature
from layscore.results.views import data_frame, html_table
from layscore.wording import counted, visible


@dataclass(frozen=True)
class Difference:
    """`difference` is a's score less b's. `better` is None unless `p_corrected` is below 5%.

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
    p_corrected: float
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

    def marked(self, column: Column, best: str = "") -> str:
        """Marks go first, so that the digits of a column stay in line."""
        sign = {"better": "*", "worse": "†", None: ""}[self.significant]
        return f"{best if self.best else ''}{sign}{self.score:z.{column.decimals}f}"


@dataclass(frozen=True)
class Scoreboard:
    dataset: str | None  # None for the mean of the datasets
    title: str
    systems: dict[str, dict[str, SystemScore]]
    warnings: dict[str, tuple[Notice, ...]]  # by system
    words: dict[str, float]  # a summary's mean length, for the systems that have their texts
    reference_words: float | None

    def warning_names(self) -> dict[str, str]:
        """For each system, each kind of warning with the number of summaries that it concerns."""
        counts = {name: Counter[str]() for name in self.warnings}
        for name, notices in self.warnings.items():
            for notice in notices:
                counts[name][warning_name(notice)] += len(notice.lines or notice.positions)
        return {
            name: ", ".join(f"{kind} ({n})" if n else kind for kind, n in kinds.items())
            for name, kinds in counts.items()
        }


@dataclass(frozen=True)
class SliceScores:
    """A system on the examples that share a value. One example alone has no intervals."""

    system: str
    value: str
    examples: int
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]


def warning_name(notice: Notice) -> str:
    return notice.code.replace("_", " ").replace("-", " ")


@dataclass(frozen=True, repr=False)
class Comparison:
    """The first scoreboard is the overall one."""

    differences: tuple[Difference, ...]
    columns: tuple[Column, ...]
    resamples: int
    seed: int
    unofficial: tuple[str, ...]
    notes: tuple[str, ...]
    baseline: str | None
    leader: str
    scoreboards: tuple[Scoreboard, ...]
    by: str | None
    slices: tuple[SliceScores, ...]
    results: dict[str, Result] = field(compare=False)  # the baseline, then the best
    signature: Signature | None  # where all have the same

    def __repr__(self) -> str:
        found = sum(difference.better is not None for difference in self.differences)
        return (
            f"<Comparison{' (UNOFFICIAL)' if self.unofficial else ''} of {len(self.results)} "
            f"systems: {found} of {counted(len(self.differences), 'difference')} significant>"
        )

    def _repr_html_(self) -> str:
        board = self.scoreboards[0]
        warnings = board.warning_names()
        rows = [
            [name, warnings[name], *(scores[c.key].marked(c, "best ") for c in self.columns)]
            for name, scores in board.systems.items()
        ]
        caption = " ".join([self.legend(), *self.notes, self._reasons()])
        headers = ["System", "Warnings", *(column.key for column in self.columns)]
        return visible(html_table(caption, headers, rows))

    @property
    def correction(self) -> str:
        if self.baseline is None:
            return "Holm's step-down with Ryan's levels, over all pairs and columns"
        return "Holm's step-down, over all columns and all systems against the baseline"

    def legend(self) -> str:
        marks = "† is significantly worse than the column's best."
        if self.baseline is not None:
            marks = f"* is significantly better than {self.baseline}, and † worse."
        return f"{marks} Paired randomisation test at 5%, corrected by {self.correction}."

    def _reasons(self) -> str:
        return "; ".join(f"UNOFFICIAL: {reason}" for reason in self.unofficial)

    def to_pandas(self, table: Literal["tests", "systems", "slices"] = "tests") -> Any:
        """The rows of `comparison.csv`, `systems.csv` or `slices.csv`."""
        rows = {"tests": self.records, "systems": self.score_records, "slices": self.slice_records}
        return data_frame(rows[table]())

    def records(self) -> list[dict[str, object]]:
        warnings = self.scoreboards[0].warning_names()
        records = [dict(vars(difference)) for difference in self.differences]
        for record in records:
            record["low"], record["high"] = record.pop("interval")
            record["unofficial"] = self._reasons()
            record |= {key: record.pop(key) for key in ("wins", "ties", "losses")}
            record |= {f"warnings_{side}": warnings[record[side]] for side in "ab"}
            record["correction"] = self.correction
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
                record |= {"than": self.baseline or "the best", "unofficial": self._reasons()}
                record["warnings"] = " ".join(map(str, board.warnings[name]))
                records.append(record | {"correction": self.correction})
        return records

    def slice_records(self) -> list[dict[str, object]]:
        """One row for each slice, system and column."""
        warnings = self.scoreboards[0].warning_names()
        return [
            {"field": self.by, "value": part.value, "examples": part.examples}
            | {"system": part.system, "column": key, "score": score}
            | dict(zip(("low", "high"), part.intervals.get(key, (None, None)), strict=True))
            | {"warnings": warnings[part.system], "unofficial": self._reasons()}
            for part in self.slices
            for key, score in part.scores.items()
        ]

    def to_json(self) -> str:
        data = {"format": 2, "official": not self.unofficial}
        for key in "unofficial", "resamples", "seed", "baseline", "correction", "notes", "by":
            data[key] = getattr(self, key)
        tables = {"comparisons": self.differences, "scoreboards": self.scoreboards}
        tables["slices"] = self.slices
        return json.dumps(data | tables, indent=1, allow_nan=False, default=vars) + "\n"
