"""Finding a model's files: in a folder, in the hub's local cache, or by downloading them."""

from __future__ import annotations

import contextlib
import fnmatch
import hashlib
import os
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from layscore.errors import SetupError
from layscore.runtime import hub

_SETTINGS = ("*.json", "*.txt", "*.model")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "*.model")


@dataclass(frozen=True)
class Checkpoint:
    """A model on this machine. `revision` is the hub's commit or a hash of the folder."""

    name: str
    folder: Path
    revision: str

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def weights(self) -> list[Path]:
        return next(filter(None, (sorted(self.folder.glob(p)) for p in _WEIGHTS)), [])


def read_ahead(checkpoints: Iterable[Checkpoint]) -> None:
    """Have Linux fetch the weights from the disk meanwhile. It drops them if memory is short."""

    def read(paths: list[Path]) -> None:
        with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            for path in paths:
                with path.open("rb") as file:
                    while os.sendfile(nowhere.fileno(), file.fileno(), None, 2**30):
                        pass

    if sys.platform == "linux" and (paths := [p for one in checkpoints for p in one.weights]):
        threading.Thread(target=read, args=[paths], daemon=True).start()


def require_neural_extra(metrics: list[str]) -> None:
    libraries = ("torch", "transformers", "bert_score", "huggingface_hub", "bm25s")
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise SetupError(
            f"{', '.join(metrics)} cannot run without {', '.join(missing)}. Install layscore with "
            "its extra `neural` (in a checkout: pip install '.[neural]'; from the wheel: "
            "pip install 'WHEEL[neural]'), or choose --metrics rouge,readability."
        )


def is_folder_name(model: str) -> bool:
    return model.startswith((".", "~")) or Path(model).is_absolute() or model.count("/") > 1


def locate(model: str, base: Path = Path()) -> Checkpoint:
    """`model` is a folder, which may be relative to `base`, or a hub name with optional @commit."""
    folder = base / Path(model).expanduser()
    if not (is_folder_name(model) or folder.is_dir()):
        folder = _hub_folder(model)
        return Checkpoint(model.partition("@")[0], folder, folder.name)
    if not (holds(folder, "config.json") and holds(folder, *_WEIGHTS)):
        raise SetupError(
            f"There is no model in {folder}: it needs config.json, and model.safetensors or "
            "pytorch_model.bin. Put the checkpoint there, or name another in protocol.yaml "
            "(or with --model METRIC=DIR)."
        )
    return Checkpoint(folder.resolve().name, folder, _hash_folder(folder))


def holds(folder: Path, *patterns: str) -> bool:
    return any(path.is_file() for pattern in patterns for path in folder.glob(pattern))


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(p for pattern in (*_SETTINGS, *_WEIGHTS) for p in folder.glob(pattern)):
        try:
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Copy it again.") from None
    return digest.hexdigest()[:40]


def _hub_folder(model: str) -> Path:
    if (config := hub.cached_file(model, "config.json")) and _is_whole(config.parent):
        return config.parent
    remedy = "Or name a folder that holds it in protocol.yaml (or with --model METRIC=DIR)."
    files = [file for file in hub.list_files(model, remedy) if "/" not in file]
    weights = next(filter(None, (fnmatch.filter(files, pattern) for pattern in _WEIGHTS)), [])
    if not weights or "config.json" not in files:
        raise SetupError(
            f"{model} on the hub is not a transformers model: it needs config.json, and "
            f"model.safetensors or pytorch_model.bin. Check the name. {remedy}"
        )
    settings = [file for pattern in _SETTINGS for file in fnmatch.filter(files, pattern)]
    # Weights are fetched last, so a folder that has them is whole.
    return hub.fetch_files(model, [*settings, *weights], remedy)


def _is_whole(folder: Path) -> bool:
    shards = list(folder.glob("*-of-*"))
    count = shards[0].stem.rpartition("-")[2] if shards else ""
    lacks_shards = count.isdecimal() and len(shards) < int(count)
    return holds(folder, *_WEIGHTS) and holds(folder, *VOCABULARIES) and not lacks_shards
