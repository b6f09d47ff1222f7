"""Building and checking the uploads for CodaLab and Codabench."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
import yaml
from markupsafe import Markup, escape
from PIL import Image

from layscore.competition import contents, dialects
from layscore.competition.attachments import local_models
from layscore.competition.kit import build_kit
from layscore.competition.leaks import LeakSearch
from layscore.competition.package import write_wheel
from layscore.competition.phases import Phase, load_phases
from layscore.competition.settings import Competition, load_competition
from layscore.errors import SetupError, note
from layscore.files import ignore_in_git, require_free_zip, write_zip
from layscore.inputs.records import stream_records
from layscore.inputs.text import as_setup_error, decode
from layscore.scoring.signing import unofficial_reasons

_DIALECTS = {"codalab": dialects.codalab_settings, "codabench": dialects.codabench_settings}
# For a lay summary on two CPU cores, in float32 with an empty cache: docs/performance.md.
_CPU_SECONDS = {"bartscore": 7.0, "bertscore": 3.6, "entailment": 15.0, "factcc": 9.3}
_CPU_SECONDS |= {"alignscore": 200.0, "lens": 7.0, "summac": 1600.0, "support": 6.5}
_PLACEHOLDER = re.compile(r"(^|[./])example[./]|^localhost[:/]|^[^/]*$")


def build_bundles(source: Path, out: Path) -> tuple[list[Phase], list[Path]]:
    """Write both bundles of the competition.yaml at `source`, unless a check fails."""
    root, competition = source.parent, load_competition(source)
    files = [out / f"{platform}.zip" for platform in _DIALECTS]
    for path in files:
        require_free_zip(path)
    logo = _read_logo(root / competition.image)
    phases = load_phases(competition, root)
    pages, searched = {}, {str(source): source.read_bytes()}
    for page, name in dialects.page_names(competition).items():
        path = root / competition.html[page]
        pages[name] = searched[str(path)] = _render_page(path, competition, phases).encode()
    leaks = LeakSearch(phases)
    warnings = leaks.check_public_data()
    leaks.check_files(searched)

    with tempfile.TemporaryDirectory() as staging:
        members: dict[str, bytes | Path] = {dialects.LOGO: logo, **pages}
        wheel = write_wheel(Path(staging))
        for phase in phases:
            program = phase.settings.scoring_program
            archives = {
                "scoring_program": contents.program_members(program and root / program),
                "reference_data": contents.reference_members(phase),
                "public_data": contents.public_members(phase),
                "starting_kit": build_kit(phase, competition.title, wheel),
            }
            for key, name in phase.archive_names.items():
                if key != "reference_data":
                    leaks.check_files(archives[key], f"{name}/")
                members[name] = write_zip(Path(staging, name), archives[key])
        for phase in phases:
            _try_sample(phase, Path(staging))
        out.mkdir(parents=True, exist_ok=True)
        ignore_in_git(out, [path.name for path in files])
        for path, translate in zip(files, _DIALECTS.values(), strict=True):
            settings = yaml.safe_dump(translate(competition, phases), sort_keys=False).encode()
            # CodaLab reads the first member that has ".yaml" in its name.
            write_zip(path, {"competition.yaml": settings, **members})
    for warning in [*_warnings(competition, phases), *warnings]:
        note(f"Warning: {warning}")
    return phases, files


def _read_logo(path: Path) -> bytes:
    try:
        with Image.open(path) as image, io.BytesIO() as png:
            image.convert("RGBA").save(png, "PNG")
            return png.getvalue()
    except OSError as error:
        reason = error.strerror or "it is something else"
        raise SetupError(f"image: {path} must be a PNG or JPEG picture ({reason}).") from None


def _try_sample(phase: Phase, archives: Path) -> None:
    """Run the unpacked checker on the standard library alone, then score.py as a worker would."""
    places = {"starting_kit": "kit", "scoring_program": "program", "reference_data": "input/ref"}
    commands = {
        "the kit's checker": ["-E", "-S", "kit/check.py", "kit/sample_submission.zip"],
        "score.py": ["program/score.py", "input", "output", "--dry-run"],
    }
    with tempfile.TemporaryDirectory() as run:
        for key, place in places.items():
            shutil.unpack_archive(archives / phase.archive_names[key], Path(run, place))
        shutil.unpack_archive(Path(run, "kit/sample_submission.zip"), Path(run, "input/res"))
        for name, words in commands.items():
            offline, command = os.environ | {"HF_HUB_OFFLINE": "1"}, [sys.executable, *words]
            done = subprocess.run(command, cwd=run, env=offline, capture_output=True)
            if done.returncode:
                log = done.stderr.decode(errors="replace").replace("input/ref", str(phase.folder))
                raise SetupError(f"{phase.settings.label}: {name} fails on the sample.\n{log}")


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
        with as_setup_error(path):
            template = environment.from_string(decode(path.read_bytes()).text)
        page = template.render(competition=competition, phases=phases, protocol=phases[-1].protocol)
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
    if competition.leaderboard is not None:
        yield "The leaderboard block is not read: the protocol gives the columns. Delete it."
    if _PLACEHOLDER.search(image := competition.competition_docker_image):
        yield f"{image} is a placeholder. Set competition_docker_image; build and push that image."
    for phase in phases:
        yield from (f"Phase {phase.settings.label}: {text}" for text in _phase_warnings(phase))


def _phase_warnings(phase: Phase) -> Iterator[str]:
    if any(next(stream_records(path))[1].get("invented") for path in phase.hidden.files.values()):
        yield "its references are the invented sample. Run `layscore prepare` on the real data."
    for reason in unofficial_reasons(phase.protocol):
        yield f"its scores will be marked unofficial: {reason}"
    for _, name, _ in local_models(phase.protocol):
        if phase.blind and not (phase.folder / name).exists():
            yield f"there is no model at {phase.folder / name}. You need it to score the uploads."
        elif not phase.blind and Path(name).is_absolute():
            yield f"the model {name} is not in the bundle. Every job must find it at that path."
    examples = sum(map(len, phase.hidden.examples.values()))
    needed = examples * sum(_CPU_SECONDS.get(metric, 0) for metric in phase.protocol.metric_names)
    if needed > phase.time_limit and not (phase.needs_gpu or phase.blind):
        yield (
            f"two CPU cores need about {needed:,.0f} s for its {examples:,} summaries, and the "
            f"limit is {phase.time_limit:,} s. Set `gpu: true`, or raise execution_time_limit."
        )
