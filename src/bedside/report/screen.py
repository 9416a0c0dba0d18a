"""Sentences and a table, set on one screen of a terminal or a notebook."""

import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 80, 22
_LABEL = 15
_ASCII = str.maketrans({"−": "-", "—": "-", "…": "..."})
Grid = tuple[tuple[str, ...], ...]


class Item(NamedTuple):
    """A sentence, perhaps beside a label or over a table. The screen is filled in order of `need`, from 0."""

    need: int
    text: str = ""
    label: str = ""
    strong: bool = False
    table: Grid = ()


Screen = list[list[Item]]
"""Its parts, which blank lines set apart."""


def fitting(offered: Iterable[Sequence[Item]]) -> Screen:
    """As many of the items as fit, in their own order."""
    parts = [[item for item in part if item.text or item.table] for part in offered]
    places = sorted((item.need, p, i) for p, part in enumerate(parts) for i, item in enumerate(part))
    kept: set[tuple[int, int]] = set()
    screen: Screen = []
    for _, *place in places:
        more = {*kept, (place[0], place[1])}
        trial = [[item for i, item in enumerate(part) if (p, i) in more] for p, part in enumerate(parts)]
        if len(_lines(trial)) <= HEIGHT:
            kept, screen = more, trial
    return [part for part in screen if part]


def fits(table: Grid) -> bool:
    return max(map(len, _aligned(table))) <= WIDTH


def as_text(screen: Screen) -> str:
    return "\n".join(_lines(screen))


def as_html(screen: Screen) -> str:
    parts = (f'<div style="margin: 0.8em 0">{"".join(map(_html, part))}</div>' for part in screen)
    # The classes keep a notebook from reading a label's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width: 50em">{"".join(parts)}</div>'


def _html(item: Item) -> str:
    rows = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for row, tag in zip(item.table, ["th"] + ["td"] * len(item.table), strict=False)
    )
    table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" * bool(item.table)
    text = f"<strong>{escape(item.text)}</strong>" if item.strong else escape(item.text)
    label = f'<span style="flex: 0 0 7em; margin-left: 1em; opacity: 0.7">{item.label}</span> '
    return f'<div style="display: flex">{label * bool(item.label)}<span>{text}</span></div>{table}'


def _lines(screen: Screen) -> list[str]:
    lines: list[str] = []
    for part in filter(None, screen):
        lines.append("")
        for before, item in zip([Item(0), *part], part, strict=False):
            indent = " " * (_LABEL if item.label else 2 * item.strong)
            first = f"  {item.label * (item.label != before.label)}".ljust(_LABEL) if item.label else ""
            lines += textwrap.wrap(
                item.text.translate(_ASCII), WIDTH, initial_indent=first, subsequent_indent=indent
            )
            lines += _aligned(item.table) if item.table else []
    return lines[1:]


def _aligned(table: Grid) -> list[str]:
    rows = [[cell.translate(_ASCII) for cell in row] for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
