"""Reading a torch or Lightning file without running its code. A missing tensor is an error."""

from __future__ import annotations

import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from layscore.errors import SetupError
from layscore.runtime.model import Model

_LIGHTNING = ("pytorch_lightning.", "lightning.", "lightning_fabric.")
_REMEDY = "Give the file as its authors published it."


class TensorFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        stored = _unpickle(path)
        self._tensors: dict[str, Any] = stored.get("state_dict", stored)
        self.hyperparameters: dict[str, Any] = stored.get("hyper_parameters", {})

    def tensor(self, name: str, *shape: int) -> Tensor:
        found = self._tensors.get(name)
        if not isinstance(found, Tensor):
            raise SetupError(f"{self._path} lacks the tensor {name}. {_REMEDY}")
        if found.shape != shape:
            raise SetupError(
                f"In {self._path}, {name} has the shape {tuple(found.shape)}, not {shape}. "
                + _REMEDY
            )
        return found.detach().float()

    def linear(self, name: str, outputs: int, inputs: int) -> tuple[Tensor, Tensor]:
        """Copies of a layer's weight and bias, which keep no more of the file in memory."""
        weight = self.tensor(f"{name}.weight", outputs, inputs)
        return weight.clone(), self.tensor(f"{name}.bias", outputs).clone()

    def roberta_tensors(self, model: Model, prefix: str, pooler: bool) -> dict[str, Tensor]:
        """Every parameter of the encoder that the model's configuration describes."""
        if (
            f"{prefix}encoder.layer.{model.config.num_hidden_layers}.output.dense.bias"
            in self._tensors
        ):
            raise SetupError(
                f"{self._path} has more layers than {model.checkpoint.folder / 'config.json'} "
                "describes. Put its encoder's configuration and tokenizer beside it."
            )
        with model.loading(), torch.device("meta"):
            outline = transformers.RobertaModel(model.config, add_pooling_layer=pooler)
        return {
            name: self.tensor(prefix + name, *p.shape) for name, p in outline.named_parameters()
        }

    def roberta(self, model: Model, prefix: str, pooler: bool) -> Any:
        """That encoder, ready for `model.run`."""
        tensors = self.roberta_tensors(model, prefix, pooler)
        with model.loading():
            network = transformers.RobertaModel.from_pretrained(
                None,
                config=model.config,
                state_dict=tensors,
                dtype=torch.float32,
                add_pooling_layer=pooler,
            )
            return model.backend.place(network)


def _unpickle(path: Path) -> dict[str, Any]:
    try:
        zipped = zipfile.is_zipfile(path)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipped else []
        if code := sorted(name for name in names if not name.startswith(_LIGHTNING)):
            raise SetupError(
                f"{path} holds pickled code ({', '.join(code[:3])}), which layscore never runs. "
                "If you trust it, save its state_dict alone with torch.save, and give that."
            )
        # Lightning's notes on the training may name its classes. Each becomes a plain mapping.
        with torch.serialization.safe_globals([(OrderedDict, name) for name in names]):
            return dict(torch.load(path, map_location="cpu", weights_only=True, mmap=zipped))
    except SetupError:
        raise
    except Exception:  # a damaged pickle can raise anything
        raise SetupError(f"{path} is not a whole file of tensors. {_REMEDY}") from None
