"""The log-probability of each token of a summary, given an article, under a seq2seq model."""

import functools
from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.devices import autocast
from layscore.runtime.model import Ids, Model, in_groups
from layscore.runtime.runtime import Runtime


class BartScoreModel(Model):
    architecture = "AutoModelForSeq2SeqLM"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int) -> None:
        super().__init__(checkpoint, runtime)
        if not self.config.is_encoder_decoder:
            raise SetupError(f"{checkpoint.name} is not a sequence-to-sequence model, as BART is.")
        self._article_window = self.window(max_tokens, "max_encoder_position_embeddings")
        self._summary_window = self.window(max_tokens, "max_decoder_position_embeddings")

    def log_probabilities(
        self, texts: Sequence[tuple[str, str]], cache_articles: bool = True
    ) -> list[tuple[list[float], bool]]:
        """For each (article, summary): of every token, special ones too; and whether it was cut."""
        articles = self.tokenize((article for article, _ in texts), self._article_window)
        summaries = self.tokenize((summary for _, summary in texts), self._summary_window)
        pairs = [(articles[article][0], summaries[summary][0]) for article, summary in texts]
        # An article costs only its keys and values, about a sixth of the work. Counting all as
        # the longest sorts the pairs by their summaries, whose padding costs most.
        per_article = max((len(article) for article, _ in pairs), default=0) // 6
        done: dict[tuple[Ids, Ids], list[float]] = {}
        for group in in_groups(article for article, _ in pairs):
            states = self.states(group, self._encode, "encoder" if cache_articles else "")
            done |= self.in_batches(
                (pair for pair in pairs if pair[0] in states),
                functools.partial(self._decode, states),
                lambda pair: len(pair[1]) + per_article,
            )
        return [(done[p], summaries[text][1]) for p, (_, text) in zip(pairs, texts, strict=True)]

    def _encode(self, batch: Sequence[Ids]) -> Tensor:
        states: Tensor = self.run(self.network.get_encoder(), batch).last_hidden_state
        return states[:, : max(map(len, batch))].to(self.dtype)  # LED pads further

    def _decode(
        self, states: dict[Ids, Tensor], batch: Sequence[tuple[Ids, Ids]]
    ) -> list[list[float]]:
        (articles, summaries), pad = zip(*batch, strict=True), self.config.pad_token_id
        encoded = pad_sequence([states[ids] for ids in articles], batch_first=True)
        labels = self.pad(summaries, pad)
        # Given the labels themselves, transformers also computes a loss, which takes time.
        shift = getattr(self.network, "prepare_decoder_input_ids_from_labels", None)
        inputs = {"decoder_input_ids": shift(labels=labels)} if shift else {"labels": labels}
        with autocast(self.device, self.dtype):
            logits = self.network(
                encoder_outputs=(encoded.to(self.device, non_blocking=True),),
                attention_mask=self.mask(articles),
                **inputs,
            ).logits.flatten(0, 1)
        # As in the official scorer, a literal <pad> costs nothing and still counts as a token.
        losses = cross_entropy(logits.float(), labels.ravel(), ignore_index=pad, reduction="none")
        rows = losses.neg().view_as(labels).tolist()
        return [row[: len(ids)] for row, ids in zip(rows, summaries, strict=True)]
