"""CUDA against the CPU, in values and in time, on full-size models with random weights.

It downloads nothing, as GPU machines are often offline.
"""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import transformers

from layscore.errors import run_guarded
from layscore.metrics import Context, Pair, bertscore
from layscore.metrics._bartscore_network import BartScoreModel
from layscore.metrics._classifier import ClaimClassifier
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.devices import release_memory
from layscore.runtime.runtime import Runtime

Example = tuple[str, str, str]  # article, reference, summary
Work = Callable[[Sequence[Example]], list[float]]

TOLERANCES = {"fp32": 1e-4, "bf16": 5e-2}
WORDS = [f"w{number}" for number in range(5000)]
SENTENCE_WORDS = 25
LARGE = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096}
# The shapes of roberta-large (as far as BERTScore reads it), bart-large-cnn and FactCC.
SHAPES: dict[str, tuple[str, dict[str, Any]]] = {
    "BERTScore": ("RobertaModel", {**LARGE, "max_position_embeddings": 514}),
    "BARTScore": ("BartForConditionalGeneration", {}),
    "FactCC": ("BertForSequenceClassification", {}),
}
LAYERS = {"BERTScore": 17, "BARTScore": 12, "FactCC": 12}


def save_model(metric: str, layers: int, folder: Path) -> Checkpoint:
    architecture, shape = SHAPES[metric]
    depths = (
        ["encoder_layers", "decoder_layers"] if metric == "BARTScore" else ["num_hidden_layers"]
    )
    model_class = getattr(transformers, architecture)
    torch.manual_seed(0)
    config = model_class.config_class(**shape, **dict.fromkeys(depths, layers))
    model_class(config).save_pretrained(folder)
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *WORDS]  # in RoBERTa's order
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return Checkpoint(metric, folder, "random")


def make_examples(count: int) -> list[Example]:
    """As many tokens as real texts have."""
    rng = random.Random(0)

    def text(least: int, most: int) -> str:
        return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))

    return [(text(1100, 1100), text(200, 500), text(200, 500)) for _ in range(count)]


def load(checkpoint: Checkpoint, runtime: Runtime) -> Work:
    if checkpoint.name == "BERTScore":
        layers = transformers.AutoConfig.from_pretrained(checkpoint.folder).num_hidden_layers
        options, context = bertscore.Options(model="", layer=layers), Context(runtime, checkpoint)
        return lambda examples: [
            scored.values["f1"]
            for scored in bertscore.score([Pair(s, r) for _, r, s in examples], options, context)
        ]
    if checkpoint.name == "BARTScore":
        model = BartScoreModel(checkpoint, runtime, 1024)
        return lambda examples: [
            fmean(tokens) for tokens, _ in model.log_probabilities([e[::2] for e in examples])
        ]
    classifier = ClaimClassifier(checkpoint, runtime, 512, 0)

    def judge(examples: Sequence[Example]) -> list[float]:
        claims = [
            (article, " ".join(words[start : start + SENTENCE_WORDS]))
            for article, _, summary in examples
            for words in [summary.split()]
            for start in range(0, len(words), SENTENCE_WORDS)
        ]
        verdicts = classifier.judge(claims)
        return [verdicts[claim].log_probability for claim in claims]

    return judge


def timed(
    checkpoint: Checkpoint, runtime: Runtime, examples: Sequence[Example]
) -> tuple[list[float], float]:
    """The values, and the seconds per example once the model is loaded."""
    release_memory()
    work = load(checkpoint, runtime)
    work([("w1 w2", "w3 w4", "w5 w6")])
    start = time.perf_counter()
    values = work(examples)
    return values, (time.perf_counter() - start) / len(examples)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--examples", type=int, default=284, help="scored on the device")
    parser.add_argument("--compared", type=int, default=4, help="of those, scored on the CPU too")
    parser.add_argument("--layers", type=int, help="of each model, for a quick trial")
    args = parser.parse_args(arguments)
    if not 1 <= args.compared <= args.examples:
        parser.error("--compared must lie between 1 and --examples")
    Runtime(args.device).require_device()
    transformers.utils.logging.disable_progress_bar()
    name = torch.cuda.get_device_name() if args.device == "cuda" else "the CPU"
    print(f"{name}; torch {torch.__version__}, transformers {transformers.__version__}")
    examples, passed = make_examples(args.examples), True
    for metric, layers in LAYERS.items():
        with tempfile.TemporaryDirectory() as scratch:
            checkpoint = save_model(metric, args.layers or layers, Path(scratch))
            expected, on_cpu = timed(checkpoint, Runtime("cpu"), examples[: args.compared])
            for precision, tolerance in TOLERANCES.items():
                values, seconds = timed(checkpoint, Runtime(args.device, precision), examples)
                errors = [abs(a - b) for a, b in zip(values, expected, strict=False)]
                agrees = all(error <= tolerance for error in errors)  # false for a NaN
                passed &= agrees
                print(
                    f"{'ok  ' if agrees else 'FAIL'} {metric} {precision}: largest error "
                    f"{max(errors):.1e} (limit {tolerance:.0e}); {len(examples)} examples in "
                    f"{seconds * len(examples):.1f} s, {on_cpu / seconds:.1f}x the CPU in fp32",
                    flush=True,
                )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(run_guarded(main, judges_submission=False))
