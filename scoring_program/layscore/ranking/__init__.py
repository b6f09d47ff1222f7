"""From scores in any form to a ranking, with its working and its uncertainty."""

from layscore.ranking.outcome import Ranking
from layscore.ranking.pipeline import rank

__all__ = ["Ranking", "rank"]
