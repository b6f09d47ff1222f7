"""People's ratings of scored summaries: blind sheets out, and agreement with the metrics back."""

from layscore.ratings.columns import with_ratings

__all__ = ["with_ratings"]
