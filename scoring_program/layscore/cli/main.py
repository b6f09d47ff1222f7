"""`layscore COMMAND`. Each command is a module here with `add_arguments` and `run`."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from layscore import __version__
from layscore.errors import run_guarded

COMMANDS = {
    "check": "check a submission without scoring it",
    "score": "score submissions against references",
    "select": "choose each example's best candidate, without references",
    "pack": "turn predictions into a checked upload zip",
    "baseline": "write a baseline submission from the articles",
    "rank": "rank teams from results, score tables or platform exports",
    "compare": "test whether systems really differ",
    "init": "start a competition: settings, pages, sample data and the Docker files",
    "ratings": "draw blind sheets for raters, and report on their ratings",
    "prepare": "turn official data into a phase's references and public inputs",
    "bundle": "build the CodaLab and Codabench bundles",
    "codabench": "upload a bundle, submit an entry or pull a phase, on a Codabench site",
    "models": "download a protocol's models for offline scoring",
    "protocols": "list the built-in protocols, or print one",
}


class _Once(argparse.Action):
    """argparse keeps the last of a repeated flag, and drops the others in silence."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        if vars(found).setdefault("given", {}).setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice. Give it once; a list takes commas, as in A,B")
        setattr(found, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # No abbreviations: a later flag must not break a script that used one.
        super().__init__(**options)
        self.allow_abbrev = False
        self.register("action", None, _Once)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="layscore", description="Score, compare and rank summaries.")
    parser.add_argument("--version", action="version", version=f"layscore {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # importing only this command keeps `check` quick
            module = import_module(f"layscore.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, command_line=shlex.join(["layscore", *words]))
    arguments = parser.parse_args(words)
    return run_guarded(lambda: arguments.run(arguments), words[0] in ("check", "score", "pack"))
