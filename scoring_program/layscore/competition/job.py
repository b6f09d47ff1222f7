"""One submission on a platform's worker: checked, and scored unless the phase is blind."""

from pathlib import Path

from layscore.checks import checked
from layscore.competition.manifest import MANIFEST, is_blind, read_manifest
from layscore.competition.models import local_models
from layscore.errors import SetupError, note
from layscore.files import write_files
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_submission
from layscore.inputs.types import References
from layscore.metrics import ModelOptions
from layscore.protocols import load_protocol
from layscore.report import console
from layscore.report.result_page import render_result
from layscore.results import folder
from layscore.runtime.cache import Cache
from layscore.runtime.runtime import reuse_freed_memory
from layscore.scoring.scorer import Scorer
from layscore.sentences import count_tokens

# Each platform fails a job without its file of scores, and Codabench needs a mapping.
_NO_SCORES = {"scores.json": "{}\n", folder.SCORES: ""}
_DRY_RUN_EXAMPLES = 3


class Job:
    def __init__(self, inputs: Path, output: Path) -> None:
        folder.store(output, {})
        write_files(output, {}, stale=_NO_SCORES)
        self._ref, self._upload, self._output = inputs / "ref", _find_upload(inputs), output
        self.protocol = load_protocol(references=self._ref)
        # Every bundle has a manifest. Without one, somebody is scoring on their own machine.
        is_prepared = (self._ref / MANIFEST).is_file()
        self._is_hidden = is_prepared and read_manifest(self._ref).references == "hidden"
        self._is_blind = self.protocol.phase.blind or (self._is_hidden and is_blind(self._ref))

    def run(self, is_dry_run: bool) -> None:
        if self._is_blind:
            return self._accept()
        reuse_freed_memory()
        every = [column.metric or column.key for column in self.protocol.columns]  # or none
        device = "cuda" if self.protocol.phase.gpu and not is_dry_run else "auto"
        cache = Cache(self._ref / "cache", read_only=True)
        with console.showing_log():
            scorer = Scorer(self.protocol, metrics=every, device=device, cache=cache)
            scorer.runtime.require_device()
            references = self._references(scorer.reads_references)
            if is_dry_run:
                scorer.read(self._upload, references)
                if not (light := self._check_models()):
                    return None
                scorer = Scorer(self.protocol, metrics=light, limit=_DRY_RUN_EXAMPLES, cache=cache)
            submission = scorer.read(self._upload, references)
            result = scorer.score_all([submission], console.show_progress)[0].aggregates_only()
        # Further digits would tell a hidden reference's length and words.
        result = result.rounded() if self._is_hidden else result
        console.show_warnings({"": result})
        folder.store(self._output, folder.result_files(result, render_result(result)))
        return print(console.score_table({"": result}))

    def _references(self, needed: bool) -> References:
        rules = self.protocol.input_rules()
        return load_references(self._ref, rules, need_reference=needed, hidden=True)

    def _accept(self) -> None:
        inputs = self._references(needed=False), self.protocol.input_rules()
        submission = checked(read_submission([self._upload], *inputs, count_tokens=count_tokens))
        for warning in submission.warnings:
            note(f"Warning: {warning}")
        write_files(self._output, _NO_SCORES)
        print("The submission is accepted. The organisers score it once the phase has closed.")

    def _check_models(self) -> list[str]:
        """Find the models that travel with the references. Return the metrics that need none."""
        protocol = self.protocol
        for _, name, options in local_models(protocol):
            if not Path(name).is_absolute() and (lacking := options.downloads(name, self._ref)):
                raise SetupError(
                    f"Workers are offline, and the model {name} would fetch its tokenizer or other "
                    f"files from {', '.join(lacking)}. Put them in its folder."
                )
        names = protocol.metric_names
        return [name for name in names if not isinstance(protocol.options(name), ModelOptions)]


def _find_upload(inputs: Path) -> Path:
    """Newer Codabench workers mount it beside the inputs, and only for now copy it to res/ too."""
    usual, newer = inputs / "res", inputs.absolute().parent / "ingested_program"
    is_copied = usual.is_dir() and any(path.name != "metadata" for path in usual.iterdir())
    return newer if newer.is_dir() and not is_copied else usual
