"""The Word file's page and named styles, by which an editor can restyle the whole report."""

from __future__ import annotations

from typing import Any

import docx
from docx.document import Document as Word
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from bedside.report.render.outline import PAGE_POINTS
from bedside.report.style import ACCENT, INK, MUTED, RULE, TONES

TABLE_POINTS = 8
_SERIF, _SANS = "Times New Roman", "Arial"


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """An element of Word's XML, for what python-docx has no name for."""
    made = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def color(code: str) -> RGBColor:
    """A colour of the palette, as Word takes it."""
    return RGBColor.from_string(code[1:].upper())


def type_size(points: float) -> Pt:
    """The nearest legible size that Word has."""
    return Pt(max(6.5, round(2 * points) / 2))


def blank_document(*, compact: bool, scale: float) -> Word:
    """An empty A4 document with the reports' styles."""
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Pt((Mm(210).pt - PAGE_POINTS) / 2)
    page.top_margin, page.bottom_margin = (Mm(13), Mm(16)) if compact else (Mm(22), Mm(24))
    page.footer_distance = Mm(8 if compact else 12)
    for setting in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    _add_paragraph_styles(word, compact=compact, scale=scale)
    _add_table_style(word, padding=25 if compact else 45)
    return word


def _add_paragraph_styles(word: Word, *, compact: bool, scale: float) -> None:
    body, space = (10, 0.55 * scale) if compact else (11, 1.0)

    def define(
        name: str, font: str, size: float, ink: str, before: float, after: float, *, bold: bool = False
    ) -> Any:
        style = (
            word.styles[name] if name in word.styles else word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        )
        # The template's own fonts and borders would override these.
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing | w:pPr/w:tabs"):
            old.getparent().remove(old)
        style.font.name, style.font.size, style.font.bold = font, type_size(size * scale), bold
        style.font.color.rgb = color(ink)
        form = style.paragraph_format
        form.space_before, form.space_after = Pt(before * space), Pt(after * space)
        form.line_spacing = 1.1 if font == _SERIF and size == body and not compact else 1
        form.keep_with_next = bold
        return style

    define("Normal", _SERIF, body, INK, 0, 7)
    kind = define("Report Kind", _SANS, 8, ACCENT, 0, 7, bold=True)
    kind.font.all_caps = True
    _decorate(kind, element("pBdr", _line("top", ACCENT, 20, 8)))
    define("Title", _SERIF, 18 if compact else 24, INK, 0, 7, bold=True)
    define("Subtitle", _SANS, body - 1, MUTED, 0, 14)
    define("Heading 1", _SERIF, 11.5 if compact else 15, ACCENT, 16 if compact else 22, 6, bold=True)
    define("Heading 2", _SERIF, body + 1, INK, 14, 4, bold=True)
    define("TOC Heading", _SANS, 8, ACCENT, 6, 4, bold=True).font.all_caps = True
    define("toc 1", _SERIF, 10, INK, 0, 1)
    define("List Bullet", _SERIF, body, INK, 0, 4)
    define("List Number", _SERIF, body, INK, 0, 4)
    define("Caption", _SANS, 8.5, INK, 5, 10)
    define("Table Caption", _SANS, 8.5, INK, 12, 5, bold=True).base_style = word.styles["Caption"]
    define("Table Text", _SANS, TABLE_POINTS, INK, 0, 0)
    define("Picture", _SERIF, body, INK, 8, 0).paragraph_format.line_spacing = 1
    define("Note", _SANS, 7.5, MUTED, 5, 9)
    define("Gap", _SANS, 7, INK, 0, 0).paragraph_format.line_spacing = Pt(3 if compact else 8)
    define("Key Figure", _SERIF, 18 if compact else 22, ACCENT, 4, 1, bold=True)
    define("Key Caption", _SANS, 8, MUTED, 0, 6)
    define("Footer", _SANS, 7.5, MUTED, 0, 0)
    quote = define("Quote", _SERIF, body, INK, 6, 9)
    quote.paragraph_format.left_indent = Pt(10)
    _decorate(quote, element("pBdr", _line("left", RULE, 12, 8)))
    for tone, shade in TONES.items():
        callout = define(f"Callout {tone}", _SERIF, body, INK, 6, 6)
        callout.paragraph_format.left_indent = callout.paragraph_format.right_indent = Pt(8)
        callout.paragraph_format.keep_together = True
        sides = [_line(side, shade.wash, 4, 7) for side in ("left", "bottom", "right")]
        _decorate(
            callout,
            element("pBdr", _line("top", shade.color, 10, 6), *sides),
            element("shd", val="clear", color="auto", fill=shade.wash[1:]),
        )


def _line(side: str, ink: str, eighths: int, space: int = 0) -> Any:
    return element(side, val="single", sz=eighths, space=space, color=ink[1:])


def _decorate(style: Any, *elements: Any) -> None:
    """Add borders and shading, which Word wants ahead of the spacing."""
    for made in elements:
        style.element.pPr.spacing.addprevious(made)


def _add_table_style(word: Word, *, padding: int) -> None:
    style = word.styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
    rules = element("tblBorders", _line("top", INK, 8), _line("bottom", INK, 8), _line("insideH", RULE, 2))
    sides = {"top": padding, "left": 70, "bottom": padding, "right": 70}
    margins = element("tblCellMar", *(element(side, w=size, type="dxa") for side, size in sides.items()))
    header = element("tcPr", element("tcBorders", _line("bottom", INK, 4)), element("vAlign", val="bottom"))
    style.element.extend([element("tblPr", rules, margins), element("tblStylePr", header, type="firstRow")])
