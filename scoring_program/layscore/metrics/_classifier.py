"""Networks that read a passage and a claim together, and say whether the claim follows."""

import functools
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import tokenizers

from layscore.errors import SetupError
from layscore.metrics import Pair
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import Ids, Model, in_groups, opening, runs
from layscore.runtime.runtime import Runtime

Case = tuple[str, str]  # a passage and a claim


class Encoded(NamedTuple):
    ids: Ids
    segments: Ids
    cut: bool  # the claim lost tokens


class Verdict(NamedTuple):
    likeliest: int  # of the classes
    log_probability: float  # of the consistent one
    cut: bool


class PairClassifier(Model):
    architecture = "AutoModelForSequenceClassification"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int) -> None:
        super().__init__(checkpoint, runtime)
        self.max_tokens = self.window(max_tokens)
        if (
            self.config.model_type == "albert"
            and not (checkpoint.folder / "tokenizer.json").exists()
        ):
            _convert_as_transformers_4(self.tokenizer.backend_tokenizer)

    def build(self, **given: Any) -> Any:
        network = super().build(**given)
        if self.config.model_type in ("bert", "roberta", "deberta-v2"):
            # No head reads the other tokens, so the last feed-forward layer is spared them.
            network.base_model.encoder.layer[-1].attention.register_forward_hook(
                lambda _module, _inputs, output: (output[0][:, :1], *output[1:])
            )
        return network

    def encode(self, cases: Iterable[Case], way: str = "longest_first") -> dict[Case, Encoded]:
        """`way` is the tokenizer's, to cut a pair that is too long."""
        # ALBERT needs its token types, and transformers 5 gives them only when asked.
        typed = {"return_token_type_ids": getattr(self.config, "type_vocab_size", 0) > 1 or None}
        start_of, encoded = functools.cache(opening), {}  # a passage comes once for each claim
        for group in in_groups(cases):
            lengths = self.lengths(claims := [claim for _, claim in group])
            passages = [start_of(text, max(self.max_tokens, lengths[c])) for text, c in group]
            pairs = self.tokenizer(
                passages, claims, truncation=way, max_length=self.max_tokens, **typed
            )
            segments = pairs.get("token_type_ids", [()] * len(group))
            for row, case in enumerate(group):
                cut = pairs.sequence_ids(row).count(1) < lengths[case[1]]
                encoded[case] = Encoded(tuple(pairs.input_ids[row]), tuple(segments[row]), cut)
        return encoded

    def lengths(self, claims: Iterable[str]) -> dict[str, int]:
        distinct = list(dict.fromkeys(claims))
        rows = self.tokenizer(distinct, add_special_tokens=False, verbose=False).input_ids
        return dict(zip(distinct, map(len, rows), strict=True))

    def classify(self, pairs: Iterable[Encoded]) -> dict[Encoded, list[float]]:
        def of_batch(batch: Sequence[Encoded]) -> list[list[float]]:
            ids, segments, _ = zip(*batch, strict=True)
            inputs = {"token_type_ids": self.pad(segments)} if segments[0] else {}
            return self.read(self.run(self.network, ids, **inputs))

        # BART refuses a batch whose texts differ in their number of </s>, and a claim may hold one.
        by_ends, end = defaultdict(list), self.tokenizer.eos_token_id
        rows: dict[Encoded, list[float]] = {}
        for pair in pairs:
            by_ends[self.config.is_encoder_decoder and pair.ids.count(end)].append(pair)
        for alike in by_ends.values():
            rows |= self.in_batches(alike, of_batch, lambda pair: len(pair.ids))
        if not all(math.isfinite(value) for row in rows.values() for value in row):
            # A comparison, a maximum or a count would hide it.
            raise SetupError(f"{self.checkpoint.name} gave no number. Fetch it again.")
        return rows

    def read(self, output: Any) -> list[list[float]]:
        """For each pair of a batch, the log-probability of each class."""
        return list(output.logits.float().log_softmax(dim=1).tolist())


class ClaimClassifier(PairClassifier):
    """FactCC's and Entailment's. `consistent` is the index of the class that says yes."""

    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int, label: str | int | None
    ) -> None:
        super().__init__(checkpoint, runtime, max_tokens)
        labels = self.config.id2label
        if str(getattr(self.config, "finetuning_task", "")).startswith("factcc"):
            # Salesforce's own folder names no classes: its code did.
            labels = {0: "CORRECT", 1: "INCORRECT"} if labels[0] == "LABEL_0" else labels
        names = ("correct", "entailment") if label is None else (str(label).lower(),)
        found = [i for i, name in labels.items() if i == label or name.lower() in names]
        if len(found) != 1 or len(labels) < 2:
            listing = ", ".join(f"{index} ({name})" for index, name in labels.items())
            raise SetupError(
                f"Cannot tell which class of {checkpoint.name} means consistent: it has {listing}. "
                "Set the metric's option consistent_label in protocol.yaml to one of these."
            )
        self.consistent: int = found[0]

    def full_runs(self, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
        """Runs with enough claims to fill batches of one length, however short each summary is."""
        return runs(pairs, self.token_budget * 3 // 2, lambda pair: len(pair.summary.split()))

    def judge(self, cases: Iterable[Case]) -> dict[Case, Verdict]:
        rows = self.classify((encoded := self.encode(cases)).values())
        found = ((case, rows[pair], pair.cut) for case, pair in encoded.items())
        return {c: Verdict(row.index(max(row)), row[self.consistent], cut) for c, row, cut in found}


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
