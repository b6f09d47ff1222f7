"""`layscore init`: a competition that bundles as it is."""

import argparse
from pathlib import Path

from layscore.cli.arguments import add_protocol
from layscore.competition.starter import start_competition


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write it")
    add_protocol(parser)


def run(arguments: argparse.Namespace) -> int:
    start_competition(arguments.folder, arguments.protocol)
    print(f"Wrote a competition with invented data in {arguments.folder}. There, edit")
    print("competition.yaml, run `layscore prepare` on each phase's data, then `layscore bundle`.")
    return 0
