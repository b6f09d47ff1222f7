"""AlignScore's and SummaC's networks, which judge a sentence against each passage of an article."""

from __future__ import annotations

import abc
import functools
import itertools
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from torch.nn.functional import linear

from layscore.errors import SetupError
from layscore.runtime.cache import content_key
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.classifying import Encoded, finish_first_token_only
from layscore.runtime.model import Model, in_groups
from layscore.runtime.published import Published
from layscore.runtime.runtime import Runtime
from layscore.runtime.screening import Screen
from layscore.runtime.tensor_files import TensorFile

_CACHE_VERSION = 1
_SUMMAC_EDGES = np.array([
    *(0, 10, 20, 30, 40, 70, 130, 370), *range(900, 950, 10), *range(950, 1001, 5)
]) / 1000  # fmt: skip


class Claim(NamedTuple):
    """A sentence, its passages, and for each the tokenizer's way to cut a pair that is too long."""

    sentence: str
    passages: tuple[str, ...]
    truncations: tuple[str, ...]


class _Judge(abc.ABC):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int) -> None:
        assert isinstance(checkpoint, Published)
        self._model, self._path = Model(checkpoint, runtime), checkpoint.tensors
        self._window, self._cache = self._model.window(max_tokens), runtime.cache
        self._scope = _CACHE_VERSION, self._window, checkpoint.revision, runtime.precision

    def overflows(self, sentence: str) -> bool:
        """Whether it leaves no room for a passage."""
        tokenizer = self._model.tokenizer
        ids = tokenizer(sentence, add_special_tokens=False, verbose=False).input_ids
        return bool(len(ids) + tokenizer.num_special_tokens_to_add(pair=True) >= self._window)

    def entailments(self, claims: Iterable[Claim]) -> Iterator[list[float]]:
        """For each claim, the probability that each of its passages entails it."""
        waiting, pairs = [], 0
        for claim in claims:
            waiting.append(claim)
            # Enough pairs to fill batches of equal length, and few enough to hold as tokens.
            if (pairs := pairs + len(claim.passages)) >= self._model.token_budget // 2:
                yield from self._judge(waiting)
                waiting, pairs = [], 0
        yield from self._judge(waiting)

    def _judge(self, claims: Sequence[Claim]) -> list[list[float]]:
        """Cached by sentence, so that a revised summary costs only its new sentences."""
        keys = {claim: content_key("entailments", self._scope, claim) for claim in claims}
        rows = {c: json.loads(kept) for c, key in keys.items() if (kept := self._cache.get(key))}
        encoded = self._encode([claim for claim in keys if claim not in rows])
        done = self._probabilities(list(encoded.values()))
        self._model.require_numbers(done.values())
        for claim, row in encoded.items():
            rows[claim] = [done[pair] for pair in row]
            self._cache.put(keys[claim], json.dumps(rows[claim]).encode())
        return [rows[claim] for claim in claims]

    def _encode(self, claims: Sequence[Claim]) -> dict[Claim, list[Encoded]]:
        def pairs_of(claim: Claim) -> Iterator[tuple[str, tuple[str, str]]]:
            pairs = ((passage, claim.sentence) for passage in claim.passages)
            return zip(claim.truncations, pairs, strict=True)

        by_truncation = defaultdict(list)
        for claim in claims:
            for truncation, pair in pairs_of(claim):
                by_truncation[truncation].append(pair)
        encoded = {}
        for truncation, pairs in by_truncation.items():
            for group in in_groups(pairs):
                # ALBERT needs its token types, and transformers 5 gives them only when asked.
                tokens = self._model.tokenizer(
                    group,
                    truncation=truncation,
                    max_length=self._window,
                    return_token_type_ids=True,
                )
                for pair, *rows in zip(group, tokens.input_ids, tokens.token_type_ids, strict=True):
                    encoded[truncation, pair] = Encoded(*map(tuple, rows))
        return {claim: [encoded[key] for key in pairs_of(claim)] for claim in claims}

    @abc.abstractmethod
    def _probabilities(self, rows: list[list[Encoded]]) -> dict[Encoded, float]:
        """Of entailment, for the pairs of these claims."""


