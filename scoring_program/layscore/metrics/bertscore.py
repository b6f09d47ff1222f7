"""BERTScore: greedy cosine matching of contextual token embeddings; no idf, no rescaling.

With several references, each output is its best over them, so F1 and recall may come from two.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import PositiveInt

from layscore.metrics import Context, ModelOptions, Pair, Scored, column

OUTPUTS = ("f1", "precision", "recall")
COLUMNS = [
    column(
        "BERTScore",
        "f1",
        "Relevance",
        "Closeness in meaning to the reference (F1).",
        scale=100,
        range=(-100, 100),
    )
]
MODEL = "FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59"
LIBRARIES = ("torch", "transformers", "bert-score")
READS_SOURCE = False
SEVERAL_REFERENCES = True
WORST = dict.fromkeys(OUTPUTS, 0.0)


class Options(ModelOptions):
    layer: PositiveInt | None = None  # by default, the one in bert-score's table


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.runtime.matching import EmbeddingMatcher

    matcher = context.keep(EmbeddingMatcher, context.checkpoint, context.runtime, options.layer)
    always = {}
    if matcher.layer_is_guessed:
        always["bertscore-layer"] = (
            f"were compared at layer {matcher.layer} of {context.checkpoint.name}, a name that is "
            "not in bert-score's table: to choose another, set metrics.bertscore.layer"
        )
    cut = f"have a reference that BERTScore reads only up to {matcher.max_tokens} tokens"
    for window in matcher.model.windows(pairs, lambda pair: pair.references):
        texts = [(reference, pair.summary) for pair in window for reference in pair.references]
        remaining = iter(matcher.match(texts))
        for pair in window:
            matches = list(islice(remaining, len(pair.references)))
            values = {name: max(getattr(match, name) for match in matches) for name in OUTPUTS}
            remarks = {"reference-window": cut} if any(m.reference_cut for m in matches) else {}
            yield Scored(values, cut=matches[0].cut, remarks=always | remarks)
