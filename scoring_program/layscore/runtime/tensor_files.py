"""Reading a torch or Lightning file without running its code. A missing tensor is an error."""

import zipfile
from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor

from layscore.errors import SetupError
from layscore.runtime.model import Model

_LIGHTNING = ("pytorch_lightning.", "lightning.", "lightning_fabric.")
_REMEDY = "Give the file as its authors published it, or its state_dict alone."


class TensorFile:
    def __init__(self, model: Model) -> None:
        assert model.checkpoint.tensors
        self._layers, self.path = model.config.num_hidden_layers, model.checkpoint.tensors
        try:
            zipped = zipfile.is_zipfile(path := self.path)
            names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipped else []
            # Lightning's notes on the training may name its classes. Each becomes a mapping.
            harmless = [(OrderedDict, name) for name in names if name.startswith(_LIGHTNING)]
            with torch.serialization.safe_globals([*harmless]):
                stored = dict(torch.load(path, "cpu", weights_only=True, mmap=zipped))
        except Exception:  # a damaged pickle can raise anything
            fault = "is damaged, or holds pickled code, which layscore never runs"
            raise SetupError(f"{self.path} {fault}. {_REMEDY}") from None
        self._tensors: dict[str, Any] = stored.get("state_dict", stored)
        self.hyperparameters: dict[str, Any] = stored.get("hyper_parameters", {})

    def tensor(self, name: str, *shape: int) -> Tensor:
        if not isinstance(found := self._tensors.get(name), Tensor) or found.shape != shape:
            raise SetupError(f"{self.path} lacks a tensor {name} of shape {shape}. {_REMEDY}")
        return found.detach().float()

    def linear(self, name: str, outputs: int, inputs: int) -> tuple[Tensor, Tensor]:
        """Copies of a layer's weight and bias, which keep no more of the file in memory."""
        weight = self.tensor(f"{name}.weight", outputs, inputs)
        return weight.clone(), self.tensor(f"{name}.bias", outputs).clone()

    def encoder(self, prefix: str) -> dict[str, Any]:
        """The tensors under `prefix`. transformers would drop further layers in silence."""
        if f"{prefix}encoder.layer.{self._layers}.output.dense.bias" in self._tensors:
            raise SetupError(f"{self.path} has more layers than its config.json describes.")
        return {k.removeprefix(prefix): v for k, v in self._tensors.items() if k.startswith(prefix)}
