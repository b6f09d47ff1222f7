"""BERTScore: greedy cosine matching of contextual token embeddings; no idf, no rescaling.

With several references, each output is its best over them, so F1 and recall may come from two.
"""

from collections.abc import Iterator, Sequence

from pydantic import PositiveInt

from layscore.metrics import Context, ModelOptions, Pair, Scored, column

OUTPUTS = ("f1", "precision", "recall")
_MEANS = "Closeness in meaning to the reference (F1)."
COLUMNS = [column("BERTScore", "f1", "Relevance", _MEANS, scale=100, range=(-100, 100))]
MODEL = "FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59"
LIBRARIES = ("torch", "transformers", "bert-score")
READS_SOURCE = False
SEVERAL_REFERENCES = True
WORST = dict.fromkeys(OUTPUTS, 0.0)


class Options(ModelOptions):
    layer: PositiveInt | None = None  # by default, the one in bert-score's table


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.metrics._bertscore_network import BertScoreModel

    model = context.keep(BertScoreModel, context.checkpoint, context.runtime, options.layer)
    always = {}
    if model.layer_is_guessed:
        always["bertscore-layer"] = (
            f"were compared at layer {model.layer} of {context.checkpoint.name}, a name that is "
            "not in bert-score's table: to choose another, set metrics.bertscore.layer"
        )
    cut = f"have a reference that BERTScore reads only up to {model.max_tokens} tokens"
    for run in model.runs_sharing(pairs, lambda pair: pair.references):
        tokens = model.read(text for pair in run for text in (*pair.references, pair.summary))
        done = model.match(
            [(tokens[p.summary][0], tokens[r][0]) for p in run for r in p.references]
        )
        for pair in run:
            ids, is_cut = tokens[pair.summary]
            matches = [done[ids][tokens[reference][0]] for reference in pair.references]
            rows = [(2 * p * r / ((p + r) or 1), p, r) for p, r in matches]
            values = dict(zip(OUTPUTS, map(max, zip(*rows, strict=True)), strict=True))
            remarks = (
                {"reference-window": cut} if any(tokens[r][1] for r in pair.references) else {}
            )
            yield Scored(values, is_cut, remarks=always | remarks)
