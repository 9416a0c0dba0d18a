"""Columns as labels and as identifiers. A gap is the code -1."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from bedside.data import numerals
from bedside.data.column import GAPS, Column, folded, spelling
from bedside.data.patients import Ints, Labels
from bedside.errors import InputError

_LONGEST_NUMBER = 20


def _natural(text: str) -> tuple[Any, ...]:
    """Numbers by value, then words alphabetically, with "site 2" before "site 10"."""
    number = numerals.parse(text)
    if number is not None:
        return 0, number, text
    return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(_LONGEST_NUMBER), text), text


def labels(column: Column) -> Labels:
    """Labels that differ only in letter case or spaces are one, under their commonest spelling."""
    return labelled(column, *column.distinct())


def labelled(column: Column, codes: Ints, cells: list[Any]) -> Labels:
    """`labels`, for a caller that already has the distinct cells."""
    texts = [spelling(column.value_labels.get(cell, cell)) for cell in cells]
    # What a file has labelled is no gap, even as "N/A".
    keys = [
        None if text.casefold() in GAPS and not (text and cell in column.value_labels) else folded(text)
        for cell, text in zip(cells, texts, strict=True)
    ]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    varied = len(set(keys)) < len(keys)
    tallies = np.bincount(codes, column.origin.repeats, len(cells)).tolist() if varied else [1] * len(cells)
    for key, text, tally in zip(keys, texts, tallies, strict=True):
        if key is not None:
            spellings[key][text] += tally
    declared = column.order or [label for _, label in sorted(column.value_labels.items())]
    rank = {folded(level): place for place, level in enumerate(declared)}
    ordered = sorted(spellings, key=lambda key: (rank.get(key, len(rank)), _natural(key)))
    place = {key: index for index, key in enumerate(ordered)}
    levels = (min(spellings[key].items(), key=lambda item: (-item[1], item[0]))[0] for key in ordered)
    places = np.array([-1 if key is None else place[key] for key in keys], np.intp)
    return Labels(places[codes], tuple(levels))


def occurring(found: Labels) -> Labels:
    """Without the levels that no row has."""
    seen = np.bincount(found.codes + 1, minlength=len(found.levels) + 1)[1:] > 0
    if seen.all():
        return found
    renumbered = np.append(np.cumsum(seen) - 1, -1)
    return Labels(renumbered[found.codes], tuple(found.levels[index] for index in np.flatnonzero(seen)))


def identifiers(column: Column) -> Ints:
    """Codes in the identifiers' order. Letter case and leading zeros count: "007" is not "7"."""
    if column.kind in "biuf":
        codes = np.unique(column.values, return_inverse=True)[1]
        return np.where(np.isnan(column.values), -1, codes) if column.kind == "f" else codes
    import pyarrow as pa
    import pyarrow.compute as pc

    codes, text = column.distinct_text()
    text = pc.replace_substring_regex(text, r"^(\d+)\.0+$", r"\1")
    gap = pc.is_in(pc.ascii_lower(text), pa.array(GAPS, text.type)).to_numpy(zero_copy_only=False)
    rounded = pc.match_substring_regex(text, r"^\d[.,]\d{1,5}E\+\d\d$").to_numpy(zero_copy_only=False)
    if rounded.any():
        raise InputError(
            f"{column.name!r} has identifiers that a spreadsheet has rounded, in "
            f"{column.origin.where(rounded[codes])}, so patients cannot be told apart. Export them as text."
        )
    ranks = np.full(len(text), -1, np.intp)
    # Padding puts digits in the order that they have as numbers, so every format gives the same codes.
    padded = pc.utf8_lpad(text.filter(~gap), _LONGEST_NUMBER)
    ranks[~gap] = pc.rank(padded, tiebreaker="dense").to_numpy() - 1
    return ranks[codes]
