"""The errors that the screening margin rests on. bfloat16 is emulated where it must be."""

from __future__ import annotations

import argparse
import copy
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from benchmarks import baseline, corpus
from benchmarks.meters import QUIET
from layscore.metrics._classifier import ClaimClassifier, Encoded
from layscore.runtime import kernels
from layscore.runtime.checkpoints import locate
from layscore.runtime.model import Model
from layscore.runtime.runtime import Runtime
from layscore.runtime.screening import Screen


def report(classifier: ClaimClassifier, claims: list[tuple[str, str]]) -> str:
    pairs, rough_model = list(classifier.encode(claims).values()), copy.copy(classifier)
    rough_model.dtype = torch.bfloat16
    exact, rough = classifier.leads(pairs), rough_model.leads(pairs)

    def known(model: Model, wanted: list[Encoded]) -> dict[Encoded, float]:
        return {pair: (exact if model is classifier else rough)[pair] for pair in wanted}

    with mock.patch.object(kernels, "bfloat16_pays", lambda device: True):
        screen = Screen(classifier, known)
    screened = screen.log_odds(pairs, lambda leads: {p: abs(lead) for p, lead in leads.items()})
    errors = np.abs([rough[pair] - exact[pair] for pair in exact])
    changed = [sum((side[p] > 0) != (exact[p] > 0) for p in exact) for side in (rough, screened)]
    return (
        f"{len(exact)} sentences; error of the log-odds: median {np.median(errors):.4f}, largest "
        f"{errors.max():.4f}; margin {screen.margin:.2f}; {screen.confirmed} confirmed; verdicts "
        f"changed: {changed[0]} by bfloat16 alone, {changed[1]} by screening"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: a classifier of FactCC's shape")
    parser.add_argument("--tokens", type=int, default=512)
    parser.add_argument("--limit", type=int, default=4, help="summaries of each dataset")
    args = parser.parse_args()
    corpus.require_data()
    os.environ |= QUIET
    claims = corpus.claims("mixtral", args.limit)
    with tempfile.TemporaryDirectory() as scratch:
        if not args.model:
            baseline.make_classifier(Path(scratch), claims)
        checkpoint = locate(args.model or scratch)
        print(report(ClaimClassifier(checkpoint, Runtime(), args.tokens, 0), claims))


if __name__ == "__main__":
    main()
