"""`layscore rank`."""

import argparse
import inspect
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from layscore.cli.arguments import add_protocol, comma_list, positive_int
from layscore.leaderboards.decisions import PICK_RULES
from layscore.ranking import rank
from layscore.ranking.uncertainty import RESAMPLES
from layscore.report.ranking_files import write_ranking
from layscore.report.ranking_text import must_read, render_ranking_text
from layscore.report.text_tables import FORMATS, Section, terminal_sections

_REPEATED = {
    "--pick RULE|NAME#ID": f"which of a team's submissions counts: {', '.join(PICK_RULES)}; "
    "NAME#ID chooses one, or accepts an entry that stops the ranking",
    "--exclude NAME[=REASON]": "leave out a team, or as NAME#ID one submission",
    "--guest NAME": "show where a baseline or a late entry would fall, and move nobody",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources = "a folder of results, a score table, one table per dataset, or a platform's export"
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help=sources)
    add_protocol(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="also write the report, every format and figures")
    add("--columns", type=comma_list, action="extend", metavar="KEY,...", help="rank on these only")
    add("--datasets", type=comma_list, action="extend", metavar="A,B", help="rank on these only")
    add("--ratings", type=Path, metavar="FILE", help="add people's criteria, on the rated examples")
    add_shared_arguments(parser)
    add = parser.add_argument_group("decisions, which the output records").add_argument
    for usage, effect in _REPEATED.items():
        flag, value = usage.split()
        add(flag, action="append", default=[], metavar=value, help=f"{effect}; may be repeated")
    add("--deadline", metavar="TIME", help="leave out what came later, as in 2030-05-04T23:59:59Z")
    add("--phase", metavar="NAME|ID", help="where an export covers several")


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that `layscore compare` has too."""
    add, usual = parser.add_argument, "default: %(default)s"
    add("--format", choices=FORMATS, default="table", help=usual)
    add("--resamples", type=positive_int, default=RESAMPLES, metavar="N", help=usual)
    add("--seed", type=int, default=0, metavar="N", help=usual)


def show(text: str, form: str, sections: Sequence[Section], written: Sequence[str]) -> None:
    """Output that is meant for a file must not take its warnings there unseen."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # as --out writes
    sys.stdout.write(text)
    sys.stdout.flush()
    if form != "table":
        for section in terminal_sections(sections):
            print(section, file=sys.stderr)
    if written:
        print("", *written, sep="\n", file=sys.stdout if form == "table" else sys.stderr)


def run(arguments: argparse.Namespace) -> int:
    options = inspect.signature(rank).parameters  # each is the option of the same name
    ranking = rank(**{name: getattr(arguments, name) for name in options})
    inputs = list(filter(None, [*arguments.sources, arguments.ratings]))
    written = write_ranking(ranking, arguments.out, inputs) if arguments.out else []
    text = render_ranking_text(ranking, arguments.format)
    show(text, arguments.format, must_read(ranking), written)
    return 0
