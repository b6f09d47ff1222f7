"""BARTScore: the mean log-likelihood per token of the summary, given the article."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import Field

from layscore.metrics import Context, ModelOptions, Pair, Scored

OUTPUTS = ("log_likelihood",)
LIBRARIES = ("torch", "transformers")
READS_SOURCE = True


class Options(ModelOptions):
    max_tokens: int = Field(default=1024, ge=8)
    append_newline: bool = False


def score(pairs: Sequence[Pair], options: Options, context: Context) -> list[Scored]:
    from layscore.metrics._neural.likelihood import log_likelihoods

    ending = "\n" if options.append_newline else ""
    texts = [(pair.source, pair.summary + ending) for pair in pairs]
    return [
        Scored({"log_likelihood": sum(tokens.values) / len(tokens.values)}, cut=tokens.cut)
        for tokens in log_likelihoods(texts, options.max_tokens, context)
    ]
