"""The starting kit of one phase: all that a participant needs, away from this repository."""

import dataclasses
import importlib.metadata
import json
import tempfile
from pathlib import Path

import jinja2
import yaml

from layscore.competition import attachments
from layscore.competition.baselines import baseline
from layscore.competition.package import PACKAGE, template
from layscore.competition.packing import submission_files
from layscore.competition.phases import Phase
from layscore.files import Members, write_zip

_CHECKER_MODULES = ("__init__.py", "errors.py", "wording.py", "inputs/*.py", "checks/*.py")


def build_kit(phase: Phase, title: str, wheel: Path) -> Members:
    """The kit's files by name. The same layscore and data give the same bytes."""
    source = template("starting_kit")
    protocol, references, rules = phase.protocol, phase.public, phase.protocol.input_rules()
    settings = {
        "has_references": phase.has_public_references,
        "wheel": wheel.name,
        "model_metrics": list(attachments.model_options(protocol)),
        "rules": dataclasses.asdict(rules),
    }
    manual = jinja2.Template((source / "README.md").read_text(encoding="utf-8"), trim_blocks=True)
    local = dict.fromkeys(metric for metric, _, _ in attachments.local_models(protocol))
    spelt_out = attachments.with_files_beside(protocol.model_dump(mode="json", exclude_none=True))
    files = {path.name: path for path in references.files.values()}
    data = attachments.metric_files(protocol) | files
    return {
        "README.md": manual.render(title=title, phase=phase, local_metrics=local).encode(),
        "LICENSE": template("LICENSE"),
        "check.py": source / "check.py",
        "score.py": source / "score.py",
        **_sample_submission(phase),
        "data/protocol.yaml": yaml.safe_dump(spelt_out, sort_keys=False).encode(),
        **{f"data/{name}": path for name, path in data.items()},
        "tools/kit.json": (json.dumps(settings, indent=1) + "\n").encode(),
        "tools/constraints.txt": template("constraints.txt"),
        f"tools/{wheel.name}": wheel,
        **{
            f"tools/layscore/{path.relative_to(PACKAGE).as_posix()}": path
            for pattern in _CHECKER_MODULES
            for path in sorted(PACKAGE.glob(pattern))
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


def _sample_submission(phase: Phase) -> Members:
    files = submission_files(baseline("lead", phase.public, phase.protocol.input_rules()))
    with tempfile.TemporaryDirectory() as folder:
        archive = write_zip(Path(folder, "sample.zip"), files).read_bytes()
    unpacked = {f"sample_submission/{name}": text for name, text in files.items()}
    return {"sample_submission.zip": archive, **unpacked}
