"""What it costs to judge each candidate against the others, on real summaries."""

import argparse
import os

from benchmarks import corpus
from benchmarks.meters import QUIET, clock
from layscore.metrics import Context, bertscore, rouge
from layscore.runtime.checkpoints import locate


def with_rouge(texts: list[str]) -> None:
    groups = [[texts[(64 * row + n) % len(texts)] for n in range(64)] for row in range(284)]
    start = clock()
    list(rouge.pairwise(groups, ["rouge1_f", "rouge2_f"], rouge.Options(), Context()))
    print(f"ROUGE-1 and ROUGE-2, 284 groups of 64: {clock() - start:.1f} s")


def with_bertscore(texts: list[str]) -> None:
    """The encoding is timed within the same call, so that a busy machine slows both alike."""
    from layscore.metrics._bertscore_network import BertScoreModel

    options, context = bertscore.Options(model=""), Context(model=locate(bertscore.MODEL))
    list(bertscore.pairwise([["A cat."]], ["f1"], options, context))
    model, encoding = context.keep(BertScoreModel, context.checkpoint, context.runtime, None), []
    model.network.register_forward_pre_hook(lambda *_: encoding.append(-clock()))
    model.network.register_forward_hook(lambda *_: encoding.append(clock()))
    start = clock()
    list(bertscore.pairwise([texts[:16]], ["f1"], options, context))
    whole = clock() - start
    print(
        f"BERTScore, 16 candidates: {whole:.1f} s, {whole / sum(encoding):.3f} times their encoding"
    )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    corpus.require_data()
    os.environ |= QUIET
    for measure in (with_rouge, with_bertscore):
        measure(corpus.flat(corpus.summaries("mixtral-full")))
