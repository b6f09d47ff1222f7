"""Finding a model's files: in a folder, in the hub's local cache, or by downloading them."""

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
from layscore.runtime.downloads import cached_file, fetch_files, list_files

_SETTINGS = ("*.json", "*.txt", "*.model")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "*.model")
_NEEDS = "it needs config.json, and model.safetensors or pytorch_model.bin with all its parts"
REMEDY = "Or name a folder that holds it in protocol.yaml (or with --model METRIC=DIR)."


@dataclass(frozen=True)
class Checkpoint:
    """A model on this machine. `revision` is the hub's commit or a hash of the files."""

    name: str
    folder: Path
    revision: str
    tensors: Path | None = None  # weights in a file of their authors' own format
    tokenizer: Path | None = None  # its folder, where that is another

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def weights(self) -> list[Path]:
        usual = next(filter(None, (sorted(self.folder.glob(p)) for p in _WEIGHTS)), [])
        return [self.tensors, *usual] if self.tensors else usual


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
            "its extra `neural` (pip install '.[neural]'), or choose --metrics rouge,readability."
        )


def is_folder_name(model: str) -> bool:
    return model.startswith((".", "~")) or Path(model).is_absolute() or model.count("/") > 1


def local_folder(model: str, base: Path) -> Path | None:
    """The folder that `model` names, which may be relative to `base`. None for a hub name."""
    folder = base / Path(model).expanduser()
    if not (is_folder_name(model) or folder.is_dir()):
        return None
    if not _is_whole(folder):
        raise SetupError(f"There is no model in {folder}: {_NEEDS}. Put it there. {REMEDY}")
    return folder


def locate(model: str, base: Path = Path()) -> Checkpoint:
    """`model` is a folder, or a hub name with an optional @commit."""
    if folder := local_folder(model, base):
        files = sorted(p for pattern in (*_SETTINGS, *_WEIGHTS) for p in folder.glob(pattern))
        return Checkpoint(folder.resolve().name, folder, hash_files(files, with_names=True))
    return Checkpoint(model.partition("@")[0], (folder := _hub_folder(model)), folder.name)


def downloads(model: str, base: Path) -> list[str]:
    """What `locate` would fetch on a bare machine. A folder that lacks something is refused."""
    if folder := local_folder(model, base):
        require_tokenizer(folder)
    return [] if folder else [model]


def require_tokenizer(folder: Path) -> None:
    """transformers would build a tokenizer that knows no word, and go on."""
    if not holds(folder, *VOCABULARIES):
        raise SetupError(f"The model in {folder} has no tokenizer. Copy its tokenizer.json there.")


def holds(folder: Path, *patterns: str) -> bool:
    return any(path.is_file() for pattern in patterns for path in folder.glob(pattern))


def hash_files(files: Iterable[Path], with_names: bool = False) -> str:
    digest = hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                digest.update(path.name.encode() if with_names else b"")
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Copy it again.") from None
    return digest.hexdigest()[:40]


def _hub_folder(model: str) -> Path:
    config = cached_file(model, "config.json")
    if config and _is_whole(config.parent) and holds(config.parent, *VOCABULARIES):
        return config.parent
    files = [file for file in list_files(model, REMEDY) if "/" not in file]
    weights = next(filter(None, (fnmatch.filter(files, pattern) for pattern in _WEIGHTS)), [])
    if not weights or "config.json" not in files:
        raise SetupError(f"{model} is not a transformers model: {_NEEDS}. Check the name. {REMEDY}")
    settings = [file for pattern in _SETTINGS for file in fnmatch.filter(files, pattern)]
    # Weights are fetched last, so a folder that has them is whole.
    return fetch_files(model, [*settings, *weights], REMEDY)


def _is_whole(folder: Path) -> bool:
    weights = Checkpoint("", folder, "").weights
    parts = weights[0].stem.rpartition("-of-")[2] if weights else ""
    return holds(folder, "config.json") and len(weights) >= (int(parts) if parts.isdecimal() else 1)