class AlignScoreJudge(_Judge):
    """Only the largest of a claim's probabilities is read, so the others may be rough."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime, max_tokens=512)
        file = TensorFile(self._path)
        file.roberta_tensors(self._model, "base_model.", pooler=True)
        self._head = file.linear("tri_layer", 3, self._model.config.hidden_size)
        self._networks: dict[Model, Any] = {}
        self.screen = Screen(self._model, self._log_odds)

    def _probabilities(self, rows: list[list[Encoded]]) -> dict[Encoded, float]:
        def leeway(values: Mapping[Encoded, float]) -> dict[Encoded, float]:
            room = dict.fromkeys(values, math.inf)
            for row in rows:
                best = max(values[pair] for pair in row)
                # Half the gap, since the best may be too high by as much as this one is too low.
                room |= {pair: min(room[pair], (best - values[pair]) / 2) for pair in row}
            return room

        values = self.screen.log_odds(itertools.chain(*rows), leeway)
        return {pair: (1 + math.tanh(value / 2)) / 2 for pair, value in values.items()}

    def _log_odds(self, model: Model, pairs: list[Encoded]) -> dict[Encoded, float]:
        def of_batch(batch: Sequence[Encoded]) -> list[float]:
            if model not in self._networks:
                network = TensorFile(self._path).roberta(model, "base_model.", pooler=True)
                finish_first_token_only(network)
                self._networks[model] = network
            pooled = model.run(self._networks[model], [pair.ids for pair in batch]).pooler_output
            logits = linear(pooled.float().cpu(), *self._head)
            return (logits[:, 0] - logits[:, 1:].logsumexp(dim=1)).tolist()

        return model.in_batches(pairs, of_batch, lambda pair: len(pair.ids))


class SummaCJudge(_Judge):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime, max_tokens=500)
        config = self._model.config
        if config.id2label[0].lower() in ("contradiction", "neutral", "refutes"):
            raise SetupError(
                f"SummaC reads class 0 as entailment, and that of {checkpoint.name} is "
                f"{config.id2label[0]}. Name a model with SummaC's order of classes."
            )
        if getattr(config, "hidden_act", None) == "gelu_new":
            config.hidden_act = "gelu_pytorch_tanh"  # the same function, in one pass
        if config.model_type == "albert" and not (checkpoint.folder / "tokenizer.json").exists():
            _convert_as_transformers_4(self._model.tokenizer.backend_tokenizer)
        file = TensorFile(self._path)
        layers = file.linear("mlp", 1, len(_SUMMAC_EDGES) - 1), file.linear("layer_final", 2, 3)
        self._head = [tensor.double().numpy() for layer in layers for tensor in layer]

    def combine(self, entailments: Iterable[Sequence[float]]) -> float:
        """The trained head, on each summary sentence's histogram."""
        weights, bias, final_weights, final_bias = self._head
        counts = (np.histogram(row, _SUMMAC_EDGES)[0] for row in entailments)
        mean = fmean((weights @ row + bias).item() for row in counts)
        against, consistent = final_weights.sum(axis=1) * mean + final_bias
        return float(np.exp(consistent - np.logaddexp(against, consistent)))

    @functools.cached_property
    def _network(self) -> Any:
        return self._model.build("AutoModelForSequenceClassification")

    def _probabilities(self, rows: list[list[Encoded]]) -> dict[Encoded, float]:
        return self._model.in_batches(itertools.chain(*rows), self._entailed, lambda p: len(p.ids))

    def _entailed(self, batch: Sequence[Encoded]) -> list[float]:
        ids, segments = zip(*batch, strict=True)
        output = self._model.run(self._network, ids, token_type_ids=self._model.pad(segments))
        return list(output.logits.float().softmax(dim=1)[:, 0].tolist())


def _convert_as_transformers_4(tokenizer: Any) -> None:
    """From ALBERT's spiece.model alone, transformers 5 makes a tokenizer that gives other ids."""
    unigram = json.loads(tokenizer.to_str())["model"]
    # ALBERT was trained with a comma split from the digit before it.
    pieces = [(p, score - 100 * bool(re.search(r"\d,$", p))) for p, score in unigram["vocab"]]
    tokenizer.model = tokenizers.models.Unigram(pieces, unigram["unk_id"])
    one_space = tokenizers.normalizers.Replace(tokenizers.Regex(" {2,}"), " ")
    tokenizer.normalizer = tokenizers.normalizers.Sequence([tokenizer.normalizer, one_space])
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens([tokenizers.AddedToken("[MASK]", lstrip=True, special=True)])
