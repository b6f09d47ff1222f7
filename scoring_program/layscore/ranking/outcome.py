"""Until report/ imports `standings`."""

from layscore.ranking.standings import Ranking

__all__ = ["Ranking"]
