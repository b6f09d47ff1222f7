"""Finding and reading the checkpoints of LENS and AlignScore, which Lightning saved."""

import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, ClassVar

import yaml

from layscore.errors import SetupError
from layscore.metrics import ModelOptions
from layscore.runtime.checkpoints import Checkpoint, hash_files, is_folder_name, require_tokenizer
from layscore.runtime.downloads import fetch_files

_ENCODERS = {
    "roberta-base": "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "roberta-large": "FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59",
}
_FILES = "config.json", "tokenizer.json", "tokenizer_config.json", "vocab.json", "merges.txt"
_CKPT = "[!.]*.ckpt"
_LIGHTNING = ("pytorch_lightning.", "lightning.", "lightning_fabric.")
_REMEDY = "Give the file as its authors published it, or its state_dict alone."


class LightningOptions(ModelOptions):
    HUB_FILES: ClassVar[tuple[str, ...]]  # the .ckpt first
    REMEDY: ClassVar[str]

    def encoder(self, tensors: Path) -> tuple[str, Path, list[Path]]:
        """Its name, the folder where it may lie, and the files that say so."""
        return "roberta-base", tensors.parent, []

    def locate(self, model: str, base: Path) -> Checkpoint:
        if tensors := self._local_tensors(model, path := base / Path(model).expanduser()):
            name, revision = path.absolute().name, hash_files([tensors])
        else:
            snapshot = fetch_files(model, self.HUB_FILES, self.REMEDY)
            name, revision = model.partition("@")[0], snapshot.name
            tensors = snapshot / self.HUB_FILES[0]
        encoder, beside, settings = self.encoder(tensors)
        remedy = f"Its config.json and tokenizer.json may also lie in {beside}. {self.REMEDY}"
        on_hub = _ENCODERS.get(encoder, encoder)
        folder = _local_encoder(encoder, beside) or fetch_files(on_hub, _FILES, remedy)
        files = [*settings, *(folder / file for file in _FILES if (folder / file).is_file())]
        return Checkpoint(name, folder, f"{revision}+{hash_files(files)[:8]}", tensors)

    def downloads(self, model: str, base: Path) -> list[str]:
        if not (tensors := self._local_tensors(model, base / Path(model).expanduser())):
            return [model]
        encoder, beside, _ = self.encoder(tensors)
        return [] if _local_encoder(encoder, beside) else [_ENCODERS.get(encoder, encoder)]

    def _local_tensors(self, model: str, path: Path) -> Path | None:
        """The .ckpt that `model` names or holds. None for a hub name."""
        if not (is_folder_name(model) or path.exists() or path.suffix == ".ckpt"):
            return None
        found = [file for file in (path, path / self.HUB_FILES[0]) if file.is_file()]
        for start in ("", "*/"):  # LENS's zip unpacks to LENS/LENS/checkpoints
            found = found or [*path.glob(start + _CKPT), *path.glob(f"{start}checkpoints/{_CKPT}")]
        if len(found) != 1:
            fault = "are several .ckpt files" if found else "is no checkpoint"
            raise SetupError(f"There {fault} at {path}. {self.REMEDY}")
        return found[0]


def _local_encoder(name: str, beside: Path) -> Path | None:
    """A .ckpt holds no configuration or tokenizer."""
    for folder in (beside, beside / name):
        if (folder / "config.json").is_file():
            require_tokenizer(folder)
            return folder
    return None


def hyperparameters(tensors: Path) -> tuple[Path, dict[str, Any]]:
    path = tensors.parents[tensors.parent.name == "checkpoints"] / "hparams.yaml"
    try:
        return path, dict(yaml.safe_load(path.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        raise SetupError(f"{path} is missing or not a YAML file. Copy LENS's own there.") from None


class TensorFile:
    """A torch or Lightning file, read without running its code."""

    def __init__(self, model: Any) -> None:
        import torch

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

    def tensor(self, name: str, *shape: int) -> Any:
        if getattr(self._tensors.get(name), "shape", None) != shape:
            raise SetupError(f"{self.path} lacks a tensor {name} of shape {shape}. {_REMEDY}")
        return self._tensors[name].detach().float()

    def linear(self, name: str, outputs: int, inputs: int) -> tuple[Any, Any]:
        """Copies of a layer's weight and bias, which keep no more of the file in memory."""
        weight = self.tensor(f"{name}.weight", outputs, inputs)
        return weight.clone(), self.tensor(f"{name}.bias", outputs).clone()

    def encoder(self, prefix: str) -> dict[str, Any]:
        """The tensors under `prefix`. transformers would drop further layers in silence."""
        if f"{prefix}encoder.layer.{self._layers}.output.dense.bias" in self._tensors:
            raise SetupError(f"{self.path} has more layers than its config.json describes.")
        return {k.removeprefix(prefix): v for k, v in self._tensors.items() if k.startswith(prefix)}
