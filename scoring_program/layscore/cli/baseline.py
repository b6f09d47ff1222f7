"""`layscore baseline`: a valid submission made from the articles."""

from __future__ import annotations

import argparse
from pathlib import Path

from layscore.cli.arguments import add_protocol
from layscore.cli.check import load_phase
from layscore.cli.input_arguments import add_references
from layscore.competition.baselines import BASELINES, write_baseline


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
    count = write_baseline(arguments.kind, *load_phase(arguments), arguments.out)
    print(f"Wrote {arguments.out}: the {arguments.kind} baseline for {count} examples.")
    return 0
