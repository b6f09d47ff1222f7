"""A new competition: the templates, and the invented sample in the shape that a protocol reads."""

import json
import re
import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

from layscore.competition.package import template
from layscore.competition.prepare import prepare_phase
from layscore.files import folder_members, require_free, write_atomically
from layscore.inputs.records import stream_records
from layscore.inputs.types import InputRules
from layscore.protocols import load_protocol

_PHASES = ("validation", "test")
_DOCKER_FILES = ("Dockerfile", "compose.yaml", "score-in-image.sh", "targets.mk")
_COPIED = [".gitignore", ".dockerignore", "constraints.txt"]
_COPIED += [f"docker/{name}" for name in _DOCKER_FILES]


def start_competition(folder: Path, protocol: str | None) -> None:
    """All that it writes becomes the organiser's own, so a second run replaces none of it."""
    rules = load_protocol(protocol).input_rules()
    settings = template("competition.yaml").read_text(encoding="utf-8")
    for key, part in (("reference_data", "references"), ("public_data", "public")):
        settings = re.sub(rf"({key}: reference_data/)sample/(\w+).*", rf"\1\2/{part}", settings)
    files: dict[str, str | Path] = {
        "competition.yaml": settings,
        "Makefile": "include docker/targets.mk\n",
        **{name: template(name) for name in _COPIED},
        **folder_members(template("competition"), "competition/"),
    }
    require_free(folder, [*files, *(f"reference_data/{phase}" for phase in _PHASES)])
    for phase in _PHASES:
        with tempfile.TemporaryDirectory() as sample:
            for word, records in _sample(phase, rules).items():
                lines = "".join(json.dumps(record) + "\n" for record in records)
                write_atomically(Path(sample, f"{word}_{phase}.jsonl"), lines)
            out = folder / "reference_data" / phase
            prepare_phase([Path(sample)], out, phase == "test", is_live=False, protocol=protocol)
    for name, content in files.items():
        write_atomically(folder / name, content)


def _sample(phase: str, rules: InputRules) -> dict[str, list[dict[str, Any]]]:
    """Each file's records, by the word that its name must hold."""
    sources = cycle(sorted(template(f"reference_data/sample/{phase}").glob("*.jsonl")))
    files: dict[str, list[dict[str, Any]]] = {}
    for word in dict.fromkeys(dataset.reference_file for dataset in rules.datasets):
        datasets = [dataset for dataset in rules.datasets if dataset.reference_file == word]
        for _, given in stream_records(next(sources)):
            record = {"id": given["id"], "invented": True}
            record |= {d.source_field or "article": given["article"] for d in datasets}
            record |= {d.reference_field or "lay_summary": given["lay_summary"] for d in datasets}
            if "abstract" in record:
                record["abstract"] = given["article"].partition("\n")[0]
            files.setdefault(word, []).append(record)
    return files
