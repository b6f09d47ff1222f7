from layscore.metrics import Pair
from tests.tiny_models import TEXT

PAIRS = [
    Pair("Mice grow. They sleep.", "The mice grew faster.", TEXT),
    Pair("Flies do not.", "The mice grew faster.", TEXT),
    Pair(TEXT * 2, TEXT[::-1] * 2, TEXT * 30),
    Pair("Café cells — “divide”.", "Cells divide.", "A short article."),
    Pair("Mice grow. They sleep.", "Mice grow. They sleep.", "Another one."),
    Pair("word " * 300 + "end.", TEXT * 9, "a b " * 700),
]
