"""The starting kit of one phase: all that a participant needs, away from this repository."""

from __future__ import annotations

import dataclasses
import functools
import importlib.metadata
import json
import tempfile
from itertools import chain
from pathlib import Path

import yaml

from layscore.competition.baselines import lead_baseline
from layscore.competition.packing import submission_files, write_submission
from layscore.errors import SetupError
from layscore.inputs.reference_files import ending_of
from layscore.inputs.references import load_references, public_article
from layscore.inputs.types import InputRules, References
from layscore.protocols.rules import Protocol
from layscore.runtime.checkpoints import is_folder_name

KIT_FORMAT = 1

_PACKAGE = Path(__file__).resolve().parent.parent
_CHECKOUT = _PACKAGE.parent.parent
_CHECKER_MODULES = ("__init__.py", "errors.py", "wording.py", "inputs/*.py", "checks/*.py")


def build_kit(
    protocol: Protocol, public_data: Path, *, has_references: bool, title: str
) -> dict[str, bytes]:
    """The kit's files by name. The same checkout and data give the same bytes."""
    source = _CHECKOUT / "starting_kit"
    if not (source.is_dir() and (_CHECKOUT / "pyproject.toml").is_file()):
        raise SetupError(
            "A starting kit is built from a checkout of layscore, and this is an installed copy. "
            "Run `make install` in a checkout, and use its .venv/bin/layscore."
        )
    rules = protocol.input_rules()
    references = load_references(public_data, rules, need_reference=has_references)
    for path in references.files.values():
        if ending_of(path) == "parquet":
            raise SetupError(
                f"{path} is Parquet, which the kit's checker cannot read. Give the public inputs "
                "that `layscore prepare` writes."
            )
    if not has_references:
        _refuse_answers(references)
    wheel_name, wheel = _build_wheel()
    settings = {
        "format": KIT_FORMAT,
        "has_references": has_references,
        "wheel": wheel_name,
        "model_metrics": list(_models(protocol)),
        "rules": dataclasses.asdict(rules),
    }
    introduction = _introduction(protocol, references, title, has_references)
    manual = (source / "README.md").read_text(encoding="utf-8")
    rules_file = yaml.safe_dump(
        protocol.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True
    )
    return {
        "README.md": (introduction + manual[manual.index("\n## ") :]).encode(),
        "check.py": (source / "check.py").read_bytes(),
        "score.py": (source / "score.py").read_bytes(),
        **_sample_submission(references, rules),
        "data/protocol.yaml": rules_file.encode(),
        **{f"data/{path.name}": path.read_bytes() for path in references.files.values()},
        "tools/kit.json": (json.dumps(settings, indent=1) + "\n").encode(),
        "tools/constraints.txt": (_CHECKOUT / "constraints.txt").read_bytes(),
        f"tools/{wheel_name}": wheel,
        **{
            f"tools/layscore/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes()
            for pattern in _CHECKER_MODULES
            for path in sorted(_PACKAGE.glob(pattern))
        },
        **_decoder_files(),
    }


def _decoder_files() -> dict[str, bytes]:
    """charset-normalizer's pure Python and its licence: the checker's one dependency."""
    return {
        f"tools/charset_normalizer/{file.name}": file.read_binary()
        for file in sorted(importlib.metadata.files("charset-normalizer") or ())
        if file.name == "LICENSE" or file.match("charset_normalizer/*.py")
    }


def _refuse_answers(references: References) -> None:
    for dataset, examples in references.examples.items():
        if any(example.reference for example in examples):
            raise SetupError(
                f"{references.files[dataset]} holds references, and this phase's kit must not. "
                "Give the public inputs that `layscore prepare` writes."
            )


@functools.cache
def _build_wheel() -> tuple[str, bytes]:
    try:
        from hatchling.builders.wheel import WheelBuilder
    except ImportError:
        raise SetupError(
            "Building a starting kit needs hatchling. Run `make install`, or pip install hatchling."
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (built,) = WheelBuilder(str(_CHECKOUT)).build(directory=folder, versions=["standard"])
        return Path(built).name, Path(built).read_bytes()


def _models(protocol: Protocol) -> dict[str, list[str]]:
    """The checkpoints of each metric that has any."""
    return {
        metric: list(model.values()) if isinstance(model, dict) else [model]
        for metric in protocol.metric_names
        if (model := getattr(protocol.options(metric), "model", None))
    }


def _sample_submission(references: References, rules: InputRules) -> dict[str, bytes]:
    if all(public_article(e, rules).strip() for e in chain(*references.examples.values())):
        summaries = lead_baseline(references, rules)
    else:
        summaries = {
            dataset: [f"Put the summary of example {n} here." for n in range(1, len(examples) + 1)]
            for dataset, examples in references.examples.items()
        }
    with tempfile.TemporaryDirectory() as folder:
        write_submission(archive := Path(folder, "sample_submission.zip"), summaries)
        files = {f"sample_submission/{n}": text for n, text in submission_files(summaries).items()}
        return {archive.name: archive.read_bytes(), **files}


def _introduction(
    protocol: Protocol, references: References, title: str, has_references: bool
) -> str:
    lines = [f"# {' '.join(title.split())}: starting kit", ""]
    lines += ["| Write | Lines | One for each record of |", "|---|---|---|"]
    lines += [
        f"| `{dataset}.txt` | {len(examples)} | `data/{references.files[dataset].name}` |"
        for dataset, examples in references.examples.items()
    ]
    notes = [
        "This kit holds the phase's references, so you can compute the leaderboard's numbers."
        if has_references
        else "This phase's references are hidden, so **its scores cannot be reproduced locally**. "
        "Check your files with this kit, and tune your system with the validation kit."
    ]
    if protocol.token_limit:
        notes.append(
            f"A summary is cut after {protocol.token_limit} tokens, punctuation included. In a "
            "`.jsonl` file it may be a list of whole sentences from its articles, which must fit."
        )
    local = [name for name, used in _models(protocol).items() if any(map(is_folder_name, used))]
    if local and has_references:
        notes.append(
            f"The organisers' own checkpoints for {', '.join(local)} are not in the kit: put them "
            "where `data/protocol.yaml` says, or leave them out with `--metrics`."
        )
    return "\n".join(lines) + "\n\n" + "\n\n".join(notes) + "\n"
