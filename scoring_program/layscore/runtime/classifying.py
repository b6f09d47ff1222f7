"""A classifier's verdict on whether a claim follows from a text."""

from __future__ import annotations

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import Ids, Item, Model, in_groups, opening
from layscore.runtime.runtime import Runtime
from layscore.runtime.screening import Screen

_CONSISTENT_LABELS = ("correct", "entailment")


class Encoded(NamedTuple):
    ids: Ids
    segments: Ids


class Decision(NamedTuple):
    consistent: bool
    cut: bool


@dataclass(frozen=True)
class Verdict:
    consistent: bool
    log_probability: float  # of the consistent class
    cut: bool
    log_probabilities: tuple[float, ...]  # of every class


class ClaimClassifier:
    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int, label: str | int | None
    ) -> None:
        self.model = Model(checkpoint, runtime)
        self._window = self.model.window(max_tokens)
        self._consistent = _find_class(self.model.config.id2label, label, checkpoint.name)
        self._networks: dict[Model, Any] = {}
        self.screen = Screen(self.model, self.leads)

    def windows(self, items: Iterable[Item], text: Callable[[Item], str]) -> Iterator[list[Item]]:
        """Runs of items with enough claims to fill batches of one length, however short each is."""
        window, words = [], 0
        for item in items:
            window.append(item)
            if (words := words + len(text(item).split())) >= self.model.token_budget * 3 // 2:
                yield window
                window, words = [], 0
        if window:
            yield window

    def judge(self, claims: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Verdict]:
        """Judge each (text, claim)."""
        encoded = self._encode_all(claims)
        rows = self._log_probabilities(self.model, [pair for pair, _ in encoded.values()])
        verdicts = {}
        for claim, (pair, cut) in encoded.items():
            row = rows[pair]
            self.model.require_numbers(row)
            is_top = row.index(max(row)) == self._consistent
            verdicts[claim] = Verdict(is_top, row[self._consistent], cut, tuple(row))
        return verdicts

    def decide(self, claims: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Decision]:
        """The verdicts of `judge` without their probabilities, which lets most be screened."""
        encoded = self._encode_all(claims)
        leads = self.screen.log_odds(
            (pair for pair, _ in encoded.values()),
            lambda leads: {pair: abs(lead) for pair, lead in leads.items()},
        )
        self.model.require_numbers(leads.values())
        wins = operator.gt if self._consistent else operator.ge  # a tie goes to the first class
        return {c: Decision(wins(leads[pair], 0), cut) for c, (pair, cut) in encoded.items()}

    def _encode_all(
        self, claims: Sequence[tuple[str, str]]
    ) -> dict[tuple[str, str], tuple[Encoded, bool]]:
        groups = (zip(group, self.encode(group), strict=True) for group in in_groups(claims))
        return dict(itertools.chain.from_iterable(groups))

    def encode(self, claims: Sequence[tuple[str, str]]) -> Iterator[tuple[Encoded, bool]]:
        """Each pair, with the longer part cut first, and whether the claim lost tokens."""
        tokenizer, sentences = self.model.tokenizer, [sentence for _, sentence in claims]
        alone = tokenizer(sentences, add_special_tokens=False, verbose=False).input_ids
        start_of = functools.cache(opening)  # an article comes once for each sentence
        texts = [
            start_of(text, max(self._window, len(ids)))
            for (text, _), ids in zip(claims, alone, strict=True)
        ]
        pairs = tokenizer(texts, sentences, truncation="longest_first", max_length=self._window)
        segments = pairs.get("token_type_ids", [()] * len(claims))
        for row, ids in enumerate(pairs.input_ids):
            cut = pairs.sequence_ids(row).count(1) < len(alone[row])
            yield Encoded(tuple(ids), tuple(segments[row])), cut

    def leads(self, model: Model, pairs: list[Encoded]) -> dict[Encoded, float]:
        """How far the consistent class is ahead of the likeliest other."""
        rows, mine = self._log_probabilities(model, pairs), self._consistent
        return {pair: row[mine] - max(row[:mine] + row[mine + 1 :]) for pair, row in rows.items()}

    def _log_probabilities(self, model: Model, pairs: list[Encoded]) -> dict[Encoded, list[float]]:
        # BART refuses a batch whose texts differ in their number of </s>, and a claim may hold one.
        by_ends = defaultdict(list)
        for pair in pairs:
            by_ends[pair.ids.count(model.tokenizer.eos_token_id)].append(pair)
        rows: dict[Encoded, list[float]] = {}
        for alike in by_ends.values():
            classify = functools.partial(self._classify, model)
            rows |= model.in_batches(alike, classify, lambda pair: len(pair.ids))
        return rows

    def _classify(self, model: Model, batch: Sequence[Encoded]) -> list[list[float]]:
        if model not in self._networks:
            self._networks[model] = model.build("AutoModelForSequenceClassification")
            if model.config.model_type in ("bert", "roberta", "deberta-v2"):
                finish_first_token_only(self._networks[model].base_model)
        ids, segments = zip(*batch, strict=True)
        inputs = {"token_type_ids": model.pad(segments)} if segments[0] else {}
        logits = model.run(self._networks[model], ids, **inputs).logits
        return list(logits.float().log_softmax(dim=1).tolist())


def finish_first_token_only(encoder: Any) -> None:
    """Spare a BERT-like encoder's last feed-forward layer the tokens that no head reads."""
    encoder.encoder.layer[-1].attention.register_forward_hook(
        lambda _module, _inputs, output: (output[0][:, :1], *output[1:])
    )


def _find_class(labels: dict[int, str], wanted: str | int | None, name: str) -> int:
    names = _CONSISTENT_LABELS if wanted is None else (str(wanted).lower(),)
    found = [i for i, label in labels.items() if i == wanted or label.lower() in names]
    if len(found) != 1 or len(labels) < 2:
        listing = ", ".join(f"{index} ({label})" for index, label in labels.items())
        raise SetupError(
            f"Cannot tell which class of {name} means consistent: it has {listing}. "
            "Set the metric's option consistent_label in protocol.yaml to one of these."
        )
    return found[0]
