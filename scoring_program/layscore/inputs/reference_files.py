"""Which file holds a dataset's references or articles."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from layscore.errors import SetupError
from layscore.inputs.records import ending_of
from layscore.inputs.text import as_setup_error
from layscore.inputs.types import DatasetRules, InputRules
from layscore.wording import first_few

# In a folder, JSON Lines comes first: what lies beside it is more often a copy or a submission.
_ENDINGS = (("jsonl", "ndjson"), ("json", "csv", "tsv", "parquet", "txt"), ("xlsx",))
_NO_DATA = ("readme", "license", "protocol.", "~$")


def find_reference_files(place: Path, rules: InputRules) -> dict[str, Path]:
    """Each dataset's file in the folder `place`, which may also be the one file to read."""
    return {d.name: files_of(d, [place], rules)[0] for d in rules.datasets}


def files_of(dataset: DatasetRules, places: Sequence[Path], rules: InputRules) -> list[Path]:
    """The dataset's file in each of these folders or files, but for files of other datasets."""
    wanted, chosen = _words(dataset.reference_file), []
    keys = {_words(other.reference_file) for other in rules.every_dataset}
    # news-long.jsonl is not the file of "news" where "news-long" is a dataset too.
    rivals = [key for key in keys if key not in wanted]
    for place in places:
        with as_setup_error(f"the references in {place}"):
            listed = [place] if place.is_file() else sorted(place.iterdir())
        listed = [path for path in listed if path == place or not path.name.startswith(".")]
        free = [path for path in listed if not any(key in _words(path.name) for key in rivals)]
        data = [p for p in free if p.is_file() and not p.name.lower().startswith(_NO_DATA)]
        takes_any_name = len(keys) == 1 or (len(rules.datasets) == 1 and place.is_file())
        for endings in _ENDINGS:
            tier = free if place.is_file() else [p for p in data if ending_of(p) in endings]
            found = [path for path in tier if wanted in _words(path.name)]
            if found := found or (tier if takes_any_name else []):
                break
        if len(found) > 1:
            raise SetupError(
                f"{found[0]} and {found[1]} could both be the references for {dataset.title}. Keep "
                "one phase's files in each folder, or name each file with its own --references."
            )
        chosen += found
        if not found and (free or place.is_dir() or (place is places[-1] and not chosen)):
            names = first_few([path.name for path in listed]) or "nothing"
            raise SetupError(
                f"{place} has no references for {dataset.title}: expected a file with "
                f"'{dataset.reference_file}' in its name, found {names}. Give the folder that "
                "holds it, or the --protocol that fits these files, such as general for your own."
            )
    return chosen


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", name.lower())) + " "
