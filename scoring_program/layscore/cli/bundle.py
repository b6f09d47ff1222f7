"""`layscore bundle`: competition.yaml to the uploads for CodaLab and Codabench."""

import argparse
from pathlib import Path

from layscore.competition.bundle import build_bundles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument, " (default: %(default)s)"
    add("file", nargs="?", type=Path, default="competition.yaml", help=f"the settings{default}")
    add("--out", type=Path, default="dist", metavar="DIR", help=f"receives both zips{default}")


def run(arguments: argparse.Namespace) -> int:
    phases, files = build_bundles(arguments.file, arguments.out)
    for phase in phases:
        end = f"to {phase.end:%Y-%m-%d %H:%M:%S}" if phase.end else "onwards"
        counts = ", ".join(f"{len(own):,} {name}" for name, own in phase.hidden.examples.items())
        hidden = "hidden; blind" if phase.blind else "hidden; live, so keep the bundles private"
        print(
            f"{phase.settings.label}: {phase.settings.start_date:%Y-%m-%d %H:%M:%S} {end} UTC; "
            f"{phase.protocol.name} on {counts}; "
            f"references {'public' if phase.has_public_references else hidden}"
        )
    for path in files:
        print(f"Wrote {path} ({path.stat().st_size / 1e6:,.1f} MB)")
    return 0
