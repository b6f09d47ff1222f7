"""The log-probability of each token of a text, given a source, under a seq2seq model."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import Ids, Model, in_groups
from layscore.runtime.runtime import Runtime


@dataclass(frozen=True)
class Target:
    log_probabilities: tuple[float, ...]  # special tokens included
    cut: bool


class LikelihoodScorer:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int) -> None:
        self.model = Model(checkpoint, runtime)
        if not self.model.config.is_encoder_decoder:
            raise SetupError(
                f"{checkpoint.name} is not a sequence-to-sequence model. Name one, such as BART."
            )
        self._source_window = self.model.window(max_tokens, "max_encoder_position_embeddings")
        self._target_window = self.model.window(max_tokens, "max_decoder_position_embeddings")

    def score(self, texts: Sequence[tuple[str, str]], keep_sources: bool = True) -> list[Target]:
        """Score each (source, target). `keep_sources` caches the sources' encoder states."""
        model = self.model
        sources = model.tokenize((source for source, _ in texts), self._source_window)
        targets = model.tokenize((target for _, target in texts), self._target_window)
        pairs = [(sources[source][0], targets[target][0]) for source, target in texts]
        read = functools.partial(model.cached_states, "encoder") if keep_sources else model.states
        # A source costs only its keys and values, about a sixth of the work. Counting all as
        # the longest sorts the pairs by their targets, whose padding costs most.
        per_source = max((len(source) for source, _ in pairs), default=0) // 6
        scored: dict[tuple[Ids, Ids], tuple[float, ...]] = {}
        for group in in_groups(source for source, _ in pairs):
            states = read(group, self._encode)
            scored |= model.in_batches(
                (pair for pair in pairs if pair[0] in states),
                functools.partial(self._decode, states),
                lambda pair: len(pair[1]) + per_source,
            )
        return [Target(scored[p], targets[t][1]) for p, (_, t) in zip(pairs, texts, strict=True)]

    @functools.cached_property
    def _network(self) -> Any:
        return self.model.build("AutoModelForSeq2SeqLM")

    def _encode(self, batch: Sequence[Ids]) -> Tensor:
        states: Tensor = self.model.run(self._network.get_encoder(), batch).last_hidden_state
        return states[:, : max(map(len, batch))].to(self.model.backend.dtype)  # LED pads further

    def _decode(
        self, states: dict[Ids, Tensor], batch: Sequence[tuple[Ids, Ids]]
    ) -> list[tuple[float, ...]]:
        model, (sources, targets) = self.model, zip(*batch, strict=True)
        encoded = pad_sequence([states[ids] for ids in sources], batch_first=True)
        labels = model.pad(targets, model.config.pad_token_id)
        # Given the labels themselves, transformers also computes a loss, which takes time.
        shift = getattr(self._network, "prepare_decoder_input_ids_from_labels", None)
        inputs = {"decoder_input_ids": shift(labels=labels)} if shift else {"labels": labels}
        with model.backend.autocast():
            logits = self._network(
                encoder_outputs=(encoded.to(model.backend.device, non_blocking=True),),
                attention_mask=model.mask(sources),
                **inputs,
            ).logits
        # As in the official scorer, a literal <pad> costs nothing and still counts as a token.
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(),
            labels.flatten(),
            ignore_index=model.config.pad_token_id,
            reduction="none",
        )
        rows = losses.neg().view_as(labels).tolist()
        return [tuple(row[: len(ids)]) for row, ids in zip(rows, targets, strict=True)]
