"""Rows whose scores sum up the other rows'. Only their numbers tell, and any could be a team."""

from dataclasses import replace

import numpy as np

from layscore.leaderboards.entries import Entry
from layscore.protocols.rules import Protocol

Rows = list[Entry]

_MOST_FOOTERS = 6
_BY_CHANCE = 0.005  # the most that a team may be expected to match a statistic


def mark_footers(rows: Rows, protocol: Protocol) -> Rows:
    """Drops nothing: the organiser is asked about each row that is marked."""
    teams = [row for row in rows if row.scores and not (row.submission or row.listed)]
    found: dict[int, str] = {}
    while teams[2:] and len(found) < _MOST_FOOTERS:
        # Footers stand last. In a sorted table, they are also at the top and in the middle.
        values = np.array([[row.scores.get(key, 0) for key in protocol.keys] for row in teams])
        middle = [teams[np.abs(values - values.mean(axis=0)).sum(axis=1).argmin()]]
        groups = [teams[-count:] for count in range(min(_MOST_FOOTERS, len(teams) - 2), 0, -1)]
        for group in (*groups, teams[:1], middle):
            others = [row for row in teams if not any(row is member for member in group)]
            if kinds := statistics_of(group, others, protocol, group is middle):
                found |= zip(map(id, group), kinds, strict=True)
                teams = others
                break
        else:
            break
    question = "it may be a team, or a footer: its scores are the other rows' {}".format
    return [replace(r, objection=question(found[id(r)])) if id(r) in found else r for r in rows]


def statistics_of(rows: Rows, teams: Rows, rules: Protocol, is_middle: bool = False) -> list[str]:
    """What each row is of the `teams`, if every one is a statistic of theirs and no mere tie."""
    columns = [c for c in rules.columns if all(c.key in row.scores for row in rows)]
    complete = [team for team in teams if all(c.key in team.scores for c in columns)]
    if not (columns and complete[1:] and len(rows) <= _MOST_FOOTERS):
        return []
    table = np.array([[team.scores[c.key] for c in columns] for team in complete])
    low, high, rising = table.min(0), table.max(0), [c.direction == "higher" for c in columns]
    statistics = {"mean": table.mean(0), "minimum": low, "maximum": high, "sum": table.sum(0)}
    statistics |= {"best": np.where(rising, high, low), "worst": np.where(rising, low, high)}
    statistics |= {"median": np.median(table, 0), "standard deviation": table.std(0, ddof=1)}
    statistics["population standard deviation"] = table.std(0)
    kinds = []
    for row in rows:
        scores = np.array([row.scores[c.key] for c in columns])
        # A footer may have fewer decimals than the teams, and come from their unrounded scores.
        shown = next((0.5 * 10.0**-n for n in range(12) if (scores.round(n) == scores).all()), 0)
        rounding = np.array([row.rounding[c.key] for c in columns])
        leeway = 1.001 * np.maximum(rounding * 1.5, 0 if is_middle else shown)
        chance = np.prod(2 * leeway / np.maximum(high - low, 2 * leeway))
        chance *= len(teams) if is_middle else 1  # it was chosen for being near the mean
        close = [kind for kind, value in statistics.items() if all(abs(value - scores) <= leeway)]
        if not close or chance > _BY_CHANCE or (table == scores).all(axis=1).any():
            return []
        kinds.append(close[0])
    return kinds
