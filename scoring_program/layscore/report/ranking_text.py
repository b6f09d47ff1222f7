"""A ranking as text, in each of the formats of `layscore rank`."""

from collections.abc import Iterator
from dataclasses import replace

from layscore.files import spreadsheet
from layscore.protocols.rules import Protocol
from layscore.ranking.arithmetic import aspect_directions
from layscore.ranking.standings import Podium, Ranking, Standing
from layscore.report import text_tables
from layscore.report.text_tables import ARROWS, LAYOUTS, Section, Table, column_caption, titled
from layscore.results.texts import TEXTS
from layscore.wording import first_few

GROUPS = "A group ends before the first entry that its leader beats in 97.5% of resamples."
GUESTS = (
    "A guest moves nobody. Its row is from a separate ranking, of the competitors and itself, "
    "in which the others' numbers may differ."
)


def render_ranking_text(ranking: Ranking, form: str) -> str:
    if form == "json":
        return ranking.to_json()
    if form == "csv":
        return spreadsheet(ranking.records())
    tables = [ranking_table(ranking), scores_table(ranking), normalised_table(ranking)]
    if form == "latex":  # a paper has no room for the working
        tables.pop()
    return LAYOUTS[form](tables, [*must_read(ranking), *background(ranking)])


def describe_rule(protocol: Protocol) -> str:
    titles = {column.key: column.title for column in protocol.columns}
    return {
        "rank_sum": "The lowest sum of aspect places wins.",
        "mean_aspect": "The highest mean aspect score wins.",
        "fixed_scales": "The highest mean aspect score wins. Each column has a fixed scale, so no "
        "entry can reorder two others.",
        "columns": f"Ordered by {', then '.join(titles[k] for k in protocol.overall.columns)}.",
    }[protocol.overall.rule]


def overall_heading(protocol: Protocol) -> tuple[str, int]:
    """The title of `overall`, and its decimals."""
    first = protocol.overall.columns[:1]
    deciding = ((c.title, c.decimals) for c in protocol.columns if c.key in first)
    return next(deciding, ("Rank sum", 0) if protocol.overall.rule == "rank_sum" else ("Mean", 4))


def overall_cell(standing: Standing, is_guest: bool, protocol: Protocol) -> str:
    if is_guest and protocol.overall.rule == "rank_sum":
        return ""  # a sum of places among more entries would look out of order
    return f"{standing.overall:.{overall_heading(protocol)[1]}f}"


def with_guests(ranking: Ranking) -> list[tuple[Standing, bool]]:
    """Each standing, and whether it is a guest's: that goes above whoever holds its place."""
    rows = [(replace(guest, label=f"{guest.label} (guest)"), True) for guest in ranking.guests]
    rows += [(standing, False) for standing in ranking.standings]
    return sorted(rows, key=lambda row: row[0].rank)


def span(ends: tuple[int, int]) -> str:
    return str(ends[0]) if ends[0] == ends[1] else f"{ends[0]}–{ends[1]}"


