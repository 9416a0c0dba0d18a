"""Fit a table to a printed page: wrap its words, then shrink its type, and last continue it in parts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from bedside.report import blocks as b
from bedside.report.style import printable

# An interval in brackets is read as one thing, so a line does not break inside it.
INTERVAL = r"\([−\-+<>]?\d[^()]{0,24}\)[*†‡§¶]*;?"
P_VALUE = r"\bp [<=>] [0-9.]*[0-9]"
# Longer words, such as a column's name or a hash, may break after an underscore or every few letters.
LONGEST_WORD = 18
WORD_PIECE = r"[^_]{1,12}_*|_+"

_DIGIT_POINTS = 4.5  # a digit's width in the tables' type, in the PDF and in Word
_PADDING_POINTS = 10
_SMALLEST = 0.85
_LABEL_POINTS = 100  # a column of words keeps this much before numbers are spared from wrapping
_WORDS = re.compile(rf"{INTERVAL}|\S{{1,{LONGEST_WORD}}}")
_NARROW = re.compile(r"[ .,:;'’()\[\]/\-ijlftrI]")
_BROAD = re.compile(r"[A-HJ-Zmw%@&]")
_SQUARE = re.compile(r"[\u2e80-\U0001ffff]")


class Part(TypedDict):
    """Columns that are printed together, and the share of the width that each gets."""

    columns: list[int]
    shares: list[float]


class Fit(NamedTuple):
    """The type's `scale`, whether intervals are `stacked` under their estimates, and the printed `parts`."""

    scale: float
    stacked: bool
    parts: list[Part]


class _Need(NamedTuple):
    """A column's width in points, as ever less of it wraps."""

    words: float
    labels: float
    numbers: float
    cells: float
    header: float


def fit_table(table: b.Table, align: str, points: float) -> Fit:
    """Lay the table out in a width of `points`. Each part repeats the first column."""
    rows = [row for row in table.rows if not isinstance(row, b.Group)]
    needs = [
        _need(printable(name), {_shown(row[i]) for row in rows}, is_text=align[i] == "l")
        for i, name in enumerate(table.header)
    ]
    stacked = points < _SMALLEST * sum(need.numbers for need in needs)
    if stacked:  # all of them, since a column in which only some wrap is hard to read
        needs = [
            need if side == "l" else need._replace(numbers=need.words, cells=need.words)
            for need, side in zip(needs, align, strict=True)
        ]
    scale = min(1, max(_SMALLEST, points / sum(need.numbers for need in needs)))
    room = points / scale
    groups = [[0]]
    for i in range(1, len(needs)):
        used = min(needs[0].labels, room / 3) + sum(needs[j].words for j in groups[-1][1:])
        if len(groups[-1]) > 1 and used + needs[i].words > room + 0.01:  # it may be scaled to fit exactly
            groups.append([0])
        groups[-1].append(i)
    parts = [Part(columns=group, shares=_shares([needs[i] for i in group], room)) for group in groups]
    return Fit(scale, stacked, parts)


def _shown(cell: b.Text) -> str:
    """A cell's words, and as much again as a status's symbol takes."""
    return printable(b.plain(cell)) + ("WW" if isinstance(cell, b.Status) else "")


def _need(name: str, cells: set[str], *, is_text: bool) -> _Need:
    bold = 1.08
    pieces = {word for cell in cells for word in _WORDS.findall(cell)}
    words = max(
        [_points(""), *map(_points, pieces), *(bold * _points(word) for word in _WORDS.findall(name))]
    )
    whole = max([words, *map(_points, cells)])
    labels = max(words, min(whole, _LABEL_POINTS)) if is_text else words
    numbers = labels if is_text else max(words, min(whole, 1.3 * _LABEL_POINTS))
    return _Need(words, labels, numbers, whole, max(whole, bold * _points(name)))


def _points(text: str) -> float:
    narrow, broad, square = (len(kind.findall(text)) for kind in (_NARROW, _BROAD, _SQUARE))
    return _PADDING_POINTS + _DIGIT_POINTS * (len(text) - 0.42 * narrow + 0.45 * broad + square)


def _shares(needs: Sequence[_Need], room: float) -> list[float]:
    """Grant every column each need in turn, and share out what is left when one cannot be met."""
    granted = [0.0] * len(needs)
    for wanted in zip(*needs, strict=True):
        step = min(1, (room - sum(granted)) / max(sum(wanted) - sum(granted), 1e-9))
        granted = [have + step * (want - have) for have, want in zip(granted, wanted, strict=True)]
    return [width / sum(granted) for width in granted]
