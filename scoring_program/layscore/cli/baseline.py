"""`layscore baseline`: a valid submission made from the articles."""

from __future__ import annotations

import argparse
from pathlib import Path

from layscore.baselines import abstract_baseline, lead_baseline
from layscore.cli.arguments import add_protocol, add_references
from layscore.cli.check import load_phase
from layscore.inputs.submission import submission_from_lists
from layscore.packing import write_submission

BASELINES = {"abstract": abstract_baseline, "lead": lead_baseline}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        choices=BASELINES,
        help="each article's abstract, or its first three sentences (under a token limit, as many "
        "as fit)",
    )
    add_references(parser)
    add_protocol(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("baseline.zip"),
        metavar="ZIP|DIR",
        help="a zip if the name ends in .zip, else a folder (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    references, rules = load_phase(arguments)
    summaries = BASELINES[arguments.kind](references, rules)
    submission = submission_from_lists(summaries, references, rules)
    write_submission(arguments.out, submission.summaries)
    count = sum(map(len, summaries.values()))
    print(f"Wrote {arguments.out}: the {arguments.kind} baseline for {count} examples.")
    return 0
