"""What every format decides alike: numbers, anchors, contents and which figures stand side by side.

The outline is plain dicts and lists, so that Jinja, typst (as JSON) and Word all read the same one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

from bedside.report import blocks as b
from bedside.report.render.widths import fit_table
from bedside.report.style import INCHES, printable

Node: TypeAlias = dict[str, Any]

PAGE_POINTS = INCHES["full"] * 72
GUTTER_POINTS = PAGE_POINTS - 2 * INCHES["half"] * 72
_TALLEST_POINTS = 610  # leaves room on the page for a heading and the caption
_SECTIONS_FOR_CONTENTS = 5
_SHORT_TABLE = 16
"""A table of so many lines is kept on one page."""


def outline(document: b.Document, *, for_phones: bool = False) -> Node:
    """The document, ready to be set. `for_phones` adds the figures' narrow drawings."""
    builder = _Builder(document, for_phones=for_phones)
    nodes = builder.nodes(document.blocks, PAGE_POINTS)
    sections = [node for node in nodes if node["type"] == "heading" and node["level"] == 1]
    long = not document.compact and len(sections) >= _SECTIONS_FOR_CONTENTS
    return {
        **{key: printable(getattr(document, key)) for key in ("title", "subtitle", "kind", "footer")},
        "compact": document.compact,
        "contents": sections if long else [],
        "blocks": nodes,
    }


class _Builder:
    def __init__(self, document: b.Document, *, for_phones: bool) -> None:
        self.numbered, self.for_phones = not document.compact, for_phones
        self.targets = {block.anchor for block in b.walk(document.blocks) if isinstance(block, b.Heading)}
        self.counts: Counter[str] = Counter()
        self.ids: set[str] = set()

    def nodes(self, blocks: Sequence[b.Block], points: float) -> list[Node]:
        """The blocks of a column that is `points` wide in print."""
        shown = [block for block in blocks if not _is_empty(block)]
        return [self.node(block, points) for block in (_paired(shown) if points == PAGE_POINTS else shown)]

    def node(self, block: b.Block, points: float) -> Node:
        match block:
            case b.Heading(text, level, anchor):
                name = self.unique(_slug(anchor) if anchor else f"section-{_slug(text)}")
                return {"type": "heading", "text": printable(text), "level": level, "id": name}
            case b.Paragraph(text, style):
                return {"type": "paragraph", "text": self.text(text), "style": style}
            case b.Bullets(items, numbered):
                return {"type": "bullets", "entries": [self.text(i) for i in items], "numbered": numbered}
            case b.Callout(title, paragraphs, tone):
                texts = [self.text(paragraph) for paragraph in paragraphs]
                return {"type": "callout", "title": printable(title), "paragraphs": texts, "tone": tone}
            case b.KeyFigures(figures):
                entries = [{"value": printable(i.value), "caption": printable(i.caption)} for i in figures]
                return {"type": "key_figures", "entries": entries}
            case b.Table():
                return self.table(block, points)
            case b.Figure():
                return self.figure(block, points)
            case b.Columns(columns):
                each = (points - GUTTER_POINTS * (len(columns) - 1)) / len(columns)
                return {
                    "type": "columns",
                    "columns": [self.nodes(one, each) for one in columns],
                    "points": each,
                }
            case b.Interactive(template, data):
                return {
                    "type": "interactive",
                    "id": self.unique("interactive"),
                    "template": template,
                    "data": data,
                }

    def table(self, table: b.Table, points: float) -> Node:
        align = table.align or "l".ljust(len(table.header), "r")
        fit = fit_table(table, align, points)
        return {
            "type": "table",
            **self.captioned("Table", table.caption),
            "header": [printable(name) for name in table.header],
            "rows": [
                printable(row.label) if isinstance(row, b.Group) else [self.text(cell) for cell in row]
                for row in table.rows
            ],
            "align": align,
            "footnote": self.text(table.footnote),
            "folded": table.folded,
            "unbroken": len(table.rows) * (1 + fit.stacked) <= _SHORT_TABLE,
            **fit._asdict(),
        }

    def figure(self, figure: b.Figure, points: float) -> Node:
        svg = figure.svg.decode()
        drawn, height = map(float, svg.partition('viewBox="0 0 ')[2].partition('"')[0].split())
        return {
            "type": "figure",
            **self.captioned("Figure", figure.caption),
            "alt": printable(figure.alt),
            "svg": svg,
            "narrow_svg": figure.narrow_svg.decode() if self.for_phones else "",
            "width": figure.width,
            "points": min(drawn, points, drawn * _TALLEST_POINTS / height),
            "share": min(drawn / points, 1),
            "caption_beside": bool(figure.caption) and drawn < 0.6 * points,
        }

    def captioned(self, kind: str, caption: str) -> Node:
        number = 0
        if caption and self.numbered:
            self.counts[kind] += 1
            number = self.counts[kind]
        return {
            "id": self.unique(f"{kind.lower()}-{number}"),
            "kind": kind,
            "number": number,
            "caption": printable(caption),
        }

    def text(self, text: b.Text) -> list[Node]:
        return [self.span(span) for span in b.spans(text) if span]

    def span(self, span: b.Span) -> Node:
        words = printable(b.plain(span))
        match span:
            case b.Strong():
                return {"type": "strong", "text": words}
            case b.Status(_, tone):
                return {"type": "status", "text": words, "tone": tone}
            case b.Link(_, anchor) if anchor and anchor in self.targets:
                return {"type": "link", "text": words, "id": _slug(anchor)}
        return {"type": "plain", "text": words}

    def unique(self, name: str) -> str:
        while name in self.ids:
            name = f"{name}-{len(self.ids)}"
        self.ids.add(name)
        return name


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "section"


def _is_empty(block: b.Block) -> bool:
    if isinstance(block, b.Columns):
        return not any(block.columns)
    return isinstance(block, b.Bullets | b.KeyFigures) and not block.items


def _paired(blocks: Sequence[b.Block]) -> list[b.Block]:
    """The blocks, with half-width figures that follow one another put in columns two by two."""
    paired: list[b.Block] = []
    for block in blocks:
        if paired and all(isinstance(x, b.Figure) and x.width == "half" for x in (paired[-1], block)):
            paired[-1] = b.Columns([[paired[-1]], [block]])
        else:
            paired.append(block)
    return paired
