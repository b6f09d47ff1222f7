"""BERTScore: greedy cosine matching of contextual token embeddings, without idf."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import PositiveInt

from layscore.metrics import Context, ModelOptions, Pair, Scored, column

OUTPUTS = ("f1", "precision", "recall")
_MEANS = "Closeness in meaning to the reference (F1)."
COLUMNS = [column("BERTScore", "f1", "Relevance", _MEANS, scale=100, range=(-100, 100))]
MODEL = "FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59"
LIBRARIES = ("torch", "transformers", "bert-score")
READS_SOURCE = False
SEVERAL_REFERENCES = True
WORST = _ZERO = dict.fromkeys(OUTPUTS, 0.0)
TYPICAL = {"f1": (0.8, 0.9)}


class Options(ModelOptions):
    layer: PositiveInt | None = None  # by default, the one in bert-score's table
    rescale: bool = False  # as bert-score's rescale_with_baseline
    windows: bool = False  # read whole texts, window by window


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.metrics._bertscore_network import BertScoreModel

    model = context.keep(BertScoreModel, context.checkpoint, context.runtime, options.layer)
    always, zero = {}, model.baselines if options.rescale else _ZERO
    if model.layer_is_guessed:
        always["bertscore-layer"] = (
            f"were compared at layer {model.layer} of {context.checkpoint.name}, a name that is "
            "not in bert-score's table: to choose another, set metrics.bertscore.layer"
        )
    fate = f"have a reference that BERTScore reads only up to {model.max_tokens} tokens"
    cut = {"reference-window": fate}
    for run in model.runs_sharing(pairs, lambda pair: pair.references):
        tokens = model.read((t for p in run for t in (*p.references, p.summary)), options.windows)
        ids = {text: found for text, (found, _) in tokens.items()}
        done = model.match([(ids[p.summary], ids[text]) for p in run for text in p.references])
        for pair in run:
            rows = [_outputs(zero, *done[ids[pair.summary]][ids[r]]) for r in pair.references]
            values = {name: max(row[name] for row in rows) for name in OUTPUTS}
            remarks = always | (cut if any(tokens[text][1] for text in pair.references) else {})
            yield Scored(values, tokens[pair.summary][1], remarks=remarks)


def pairwise(
    groups: Sequence[Sequence[str]], outputs: Sequence[str], options: Options, context: Context
) -> Iterator[dict[str, Any]]:
    """For each group, [i, j] is text i's value with text j as its reference."""
    from layscore.metrics._bertscore_network import BertScoreModel

    model = context.keep(BertScoreModel, context.checkpoint, context.runtime, options.layer)
    for texts in groups:
        tokens = model.read(texts, options.windows)
        precision = model.match_all([tokens[text][0] for text in texts]).numpy()
        values = _outputs(model.baselines if options.rescale else _ZERO, precision, precision.T)
        yield {name: values[name] for name in outputs}


def _outputs(zero: dict[str, float], precision: Any, recall: Any) -> dict[str, Any]:
    """Of numbers, or of arrays."""
    f1 = 2 * precision * recall / (precision + recall + (precision + recall == 0))
    values = zip(OUTPUTS, (f1, precision, recall), strict=True)
    return {name: (value - zero[name]) / (1 - zero[name]) for name, value in values}
