"""LENS: a learned rating, from 0 to 100, of a summary as a simplification of the abstract."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Literal

from layscore.metrics import Context, Pair, Scored, column
from layscore.metrics._lightning import LightningOptions, hyperparameters

OUTPUTS = ("lens",)
_MEANS = "A learned rating of simplification."
COLUMNS = [column("LENS", "lens", "Readability", _MEANS, decimals=2, range=(0, 100))]
MODEL = "davidheineman/lens"
LIBRARIES = ("torch", "transformers")
READS_SOURCE = True
WORST = {"lens": 0.0}
_TOKENS = {"0.1.1": 512, "0.2.0": 510}
_BATCH = 8


class Options(LightningOptions):
    HUB_FILES = "checkpoints/model.ckpt", "hparams.yaml"
    REMEDY = (
        "2025's LENS is davidheineman/lens on huggingface.co; 2024's is the zip at "
        "https://drive.usercontent.google.com/download?id=179cuRZdJZEtEObovVf_KPhNFWnMF8pkN. "
        "Give a copy with --model lens=PATH or in protocol.yaml, or leave lens out with --metrics."
    )
    package: Literal["0.1.1", "0.2.0"] = "0.2.0"  # the version of lens-metric to reproduce
    append_newline: bool = False

    def encoder(self, tensors: Path) -> tuple[str, Path, list[Path]]:
        path, settings = hyperparameters(tensors)
        return str(settings.get("pretrained_model")), path.parent, [path]


def groups(pairs: Sequence[Pair], options: Options) -> list[list[int]] | None:
    """0.1.1 sorts a dataset by the abstracts' lengths, and normalises each eight together."""
    if options.package != "0.1.1":
        return None
    import numpy as np

    # Its sort is unstable. For long doubles, NumPy runs that sort's plain form on any processor.
    lengths = np.array([len(_abstract(pair)) for pair in pairs], dtype=np.longdouble)
    order = np.argsort(lengths, kind="quicksort").tolist()
    return [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]


def score(pairs: Sequence[Pair], options: Options, context: Context) -> Iterator[Scored]:
    from layscore.metrics._lens_network import LensModel

    model = context.keep(LensModel, context.checkpoint, context.runtime, _TOKENS[options.package])
    ending, together = "\n" if options.append_newline else "", options.package == "0.1.1"
    for run in model.runs_sharing(pairs, lambda pair: together or pair.source):
        triples = [(_abstract(p), p.summary.lower() + ending, p.reference.lower()) for p in run]
        for rating, cut in model.rate(triples, together):
            yield Scored({"lens": 100 * NormalDist().cdf(rating)}, cut)


def _abstract(pair: Pair) -> str:
    return pair.source.partition("\n")[0].lower()
