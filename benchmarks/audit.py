"""How far the metrics agree with people, and what each trick gains under each protocol."""

import argparse
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from benchmarks import copies, corpus, ratings
from benchmarks.judges import Judge, Panel, table
from benchmarks.tricks import TRICKS, Texts, abstracts
from layscore import Scorer
from layscore.metrics import Pair
from layscore.ranking.arithmetic import work_out
from layscore.runtime.runtime import PRECISIONS

REAL = (
    "mixtral",
    "mistral-3shot",
    "biomistral-3shot",
    "biomistral-3shot-tagged",
    "biomistral-5shot",
)
ABSTRACT = "The abstract, copied"


def _stripped(system: str) -> Texts:
    return {name: [t.strip() for t in texts] for name, texts in corpus.summaries(system).items()}


def _tricked(system: str) -> dict[str, Texts]:
    honest = _stripped(system)
    return {
        name: {dataset: [trick(text) for text in texts] for dataset, texts in honest.items()}
        for name, trick in TRICKS.items()
    } | {ABSTRACT: abstracts()}


def _leaderboard(judge: Judge, entries: Sequence[Texts], articles: int | None) -> list[float]:
    """Each entry's mean of the datasets' means, on odd articles: the even ones guided designs."""
    references, sources = corpus.field("lay_summary"), corpus.field("article")
    means = []
    for dataset in corpus.FILES:
        rows = range(1, len(sources[dataset]), 2)[:articles]
        files = [
            [Pair(texts[dataset][n], references[dataset][n], sources[dataset][n]) for n in rows]
            for texts in entries
        ]
        means.append(judge.scores(files))
    return [fmean(both) for both in zip(*means, strict=True)]


def gains(panel: Panel, system: str) -> str:
    """How much each trick improves each readability column, and the warnings that it adds."""
    scorer = Scorer("biolaysumm", metrics="readability", on_invalid="worst")

    def codes(texts: Texts) -> set[str]:
        return {w.code for w in scorer.score(texts, corpus.DATA / "val-mini").warnings}

    honest, tricked = _stripped(system), _tricked(system)
    judges = {k: j for k, j in panel.of_aspect("Readability").items() if not j.reads_article}
    columns = []
    for judge in judges.values():
        before, *after = _leaderboard(judge, [honest, *tricked.values()], None)
        sign = 1 if judge.column.direction == "higher" else -1
        columns.append([f"{round(100 * sign * (value / before - 1)):+d}%" for value in after])
    usual = codes(honest)
    warnings = [", ".join(sorted(codes(texts) - usual)) for texts in tricked.values()]
    rows = list(zip(tricked, *columns, warnings, strict=True))
    return table(rows, [f"Gain on {system}", *judges, "New warnings"])


def places(panel: Panel, name: str, system: str, articles: int) -> str:
    """The real systems' ranking, and the place of each other entry when it alone joins them."""
    judges, protocol = panel.of_protocol(name), panel.protocols[name]
    if lost := set(protocol.aspects) - {judge.column.aspect for judge in judges}:
        return f"{name} is not ranked: no column of {' or '.join(sorted(lost))} could be measured."
    protocol = protocol.model_copy(update={"columns": tuple(judge.column for judge in judges)})
    entries = {real: _stripped(real) for real in REAL} | _tricked(system)
    texts = list(entries.values())
    limits = [articles if judge.has_model else None for judge in judges]
    scores = np.array([_leaderboard(j, texts, n) for j, n in zip(judges, limits, strict=True)]).T
    rows = []
    for index, entry in enumerate(entries):
        table_rows = sorted({*range(len(REAL)), index})
        working, row = work_out(scores[table_rows], protocol), table_rows.index(index)
        is_ahead = entry not in REAL and working.places[row] < working.places[REAL.index(system)]
        values = (f"{value:.2f}" for value in scores[index])
        overall, place = f"{working.overall[row]:.3g}", working.places[row]
        rows.append([entry, *values, overall, place, "yes" if is_ahead else ""])
    keys = [judge.column.key for judge in judges]
    return table(rows, [name, *keys, "Overall", "Place", f"Ahead of {system}"])


def cost(panel: Panel, system: str, articles: int) -> str:
    """Entailment's time beside that of the two official model metrics, on an empty cache."""
    texts, references, sources = _stripped(system), *map(corpus.field, ("lay_summary", "article"))
    pairs = [
        Pair(texts[name][row], references[name][row], sources[name][row])
        for name in corpus.FILES
        for row in range(articles)
    ]
    judges = panel.of_aspect("Relevance") | panel.of_aspect("Factuality")
    seconds = {key: judges[key].seconds(pairs) for key in ("BERTScore", "Entailment", "BARTScore")}
    official = seconds["BERTScore"] + seconds["BARTScore"]
    rows = [[key, f"{time:.1f}", f"{time / official:.2f}"] for key, time in seconds.items()]
    size = f"{len(pairs)} summaries of {fmean(len(p.summary.split()) for p in pairs):.0f} words"
    return table(rows, [size, "Processor seconds", "Against BERTScore + BARTScore"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("factuality", "readability", "gains", "anchors", "copies", "copying", "places", "cost")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sample", type=int, default=200, help="ratings of each set, at most")
    parser.add_argument("--sets", nargs="+", default=(), help="rated sets, such as HealthVer")
    parser.add_argument("--columns", nargs="+", default=(), help="to compare with the ratings")
    parser.add_argument(
        "--articles", type=int, default=6, help="of each dataset, for a model's places and cost"
    )
    parser.add_argument("--protocols", nargs="+", help="for places")
    parser.add_argument("--system", choices=REAL, default="mixtral", help="that plays the tricks")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    args = parser.parse_args()
    corpus.require_data()
    panel = Panel(args.precision, args.columns)
    if "factuality" in args.only:
        print(ratings.factuality(panel, args.sample, args.sets), end="\n\n", flush=True)
    if "readability" in args.only:
        print(ratings.readability(panel), end="\n\n", flush=True)
    if "gains" in args.only:
        print(gains(panel, args.system), end="\n\n", flush=True)
    if "anchors" in args.only:
        print(copies.anchors(args.precision), end="\n\n", flush=True)
    if "copies" in args.only:
        print(copies.copies(args.precision, args.system), end="\n\n", flush=True)
    if "copying" in args.only:
        print(copies.seconds(), end="\n\n", flush=True)
    for name in (args.protocols or panel.protocols) if "places" in args.only else ():
        print(places(panel, name, args.system, args.articles), end="\n\n", flush=True)
    if "cost" in args.only:
        print(cost(panel, args.system, args.articles))


if __name__ == "__main__":
    main()
