"""A document as a Word file, ready to edit: real headings, lists, tables and numbered captions."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from docx.document import Document as Word
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.shared import Pt
from docx.table import _Cell

from bedside.report.blocks import Document
from bedside.report.render.image import rasterize
from bedside.report.render.outline import GUTTER_POINTS, PAGE_POINTS, Node, outline
from bedside.report.render.pdf import fitting_scale
from bedside.report.render.widths import INTERVAL, P_VALUE, Part
from bedside.report.render.word_styles import TABLE_POINTS, blank_document, color, element, type_size
from bedside.report.style import ACCENT, TONES

_ALIGN = {"l": WD_ALIGN_PARAGRAPH.LEFT, "r": WD_ALIGN_PARAGRAPH.RIGHT}
_PARAGRAPHS = {"body": "Normal", "note": "Note", "quote": "Quote"}
_WORD_MARGIN = 0.95  # Word's fonts run a little wider than the PDF's


def render_docx(document: Document) -> bytes:
    """The document as a .docx file."""
    doc = outline(document)
    # Word's pages cannot be counted here, so the PDF's stand in for them.
    scale = _WORD_MARGIN * fitting_scale(doc, document.page_limit) if document.page_limit else 1
    word = blank_document(compact=document.compact, scale=scale)
    properties = word.core_properties
    properties.title, properties.author, properties.comments = doc["title"][:255], "", ""
    writer = _Writer(word, scale)
    writer.front(doc)
    writer.blocks(word, doc["blocks"], PAGE_POINTS)
    saved, undated = io.BytesIO(), io.BytesIO()
    word.save(saved)
    # Without the time of writing, the same document gives the same bytes.
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


class _Writer:
    """Writes nodes into a `place`: the document's body or a cell."""

    def __init__(self, word: Word, scale: float) -> None:
        self.word = word
        self.scale = scale
        # python-docx searches all styles whenever one is set by name, which is slow in a long table.
        self.styles = {style.name: style.style_id for style in word.styles}
        self.bookmarks: dict[str, int] = {}

    def front(self, doc: Node) -> None:
        for key, style in {"kind": "Report Kind", "title": "Title", "subtitle": "Subtitle"}.items():
            if doc[key]:
                self.paragraph(self.word, style).add_run(doc[key])
        if doc["contents"]:
            self.paragraph(self.word, "TOC Heading").add_run("Contents")
            lines = [self.paragraph(self.word, "toc 1") for _ in doc["contents"]]
            _open_field(lines[0], r'TOC \o "1-1" \h \n')
            for line, section in zip(lines, doc["contents"], strict=True):
                self.spans(line, [section | {"type": "link"}])
            _close_field(lines[-1])
        footer = self.word.sections[0].footer.paragraphs[0]
        footer.paragraph_format.tab_stops.add_tab_stop(Pt(PAGE_POINTS), WD_TAB_ALIGNMENT.RIGHT)
        footer.add_run(f"{doc['footer'] or doc['kind']}\t")
        _open_field(footer, "PAGE")
        footer.add_run("1")
        _close_field(footer)

    def blocks(self, place: Any, nodes: Sequence[Node], points: float) -> None:
        for node in nodes:
            match node["type"]:
                case "heading":
                    self.heading(place, node)
                case "paragraph":
                    self.spans(self.paragraph(place, _PARAGRAPHS[node["style"]]), node["text"])
                case "bullets":
                    self.bullets(place, node)
                case "callout":
                    self.callout(place, node)
                case "key_figures":
                    self.key_figures(place, node, points)
                case "table":
                    self.table(place, node, points)
                case "figure":
                    self.figure(place, node)
                case "columns":
                    self.columns(place, node)

    def paragraph(self, place: Any, style: str) -> Any:
        paragraph = place.add_paragraph()
        paragraph._p.style = self.styles[style]
        return paragraph

    def spans(self, paragraph: Any, spans: Sequence[Node]) -> None:
        for span in spans:
            run = paragraph.add_run(re.sub(P_VALUE, _unbroken, span["text"]))
            if span["type"] == "strong":
                run.bold = True
            elif span["type"] == "status":
                _tint(run, span["tone"])
            elif span["type"] == "link":
                run.font.color.rgb = color(ACCENT)
                paragraph._p.append(element("hyperlink", run._r, anchor=f"_Section{self.bookmark(span)}"))

    def bookmark(self, node: Node) -> int:
        return self.bookmarks.setdefault(node["id"], len(self.bookmarks))

    def heading(self, place: Any, node: Node) -> None:
        paragraph, number = self.paragraph(place, f"Heading {node['level']}"), self.bookmark(node)
        paragraph._p.append(element("bookmarkStart", id=number, name=f"_Section{number}"))
        paragraph.add_run(node["text"])
        paragraph._p.append(element("bookmarkEnd", id=number))

    def bullets(self, place: Any, node: Node) -> None:
        style = "List Number" if node["numbered"] else "List Bullet"
        # Each list gets a numbering of its own, or it would count on from the one before.
        numbering = self.word.part.numbering_part.element
        shared = numbering.num_having_numId(self.word.styles[style].element.pPr.numPr.numId.val)
        own = numbering.add_num(shared.abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(1)
        for entry in node["entries"]:
            paragraph = self.paragraph(place, style)
            paragraph._p.pPr.get_or_add_numPr().get_or_add_numId().val = own.numId
            self.spans(paragraph, entry)

    def callout(self, place: Any, node: Node) -> None:
        style = f"Callout {node['tone']}"
        headline = self.paragraph(place, style)
        headline.paragraph_format.keep_with_next = bool(node["paragraphs"])
        run = headline.add_run(node["title"])
        run.font.size = type_size(12 * self.scale)
        _tint(run, node["tone"])
        for text in node["paragraphs"]:
            self.spans(self.paragraph(place, style), text)
        self.paragraph(place, "Gap")

    def key_figures(self, place: Any, node: Node, points: float) -> None:
        entries = node["entries"]
        cells = _cells(_grid(place, [points / len(entries)] * len(entries)))
        for cell, entry in zip(cells, entries, strict=True):
            self.paragraph(cell, "Key Figure").add_run(entry["value"])
            self.paragraph(cell, "Key Caption").add_run(entry["caption"])
        self.paragraph(place, "Gap")

    def columns(self, place: Any, node: Node) -> None:
        widths = ([node["points"], GUTTER_POINTS] * len(node["columns"]))[:-1]
        grid = _grid(place, widths)
        margins = element("tblCellMar", *(element(side, w=0, type="dxa") for side in ("left", "right")))
        grid._tbl.tblPr.xpath("w:tblLayout")[0].addnext(margins)
        cells = _cells(grid)
        for cell, column in zip(cells[::2], node["columns"], strict=True):
            self.blocks(cell, column, node["points"])
        for cell in cells:
            if not cell.paragraphs:
                self.paragraph(cell, "Gap")  # Word cannot open a cell without a paragraph
        self.paragraph(place, "Gap")

    def figure(self, place: Any, node: Node) -> None:
        paragraph = self.paragraph(place, "Picture")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        png = io.BytesIO(rasterize(node["svg"]))
        picture = paragraph.add_run().add_picture(png, Pt(node["points"] * self.scale))
        picture._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice crops it in a cell
        picture._inline.docPr.set("descr", node["alt"])
        if node["caption"]:
            paragraph.paragraph_format.keep_with_next = True
            self.caption(place, node, "Caption")

    def caption(self, place: Any, node: Node, style: str) -> None:
        paragraph = self.paragraph(place, style)
        if node["number"]:
            paragraph.add_run(f"{node['kind']} ")
            _open_field(paragraph, rf"SEQ {node['kind']} \* ARABIC")
            paragraph.add_run(str(node["number"]))
            _close_field(paragraph)
            paragraph.add_run(". ")
            for run in paragraph.runs:
                _tint(run, "neutral")
        paragraph.add_run(node["caption"])

    def table(self, place: Any, node: Node, points: float) -> None:
        if node["caption"]:
            self.caption(place, node, "Table Caption")
        else:
            self.paragraph(place, "Gap").paragraph_format.keep_with_next = True
        for index, part in enumerate(node["parts"]):
            if index:
                self.paragraph(place, "Table Caption").add_run("Continued")
            self.table_part(place, node, part, points)
        self.spans(self.paragraph(place, "Note" if node["footnote"] else "Gap"), node["footnote"])

    def table_part(self, place: Any, node: Node, part: Part, points: float) -> None:
        table = _grid(place, [share * points for share in part["shares"]])
        table.style = "Report Table"
        header = [[{"type": "strong", "text": name}] for name in node["header"]]
        grouped = any(isinstance(row, str) for row in node["rows"])
        for number, row in enumerate([header, *node["rows"]]):
            cells = _cells(table)
            settings = cells[0]._tc.getparent().get_or_add_trPr()
            settings.extend([element("cantSplit"), *([] if number else [element("tblHeader")])])
            is_group = isinstance(row, str)
            is_last = number == len(node["rows"])
            # Word would not repeat a group's name on the next page.
            in_group = grouped and not is_last and not isinstance(node["rows"][number], str)
            stays_with_next = node["footnote"] if is_last else node["unbroken"] or in_group
            if is_group:
                for cell in cells[1:]:
                    cell._tc.getparent().remove(cell._tc)
                cells[0]._tc.grid_span, cells[0].width = len(cells), Pt(points)
                del cells[1:]
            for cell, column in zip(cells, part["columns"], strict=False):
                paragraph = self.paragraph(cell, "Table Text")
                if is_group:
                    _tint(paragraph.add_run(row), "neutral")
                else:
                    paragraph.alignment = _ALIGN[node["align"][column]]
                    self.spans(paragraph, row[column])
                    if column and node["align"][column - 1 : column + 1] == "rl":
                        paragraph.paragraph_format.left_indent = Pt(6)
                if is_group or not number or stays_with_next:
                    paragraph.paragraph_format.keep_with_next = True
                if node["scale"] < 1 or node["stacked"]:
                    _tighten(paragraph, node["scale"] * self.scale, stacked=node["stacked"])


def _grid(place: Any, widths: Sequence[float]) -> Any:
    """A table with no rows yet, whose columns keep these widths."""
    table = place.add_table(0, len(widths))
    if isinstance(place, _Cell):
        place._tc.remove(place._tc[-1])  # the empty paragraph that python-docx puts after it
    table.autofit = False
    for column, points in zip(table.columns, widths, strict=True):
        column.width = Pt(points)
    return table


def _cells(table: Any) -> list[_Cell]:
    """The cells of a new last row, without their empty paragraphs."""
    cells = [_Cell(tc, table) for tc in table.add_row()._tr.tc_lst]
    for cell in cells:
        cell._tc.remove(cell._tc.p_lst[0])
    return cells


def _tint(run: Any, tone: str) -> None:
    shade = TONES[tone]
    if shade.symbol:
        run.text = f"{shade.symbol}\N{NO-BREAK SPACE}{run.text}"
    run.bold, run.font.color.rgb = True, color(shade.color)


def _unbroken(found: re.Match[str]) -> str:
    return found[0].replace(" ", "\N{NO-BREAK SPACE}")


def _tighten(paragraph: Any, scale: float, *, stacked: bool) -> None:
    """Set a crowded table's cell smaller, and let it wrap before its interval rather than inside."""
    for run in paragraph.runs:
        run.font.size = type_size(TABLE_POINTS * scale)
        text = re.sub(f" (?={INTERVAL})", "\n", run.text) if stacked else run.text
        run.text = re.sub(INTERVAL, _unbroken, text)


def _open_field(paragraph: Any, instruction: str) -> None:
    """Begin text that Word can work out again, such as a number or the contents."""
    code = element("instrText")
    code.text = instruction
    for piece in (element("fldChar", fldCharType="begin"), code, element("fldChar", fldCharType="separate")):
        paragraph.add_run()._r.append(piece)


def _close_field(paragraph: Any) -> None:
    paragraph.add_run()._r.append(element("fldChar", fldCharType="end"))
