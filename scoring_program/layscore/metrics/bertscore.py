"""BERTScore: greedy cosine matching of contextual token embeddings; no idf, no rescaling."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import PositiveInt

from layscore.metrics import Context, ModelOptions, Pair, Scored

OUTPUTS = ("f1", "precision", "recall")
LIBRARIES = ("torch", "transformers", "bert-score")
READS_SOURCE = False


class Options(ModelOptions):
    layer: PositiveInt | None = None  # by default, the one in bert-score's table


def score(pairs: Sequence[Pair], options: Options, context: Context) -> list[Scored]:
    from layscore.metrics._neural.matching import match_embeddings

    return match_embeddings(pairs, options.layer, context)
