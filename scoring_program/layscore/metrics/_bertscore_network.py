"""BERTScore's token embeddings and their greedy matching."""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.model import Ids, Model
from layscore.runtime.runtime import Runtime

_MAX_TOKENS = 512
_HUB_COPY = re.compile(r"/models--([^/]+)/snapshots/[^/]+$")


class BertScoreModel(Model):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, layer: int | None) -> None:
        super().__init__(checkpoint, runtime)
        config, chosen = self.config, layer or _tuned_layer(checkpoint)
        self.layer_is_guessed = chosen is None
        self.layer = _likely_layer(config) if chosen is None else chosen
        self.max_tokens = self.window(_MAX_TOKENS)
        if config.is_encoder_decoder or self.layer > config.num_hidden_layers:
            raise SetupError(
                f"BERTScore needs an encoder with at least {self.layer} layers, and "
                f"{checkpoint.name} is not one. Correct metrics.bertscore in the protocol."
            )
        # These have no norm after their last layer, so the later layers need not be loaded.
        self._ends_at_layer = config.model_type in ("bert", "roberta", "xlm-roberta")
        if self._ends_at_layer:
            config.num_hidden_layers = self.layer

    def read(self, texts: Iterable[str]) -> dict[str, tuple[Ids, bool]]:
        # bert-score asks RoBERTa for a leading space, a request that transformers 5 ignores.
        space = " " if self.config.model_type in ("roberta", "gpt2") else ""
        spaced = {text: text.strip() and space + text.strip() for text in texts}
        tokens = self.tokenize(spaced.values(), self.max_tokens)
        return {text: tokens[spaced[text]] for text in spaced}

    def match(self, pairs: Sequence[tuple[Ids, Ids]]) -> dict[Ids, dict[Ids, list[float]]]:
        """Precision and recall of each (summary, reference), by summary and then reference."""
        kind = f"bertscore layer {self.layer}"
        references = self.states((reference for _, reference in pairs), self._embed, kind)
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

    def _embed(self, batch: Sequence[Ids]) -> Tensor:
        output = self.run(self.network, batch, output_hidden_states=not self._ends_at_layer)
        states = output[0] if self._ends_at_layer else output.hidden_states[self.layer]
        return torch.nn.functional.normalize(states.float(), dim=2)

    def _greedy(self, texts: tuple[Ids, Ids], states: dict[Ids, Tensor]) -> Tensor:
        """Precision and recall. The two special tokens can be matched, but carry no weight."""
        special = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        rows, columns = (states[t][: len(t)].to(self.device, non_blocking=True) for t in texts)
        cosines = rows @ columns.T
        weights = [self.pad([tuple(int(i not in special) for i in ids)])[0] for ids in texts]
        best = cosines.amax(dim=1), cosines.amax(dim=0)
        means = [(b * w).sum() / w.sum() for b, w in zip(best, weights, strict=True)]
        # As in bert-score, an empty text on either side scores nothing.
        return torch.where(weights[0].any() & weights[1].any(), torch.stack(means), 0.0)


def _tuned_layer(checkpoint: Checkpoint) -> int | None:
    """The layer that bert-score gives the model's name, which a folder may also bear."""
    copied = _HUB_COPY.search(checkpoint.folder.absolute().as_posix())
    name = copied[1].replace("--", "/") if copied else checkpoint.name
    return _layer_table().get(name, _layer_table().get(name.rpartition("/")[2]))


def _likely_layer(config: Any) -> int:
    if (config.model_type, config.num_hidden_layers, config.hidden_size) == ("roberta", 24, 1024):
        return _layer_table()["roberta-large"]
    return int(config.num_hidden_layers)


@functools.cache
def _layer_table() -> dict[str, int]:
    """Read from bert-score's source, as importing it takes seconds: it loads pandas and plots."""
    package: Any = find_spec("bert_score")
    source = Path(package.origin).with_name("utils.py").read_text("utf-8")
    [table] = (
        node.value
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "model2layers"
    )
    return dict(ast.literal_eval(table))
