"""Building and checking the uploads for CodaLab and Codabench."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import yaml
from markupsafe import Markup, escape
from PIL import Image

from layscore.competition import contents, dialects
from layscore.competition.kit import build_kit
from layscore.competition.leaks import LeakSearch
from layscore.competition.phases import Phase, load_phases
from layscore.competition.settings import Competition, load_competition
from layscore.errors import SetupError
from layscore.files import Members, write_zip
from layscore.inputs.reference_files import stream_records
from layscore.runtime.checkpoints import holds
from layscore.scoring.forecast import cpu_seconds, in_words
from layscore.scoring.signing import unofficial_reasons

_DIALECTS = {"codalab": dialects.codalab_settings, "codabench": dialects.codabench_settings}
_LOGO_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_LOGO_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MODEL_FILES = ("config.json", "**/*.ckpt", "**/index.noun", "**/wordnet.zip")  # any one will do
_PLACEHOLDER = re.compile(r"(^|[./])example[./]|^localhost[:/]|^[^/]*$")


@dataclass(frozen=True)
class Bundles:
    files: list[Path]
    phases: list[Phase]
    warnings: list[str]


def build_bundles(source: Path, out: Path) -> Bundles:
    """Write both bundles of the competition.yaml at `source`, unless a check fails."""
    root, competition = source.parent, load_competition(source)
    logo = _read_logo(root / competition.image)
    phases = load_phases(competition, root)
    warnings = list(_warnings(competition, phases))
    pages, searched = {}, {str(source): source.read_bytes()}
    for page, name in dialects.page_names(competition).items():
        path = root / competition.html[page]
        pages[name] = searched[str(path)] = _render_page(path, competition, phases).encode()
    leaks = LeakSearch(phases)
    warnings += leaks.check_public_data()
    leaks.check_files(searched)

    with tempfile.TemporaryDirectory() as staging:
        members: dict[str, bytes | Path] = {dialects.logo_name(competition): logo, **pages}
        for phase in phases:
            archives = {
                "scoring_program": contents.program_members(root / phase.settings.scoring_program),
                "reference_data": contents.reference_members(phase),
                "public_data": contents.public_members(phase),
                "starting_kit": _build_searched_kit(competition, phase, root, leaks),
            }
            for key, name in phase.archive_names.items():
                members[name] = write_zip(Path(staging, name), archives[key])
            _try_sample_submission(Path(staging, phase.archive_names["starting_kit"]), phase)
        files = []
        for platform, translate in _DIALECTS.items():
            settings = yaml.safe_dump(translate(competition, phases), sort_keys=False).encode()
            # CodaLab reads the first member that has ".yaml" in its name.
            bundle = {"competition.yaml": settings, **members}
            files.append(write_zip(out / f"{platform}.zip", bundle))
    return Bundles(files, phases, warnings)


def _read_logo(path: Path) -> bytes:
    try:
        if path.suffix.lower() in _LOGO_ENDINGS:
            with Image.open(path, formats=_LOGO_FORMATS) as image:
                image.load()
            return path.read_bytes()
        reason = "it has another ending"
    except OSError as error:
        reason = error.strerror or "its content is something else"
    raise SetupError(f"image: {path} must be a PNG, JPEG, GIF or WebP picture ({reason}).")


def _build_searched_kit(
    competition: Competition, phase: Phase, root: Path, leaks: LeakSearch
) -> Members:
    kit = build_kit(
        phase.protocol,
        root / phase.settings.public_data,
        has_references=phase.has_public_references,
        title=f"{competition.title}, {phase.settings.label}",
    )
    archive = phase.archive_names["starting_kit"]
    searched = [path.read_bytes() for path in set(phase.public.files.values())]
    leaks.check_files({f"{archive}/{n}": file for n, file in kit.items() if file not in searched})
    return kit


def _try_sample_submission(kit: Path, phase: Phase) -> None:
    """Run the unpacked checker as a participant would: on the standard library alone."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(kit) as archive:
        archive.extractall(folder)
        checked = subprocess.run(
            [sys.executable, "-E", "-S", "check.py", "sample_submission.zip"],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
    if checked.returncode:
        raise SetupError(
            f"Phase {phase.settings.label}: the starting kit's checker refuses the kit's own "
            f"sample. Check the public data.\n{checked.stderr.strip()}"
        )


def _render_page(path: Path, competition: Competition, phases: Sequence[Phase]) -> str:
    """A page is a Jinja template, filled from the settings and protocols."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_plain_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    try:
        template = environment.from_string(path.read_text(encoding="utf-8-sig"))
        page = template.render(competition=competition, phases=phases, protocol=phases[-1].protocol)
    except OSError as error:
        raise SetupError(f"Cannot read the page {path}: {error.strerror}. Check html.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except jinja2.TemplateError as error:
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise SetupError(f"{path}{line}: {error.message}. Correct this Jinja template.") from None
    if not page.strip():
        raise SetupError(f"{path} is empty, which Codabench refuses. Write the page.")
    return page


def _as_plain_text(value: object) -> Markup:
    """Codabench reads pages as Markdown, where `$` opens a formula and a blank line ends HTML."""
    return Markup(" ".join(str(escape(value)).replace("$", "&#36;").split()))


def _warnings(competition: Competition, phases: Sequence[Phase]) -> Iterator[str]:
    """What a bundle may hold for a rehearsal, but should not when the competition opens."""
    if _PLACEHOLDER.search(image := competition.competition_docker_image):
        yield (
            f"The image {image} is a placeholder that workers cannot pull. Name a public image in "
            "competition_docker_image, then `make image` and push it."
        )
    if competition.leaderboard not in (None, dialects.codalab_leaderboard(phases[0].protocol)):
        yield (
            "The leaderboard block differs from the protocol's columns, which the bundles use. "
            "Change columns in protocol.yaml; the block can be deleted."
        )
    for phase in phases:
        for warning in _phase_warnings(phase, in_image=contents.hub_models(phases[-1])):
            yield f"Phase {phase.settings.label}: {warning}"


def _phase_warnings(phase: Phase, in_image: set[str]) -> Iterator[str]:
    if any(next(stream_records(path))[1].get("invented") for path in phase.hidden.files.values()):
        yield "its references are the invented sample. Run `layscore prepare` on the real data."
    for reason in unofficial_reasons(phase.protocol):
        yield f"its scores will be marked unofficial: {reason}"
    if absent := ", ".join(sorted(contents.hub_models(phase) - in_image)):
        yield (
            f"`make image` fetches the last phase's models, so workers would lack {absent}. Name "
            "the same models in every phase."
        )
    examples = sum(map(len, phase.hidden.examples.values()))
    needed = cpu_seconds((metric, examples) for metric in phase.protocol.metric_names)
    if needed > phase.time_limit and not phase.needs_gpu:
        yield (
            f"a worker with two CPU cores needs about {in_words(needed)} for its {examples:,} "
            f"summaries, and the limit is {in_words(phase.time_limit)}. Attach GPU workers and "
            "set `gpu: true` for the phase, or raise execution_time_limit."
        )
    for name in contents.local_models(phase):
        if Path(name).is_absolute():
            yield f"the model {name} is not in the bundle. Every job must find it at that path."
        elif not ((path := phase.folder / name).is_file() or holds(path, *_MODEL_FILES)):
            yield (
                f"there is no model in {path}, so every submission would fail. Put the "
                "checkpoint there and bundle again: it travels with the references."
            )
