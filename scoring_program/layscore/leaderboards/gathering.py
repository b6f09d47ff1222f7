"""Until compare calls `open_sources`."""

from types import SimpleNamespace

from layscore.leaderboards.sources import Sources, open_sources


def gather(sources: Sources, notes: list[str]) -> SimpleNamespace:
    entries, files = open_sources(sources, notes)
    tables = [(file.source, None) for file in files]
    return SimpleNamespace(entries=entries, score_files=[], records=None, tables=tables)
