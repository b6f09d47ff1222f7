"""Whether a copied abstract loses under biolaysumm-robust, and where its anchors come from."""

import itertools
import time

import numpy as np

from benchmarks import corpus
from benchmarks.judges import table
from benchmarks.tricks import DISGUISES, Texts, abstracts
from layscore import Result, Scorer
from layscore.metrics import Context, Pair, copying
from layscore.ranking.arithmetic import work_out
from layscore.results.result import Examples, sample_of

PROTOCOL = "biolaysumm-robust"
# Of each dataset's articles, the first set no anchor, and the next set Entailment's.
TESTED, ENTAILMENT, COPIED = slice(8), slice(8, 16), slice(8, None)
RESAMPLES = 10_000


def _score(scorer: Scorer, summaries: Texts, rows: slice) -> Result:
    given = summaries, corpus.field("lay_summary"), corpus.field("article")
    return scorer.score(*({name: texts[name][rows] for name in texts} for texts in given))


def _examples(result: Result) -> list[Examples]:
    return [dataset.examples for dataset in result.datasets.values() if dataset.examples]


def anchors(precision: str) -> str:
    """Full marks begin at the 95th percentile of the human references."""
    rows = []
    for key, metric, articles in (
        ("Copied", "copying", COPIED),
        ("Entailment", "entailment", ENTAILMENT),
    ):
        with Scorer(PROTOCOL, metrics=metric, precision=precision) as scorer:
            human = _examples(_score(scorer, corpus.field("lay_summary"), articles))
        values = np.concatenate([examples.values[key] for examples in human])
        rows.append([key, len(values), f"{values.mean():.1f}", f"{np.percentile(values, 95):.1f}"])
    return table(rows, ["Human references", "Articles", "Mean", "95th percentile"])


def copies(precision: str, system: str) -> str:
    entries: dict[str, Texts] = {system: corpus.summaries(system)}
    for name, disguise in DISGUISES.items():
        entries[name] = {d: list(map(disguise, texts)) for d, texts in abstracts().items()}
    entries["Human references"] = corpus.field("lay_summary")
    with Scorer(PROTOCOL, precision=precision) as scorer:
        results = [_score(scorer, summaries, TESTED) for summaries in entries.values()]
    protocol = scorer.protocol
    sample = sample_of(list(zip(*map(_examples, results), strict=True)), protocol.columns)
    scores = sample.observed().mean(axis=0)
    drawn = np.concatenate([batch.mean(axis=0) for batch in sample.drawn(RESAMPLES, seed=0)])
    working, places = work_out(scores, protocol), work_out(drawn, protocol).places
    numbers = np.column_stack([scores, working.aspect_scores, working.overall])
    below = (places > places[:, :1]).mean(axis=0)
    rows = [
        [name, *(f"{number:.2f}" for number in row), f"{share:.1%}"]
        for name, row, share in zip(entries, numbers, below, strict=True)
    ]
    return table(rows, [PROTOCOL, *protocol.keys, *protocol.aspects, "Overall", f"Below {system}"])


def seconds() -> str:
    """The metric's time for a test set's 284 articles, and for the same words in longer texts."""
    given = corpus.summaries("mixtral"), corpus.field("article")
    real = list(zip(*map(corpus.flat, given), strict=True))
    rows = []
    for joined in (1, 4, 71):
        runs = itertools.islice(itertools.cycle(real), 284)
        groups = (zip(*itertools.islice(runs, joined), strict=True) for _ in range(284 // joined))
        # The number keeps an article that comes twice from being remembered.
        pairs = [Pair(" ".join(s), "", " ".join([*a, str(n)])) for n, (s, a) in enumerate(groups)]
        start = time.process_time()
        list(copying.score(pairs, copying.Options(), Context()))
        rows.append([joined, f"{time.process_time() - start:.1f}"])
    return table(rows, ["Articles and summaries joined into one", "Processor seconds for 284"])
