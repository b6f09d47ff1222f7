"""BERTScore's token embeddings and their greedy matching."""

import ast
import csv
import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.devices import inference
from layscore.runtime.model import Ids, Model
from layscore.runtime.runtime import Runtime

_MAX_TOKENS = 512
_FEW_TOKENS = 320
_WHOLE = 10**9
_HUB_COPY = re.compile(r"/models--([^/]+)/snapshots/[^/]+$")


class BertScoreModel(Model):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, layer: int | None) -> None:
        super().__init__(checkpoint, runtime)
        config, chosen = self.config, layer or _layer_table().get(_library_name(checkpoint))
        self.layer_is_guessed = chosen is None
        shape = config.model_type, config.num_hidden_layers, config.hidden_size
        likely = _layer_table()["roberta-large"] if shape == ("roberta", 24, 1024) else shape[1]
        self.layer: int = likely if chosen is None else chosen
        self.max_tokens = self.window(_MAX_TOKENS)
        self._special = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        if config.is_encoder_decoder or self.layer > config.num_hidden_layers:
            raise SetupError(
                f"BERTScore needs an encoder with at least {self.layer} layers, and "
                f"{checkpoint.name} is not one. Correct metrics.bertscore in the protocol."
            )
        # These have no norm after their last layer, so the later layers need not be loaded.
        self._ends_at_layer = config.model_type in ("bert", "roberta", "xlm-roberta")
        if self._ends_at_layer:
            config.num_hidden_layers = self.layer

    def read(self, texts: Iterable[str], whole: bool = False) -> dict[str, tuple[Ids, bool]]:
        # bert-score asks RoBERTa for a leading space, a request that transformers 5 ignores.
        space = " " if self.config.model_type in ("roberta", "gpt2") else ""
        spaced = {text: text.strip() and space + text.strip() for text in texts}
        tokens = self.tokenize(spaced.values(), _WHOLE if whole else self.max_tokens)
        return {text: tokens[spaced[text]] for text in spaced}

    def match(self, pairs: Sequence[tuple[Ids, Ids]]) -> dict[Ids, dict[Ids, list[float]]]:
        """Precision and recall of each (summary, reference), by summary and then reference."""
        # A pass over the weights is the main cost of one short pair, so its texts share that.
        is_short = len(pairs) == 1 and sum(map(len, pairs[0])) <= _FEW_TOKENS
        early = pairs[0] if is_short else [reference for _, reference in pairs]
        references = self.states(early, self._embed, f"bertscore layer {self.layer}")
        rivals: dict[Ids, list[Ids]] = defaultdict(list)
        for summary, reference in dict.fromkeys(pairs):
            rivals[summary].append(reference)

        def match_batch(summaries: Sequence[Ids]) -> list[dict[Ids, list[float]]]:
            new = [ids for ids in summaries if ids not in references]
            states = references | dict(zip(new, self._embed(new) if new else (), strict=True))
            scores = [self._greedy((ids, r), states) for ids in summaries for r in rivals[ids]]
            rows = iter(torch.stack(scores).tolist())  # one wait for a GPU
            return [{reference: next(rows) for reference in rivals[ids]} for ids in summaries]

        return self.in_batches(rivals, match_batch, len)

    def match_all(self, texts: Sequence[Ids]) -> Tensor:
        """[i, j]: the precision of text i against text j, which is j's recall against i."""
        states = self.states(texts, self._embed)
        with inference(self.device):
            tokens = torch.cat([states[ids] for ids in texts]).to(self.device)
            weights = [self._weights(ids).double() for ids in texts]
            shares: Tensor = torch.block_diag(*(w / w.sum().clamp(min=1) for w in weights))
            best = [(tokens @ own.T).amax(dim=1) for own in tokens.split([*map(len, texts)])]
            return (shares @ torch.stack(best, dim=1).double() * shares.any(dim=1)).cpu()

    def _embed(self, batch: Sequence[Ids]) -> Tensor:
        if max(map(len, batch)) > self.max_tokens:
            return pad_sequence([*map(self._embed_in_windows, batch)], batch_first=True)
        output = self.run(self.network, batch, output_hidden_states=not self._ends_at_layer)
        states = output[0] if self._ends_at_layer else output.hidden_states[self.layer]
        return torch.nn.functional.normalize(states.float(), dim=2)

    def _embed_in_windows(self, ids: Ids) -> Tensor:
        """The fewest windows of equal size, each between the text's two special tokens."""
        inner, count = ids[1:-1], max(1, math.ceil((len(ids) - 2) / (self.max_tokens - 2)))
        parts = [
            inner[len(inner) * n // count : len(inner) * (n + 1) // count] for n in range(count)
        ]
        states = self._embed([(ids[0], *part, ids[-1]) for part in parts])
        words = [rows[1 : 1 + len(part)] for rows, part in zip(states, parts, strict=True)]
        return torch.cat([states[0, :1], *words, states[-1, None, 1 + len(parts[-1])]])

    def _weights(self, ids: Ids) -> Tensor:
        """The two special tokens can be matched, but carry no weight."""
        return self.pad([[token not in self._special for token in ids]])[0]

    def _greedy(self, texts: tuple[Ids, Ids], states: dict[Ids, Tensor]) -> Tensor:
        rows, columns = (states[t][: len(t)].to(self.device, non_blocking=True) for t in texts)
        cosines, weights = rows @ columns.T, [*map(self._weights, texts)]
        best = cosines.amax(dim=1), cosines.amax(dim=0)
        means = [(b * w).sum() / w.sum() for b, w in zip(best, weights, strict=True)]
        # As in bert-score, an empty text on either side scores nothing.
        return torch.where(weights[0].any() & weights[1].any(), torch.stack(means), 0.0)

    @functools.cached_property
    def baselines(self) -> dict[str, float]:
        """What unrelated English sentences score at this layer, as bert-score measured it."""
        path = _library_folder() / "rescale_baseline/en" / f"{_library_name(self.checkpoint)}.tsv"
        if not path.is_file():
            raise SetupError(
                f"bert-score has no baseline for a model named {self.checkpoint.name}. Name the "
                "model, or its folder, as bert-score does, or turn metrics.bertscore.rescale off."
            )
        row = list(csv.DictReader(path.read_text("utf-8").splitlines()))[self.layer]
        return {"f1": float(row["F"]), "precision": float(row["P"]), "recall": float(row["R"])}


def _library_name(checkpoint: Checkpoint) -> str:
    """bert-score's name for the model, which a folder may also bear."""
    copied = _HUB_COPY.search(checkpoint.folder.absolute().as_posix())
    name = copied[1].replace("--", "/") if copied else checkpoint.name
    return name if name in _layer_table() else name.rpartition("/")[2]


def _library_folder() -> Path:
    """Its files are read, as importing it takes seconds: it loads pandas and plots."""
    package: Any = find_spec("bert_score")
    return Path(package.origin).parent


@functools.cache
def _layer_table() -> dict[str, int]:
    source = (_library_folder() / "utils.py").read_text("utf-8")
    table = source.partition("\nmodel2layers = ")[2].partition("\n}")[0]
    return dict(ast.literal_eval(table + "\n}"))
