"""`layscore compare`."""

import argparse
from pathlib import Path

from layscore.cli.rank import add_shared_arguments, show
from layscore.ranking.comparison import compare
from layscore.report.comparison_files import write_comparison
from layscore.report.comparison_text import comparison_remarks, render_comparison_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="RESULT",
        help="a folder that `layscore score` wrote, for one system or for several",
    )
    parser.add_argument(
        "--baseline", metavar="NAME", help="test each system against this one, not every pair"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="also write comparison.html, which quotes the references, and every format here",
    )
    parser.add_argument(
        "--protocol", metavar="FILE", help="where a corpus metric is a file of yours: its protocol"
    )
    add_shared_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    comparison = compare(
        arguments.sources,
        baseline=arguments.baseline,
        protocol=arguments.protocol,
        resamples=arguments.resamples,
        seed=arguments.seed,
    )
    out = arguments.out
    written = write_comparison(comparison, out, arguments.sources) if out else []
    text = render_comparison_text(comparison, arguments.format)
    show(text, arguments.format, comparison_remarks(comparison), written)
    return 0
