"""`layscore pack`: predictions in, a checked upload zip out."""

from __future__ import annotations

import argparse
from pathlib import Path

from layscore.checks import checked
from layscore.cli.arguments import add_protocol
from layscore.cli.check import count_tokens, load_phase
from layscore.cli.input_arguments import add_inputs
from layscore.competition.packing import pack
from layscore.inputs.submission import describe_accepted, read_submission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_protocol(parser)
    parser.add_argument(
        "--out",
        type=_zip_path,
        default=Path("submission.zip"),
        metavar="ZIP",
        help="the zip to write (default: %(default)s)",
    )


def _zip_path(text: str) -> Path:
    if not text.lower().endswith(".zip"):
        raise argparse.ArgumentTypeError("the platforms take a zip: end the name in .zip")
    return Path(text)


def run(arguments: argparse.Namespace) -> int:
    references, rules = load_phase(arguments)
    submission = checked(
        read_submission(arguments.sources, references, rules, count_tokens=count_tokens)
    )
    print(describe_accepted(pack(submission, arguments.out), rules.left_out))
    print(f"Wrote {arguments.out}{'' if rules.left_out else ', ready to upload'}.")
    return 0
