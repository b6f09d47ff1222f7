"""`layscore codabench upload | submit | pull`."""

import argparse
import tempfile
from pathlib import Path

from layscore.checks import checked
from layscore.cli.arguments import add_optional_references, add_protocol, positive_int
from layscore.cli.check import load_phase
from layscore.competition.codabench import pulling, sending
from layscore.competition.codabench.site import TOKEN_VARIABLE, Site, connect, describe_phase
from layscore.competition.packing import write_submission
from layscore.errors import BAD_SETUP, BAD_SUBMISSION, note
from layscore.inputs.submission import describe_accepted, read_submission
from layscore.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add_action(name: str, summary: str, action: object) -> argparse.ArgumentParser:
        epilog = f"Your API token comes from the environment variable {TOKEN_VARIABLE}."
        command = actions.add_parser(name, help=summary, description=summary, epilog=epilog)
        command.add_argument("--url", required=True, help="the site's or the competition's address")
        command.set_defaults(action=action)
        return command

    upload = add_action("upload", "create a competition from a bundle", _upload)
    upload.add_argument("bundle", type=Path, metavar="BUNDLE", help="such as dist/codabench.zip")

    submit = add_action("submit", "send a submission, and wait for its scores", _submit)
    submit.add_argument("submission", type=Path, help="a zip; with --references, a folder too")
    submit.add_argument("--phase", type=positive_int, metavar="ID", help="default: the open phase")
    add_optional_references(submit)
    submit.set_defaults(datasets=None, articles=None, reference_field=None, article_field=None)
    add_protocol(submit)

    pull = add_action("pull", "copy all of a phase's submissions, to score and rank", _pull)
    pull.add_argument("--phase", type=positive_int, metavar="ID", help="omit it to list the ids")
    pull.add_argument("--out", type=Path, required=True, help="a new folder, or an earlier pull's")


def run(arguments: argparse.Namespace) -> int:
    with connect(arguments.url) as site:
        return int(arguments.action(site, arguments))


def _upload(site: Site, arguments: argparse.Namespace) -> int:
    competition = sending.upload_bundle(site, arguments.bundle)
    print(f"Created {site.url}/competitions/{competition}/, not yet published.")
    for phase in site.phases(competition):
        print(f"  {describe_phase(phase)}")
    return 0


def _submit(site: Site, arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        upload = arguments.submission
        if arguments.references:
            references, rules = load_phase(arguments)
            read = checked(read_submission(upload, references, rules))
            note(describe_accepted(read))
            upload = Path(scratch, f"{upload.resolve().stem}.zip")
            write_submission(upload, read.summaries)
        phase = site.find_phase(arguments.phase, or_open=True)
        number = sending.submit(site, upload, phase)
    note(f"Sent to {printable(phase['name'])} as submission {number}. Ctrl-C ends only the wait.")
    try:
        scores = sending.await_scoring(site, number, phase)
    except sending.Failed as failure:
        note(str(failure))
        return BAD_SUBMISSION if "The submission was refused:" in str(failure) else BAD_SETUP
    lines = [printable(f"{key}: {score}") for key, score in scores.items()]
    print("\n".join(lines) or "The submission is accepted. This blind phase shows no scores.")
    return 0


def _pull(site: Site, arguments: argparse.Namespace) -> int:
    phase = site.find_phase(arguments.phase)
    listed, downloaded, missing = pulling.pull_phase(site, phase["id"], arguments.out)
    summary = f"{counted(listed, 'submission')} listed in {arguments.out}"
    print(f"{printable(phase['name'])}: {summary}; {downloaded} downloaded now.")
    return BAD_SETUP if missing else 0
