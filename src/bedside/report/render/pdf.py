"""A document as PDF."""

from __future__ import annotations

from typing import cast

import typst

from bedside.report import style
from bedside.report.blocks import Document
from bedside.report.render.outline import GUTTER_POINTS, PAGE_POINTS, Node, outline
from bedside.report.render.typeset import compiler
from bedside.report.render.widths import INTERVAL, LONGEST_WORD, P_VALUE, WORD_PIECE

# The last leaves running text at 7.5 points.
_SCALES = (1, 0.96, 0.92, 0.88, 0.84, 0.8, 0.77, 0.75)


def render_pdf(document: Document) -> bytes:
    """The document on A4 pages, in the largest type that keeps to its page limit."""
    doc = outline(document)
    return cast(bytes, _setting(doc, fitting_scale(doc, document.page_limit)).compile(format="pdf"))


def fitting_scale(doc: Node, page_limit: int | None) -> float:
    """The largest scale at which an outline keeps to its page limit.

    If none does, it runs over at full size: nothing is cut, and nothing is set too small to read.
    """
    if page_limit is not None:
        for scale in _SCALES:
            if int(_setting(doc, scale).query("<pages>", field="value", one=True)) <= page_limit:
                return scale
    return 1


def _setting(doc: Node, scale: float) -> typst.Compiler:
    data = {
        "document": doc,
        "scale": scale,
        "colors": style.COLORS,
        "tones": {name: shade._asdict() for name, shade in style.TONES.items()},
        "width": PAGE_POINTS,
        "gutter": GUTTER_POINTS,
        "interval": INTERVAL,
        "p_value": P_VALUE,
        "longest_word": LONGEST_WORD,
        "word_piece": WORD_PIECE,
    }
    return compiler("report.typ", data)