def chance(share: float) -> str:
    """Never rounded to a certainty."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def ranking_table(ranking: Ranking) -> Table:
    protocol = ranking.protocol
    aspects = [f"{name} {ARROWS[way]}" for name, way in aspect_directions(protocol).items()]
    headers = ["Place", "Entry", *aspects, overall_heading(protocol)[0]]
    caption = f"Each aspect's score, with its place in brackets. {describe_rule(protocol)}"
    if ranking.bootstrap:
        headers += ["Places (95%)", "First", "Group"]
        caption += " First is the chance of first place."
    if ranking.guests:
        caption += f" {GUESTS}"
    rows = []
    for standing, is_guest in (shown := with_guests(ranking)):
        cells = [f"{aspect.score:.4f} ({aspect.rank})" for aspect in standing.aspects.values()]
        place = f"({standing.rank})" if is_guest else str(standing.rank)
        rows.append([place, standing.label, *cells, overall_cell(standing, is_guest, protocol)])
        if spread := standing.uncertainty:
            rows[-1] += [span(spread.rank), chance(spread.chance_of_first), str(spread.group)]
        rows[-1] += [""] * (len(headers) - len(rows[-1]))
    best = frozenset(
        (row, 2 + index)
        for row, (standing, is_guest) in enumerate(shown)
        for index, aspect in enumerate(standing.aspects.values())
        if aspect.rank == 1 and not is_guest
    )
    title = titled(f"Ranking under {protocol.name}", ranking.unofficial)
    return Table(title, caption, headers, rows, (1,), best)


def scores_table(ranking: Ranking) -> Table:
    columns = ranking.protocol.columns
    extremes = [ranking.extremes(column.key) for column in columns]
    shown = with_guests(ranking)
    rows = [[s.label, *(f"{s.scores[c.key]:.{c.decimals}f}" for c in columns)] for s, _ in shown]
    best = frozenset(
        (row, 1 + index)
        for row, (standing, is_guest) in enumerate(shown)
        for index, column in enumerate(columns)
        if standing.scores[column.key] == extremes[index][column.direction == "higher"]
        and not is_guest
    )
    headers = ["Entry", *map(text_tables.column_heading, columns)]
    protocol, options = ranking.protocol, ranking.signature and ranking.signature.options
    lcs = (options or {}).get("rouge.lcs", protocol.options("rouge").model_dump()["lcs"])
    said = column_caption(columns, [dataset.title for dataset in protocol.datasets.values()], lcs)
    basis = f"By the rules of {protocol.name}: " if said and not ranking.signature else ""
    caption = f"An arrow shows which way is better. {basis}{said}"
    return Table(titled("Scores", ranking.unofficial), caption, headers, rows, (0,), best)


def normalised_table(ranking: Ranking) -> Table:
    columns, aspects = ranking.protocol.columns, aspect_directions(ranking.protocol)
    if ranking.protocol.overall.rule == "fixed_scales":
        formula = "(score - worst) / (best - worst), from the protocol's anchors, kept within 0..1"
        names, ends = ["(worst)", "(best)"], [column.anchors or () for column in columns]
        flipped = []
    else:
        formula = "(score - min) / (max - min)"
        names, ends = ["(min score)", "(max score)"], [ranking.extremes(c.key) for c in columns]
        flipped = [column.title for column in columns if column.direction != aspects[column.aspect]]
    caption = f"{formula}. An aspect's score is the mean of its columns."
    if flipped:
        caption += f" Flipped (1 - x) to run the way of their aspect: {', '.join(flipped)}."
    rows = [[s.label, *(f"{s.normalised[c.key]:.4f}" for c in columns)] for s in ranking.standings]
    rows += [
        [name, *(f"{value:.{c.decimals}f}" for c, value in zip(columns, values, strict=True))]
        for name, *values in zip(names, *ends, strict=True)
    ]
    headers = ["Entry", *(f"{c.title} {ARROWS[aspects[c.aspect]]}" for c in columns)]
    return Table(titled("Normalised scores", ranking.unofficial), caption, headers, rows, (0,))


def removals_by_outcome(ranking: Ranking) -> dict[tuple[Podium, Podium], list[str]]:
    outcomes: dict[tuple[Podium, Podium], list[str]] = {}
    for change in ranking.podium_changes:
        outcomes.setdefault((change.before, change.after), []).append(change.removed)
    return outcomes


def flag_coverage(ranking: Ranking) -> Iterator[str]:
    """What the absence of a flag means."""
    unchecked, count = ranking.without_texts, len(ranking.standings) + len(ranking.guests)
    if not ranking.flags and len(unchecked) < count:
        yield "Nothing was flagged."
    if unchecked:
        who = "No entry was" if len(unchecked) == count else f"{first_few(unchecked)}: not"
        yield f"{who} checked for near copies, which needs `layscore score`'s {TEXTS}."


def must_read(ranking: Ranking) -> list[Section]:
    """What must reach the organiser, even where the table goes to a file."""
    return [
        ("UNOFFICIAL, because of", ranking.unofficial),
        ("Decisions", ranking.decisions.describe()),
        ("Guests", ranking.guest_places()),
        ("Not ranked", [f"{entry.label}: {entry.reason}" for entry in ranking.left_out]),
        ("Flags", [flag.message for flag in ranking.flags]),
        ("Notes", ranking.notes),
    ]


def background(ranking: Ranking) -> list[Section]:
    def shown(podium: Podium) -> str:
        return ", ".join(f"{place}. {label}" for place, label in podium)

    firmness = [
        f"Without {' or '.join(removed)}, the podium is {shown(after)} rather than {shown(before)}."
        for (before, after), removed in removals_by_outcome(ranking).items()
    ] or ["Removing any one entry leaves the others' podium as it is."]
    if ranking.bootstrap:
        run = "Paired bootstrap: {resamples:,} resamples, seed {seed}.".format(**ranking.bootstrap)
        firmness.append(f"{run} {GROUPS}")
    warned = ", ".join(f"{s.label} ({len(s.warnings)})" for s in ranking.standings if s.warnings)
    warnings = [f"{warned}. The report (--out) and the JSON have them in full."] if warned else []
    return [
        ("How firm it is", firmness),
        (
            "Copies, tricks and reference text",
            [*flag_coverage(ranking)] if ranking.signature else [],
        ),
        ("Entries' warnings", warnings),
        ("Signature", [str(ranking.signature)] if ranking.signature else []),
    ]
