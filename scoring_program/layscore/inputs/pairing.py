"""Which record of one file belongs to which of another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from layscore.inputs import fields
from layscore.inputs.fields import among, called, plain
from layscore.inputs.text import Unreadable
from layscore.inputs.types import InputRules
from layscore.wording import first_few, printable

Keys = Mapping[str, Sequence[str]]  # columns by name, each value as `id_text` gives it


def find_key(
    ours: Keys, theirs: Keys, ids: Sequence[str], rules: InputRules, is_secret: bool = False
) -> tuple[str, Sequence[str]] | None:
    """The column of ours to pair by, and the other file's values of it; None pairs by position.

    `ids` are the other file's, if it has any. Without them, our ids are paired with no values.
    """
    shared = {
        name: known
        for name, values in ours.items()
        for other, known in sorted(theirs.items(), key=lambda key: plain(key[0]) == plain(name))
        if _is_shared(values, known, plain(name) == plain(other), is_secret and known != ids)
    }
    if named := called(ours, rules.id_field) if rules.id_field else []:
        return named[0], shared.get(named[0], ids)
    if rules.id_field and not called(theirs, rules.id_field):
        message = f"No field is called {printable(rules.id_field)}, or its values recur"
        raise Unreadable(message, f"Give --id-field one of: {first_few([*ours]) or 'none'}.")
    named = sorted(among(ours, fields.IDS), key=lambda name: name not in shared)
    if named and ids:
        return named[0], shared[named[0]] if is_distinct(shared.get(named[0], [""])) else ids
    # A running number may have been made anew in either file, so any other key comes first.
    whole = [name for name in shared if is_distinct(shared[name])]
    keys = [name for name in whole if not _is_running_number(name, ours[name])]
    keys = keys or [name for name in shared if name not in whole] or whole
    orders = {_order(ours[name], shared[name]) for name in keys}
    if keys and orders == {tuple(range(len(shared[keys[0]])))}:
        return None
    if keys and keys[0] not in whole:
        message = f"Both files have {first_few(keys)} in different orders, and it lacks or recurs"
        raise Unreadable(message, "Sort them alike, or give each record an id.")
    # A table's own index may number the rows as they were, or as they are.
    is_index = keys and plain(keys[0]) in fields.POSITIONS and ours[keys[0]][0].isdecimal()
    if len(orders) > 1 or (is_index and orders != {tuple(range(len(ours[keys[0]])))}):
        raise Unreadable(
            f"Both files have {first_few(keys)}, in different orders",
            f"Sort them alike, or pair them by one.{rules.rerun('--id-field', keys[0])}",
        )
    return next(((name, shared.get(name, ())) for name in keys + named), None)


def is_distinct(values: Sequence[str]) -> bool:
    return len({*values} - {""}) == len(values)


def _order(values: Sequence[str], known: Sequence[str]) -> tuple[int, ...]:
    """Each value's place among the known ones; its own, where it stands there or is unknown."""
    place = {value: index for index, value in enumerate(known) if value}
    return tuple(n if v in known[n : n + 1] else place.get(v, n) for n, v in enumerate(values))


def likely_id(columns: Keys) -> str:
    """The only column, such as ReviewID or pmid, that is called an id and tells records apart."""
    found = [n for n, c in columns.items() if plain(n).endswith("id") and is_distinct(c)]
    return found[0] if len(found) == 1 and " " not in "".join(columns[found[0]]) else ""


def _is_shared(values: Sequence[str], known: Sequence[str], same_name: bool, exact: bool) -> bool:
    """Numbers may be anything, and a part of a secret column must not confirm a guess."""
    common = set(values).intersection(known)
    if not is_distinct(known):  # nearly all must then agree, as mere numbers seldom do
        differing = sum((Counter(known) - Counter(values)).values())
        return same_name and not exact and differing <= known.count("") + len(known) // 10
    if not same_name and all(map(str.isdecimal, common)):
        return len(common) == len(values) == len(known) and not _counts(values)
    return len(common) == len(values) == len(known) if exact else 2 * len(common) > len(values)


def first_out_of_order(name: str, values: Sequence[str]) -> int | None:
    """Without ids the file's order counts, so a running number must not contradict it."""
    numbers = [(n, int(v)) for n, v in enumerate(values) if v.isdecimal() and len(v) < 19]
    steps = zip(numbers, numbers[1:]) if _is_running_number(name, values) else ()
    return next((index for (_, last), (index, number) in steps if number < last), None)


def _is_running_number(name: str, values: Sequence[str]) -> bool:
    may_count = fields.MAY_COUNT.fullmatch(plain(name))
    return plain(name) in fields.POSITIONS or bool(may_count and _counts(values))


def _counts(values: Sequence[str]) -> bool:
    return any({*values} == {*map(str, range(start, start + len(values)))} for start in (0, 1))
