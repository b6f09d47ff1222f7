"""A whole `score.py` on real summaries, beside the libraries as the official scripts call them.

The models have full size and random weights, and nothing is downloaded: GPU hosts may be offline.
Their BERTScore differs slightly, as bert-score loses its leading space on transformers 5.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import corpus
from benchmarks.meters import QUIET, in_own_process

SCORE_PY = Path(__file__).parents[1] / "scoring_program" / "score.py"
# The architecture, layers and width of roberta-large, bart-large-cnn and FactCC.
SHAPES = {
    "bertscore": ("RobertaModel", 24, 1024),
    "bartscore": ("BartForConditionalGeneration", 12, 1024),
    "factcc": ("BertForSequenceClassification", 12, 768),
}


def save_models(
    root: Path, metrics: Sequence[str], layers: int | None, width: int | None
) -> dict[str, Path]:
    import torch
    import transformers

    # 6,000 pieces learnt from these texts cut them into about as many tokens as RoBERTa's do.
    blank = transformers.RobertaTokenizer(
        vocab={token: n for n, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])},
        merges=[],
        model_max_length=512,
    )
    texts = corpus.flat(corpus.field("lay_summary", "val-full"))
    tokenizer = blank.train_new_from_iterator(texts, 6000, show_progress=False)
    for metric in metrics:
        architecture, real_layers, real_width = SHAPES[metric]
        deep, wide = layers or real_layers, width or real_width
        sizes: dict[str, Any] = {"hidden_size": wide, "intermediate_size": 4 * wide}
        sizes |= {"num_hidden_layers": deep, "num_attention_heads": wide // 64}
        if metric == "bartscore":
            sides = {"layers": deep, "attention_heads": wide // 64, "ffn_dim": 4 * wide}
            sizes = {f"{side}coder_{k}": v for side in ("en", "de") for k, v in sides.items()}
            sizes["d_model"] = wide
        else:
            sizes |= {"max_position_embeddings": 514, "id2label": {0: "CORRECT", 1: "INCORRECT"}}
        kind = getattr(transformers, architecture)
        torch.manual_seed(0)
        config = kind.config_class(**sizes, **({"vocab_size": len(tokenizer)} if width else {}))
        kind(config).save_pretrained(root / metric)
        tokenizer.save_pretrained(root / metric)
    return {metric: root / metric for metric in metrics}


def write_job(root: Path, count: int, layer: int) -> None:
    """Two datasets of equal size, so that the score is also the mean over all summaries."""
    rows = list(zip(*corpus.submission(count), strict=True))
    for part in ("ref", "res"):
        (root / "in" / part).mkdir(parents=True)
    for (name, file), some in zip(corpus.FILES.items(), (rows[::2], rows[1::2]), strict=True):
        (root / f"in/res/{name}.txt").write_text("".join(f"{row[0]}\n" for row in some), "utf-8")
        records = (json.dumps({"lay_summary": row[1], "article": row[2]}) for row in some)
        (root / "in/ref" / file).write_text("\n".join(records))
    metrics: dict[str, Any] = {metric: {"model": str(root / metric)} for metric in SHAPES}
    metrics["bertscore"]["layer"] = layer
    protocol = {"extends": "biolaysumm", "metrics": metrics}
    (root / "in/ref/protocol.yaml").write_text(json.dumps(protocol))


def official_calls(root: Path, count: int, layer: int) -> dict[str, float]:
    from benchmarks import baseline
    from layscore.sentences import split_sentences

    summaries, references, articles = corpus.submission(count)
    sentences = [*map(split_sentences, summaries)]
    claims = [(a, s) for a, some in zip(articles, sentences, strict=True) for s in some]
    baseline.lexical(summaries, references)()
    f1 = baseline.bertscore(root / "bertscore", summaries, references, layer)()
    likelihoods = baseline.bartscore(root / "bartscore", summaries, articles)()
    verdicts = iter(baseline.factcc(root / "factcc", claims)())
    shares = [fmean(next(verdicts) for _ in some) for some in sentences]
    return {
        "BERTScore": 100 * fmean(f1),
        "BARTScore": fmean(likelihoods),
        "FactCC": 100 * fmean(shares),
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=284, help="an even number")
    parser.add_argument("--layers", type=int, help="of each model, for a trial on a CPU")
    parser.add_argument("--width", type=int, help="likewise; a multiple of 64")
    args = parser.parse_args(arguments)
    corpus.require_data()
    os.environ |= QUIET
    with tempfile.TemporaryDirectory() as scratch:
        root, layer = Path(scratch), args.layers or 17
        in_own_process(save_models, root, list(SHAPES), args.layers, args.width)
        write_job(root, args.examples, layer)
        start = time.perf_counter()
        subprocess.run([sys.executable, SCORE_PY, root / "in", root / "out"], check=True)
        middle = time.perf_counter()
        theirs = in_own_process(official_calls, root, args.examples, layer)
        ours, official = middle - start, time.perf_counter() - middle
        scores = json.loads((root / "out/result.json").read_text())["scores"]
    print(f"score.py {ours:.1f} s; the official calls {official:.1f} s: {official / ours:.1f}x")
    for key, value in theirs.items():
        print(f"{key}: {scores[key]:.6f}, and theirs {value:.6f}")


if __name__ == "__main__":
    main()
