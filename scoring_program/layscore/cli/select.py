"""`layscore select`: the best candidate of each example, as a submission."""

import argparse
from dataclasses import replace

from layscore.checks import find_warnings
from layscore.cli import score
from layscore.cli.arguments import comma_list
from layscore.cli.input_arguments import load_inputs
from layscore.competition.packing import submission_files
from layscore.errors import SetupError, note
from layscore.files import Files, require_free, spreadsheet, write_files
from layscore.inputs.candidates import group_sources, split_source
from layscore.inputs.submission import read_candidates
from layscore.inputs.types import Submission
from layscore.ranking.comparison import compare
from layscore.report import console
from layscore.report.comparison_files import render_comparison_text
from layscore.results.runs import run_names
from layscore.scoring.selection import naming

CHOICES = "choices.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    score.add_arguments(parser, "several runs, or a file of n-best lists")
    parser.add_argument("--weights", type=weights, metavar="KEY=W,...", help="only these count")


def weights(text: str) -> dict[str, float]:
    pairs = (item.partition("=") for item in comma_list(text))
    return {key.strip(): float(weight) for key, _, weight in pairs}


def run(args: argparse.Namespace) -> int:
    scorer = score.scorer_for(args)
    references, rules = load_inputs(args, scorer.rules, need_reference=False)
    groups = group_sources(args.sources, rules)
    sources = [split_source(source, rules)[1] for source in args.sources]
    inputs = [*references.paths, *sources, *(file for path in sources for file in path.glob("*"))]
    require_free(args.out, [CHOICES, *(f"{d.name}.txt" for d in rules.datasets)], inputs)
    runs: dict[str, Submission] = {}
    paths = [split_source(group[0], rules)[1] for group in groups]
    for name, group in zip(run_names(paths), groups, strict=True):
        with naming(name):
            found = read_candidates(group, references, rules, limit=args.limit)
        runs |= {f"{name}#{n}" if found[1:] else name: own for n, own in enumerate(found, 1)}
    with console.showing_log():
        selection = scorer.select_among(runs, args.weights, console.show_progress)
    chosen = selection.submission
    if not references.paths and any(own[0].id != "1" for own in chosen.examples.values()):
        if not scorer.protocol.any_metrics:
            raise SetupError("These runs have ids, and an upload has an order. Give --articles.")
        note(f"The lines are in the first run's order; {CHOICES} has their ids.")
    for warning in [*chosen.warnings, *find_warnings(chosen)]:
        note(f"Warning: {warning}")
    texts = submission_files(chosen.summaries)
    files: Files = {CHOICES: spreadsheet(selection.choices), **texts}
    write_files(args.out, files, inputs=inputs)
    if selection.results:
        comparison = compare(selection.results, baseline="chosen", protocol=args.protocol)
        print(render_comparison_text(replace(comparison, notes=()), "table"))
    print(f"Chose among {len(runs)} candidates an example. Wrote {', '.join(files)} in {args.out}.")
    return 0
