"""`layscore prepare`: official data files to a phase's references and public inputs."""

import argparse
from pathlib import Path

from layscore.cli.arguments import add_protocol
from layscore.competition.prepare import prepare_phase
from layscore.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, phases = parser.add_argument, ("validation", "test")
    add("sources", nargs="+", type=Path, metavar="SOURCE", help="data files, or their folder")
    add("--phase", required=True, choices=phases, help="validation publishes its references")
    add("--live", action="store_true", help="a test phase with scores, and references, online")
    add("--out", type=Path, metavar="DIR", help="default: reference_data/PHASE")
    add_protocol(parser)


def run(args: argparse.Namespace) -> int:
    out, is_test = args.out or Path("reference_data", args.phase), args.phase == "test"
    counts, withheld = prepare_phase(args.sources, out, is_test, args.live, args.protocol)
    for title, count in counts.items():
        print(f"{title}: {counted(count, 'example')}")
    if is_test:
        print(f"Kept out of the public inputs: {', '.join(withheld)}")
        print(f"The references {'go to the platform' if args.live else 'stay on this machine'}.")
    else:
        print("The public inputs include the references.")
    print("In competition.yaml, give this phase:")
    print(f"    reference_data: {(out / 'references').as_posix()}")
    print(f"    public_data: {(out / 'public').as_posix()}")
    return 0
