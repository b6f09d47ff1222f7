"""BERTScore: greedy cosine matching of contextual token embeddings, without idf.

With several references, each output is its best over them, so F1 and recall may come from two.
"""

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
WORST = dict.fromkeys(OUTPUTS, 0.0)
TYPICAL = {"f1": (0.8, 0.9)}


class Options(ModelOptions):
    layer: PositiveInt | None = None  # by default, the one in bert-score's table
    rescale: bool = False  # as bert-score's rescale_with_baseline
    windows: bool = False  # read whole texts, window by window


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.metrics._bertscore_network import BertScoreModel

    model = context.keep(BertScoreModel, context.checkpoint, context.runtime, options.layer)
    always, zero = {}, _zero_points(model, options)
    if model.layer_is_guessed:
        always["bertscore-layer"] = (
            f"were compared at layer {model.layer} of {context.checkpoint.name}, a name that is "
            "not in bert-score's table: to choose another, set metrics.bertscore.layer"
        )
    cut = f"have a reference that BERTScore reads only up to {model.max_tokens} tokens"
    for run in model.runs_sharing(pairs, lambda pair: pair.references):
        tokens = model.read((t for p in run for t in (*p.references, p.summary)), options.windows)
        done = model.match(
            [(tokens[p.summary][0], tokens[r][0]) for p in run for r in p.references]
        )
        for pair in run:
            ids, is_cut = tokens[pair.summary]
            matches = [done[ids][tokens[reference][0]] for reference in pair.references]
            rows = [_outputs(precision, recall, zero) for precision, recall in matches]
            values = {name: max(row[name] for row in rows) for name in OUTPUTS}
            remarks = (
                {"reference-window": cut} if any(tokens[r][1] for r in pair.references) else {}
            )
            yield Scored(values, is_cut, remarks=always | remarks)


def pairwise(
    groups: Sequence[Sequence[str]], outputs: Sequence[str], options: Options, context: Context
) -> Iterator[dict[str, Any]]:
    """For each group, [i, j] is text i's value with text j as its reference."""
    from layscore.metrics._bertscore_network import BertScoreModel

    model = context.keep(BertScoreModel, context.checkpoint, context.runtime, options.layer)
    zero = _zero_points(model, options)
    for texts in groups:
        tokens = model.read(texts, options.windows)
        precision = model.match_all([tokens[text][0] for text in texts]).numpy()
        values = _outputs(precision, precision.T, zero)
        yield {name: values[name] for name in outputs}


def _zero_points(model: Any, options: Options) -> dict[str, float]:
    return dict(model.baselines) if options.rescale else dict.fromkeys(OUTPUTS, 0.0)


def _outputs(precision: Any, recall: Any, zero: dict[str, float]) -> dict[str, Any]:
    """Of numbers, or of arrays."""
    f1 = 2 * precision * recall / (precision + recall + (precision + recall == 0))
    values = zip(OUTPUTS, (f1, precision, recall), strict=True)
    return {name: (value - zero[name]) / (1 - zero[name]) for name, value in values}
