"""LENS's network: a mix of RoBERTa's layers embeds three texts, and a small head rates them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from layscore.errors import SetupError
from layscore.metrics._lightning import TensorFile, hyperparameters
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.devices import inference
from layscore.runtime.model import Ids, Model
from layscore.runtime.runtime import Runtime

_HIDDEN = 384
_DESIGN = {
    "class_identifier": "regression_metric_multi_ref",
    "encoder_model": "RoBERTa",
    "layer": "mix",
    "pool": "avg",
    "activations": "Tanh",
    "final_activation": None,
    "hidden_sizes": [_HIDDEN],
}


class LensModel(Model):
    """All is linear in a layer's states, so a text's cached moments serve for any batch mates."""

    architecture = "RobertaModel"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, tokens: int) -> None:
        super().__init__(checkpoint, runtime)
        self._window, self._padding = self.window(tokens), self.tokenizer.pad_token_id
        file = TensorFile(self)
        settings = file.hyperparameters | hyperparameters(file.path)[1]
        for name, value in _DESIGN.items():
            if (found := settings.get(name, value)) != value:
                raise SetupError(f"In {checkpoint.name}, {name} is {found}, not LENS's {value}.")
        # lens-metric 0.2.0 passes this setting where `layer_norm` belongs.
        self._normalises_alone = bool(settings.get("train_data"))
        layers = range(self.config.num_hidden_layers + 1)
        scalars = [file.tensor(f"layerwise_attention.scalar_parameters.{n}", 1) for n in layers]
        self._mix: Tensor = torch.cat(scalars).softmax(0)
        self._mix *= file.tensor("layerwise_attention.gamma", 1)
        self._hidden = file.linear("estimator.ff.0", _HIDDEN, 7 * self.config.hidden_size)
        self._output = file.linear("estimator.ff.3", 1, _HIDDEN)

    def rate(
        self, triples: Sequence[tuple[str, str, str]], as_one_batch: bool
    ) -> list[tuple[float, bool]]:
        """For each (source, summary, reference), its z-score and whether the summary was cut."""
        tokens = self.tokenize((text for row in triples for text in row), self._window)
        columns = [[tokens[text][0] for text in column] for column in zip(*triples, strict=True)]
        sources, summaries, references = columns
        moments = self.states([*sources, *references], self._moments, "lens")
        moments |= self.states((ids for ids in summaries if ids not in moments), self._moments)
        with inference(self.device):
            s, m, r = (self._embed(column, moments, as_one_batch) for column in columns)
            features = torch.cat([s, m, r, m * r, (m - r).abs(), m * s, (m - s).abs()], dim=1)
            ratings = linear(linear(features, *self._hidden).tanh(), *self._output)[:, 0].tolist()
        return [(z, tokens[row[1]][1]) for z, row in zip(ratings, triples, strict=True)]

    def build(self, **_: Any) -> Any:
        tensors = TensorFile(self).encoder("encoder.model.")
        return super().build(state_dict=tensors, add_pooling_layer=False)

    def _moments(self, batch: Sequence[Ids]) -> Tensor:
        """[text, 1, layer, ...]: the mean state, then the mean and variance of all its numbers."""
        layers = self.run(self.network, batch, output_hidden_states=True).hidden_states
        rows = []
        for row, ids in enumerate(batch):
            states = torch.stack([layer[row, : len(ids)] for layer in layers]).float()
            variance, mean = torch.var_mean(states, dim=(1, 2), correction=0)
            # A literal <pad> counts as a token, but the original pools it as zeros.
            states[:, [n for n, token in enumerate(ids) if token == self._padding]] = 0
            rows.append(torch.cat([states.mean(dim=1), mean[:, None], variance[:, None]], dim=1))
        return torch.stack(rows)[:, None]

    def _embed(self, texts: Sequence[Ids], moments: dict[Ids, Tensor], together: bool) -> Tensor:
        stacked = torch.cat([moments[ids] for ids in texts]).double()
        pooled, mean, variance = stacked[..., :-2], stacked[..., -2:-1], stacked[..., -1:]
        lengths = stacked.new_tensor([len(ids) for ids in texts]).view(-1, 1, 1)
        pads = stacked.new_tensor([ids.count(self._padding) for ids in texts]).view(-1, 1, 1)
        if together:
            shares = lengths / lengths.sum()
            overall = (shares * mean).sum(dim=0)
            mean, variance = overall, (shares * (variance + (mean - overall) ** 2)).sum(dim=0)
        if together or self._normalises_alone:
            pooled = (pooled - mean * (1 - pads / lengths)) / (variance + 1e-12).sqrt()
        return (self._mix[:, None] * pooled).sum(dim=1).float()
