"""From scores in any form to a ranking or a comparison, with its working and its uncertainty."""

from layscore.ranking.comparison import compare
from layscore.ranking.pipeline import rank

__all__ = ["compare", "rank"]
