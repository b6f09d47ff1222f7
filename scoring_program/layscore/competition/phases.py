"""A competition's phases, each with its protocol and its data, checked against each other."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from layscore.competition.manifest import is_blind, read_manifest
from layscore.competition.settings import Competition, PhaseSettings
from layscore.errors import SetupError
from layscore.inputs.references import load_references
from layscore.inputs.types import Example, References, Submission
from layscore.protocols import load_protocol, protocol_file
from layscore.protocols.rules import Protocol
from layscore.scoring.preparing import require_texts

ARCHIVES = ("scoring_program", "reference_data", "public_data", "starting_kit")
# score.py's share of the platform's limit: it must say why it stopped before it is killed.
_SHARE_OF_TIME = 0.95
_ARTICLE_ENDING = 200  # characters; a public article may lack its beginning, the abstract


@dataclass(frozen=True)
class Phase:
    settings: PhaseSettings
    end: datetime | None
    protocol: Protocol
    folder: Path  # of the hidden references
    hidden: References
    public: References
    has_public_references: bool
    blind: bool

    @property
    def needs_gpu(self) -> bool:
        return self.settings.gpu or self.protocol.phase.gpu

    @property
    def time_limit(self) -> int:
        """The scoring program's own, in seconds."""
        share = max(1, int(self.settings.execution_time_limit * _SHARE_OF_TIME))
        return self.protocol.phase.time_limit or share

    @property
    def archive_names(self) -> dict[str, str]:
        return {key: f"{key}_{self.settings.phasenumber}.zip" for key in ARCHIVES}


def load_phases(competition: Competition, root: Path) -> list[Phase]:
    schedule = competition.schedule
    # Codabench refuses a phase that ends at the very moment when the next starts.
    ends = [later.start_date - timedelta(seconds=1) for later in schedule[1:]]
    phases: list[Phase] = []
    for settings, end in zip(schedule, [*ends, competition.end_date], strict=True):
        try:
            phases.append(_load_phase(settings, end, root))
        except SetupError as error:
            raise SetupError(f"Phase {settings.label}: {error}") from None
    boards = [[(c.key, c.direction, c.scale) for c in phase.protocol.columns] for phase in phases]
    if any(board != boards[0] for board in boards):
        raise SetupError("The phases share a leaderboard, but their columns differ. Align them.")
    return phases


def _load_phase(settings: PhaseSettings, end: datetime | None, root: Path) -> Phase:
    folder, public_folder = root / settings.reference_data, root / settings.public_data
    for key, path in (("reference_data", folder), ("public_data", public_folder)):
        if not path.is_dir():
            raise SetupError(f"{key}: {path} is no folder. `layscore prepare` writes it.")
    protocol = load_protocol(protocol_file(folder))  # named, so the organiser's code may run
    if uncomputable := [column.key for column in protocol.columns if column.metric is None]:
        raise SetupError(
            f"The protocol {protocol.name} cannot compute {', '.join(uncomputable)}. Choose "
            "another, or list `columns` without them in the phase's protocol.yaml."
        )
    if (protocol.phase.time_limit or 0) >= settings.execution_time_limit:
        raise SetupError("protocol.yaml's time_limit must be below execution_time_limit.")
    is_public, blind = read_manifest(folder).references == "public", is_blind(folder)
    if is_public and blind:
        raise SetupError("It is blind, but prepared to be public. Prepare it with --phase test.")
    rules = protocol.input_rules()
    hidden = load_references(folder, rules, hidden=True)
    public = load_references(public_folder, rules, need_reference=is_public, hidden=True)
    # No job of a blind phase would find out before the deadline that it cannot be scored.
    require_texts(protocol, protocol.metric_names, Submission(hidden.examples, hidden, rules))
    _check_public_inputs(hidden, public, is_public)
    return Phase(settings, end, protocol, folder, hidden, public, is_public, blind)


def _check_public_inputs(hidden: References, public: References, is_public: bool) -> None:
    """Summaries are matched by position, so any difference would give silently wrong scores."""
    for dataset, examples in hidden.examples.items():
        given = public.examples[dataset]
        if len(given) != len(examples) or not all(map(_is_same, examples, given)):
            raise SetupError(
                f"{public.files[dataset]} does not hold the examples of {hidden.files[dataset]} "
                "in the same order. Run `layscore prepare` again, and use both its folders."
            )
        if not is_public and any(example.reference for example in given):
            raise SetupError(f"{public.files[dataset]} holds references, which this phase hides.")


def _is_same(hidden: Example, public: Example) -> bool:
    return hidden.id == public.id and public.source.strip()[-_ARTICLE_ENDING:] in hidden.source
