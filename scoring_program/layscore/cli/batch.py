"""Several submissions, or a platform's export of all of them, to a folder of results."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from layscore.errors import Problem, SetupError, SubmissionError, report_refusal
from layscore.files import locked, require_free
from layscore.inputs.candidates import Source, group_sources, split_source
from layscore.inputs.types import InputRules, References, Submission
from layscore.leaderboards.exports import ExportEntry, unpack_export
from layscore.report import console
from layscore.report.result_page import render_result
from layscore.results import folder, runs
from layscore.results.result import Result
from layscore.scoring.scorer import Scorer
from layscore.scoring.signing import references_hash, submission_hash

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Run:
    name: str
    sources: tuple[Source, ...]
    record: folder.RunRecord
    entry: ExportEntry | None = None
    submission: Submission | None = None  # unless it is refused
    result: Result | None = None
    place: Path | None = None


class Batch:
    def __init__(
        self,
        scorer: Scorer,
        references: References,
        rules: InputRules,
        out: Path,
        inputs: Sequence[Path],
    ) -> None:
        self.scorer, self.references, self.rules = scorer, references, rules
        self.out, self.inputs = out, inputs
        self.runs: list[Run] = []

    def score(self, sources: Sequence[Source]) -> list[Run]:
        with tempfile.TemporaryDirectory() as scratch:
            self._find_runs(sources, Path(scratch))
            self._require_room()
            for run in self.runs:
                self._read(run)
        due = [run for run in self.runs if run.submission and not run.result]
        if done := sum(bool(run.result) for run in self.runs):
            log.info("Resuming: %d of %d are already scored.", done, done + len(due))
        # An export's entries go one by one, so that an interruption loses only one.
        rounds = [[run for run in due if not run.entry], *([run] for run in due if run.entry)]
        for number, together in enumerate(filter(None, rounds), 1):
            if together[0].entry:
                log.info("Scoring %s (%d/%d)", together[0].name, number, len(due))
            submissions = [run.submission for run in together if run.submission]
            results = self.scorer.score_all(submissions, console.show_progress)
            for run, result in zip(together, results, strict=True):
                self._store(run, result)
        return self.runs

    def _find_runs(self, sources: Sequence[Source], scratch: Path) -> None:
        field = (self.rules.summary_field or "").replace("/", "").replace("\\", "").lstrip(".")
        hashes = {name: references_hash(found) for name, found in self.references.examples.items()}
        groups = {
            tuple(split_source(source, self.rules)[1].resolve() for source in group): group
            for group in group_sources(sources, self.rules)
        }
        names = runs.distinct_names([paths[0] / field for paths in groups])
        for name, (paths, group) in zip(names, groups.items(), strict=True):
            if (entries := unpack_export(paths[0], scratch / name)) is None:
                record = runs.run_record(self.out, [path / field for path in paths], hashes)
                name = name if len(groups) > 1 else " ".join(map(str, group))
                self.runs.append(Run(name, group, record))
            for entry in entries or ():
                record = folder.RunRecord(source=entry.folder_name, references=hashes)
                place = self.out / entry.folder_name
                if any(run.name.casefold() == place.name.casefold() for run in self.runs):
                    raise SetupError(f"Two submissions would both go to {place}. Give one of them.")
                self.runs.append(Run(place.name, (entry.upload,), record, entry, place=place))

    def _require_room(self) -> None:
        """Find out now, not after an hour of scoring."""
        names = folder.file_names(dataset.name for dataset in self.rules.datasets)
        with locked(self.out):
            stored = runs.stored_runs(self.out)
            places = [run.place for run in self.runs if run.place]
            if len(self.runs) == 1 and not places and stored.keys() <= {self.out}:
                places = [self.out]
            places += [
                p
                for p in stored
                if any(runs.is_same_run(p, r.record, None) for r in self.runs if not r.entry)
            ]
            for place in places:
                require_free(place, names, self.inputs, folder.stored_names(place))

    def _read(self, run: Run) -> None:
        try:
            if run.entry and run.place:
                with locked(self.out):
                    runs.vacate_top(self.out)
                    run.entry.write_entry(run.place)
                if lost := run.entry.origin.lost:
                    remedy = "Download it from the platform again."
                    raise SubmissionError([Problem(run.name, f"Not scored: {lost}.", remedy)])
            run.submission = self.scorer.read_files(run.sources, self.references, self.rules)
        except SubmissionError as error:
            report_refusal(error, run.name)
            return self._store_refusal(run, error)
        if run.place and (earlier := folder.stored_result(run.place)):
            signature, stored = self.scorer.signature(run.submission), folder.read_run(run.place)
            if earlier.signature.references_hash != signature.references_hash and not (
                stored and runs.is_same_run(run.place, run.record, None)
            ):
                raise SetupError(
                    f"{run.place} was scored against other references. Choose another --out."
                )
            same = signature, submission_hash(run.submission)
            if (earlier.signature, earlier.submission_hash) == same:
                run.result = earlier if (run.place / folder.SCORES).exists() else None
        return None

    def _place(self, run: Run) -> Path:
        return run.place or runs.place_for(
            self.out, run.record, run.result, [r.record for r in self.runs]
        )

    def _store(self, run: Run, result: Result) -> None:
        run.result, path = result, Path(self.out, run.record.source)
        if not (
            run.entry
            or any(p.is_file() or p.is_dir() for p in (path, path.parent) if p != Path("/dev"))
        ):
            run.record = run.record.model_copy(
                update={"source": f"pipe-{result.submission_hash[:8]}"}
            )
        files = folder.result_files(result, render_result(result, name=run.name), run.record)
        with locked(self.out):
            run.place = self._place(run)
            earlier = folder.stored_result(run.place)
            folder.store(run.place, files, self.inputs)
        if earlier and (had := _covers(earlier)) != _covers(result):
            log.warning("This replaces the earlier result in %s, which had %s.", run.place, had)

    def _store_refusal(self, run: Run, error: SubmissionError) -> None:
        """Among several, it is kept so that `layscore rank` names it. It removes no result."""
        with locked(self.out):
            is_lone = len(self.runs) == 1 and runs.stored_runs(self.out).keys() <= {self.out}
            exists = all(split_source(source, self.rules)[1].exists() for source in run.sources)
            place = self._place(run) if run.entry or (exists and not is_lone) else self.out
            if folder.stored_result(place):
                log.warning("The earlier result in %s is kept.", place)
            elif place != self.out:
                folder.store(
                    place, {folder.REFUSAL: f"{error}\n", folder.RUN: run.record.model_dump_json()}
                )


def _covers(result: Result) -> str:
    counts = " and ".join(f"{name} ({n})" for name, n in result.signature.examples.items())
    return f"{', '.join(result.scores)} of {result.signature.protocol} on {counts}"
