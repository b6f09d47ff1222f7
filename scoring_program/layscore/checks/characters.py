"""Characters that a reader does not see, or takes for others."""

from __future__ import annotations

import functools
import re
import unicodedata

# Unicode's default-ignorable code points, control codes but white space and escape, private use,
# and the blank braille cell.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5"
    "\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ue000-\uf8ff\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U0010ffff]"
)
# Not the Greek letters that science uses, such as alpha, nu and rho.
_TWINS = {
    "CYRILLIC SMALL LETTER": "A=a, ES=c, IE=e, O=o, ER=p, HA=x, U=y, DZE=s, JE=j, SHHA=h, QA=q, "
    "WE=w, KOMI DE=d, PALOCHKA=l, BYELORUSSIAN-UKRAINIAN I=i",
    "CYRILLIC CAPITAL LETTER": "A=A, VE=B, ES=C, IE=E, EN=H, KA=K, EM=M, O=O, ER=P, TE=T, HA=X, "
    "DZE=S, JE=J, BYELORUSSIAN-UKRAINIAN I=I",
    "GREEK CAPITAL LETTER": "ALPHA=A, BETA=B, EPSILON=E, ZETA=Z, ETA=H, IOTA=I, KAPPA=K, MU=M, "
    "NU=N, OMICRON=O, RHO=P, TAU=T, UPSILON=Y, CHI=X",
    "GREEK SMALL LETTER": "OMICRON=o",
    "ARMENIAN SMALL LETTER": "OH=o, VO=n, SEH=u, HO=h, CO=g",
    "LATIN SMALL LETTER": "ALPHA=a, SCRIPT G=g, DOTLESS I=i",
    "IDEOGRAPHIC": "FULL STOP=.",
    "LISU PUNCTUATION": "FULL STOP=.",
    "LISU LETTER": "TONE MYA TI=.",
}
_PLAIN = {
    unicodedata.lookup(f"{script} {twin[:-2]}"): twin[-1]
    for script, twins in _TWINS.items()
    for twin in twins.split(", ")
}
NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@functools.lru_cache(maxsize=4096)
def taken_for(character: str) -> str:
    """The ASCII letter or stop that a character imitates; otherwise the character."""
    if unicodedata.decomposition(character).startswith(("<super>", "<sub>")):
        return character
    plain = _PLAIN.get(character) or unicodedata.normalize("NFKC", character)
    return plain if re.fullmatch(r"[A-Za-z.!?]", plain) else character


def as_read(text: str) -> str:
    """The text as it looks: nothing invisible, and no imitation of an ASCII letter or stop."""
    shown = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return NOT_ASCII.sub(lambda found: taken_for(found[0]), shown)
