"""The starting kit of one phase: all that a participant needs, away from this repository."""

import dataclasses
import functools
import importlib.metadata
import json
import tempfile
from pathlib import Path

import jinja2
import yaml

from layscore.competition.baselines import baseline
from layscore.competition.contents import local_models, model_options
from layscore.competition.packing import submission_files
from layscore.competition.phases import Phase
from layscore.errors import SetupError
from layscore.files import Members, write_zip

_PACKAGE = Path(__file__).resolve().parent.parent
_CHECKOUT = _PACKAGE.parent.parent
_CHECKER_MODULES = ("__init__.py", "errors.py", "wording.py", "inputs/*.py", "checks/*.py")


def build_kit(phase: Phase, title: str) -> Members:
    """The kit's files by name. The same checkout and data give the same bytes."""
    source = _CHECKOUT / "starting_kit"
    if not (source.is_dir() and (_CHECKOUT / "pyproject.toml").is_file()):
        raise SetupError(
            "A starting kit is built from a checkout of layscore, and this is an installed copy. "
            "Run `make install` in a checkout, and use its .venv/bin/layscore."
        )
    protocol, references, rules = phase.protocol, phase.public, phase.protocol.input_rules()
    wheel_name, wheel = _build_wheel()
    settings = {
        "has_references": phase.has_public_references,
        "wheel": wheel_name,
        "model_metrics": list(model_options(protocol)),
        "rules": dataclasses.asdict(rules),
    }
    manual = jinja2.Template((source / "README.md").read_text(encoding="utf-8"), trim_blocks=True)
    local = dict.fromkeys(metric for metric, _, _ in local_models(protocol))
    rules_file = yaml.safe_dump(
        protocol.model_dump(mode="json", exclude_none=True), sort_keys=False, allow_unicode=True
    )
    return {
        "README.md": manual.render(title=title, phase=phase, local_metrics=local).encode(),
        "check.py": source / "check.py",
        "score.py": source / "score.py",
        **_sample_submission(phase),
        "data/protocol.yaml": rules_file.encode(),
        **{f"data/{path.name}": path for path in references.files.values()},
        "tools/kit.json": (json.dumps(settings, indent=1) + "\n").encode(),
        "tools/constraints.txt": _CHECKOUT / "constraints.txt",
        f"tools/{wheel_name}": wheel,
        **{
            f"tools/layscore/{path.relative_to(_PACKAGE).as_posix()}": path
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


def _sample_submission(phase: Phase) -> Members:
    files = submission_files(baseline("lead", phase.public, phase.protocol.input_rules()))
    with tempfile.TemporaryDirectory() as folder:
        archive = write_zip(Path(folder, "sample.zip"), files).read_bytes()
    unpacked = {f"sample_submission/{name}": text for name, text in files.items()}
    return {"sample_submission.zip": archive, **unpacked}
