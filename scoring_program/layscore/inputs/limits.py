"""How large a submission may be. The limits keep a refusal quick and memory bounded."""

from layscore.inputs.text import Unreadable

MEGABYTE = 1024 * 1024

UNPACKED_BYTES = 100 * MEGABYTE  # all zips together
FILE_BYTES = 20 * MEGABYTE  # one file of summaries
MEMBERS = 2_000  # files and folders, those in zips included
NESTING = 3  # zips inside one another
LINES = 200_000  # in one file
SEPARATORS = 1_500_000  # in one JSON or CSV file: each can cost the parser an object
CANDIDATES = 1_000  # for one example
FIELDS = 1_000  # or columns
CELL_CHARACTERS = 2_000_000  # room for a column of articles beside the summaries

SUMMARY_CHARACTERS = 100_000
SUMMARY_SENTENCES = 1_000
WORD_CHARACTERS = 500  # stemming and hyphenation slow down steeply on one endless word

# All summaries together: scoring's time grows with these. A small task gets the allowance of
# `FEWEST_EXAMPLES`, so that a few long summaries pass.
MEAN_CHARACTERS = 20_000
MEAN_SENTENCES = 200
FEWEST_EXAMPLES = 50

KEEP_LESS = "Keep only the summaries, and their ids if any."


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"It is larger than the limit of {limit // MEGABYTE} MB", KEEP_LESS)


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise Unreadable(f"It has more {things} than the limit of {limit:,}", KEEP_LESS)
