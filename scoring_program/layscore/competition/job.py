"""One submission on a platform's worker: checked, and scored unless the phase is blind."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from layscore.checks import checked
from layscore.competition.attachments import local_models, model_options
from layscore.competition.manifest import MANIFEST, is_blind, read_manifest
from layscore.errors import BAD_SETUP, SetupError, note
from layscore.files import write_files
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_submission
from layscore.protocols import load_protocol, protocol_file
from layscore.protocols.rules import Protocol
from layscore.report import console
from layscore.report.result_page import render_result
from layscore.results import folder
from layscore.results.result import Result
from layscore.runtime.cache import Cache
from layscore.runtime.runtime import reuse_freed_memory
from layscore.scoring.scorer import Scorer

# Each platform fails a job without its file of scores, and Codabench needs a mapping.
_NO_SCORES = {"scores.json": "{}\n", folder.SCORES: ""}


def run_job(inputs: Path, output: Path, is_dry_run: bool) -> int:
    folder.store(output, {})
    write_files(output, {}, stale=_NO_SCORES)
    ref, upload = inputs / "ref", _find_upload(inputs)
    # A manifest tells an organiser's phase, whose own metrics may run, from somebody's plain data.
    is_prepared = (ref / MANIFEST).is_file()
    protocol = load_protocol(protocol_file(ref) if is_prepared else None, ref)
    is_hidden = is_prepared and read_manifest(ref).references == "hidden"
    with _deadline(None if is_dry_run else protocol.phase.time_limit), console.showing_log():
        if protocol.phase.blind or (is_hidden and is_blind(ref)):
            rules = protocol.input_rules()
            examples = load_references(ref, rules, need_reference=False, hidden=True)
            read = read_submission([upload], examples, rules)
            for warning in checked(read).warnings:
                note(f"Warning: {warning}")
            write_files(output, _NO_SCORES)
            print("The submission is accepted. The organisers score it once the phase has closed.")
        elif result := _score(protocol, ref, upload, is_dry_run):
            # Further digits would tell a hidden reference's length and words.
            result = result.rounded() if is_hidden else result.aggregates_only()
            console.show_warnings({"": result})
            folder.store(output, folder.result_files(result, render_result(result)))
            print(console.score_table({"": result}))
    return 0


def _find_upload(inputs: Path) -> Path:
    """Newer Codabench workers mount it beside the inputs, and only for now copy it to res/ too."""
    usual, newer = inputs / "res", inputs.absolute().parent / "ingested_program"
    is_copied = usual.is_dir() and any(path.name != "metadata" for path in usual.iterdir())
    return newer if newer.is_dir() and not is_copied else usual


def _score(protocol: Protocol, ref: Path, upload: Path, is_dry_run: bool) -> Result | None:
    """A dry run looks for the models that travel, and tries the other metrics on a few examples."""
    reuse_freed_memory()
    metrics = [column.metric or column.key for column in protocol.columns]  # all, or an error
    if is_dry_run:
        for _, name, options in local_models(protocol):
            if not Path(name).is_absolute() and (lacking := options.downloads(name, ref)):
                raise SetupError(
                    f"Workers are offline, and the model {name} would fetch its tokenizer or other "
                    f"files from {', '.join(lacking)}. Put them in its folder."
                )
        if not (metrics := [name for name in metrics if name not in model_options(protocol)]):
            return None
    device = "cuda" if protocol.phase.gpu and not is_dry_run else "auto"
    cache, limit = Cache(ref / "cache", read_only=True), 3 if is_dry_run else None
    scorer = Scorer(protocol, metrics=metrics, limit=limit, device=device, cache=cache)
    if not model_options(protocol):  # else its first trial asks, while a spare core works
        scorer.runtime.require_device()
    needed = scorer.reads_references
    references = load_references(ref, scorer.rules, need_reference=needed, hidden=True)
    submission = scorer.read(upload, references)
    return scorer.score_all([submission], console.show_progress, own_program=True)[0]


@contextlib.contextmanager
def _deadline(seconds: int | None) -> Iterator[None]:
    """Stop with a reason: a platform's own limit kills without one, or fails to."""

    def give_up() -> None:
        blame = "The submission is not to blame: the organisers need a faster worker."
        note(f"Setup error: scoring passed the phase's time limit of {seconds} seconds. {blame}")
        os._exit(BAD_SETUP)

    timer = threading.Timer(seconds or threading.TIMEOUT_MAX, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
