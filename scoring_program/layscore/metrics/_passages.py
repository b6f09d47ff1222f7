"""AlignScore's and SummaC's networks, which judge a sentence against each passage of an article."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from torch.nn.functional import linear

from layscore.errors import SetupError
from layscore.metrics._classifier import Encoded, PairClassifier
from layscore.metrics._lightning import TensorFile
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import runs
from layscore.runtime.runtime import Runtime

_CACHE_VERSION = 1
_SUMMAC_EDGES = np.r_[0, 10, 20, 30, 40, 70, 130, 370, 900:950:10, 950:1001:5] / 1000


class Claim(NamedTuple):
    """A sentence, its passages, and for each the tokenizer's way to cut a pair that is too long."""

    sentence: str
    passages: tuple[str, ...]
    truncations: tuple[str, ...]


class _PassageJudge(PairClassifier):
    """Its `read` gives the probability of entailment first."""

    def overflows(self, sentence: str) -> bool:
        """Whether it leaves no room for a passage."""
        special: int = self.tokenizer.num_special_tokens_to_add(pair=True)
        return self.lengths([sentence])[sentence] + special >= self.max_tokens

    def entailments(self, claims: Iterable[Claim]) -> Iterator[list[float]]:
        """For each claim, the probability that each of its passages entails it."""
        # Cached by sentence, so that a revised summary costs only its new sentences.
        cache = self.runtime.cache
        scope = _CACHE_VERSION, self.max_tokens, self.checkpoint.revision, self.runtime.precision
        # Enough pairs to fill batches of equal length, and few enough to hold as tokens.
        for run in runs(claims, self.token_budget // 2, lambda claim: len(claim.passages)):
            keys = {claim: content_key("entailments", scope, claim) for claim in run}
            rows = {c: json.loads(kept) for c, key in keys.items() if (kept := cache.get(key))}
            encoded = {claim: self._encode(claim) for claim in keys if claim not in rows}
            done = self.classify(itertools.chain(*encoded.values()))
            for claim, row in encoded.items():
                rows[claim] = [done[pair][0] for pair in row]
                cache.put(keys[claim], json.dumps(rows[claim]).encode())
            yield from (rows[claim] for claim in run)

    def _encode(self, claim: Claim) -> list[Encoded]:
        cases = [(passage, claim.sentence) for passage in claim.passages]
        by_way = {way: self.encode(cases, way) for way in set(claim.truncations)}
        return [by_way[way][case] for case, way in zip(cases, claim.truncations, strict=True)]


class AlignScoreModel(_PassageJudge):
    architecture = "RobertaModel"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime, max_tokens=512)
        file, width = TensorFile(self), self.config.hidden_size
        file.linear("base_model.pooler.dense", width, width)  # `build` lets a pooler be missing
        self._head = file.linear("tri_layer", 3, width)

    def build(self, **_: Any) -> Any:
        return super().build(state_dict=TensorFile(self).encoder("base_model."))

    def read(self, output: Any) -> list[list[float]]:
        logits = linear(output.pooler_output.float().cpu(), *self._head)
        log_odds = logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
        return [[(1 + math.tanh(value / 2)) / 2] for value in log_odds.tolist()]


class SummaCModel(_PassageJudge):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime, max_tokens=500)
        if self.config.id2label[0].lower() in ("contradiction", "neutral", "refutes"):
            raise SetupError(f"Class 0 of {checkpoint.name} is not entailment, as SummaC needs.")
        if getattr(self.config, "hidden_act", None) == "gelu_new":
            self.config.hidden_act = "gelu_pytorch_tanh"  # the same function, in one pass
        file = TensorFile(self)
        layers = file.linear("mlp", 1, len(_SUMMAC_EDGES) - 1), file.linear("layer_final", 2, 3)
        self._head = [tensor.double().numpy() for layer in layers for tensor in layer]

    def combine(self, entailments: Iterable[Sequence[float]]) -> float:
        """The trained head, on each summary sentence's histogram."""
        weights, bias, final_weights, final_bias = self._head
        counts = (np.histogram(row, _SUMMAC_EDGES)[0] for row in entailments)
        mean = fmean((weights @ row + bias).item() for row in counts)
        against, consistent = final_weights.sum(axis=1) * mean + final_bias
        return float(np.exp(consistent - np.logaddexp(against, consistent)))

    def read(self, output: Any) -> list[list[float]]:
        return list(output.logits.float().softmax(dim=1).tolist())
