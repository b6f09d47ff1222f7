"""Finding the files of LENS, AlignScore and SummaC, which are not transformers folders."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint, is_folder_name, locate
from layscore.runtime.downloads import Download
from layscore.runtime.hub import fetch_files

SUMMAC_HEAD = Download(
    "https://raw.githubusercontent.com/tingofurro/summac/"
    "c1f3da93cd074c24d8033eb27a88b5a7cc5c08fa/summac_conv_vitc_sent_perc_e.bin",
    checksum="sha256:cd880581f59bd47b8968c7f48d754cd617dfe9b256d8d76fdcbc0fa4a3b3c6fe",
)
_LENS_2024 = "https://drive.usercontent.google.com/download?id=179cuRZdJZEtEObovVf_KPhNFWnMF8pkN"
_ENCODERS = {
    "roberta-base": "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "roberta-large": "FacebookAI/roberta-large@722cf37b1afa9454edce342e7895e588b6ff1d59",
}
_ENCODER_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "merges.txt",
)


@dataclass(frozen=True)
class Published(Checkpoint):
    """`folder` holds the network's configuration and tokenizer; `tensors` is the authors' file."""

    tensors: Path
    hyperparameters: Path | None = None

    @property
    def weights(self) -> list[Path]:
        return [self.tensors, *super().weights]


def locate_lens(model: str, base: Path) -> Published:
    remedy = _remedy(
        "lens",
        f"2025's LENS is davidheineman/lens on huggingface.co; 2024's is the folder LENS in the "
        f"zip at {_LENS_2024}",
    )
    files = "checkpoints/model.ckpt", "hparams.yaml"
    name, tensors, revision = _find_lightning(model, base, files, remedy)
    root = tensors.parent.parent if tensors.parent.name == "checkpoints" else tensors.parent
    if not (settings := root / "hparams.yaml").is_file():
        raise SetupError(f"{tensors} needs the file {settings} that came with it. {remedy}")
    encoder = str(read_hyperparameters(settings).get("pretrained_model"))
    folder, encoder_files = _find_encoder(encoder, root, remedy)
    revision += "+" + _hash([settings, *encoder_files])[:8]
    return Published(name, folder, revision, tensors, settings)


def locate_alignscore(model: str, base: Path) -> Published:
    remedy = _remedy(
        "alignscore", "It is AlignScore-base.ckpt of yzha/AlignScore on huggingface.co"
    )
    name, tensors, revision = _find_lightning(model, base, ["AlignScore-base.ckpt"], remedy)
    folder, encoder_files = _find_encoder("roberta-base", tensors.parent, remedy)
    return Published(name, folder, f"{revision}+{_hash(encoder_files)[:8]}", tensors)


def locate_summac(model: str, base: Path) -> Published:
    """The NLI model, and the trained head: the one in its folder, else the authors'."""
    remedy = "Or leave summac out with --metrics."
    try:
        found = locate(model, base)
    except SetupError as error:
        raise SetupError(f"{error} {remedy}") from None
    if not (head := found.folder / SUMMAC_HEAD.path.name).is_file():
        head = SUMMAC_HEAD.fetch(f"It may also lie in the model's folder. {remedy}")
    return Published(found.name, found.folder, f"{found.revision}+{_hash([head])[:8]}", head)


def read_hyperparameters(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        raise SetupError(f"{path} is not a YAML file of settings. Copy it again.") from None


def _remedy(metric: str, origin: str) -> str:
    return (
        f"{origin}. Give a copy with --model {metric}=PATH or in protocol.yaml, or leave "
        f"{metric} out with --metrics."
    )


def _find_lightning(
    model: str, base: Path, files: Sequence[str], remedy: str
) -> tuple[str, Path, str]:
    """The model's name, its .ckpt and its revision. `files` are its hub's, the .ckpt first."""
    path = base / Path(model).expanduser()
    if not (is_folder_name(model) or path.exists() or path.suffix == ".ckpt"):
        tensors = fetch_files(model, files, remedy) / files[0]
        return model.partition("@")[0], tensors, tensors.parents[files[0].count("/")].name
    found = [file for file in (path, path / files[0]) if file.is_file()]
    found = found or sorted([*path.glob("*.ckpt"), *path.glob("checkpoints/*.ckpt")])
    if len(found) != 1:
        fault = "are several .ckpt files" if found else "is no checkpoint"
        raise SetupError(f"There {fault} at {path}. {remedy}")
    return path.absolute().name, found[0], _hash(found)


def _find_encoder(name: str, beside: Path, remedy: str) -> tuple[Path, list[Path]]:
    """A Lightning file has no configuration or tokenizer: they lie beside it, or under `name`."""
    for folder in (beside, beside / name):
        if (folder / "config.json").is_file():
            files = (folder / file for file in _ENCODER_FILES)
            return folder, [file for file in files if file.is_file()]
    remedy = f"{name}'s config.json and tokenizer.json may also lie in {beside}. {remedy}"
    folder = fetch_files(_ENCODERS.get(name, name), _ENCODER_FILES, remedy)
    return folder, [folder / file for file in _ENCODER_FILES]


def _hash(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Copy it again.") from None
    return digest.hexdigest()[:40]
