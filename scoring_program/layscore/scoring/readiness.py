"""Making sure, before a competition depends on them, that a selection's models work."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from layscore.errors import SetupError
from layscore.metrics import Context, ModelOptions, Pair
from layscore.runtime.checkpoints import is_folder_name, require_neural_extra
from layscore.runtime.runtime import Runtime
from layscore.scoring.jobs import Job
from layscore.scoring.selection import Selection

_TRIAL = Pair(
    summary="Mice that ate more fibre lost weight.",
    reference="A diet rich in fibre made mice lighter.",
    source="We fed forty mice a diet rich in fibre for six weeks. They lost weight.",
)


@dataclass
class Readiness:
    ready: dict[str, Path] = field(default_factory=dict)  # by "metric: model@revision"
    skipped: list[str] = field(default_factory=list)  # likewise, without the revision
    failures: list[str] = field(default_factory=list)


def try_models(selection: Selection, skip_local: bool = False) -> Readiness:
    """Fetch each model, load it and score one pair. One that fails does not stop the others."""
    protocol, outcome = selection.protocol, Readiness()
    for metric in selection.metrics:
        if not isinstance(options := protocol.options(metric), ModelOptions):
            continue
        for name in dict.fromkeys(map(options.model_for, selection.datasets)):
            if skip_local and (is_folder_name(name) or (protocol.folder / name).exists()):
                outcome.skipped.append(f"{metric}: {name}")
                continue
            try:
                if "torch" in protocol.metric(metric).LIBRARIES:
                    require_neural_extra([metric])
                model = options.locate(name, protocol.folder)
                job = Job(metric, options, Context(Runtime(), model), {}, protocol.metric)
                job.add([_TRIAL])
                job.run()
                outcome.ready[f"{metric}: {model}"] = model.folder
            except SetupError as error:
                outcome.failures.append(str(error))
    return outcome
