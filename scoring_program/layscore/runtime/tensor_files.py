"""Reading a torch or Lightning file without running its code. A missing tensor is an error."""

import zipfile
from collections import OrderedDict
from typing import Any

import torch
import transformers
from torch import Tensor

from layscore.errors import SetupError
from layscore.runtime.model import Model

_LIGHTNING = ("pytorch_lightning.", "lightning.", "lightning_fabric.")
_REMEDY = "Give the file as its authors published it."


class TensorFile:
    def __init__(self, model: Model) -> None:
        assert model.checkpoint.tensors
        self._model, self.path = model, model.checkpoint.tensors
        with model.loading():
            zipped = zipfile.is_zipfile(path := self.path)
            names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipped else []
            if code := sorted(name for name in names if not name.startswith(_LIGHTNING)):
                raise SetupError(
                    f"{path} holds pickled code ({', '.join(code[:3])}), which layscore never "
                    "runs. If you trust it, save its state_dict alone with torch.save."
                )
            try:
                # Lightning's notes on the training may name its classes. Each becomes a mapping.
                with torch.serialization.safe_globals([(OrderedDict, name) for name in names]):
                    stored = dict(torch.load(path, "cpu", weights_only=True, mmap=zipped))
            except Exception:  # a damaged pickle can raise anything
                raise SetupError(f"{path} is not a whole file of tensors. {_REMEDY}") from None
        self._tensors: dict[str, Any] = stored.get("state_dict", stored)
        self.hyperparameters: dict[str, Any] = stored.get("hyper_parameters", {})

    def tensor(self, name: str, *shape: int) -> Tensor:
        if not isinstance(found := self._tensors.get(name), Tensor):
            raise SetupError(f"{self.path} lacks the tensor {name}. {_REMEDY}")
        if found.shape != shape:
            fault = f"{name} has the shape {tuple(found.shape)}, not {shape}"
            raise SetupError(f"In {self.path}, {fault}. {_REMEDY}")
        return found.detach().float()

    def linear(self, name: str, outputs: int, inputs: int) -> tuple[Tensor, Tensor]:
        """Copies of a layer's weight and bias, which keep no more of the file in memory."""
        weight = self.tensor(f"{name}.weight", outputs, inputs)
        return weight.clone(), self.tensor(f"{name}.bias", outputs).clone()

    def roberta_tensors(self, prefix: str, pooler: bool) -> dict[str, Tensor]:
        """Every parameter of the encoder that the model's configuration describes."""
        config, folder = self._model.config, self._model.checkpoint.folder
        if f"{prefix}encoder.layer.{config.num_hidden_layers}.output.dense.bias" in self._tensors:
            raise SetupError(
                f"{self.path} has more layers than {folder / 'config.json'} describes. Put its "
                "encoder's configuration and tokenizer beside it."
            )
        with self._model.loading(), torch.device("meta"):
            outline = transformers.RobertaModel(config, add_pooling_layer=pooler).named_parameters()
        return {name: self.tensor(prefix + name, *tensor.shape) for name, tensor in outline}

    def roberta(self, prefix: str, pooler: bool) -> Any:
        return transformers.RobertaModel.from_pretrained(
            None,
            config=self._model.config,
            state_dict=self.roberta_tensors(prefix, pooler),
            dtype=torch.float32,
            add_pooling_layer=pooler,
        )
