"""Networks that read a passage and a claim together, and say whether the claim follows."""

import functools
import json
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import tokenizers
from torch import Tensor

from layscore.errors import SetupError
from layscore.metrics import Pair
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import Ids, Model, in_groups, opening, runs
from layscore.runtime.runtime import Runtime
from layscore.runtime.screening import Screen

Case = tuple[str, str]  # a passage and a claim


class Encoded(NamedTuple):
    ids: Ids
    segments: Ids
    cut: bool  # the claim lost tokens


class PairClassifier(Model):
    auto_class = "AutoModelForSequenceClassification"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, max_tokens: int) -> None:
        super().__init__(checkpoint, runtime)
        self.max_tokens = self.window(max_tokens)
        if (
            self.config.model_type == "albert"
            and not (checkpoint.folder / "tokenizer.json").exists()
        ):
            _convert_as_transformers_4(self.tokenizer.backend_tokenizer)

    def build(self) -> Any:
        network = super().build()
        if self.config.model_type in ("bert", "roberta", "deberta-v2"):
            finish_first_token_only(network.base_model)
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

    def classify(
        self, pairs: Iterable[Encoded], read: Callable[[Any], Tensor]
    ) -> dict[Encoded, Any]:
        """Each pair's row of `read(the network's output)`."""

        def of_batch(batch: Sequence[Encoded]) -> list[Any]:
            ids, segments, _ = zip(*batch, strict=True)
            inputs = {"token_type_ids": self.pad(segments)} if segments[0] else {}
            return read(self.run(self.network, ids, **inputs)).tolist()

        # BART refuses a batch whose texts differ in their number of </s>, and a claim may hold one.
        by_ends, end = defaultdict(list), self.tokenizer.eos_token_id
        for pair in pairs:
            by_ends[self.config.is_encoder_decoder and pair.ids.count(end)].append(pair)
        done = (self.in_batches(same, of_batch, lambda p: len(p.ids)) for same in by_ends.values())
        return functools.reduce(operator.ior, done, {})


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
        self.screen = Screen(self, ClaimClassifier.leads)

    def full_runs(self, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
        """Runs with enough claims to fill batches of one length, however short each summary is."""
        return runs(pairs, self.token_budget * 3 // 2, lambda pair: len(pair.summary.split()))

    def log_probabilities(self, pairs: Iterable[Encoded]) -> dict[Encoded, list[float]]:
        return self.classify(pairs, lambda output: output.logits.float().log_softmax(dim=1))

    def leads(self, pairs: list[Encoded]) -> dict[Encoded, float]:
        """How far the consistent class is ahead of the likeliest other."""
        rows, mine = self.log_probabilities(pairs), self.consistent
        return {pair: row[mine] - max(row[:mine] + row[mine + 1 :]) for pair, row in rows.items()}

    def verdicts(self, pairs: Iterable[Encoded]) -> dict[Encoded, bool]:
        """Without their probabilities, which lets most be screened."""
        leads = self.screen.log_odds(pairs, lambda leads: {p: abs(x) for p, x in leads.items()})
        self.require_numbers(leads.values())
        wins = operator.gt if self.consistent else operator.ge  # a tie goes to the first class
        return {pair: wins(lead, 0) for pair, lead in leads.items()}


def finish_first_token_only(encoder: Any) -> None:
    """Spare a BERT-like encoder's last feed-forward layer the tokens that no head reads."""
    encoder.encoder.layer[-1].attention.register_forward_hook(
        lambda _module, _inputs, output: (output[0][:, :1], *output[1:])
    )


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
