"""WordNet's synonyms, from a folder or a zip.

NLTK's own reader opens only its data folders, and builds tables that METEOR does not need.
"""

import hashlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from layscore.errors import SetupError
from layscore.runtime.checkpoints import Checkpoint
from layscore.runtime.downloads import Download

NAME = "wordnet"
OFFICIAL_REVISION = "7dc19eb7ee6be2122919c9b54a9b08cba0c0f719"
NLTK_COPY = Download(
    "https://raw.githubusercontent.com/nltk/nltk_data/"
    "5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/wordnet.zip",
    checksum="md5:b3f38606f626e54c6f060548546f71f0",  # as NLTK's index lists it
)
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_FILES = [
    name
    for part in _PARTS_OF_SPEECH.values()
    for name in (f"index.{part}", f"data.{part}", f"{part}.exc")
]
_REMEDY = (
    "Give a folder or zip of WordNet 3.0 with --model meteor=PATH or in protocol.yaml, or leave "
    "meteor out with --metrics."
)


def locate(model: str, base: Path) -> Checkpoint:
    """`model` is a path, which may be relative to `base`, or `wordnet` for NLTK's copy."""
    path = base / Path(model).expanduser()
    if model == NAME and not path.exists():
        path = NLTK_COPY.fetch(_REMEDY)
    digest = hashlib.sha256()
    for content in _read_files(path).values():
        digest.update(hashlib.sha256(content).digest())
    return Checkpoint(NAME, path, digest.hexdigest()[:40])


def _read_files(path: Path) -> dict[str, bytes]:
    """From the folder or zip itself, or from where NLTK or Princeton put them within it."""
    try:
        root = zipfile.Path(path) if path.is_file() else path
        for inner in ("", "wordnet", "corpora/wordnet", "dict"):
            folder = root / inner
            if (folder / _FILES[0]).exists():
                return {n: (folder / n).read_bytes().replace(b"\r\n", b"\n") for n in _FILES}
    except (OSError, zipfile.BadZipFile) as error:
        raise SetupError(f"Cannot read WordNet in {path} ({error}). {_REMEDY}") from None
    for packed in (path / "wordnet.zip", path / "corpora" / "wordnet.zip"):
        if packed.is_file():
            return _read_files(packed)
    raise SetupError(f"There is no WordNet in {path}: it has no {_FILES[0]}. {_REMEDY}")


class WordNet:
    def __init__(self, path: Path) -> None:
        from nltk.corpus.reader.wordnet import WordNetCorpusReader

        self._path = path
        self._endings = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS
        # Each line by its first field: a word in the index and exceptions, a number in the data.
        self._tables = {
            name: {line.partition(" ")[0]: line for line in content.decode("latin-1").split("\n")}
            for name, content in _read_files(path).items()
        }

    def synonyms(self, word: str) -> set[str]:
        """The names in every sense of the word or of a base form, as `wordnet.synsets` finds."""
        try:
            return {name for sense in self._senses(word) for name in _names(sense)}
        except (LookupError, ValueError):
            raise SetupError(f"The WordNet in {self._path} is damaged. {_REMEDY}") from None

    def _senses(self, word: str) -> Iterator[str]:
        for tag, part in _PARTS_OF_SPEECH.items():
            for form in filter(None, self._base_forms(word, tag, part)):
                if entry := self._tables[f"index.{part}"].get(form, "").split():
                    yield from (self._tables[f"data.{part}"][n] for n in entry[-int(entry[2]) :])

    def _base_forms(self, word: str, tag: str, part: str) -> list[str]:
        if irregular := self._tables[f"{part}.exc"].get(word):
            return irregular.split()
        endings = self._endings[tag]
        return [word, *(word.removesuffix(old) + new for old, new in endings if word.endswith(old))]


def _names(sense: str) -> list[str]:
    fields = sense.split()
    count = int(fields[3], 16)
    # An adjective may carry its position, as in `galore(ip)`.
    return [name.partition("(")[0] for name in fields[4 : 4 + 2 * count : 2]]
